"""Reading history back, on the real Prometheus."""

import contextlib
import time

import pytest

from seawall.api.policy import PolicySpec
from seawall.decision.forecast.history import SPAN
from seawall.prometheus.backfill import HistoryFetcher, reader
from seawall.prometheus.connection import Connection
from seawall.prometheus.servers import Server, Servers
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import wait_for

NOW = 1_700_000_040
WEEK = SPAN // 60


def policy(query="vector(1)", signal=None, size="targetPerReplica", **fields):
    signals = [{"name": "http", "requestRate": {"query": query, size: 10}, **(signal or {})}]
    return PolicySpec.model_validate({"scaleTargetRef": {"name": "a"}, "maxReplicas": 20, "signals": signals} | fields)


@pytest.fixture
def fetching(prometheus_proxy, monkeypatch):
    """Starts a fetcher on these policies, each in a namespace of its name."""
    monkeypatch.setattr(reader, "_HEAD_START", 0)
    with contextlib.ExitStack() as running:

        def start(policies, now=NOW, others=()):
            fetcher = HistoryFetcher(Servers(Connection(prometheus_proxy.url), others), lambda: now, lambda: None)
            for name, spec in policies.items():
                fetcher.register((name, "app"), spec)
            fetcher.start()
            running.callback(fetcher.stop)
            return fetcher

        yield start


def loads(fetcher, pending=0):
    """Each policy's load by the minute, once all that can be read has been."""
    wait_for(fetcher.pending, pending)
    return {key[0]: [round(load) for _, load in history.week.items()] for key, _, history in fetcher.drain()}


def test_a_week_is_read_once_and_only_where_it_is_of_use(fetching, prometheus_proxy):
    policies = {
        "odd-minutes": policy("vector(time() % 120 - 1)"),
        "off": policy(forecast=False),
        "headroom": policy(size="capacityPerReplica", forecast=False),
        "no-server": policy(signal={"prometheus": "nowhere"}),
    }
    fetcher = fetching(policies)
    assert loads(fetcher) == {"odd-minutes": [59] * (WEEK // 2), "headroom": [1] * WEEK}
    fetcher.register(("odd-minutes", "app"), policies["odd-minutes"].model_copy(update={"max_replicas": 9}))
    assert (fetcher.pending(), prometheus_proxy.count("query_range")) == (0, 4)


def test_a_policy_that_is_edited_or_deleted_meanwhile_gets_no_stale_history(fetching):
    fetcher = fetching({"edited": policy(), "deleted": policy()})
    wait_for(fetcher.pending, 0)
    fetcher.register(("edited", "app"), policy("vector(2)"))
    fetcher.unregister(("deleted", "app"))
    assert loads(fetcher) == {"edited": [2] * WEEK}


def test_alike_queries_are_merged_and_each_gets_its_own_history(fetching, exporter, prometheus, prometheus_proxy):
    for number in range(1, 10):
        exporter.gauge("past_load", number, pod=f"app{number}-x")
    wait_for(lambda: prometheus.value("count(past_load)"), 9)
    policies = {number: policy(f'sum(past_load{{pod=~"app{number}-.*"}}) or vector(0)') for number in range(10)}
    fetcher = fetching(policies, now=time.time() + 120)
    assert {name: set(values) for name, values in loads(fetcher).items()} == {n: {n} for n in range(1, 10)}
    assert prometheus_proxy.count("query_range") == 1 + 2  # The last hours of all, and two lots of weeks.


def test_no_week_is_read_of_a_workload_that_only_shares_its_labels_with_two_policies(
    fetching, exporter, prometheus, prometheus_proxy
):
    for load, (team, app) in enumerate([("a", "cart"), ("b", "shop"), ("a", "shop")], 1):
        exporter.gauge("shared_load", load, team=team, app=app)
    wait_for(lambda: prometheus.value("count(shared_load)"), 3)
    queries = {team: f'sum(shared_load{{team="{team}",app="{app}"}})' for team, app in [("a", "cart"), ("b", "shop")]}
    fetcher = fetching({team: policy(query) for team, query in queries.items()}, now=time.time() + 120)
    assert {team: set(values) for team, values in loads(fetcher).items()} == {"a": {1}, "b": {2}}
    assert prometheus_proxy.count("query_range") == 1 + 2


def test_an_idle_series_reads_as_zero_only_where_the_signal_says_so(fetching):
    query = "vector(time() % 120) > 0"
    found = loads(fetching({"zero": policy(query, {"absentMeansZero": True}), "gap": policy(query)}))
    assert (set(found["zero"]), set(found["gap"])) == ({0, 60}, {60})


def test_a_counter_that_stepped_back_is_not_learnt(fetching):
    assert set(loads(fetching({"app": policy(f"50 + 1e6 * (vector(time()) == bool {NOW - 3600})")}))["app"]) == {50}


def test_a_server_that_hangs_delays_only_its_own_signals(fetching, prometheus):
    with FaultProxy(prometheus.url) as other:
        other.hang()
        team = Server(Connection(other.url, name="team"), frozenset({"theirs"}))
        fetcher = fetching({"theirs": policy(), "ours": policy()}, others=[team])
        assert loads(fetcher, pending=1) == {"ours": [1] * WEEK}
        assert other.count("query_range") >= 1


def test_every_signal_has_its_last_hours_before_any_has_its_week(fetching, prometheus_proxy):
    prometheus_proxy.hang(only=f"start={NOW - SPAN + 60}")
    fetcher, found = fetching({number: policy(f"vector({number})") for number in (1, 2, 3)}), []
    wait_for(lambda: found.extend(fetcher.drain()) or len(found), 3)
    assert [len(history.week.items()) for *_, history in found] == [reader.RECENT_SPAN // 60] * 3
