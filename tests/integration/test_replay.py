"""`--prometheus-url --since`, on a real Prometheus that is given two days of history by remote write."""

import csv
import json
import time

import pytest
from typer.testing import CliRunner

from seawall.api.policy import PolicySpec
from seawall.cli import app
from seawall.errors import InputError
from seawall.prometheus.connection import Connection
from seawall.prometheus.servers import Server, Servers
from seawall.simulation.replay import replay
from tests.integration.archive import Archive

HOUR = 3600
NOW = int(time.time()) // 15 * 15
START = NOW - 48 * HOUR
RISE, GAP = NOW - 6 * HOUR, range(NOW - 3 * HOUR, NOW - 2 * HOUR)


def ready(second):
    """Too few and then too many for 50 messages a second, by turns."""
    return 4 if second // 600 % 2 == 0 else 6


def depth(second):
    return 1000 + 10 * (600 - abs(second % 1200 - 600))


def requests_total(second):
    return None if second in GAP else 100 * (second - START) + 300 * max(0, second - RISE)


READY = "kube_deployment_status_replicas_available"
HISTORY = [
    ({"__name__": "requests_total"}, requests_total),
    ({"__name__": "depth"}, depth),
    ({"__name__": "published_total"}, lambda second: 50 * (second - START)),
    ({"__name__": "idle_depth"}, lambda _: 0),
    ({"__name__": "connections"}, lambda _: 500),
    ({"__name__": "by_pod", "pod": "a"}, lambda _: 1),
    ({"__name__": "by_pod", "pod": "b"}, lambda _: 1),
    ({"__name__": READY, "deployment": "counted", "namespace": "shop"}, ready),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("archive")) as archive:
        # It runs into the future, since the tests may start long after this file is read.
        archive.write(HISTORY, range(START, NOW + HOUR, 15))
        yield archive.url


RATE = {"name": "http", "requestRate": {"query": "sum(rate(requests_total[1m]))", "targetPerReplica": 10}}
SOCKETS = {"name": "sockets", "activeConnections": {"query": "sum(connections)", "targetPerReplica": 80}}


def queue(query="depth", **fields):
    return {"name": "jobs", "queueDepth": {"query": query, "throughputPerReplica": 10} | fields}


def replayed(url, since=HOUR, others=(), **signals):
    """The world of one policy for each keyword, which has those signals."""
    policies = {
        ("shop", name): PolicySpec.model_validate(
            {"scaleTargetRef": {"name": name}, "maxReplicas": 99, "signals": each}
        )
        for name, each in signals.items()
    }
    return replay(Servers(Connection(url), others), policies, since=since)


def test_a_rate_is_replayed_past_the_limit_on_points_with_its_gap(url):
    world = replayed(url, since=7 * 24 * HOUR, web=[RATE])

    load = world.services[0].lead.load
    assert len(load.values) > 11_000
    assert abs(world.start - START) <= 60
    assert load.values[0] == pytest.approx(100)
    assert min(load.values[(RISE + 60 - world.start) // 15 : (GAP.start - 60 - world.start) // 15]) == pytest.approx(
        400
    )
    assert min(load.values[(GAP.start - 60 - world.start) // 15 :]) == pytest.approx(400)
    assert sum(end - start for start, end in load.gaps) == pytest.approx(HOUR, abs=90)
    assert world.notes[0].startswith("Prometheus has only ")
    assert "missing data, not as zero" in world.notes[1]


def test_a_queues_arrivals_are_rebuilt_from_its_depth_and_the_replicas_that_ran(url):
    world = replayed(url, counted=[queue()])

    assert set(world.services[0].lead.load.values) == {50}
    assert "rebuilt from the depth and the ready replicas" in world.notes[0]


def test_a_queue_with_an_arrival_rate_needs_no_replica_counts(url):
    world = replayed(url, worker=[queue(arrivalRateQuery=RATE["requestRate"]["query"])])

    assert world.services[0].lead.load.values[0] == pytest.approx(400)
    assert "cannot be checked against the ready replicas" in " ".join(world.notes)


def test_a_recorded_backlog_gives_the_throughput_or_contradicts_a_wrong_one(url):
    arrivals = "sum(rate(published_total[1m]))"
    unstated, right, wrong = (
        replayed(url, counted=[queue(arrivalRateQuery=arrivals, throughputPerReplica=each)]) for each in (None, 10, 20)
    )

    assert unstated.services[0].lead.capacity == pytest.approx(10)
    assert unstated.contradictions == right.contradictions == []
    assert "The figure that fits is --capacity-per-replica 10." in wrong.contradictions[0]


def test_connections_lose_their_pile_up_only_where_the_replicas_are_known(url):
    world = replayed(url, counted=[SOCKETS], uncounted=[SOCKETS])

    assert [set(service.lead.load.values) for service in world.services] == [{450, 500}, {500}]
    assert "for 50% of the time" in world.notes[0]
    assert "'uncounted/sockets' is replayed as recorded" in world.notes[1]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"uncounted": [queue()]}, f"no history of max({READY}"),
        ({"counted": [queue("idle_depth")]}, "an empty queue does not show how much arrived"),
        ({"counted": [queue(throughputPerReplica=None, targetPerReplica=5)]}, "throughput, which is not given"),
        ({"counted": [queue("by_pod")]}, "by_pod gives 2 series"),
        ({"counted": [queue("depth + on() by_pod")]}, "on() by_pod fails: "),
        ({"counted": [queue("misspelt")]}, "no history of misspelt"),
    ],
)
def test_what_cannot_be_replayed_says_why_and_holds_up_no_other_policy(url, policy, cause):
    with pytest.raises(InputError) as refusal:
        replayed(url, **policy)
    world = replayed(url, web=[RATE], **policy)

    assert cause in str(refusal.value)
    assert [service.key[1] for service in world.services] == ["web"]
    assert cause in world.notes[0]


def test_a_second_signal_that_cannot_be_replayed_follows_the_first(url):
    world = replayed(url, web=[queue(), RATE])

    assert list(world.services[0].demands) == ["http", "jobs"]
    assert "'web/jobs' cannot be replayed, so it is made to follow http" in world.notes[0]


def test_a_signal_is_replayed_from_its_own_server_if_its_namespace_may_use_it(url):
    signals, elsewhere = [RATE | {"prometheus": "platform"}], f"{url}/wrong-prefix"
    platform = Connection(url, name="platform")

    world = replayed(url, others=[Server(platform)], web=signals)

    assert world.services[0].lead.load.values[0] == pytest.approx(400)
    with pytest.raises(InputError, match="cannot read the history of web"):
        replayed(url, others=[Server(Connection(elsewhere, name="platform"))], web=signals)
    with pytest.raises(InputError, match="belongs to other namespaces"):
        replayed(url, others=[Server(platform, frozenset({"billing"}))], web=signals)


def test_a_server_that_refuses_is_an_input_error(url):
    with pytest.raises(InputError, match="cannot read the history of web"):
        replayed(f"{url}/wrong-prefix", web=[RATE])


def test_simulate_replays_a_policy_file(url, tmp_path):
    spec = {"scaleTargetRef": {"name": "web"}, "maxReplicas": 99, "forecast": False, "signals": [RATE]}
    policy = {"apiVersion": "seawall.dev/v1alpha1", "kind": "ScalingPolicy", "metadata": {"name": "web"}, "spec": spec}
    timeline = tmp_path / "timeline.csv"
    arguments = ["simulate", "-", "--prometheus-url", url, "--since", "12h", "--timeline", str(timeline)]

    result = CliRunner().invoke(app, arguments, input=json.dumps(policy), catch_exceptions=False)

    counts = [int(row["replicas"]) for row in csv.DictReader(timeline.read_text().splitlines())]
    assert (counts[0], counts[-1]) == (10, 40)
    assert "missing data, not as zero" in " ".join(result.output.split())
