"""`report` and `explain --at` on a real Prometheus, with a day that has a failover, a gap and an observed HPA."""

import json
import re
import time

import pytest
from typer.testing import CliRunner

from seawall.api.pin import timestamp
from seawall.cli import app
from seawall.errors import InputError
from seawall.oncall.history import times, totals
from seawall.simulation.output.summary import utc
from tests.integration.archive import Archive

HOUR = 3600
END = int(time.time()) // HOUR * HOUR - HOUR
START = END - 24 * HOUR
BRIDGED = 300  # Prometheus repeats the last sample of a series that stops without notice.


def during(first, last, value, otherwise=None):
    """From one hour of the day until another."""
    return lambda second: value if START + first * HOUR <= second < START + last * HOUR else otherwise


def series(labels, recorded, **metrics):
    """A metric's value is a function of time, or that with its own labels first."""
    for name, given in metrics.items():
        own, value_at = given if isinstance(given, tuple) else ({}, given)
        whose = {"__name__": f"seawall_{name}", **labels, **own}
        yield whose, lambda second, value_at=value_at: value_at(second) if recorded(second) else None


HTTP = {"signal": "http"}
RISE = START + 3 * HOUR - 8


def history():
    web = {"namespace": "shop", "policy": "web", "instance": "a"}
    yield from series(
        web,
        during(-1, 10, True),
        policy_current_replicas=during(3, 10, 10, 4),
        policy_ready_replicas=during(3.5, 10, 10, 4),
        policy_filled_replicas=during(3, 10, 9.6, 3),
        policy_needed_replicas=during(3, 10, 12, 4),
        policy_cause=({"cause": "MaxReplicas"}, during(3, 10, 1)),
        policy_limited=({"reason": "MaxReplicas"}, during(3, 10, 1)),
        policy_last_change_timestamp_seconds=({"cause": "Saturated"}, during(3, 3.1, RISE)),
        signal_value=(HTTP, during(3, 10, 960, 300)),
        signal_replicas=(HTTP, during(3, 10, 12, 4)),
        signal_blind=(HTTP, during(1, 2, 1, 0)),
        signal_capacity=(HTTP | {"source": "Utilization"}, lambda _: 100),
        signal_capacity_drift=(HTTP, lambda _: -0.5),
    )
    # The next leader is scraped without honor_labels, and not at all for 2 hours.
    yield from series(
        web | {"namespace": "seawall-system", "exported_namespace": "shop", "instance": "b"},
        lambda second: during(10, 25, True)(second) and not during(14, 16, True)(second),
        policy_current_replicas=during(10, 12, 10, 6),
        policy_cause=({"cause": "ScaleInWindow"}, lambda _: 1),
        policy_degraded=during(20, 21, 1, 0),
    )
    yield from series(
        {"namespace": "shop", "policy": "cart"},
        lambda _: True,
        policy_current_replicas=lambda _: 10,
        policy_ready_replicas=lambda _: 10,
        policy_desired_replicas=during(6, 8, 14, 5),
        policy_filled_replicas=during(6, 8, 11, 4),
        policy_degraded=lambda _: 1,
        policy_observing=lambda _: 1,
        policy_rival=({"rival": "HorizontalPodAutoscaler <b>cart"}, lambda _: 1),
    )
    # As the first release exported it, from two clusters.
    for cluster, count in (("east", 2), ("west", 3)):
        labels = {"namespace": "old", "policy": "web", "cluster": cluster}
        yield from series(labels, lambda _: True, policy_current_replicas=lambda _, count=count: count)


@pytest.fixture(scope="module")
def seawall(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("archive")) as archive:
        archive.write(history(), range(START - 600, END + 600, 30))

        def seawall(*arguments):
            command = [*map(str, arguments), f"--prometheus-url={archive.url}"]
            result = CliRunner().invoke(app, command, catch_exceptions=False, env={"COLUMNS": "110"})
            print(result.output)
            assert result.exit_code == 0
            return result.output

        yield seawall


@pytest.fixture(scope="module")
def report(seawall):
    return lambda *arguments: seawall("report", "--since=1d", f"--until={timestamp(END + 1)}", *arguments)


@pytest.fixture(scope="module")
def policies(report):
    return {f"{each['namespace']}/{each['name']}": each for each in json.loads(report("-ojson"))["policies"]}


def words(text):
    return " ".join(text.split())


def test_a_failover_is_not_counted_twice_and_a_gap_is_not_counted_at_all(policies):
    assert set(policies) == {"shop/web", "shop/cart", "old/web"}
    measured = policies["shop/web"]["measured"]
    assert measured["recordedSeconds"] == pytest.approx(22 * HOUR + BRIDGED, abs=30)
    assert measured["replicaHours"] == pytest.approx(3 * 4 + 9 * 10 + 10 * 6 + 6 * BRIDGED / HOUR, abs=0.1)
    assert (measured["blindSeconds"], measured["degradedSeconds"]) == (HOUR, HOUR)
    assert measured["limitedSeconds"] == pytest.approx(7 * HOUR, abs=BRIDGED)
    assert policies["shop/web"]["estimated"]["shortSeconds"] == HOUR / 2
    assert policies["old/web"]["estimated"]["shortSeconds"] is None


def test_an_observed_hpa_is_compared_with_what_seawall_would_have_run(policies):
    cart = policies["shop/cart"]
    assert cart["measured"]["recordedSeconds"] == cart["measured"]["observedSeconds"] == 24 * HOUR
    assert cart["measured"]["observedReplicaHours"] == 240
    assert cart["measured"]["degradedSeconds"] == 0
    assert cart["estimated"] == {
        "seawallReplicaHours": 22 * 5 + 2 * 14,
        "shortSeconds": 2 * HOUR,
        "observedShortSeconds": 2 * HOUR,
        "seawallShortSeconds": 60,
    }


def test_each_form_says_what_is_estimated_and_what_is_missing(report, tmp_path):
    text = words(report("-n", "shop", "--report", tmp_path / "page.html"))
    page = (tmp_path / "page.html").read_text()
    for form in (text, page, words(report("--policy=cart", "--policy=web", "-nshop", "-omarkdown"))):
        assert "An estimate: Seawall would have run 43% fewer replica-hours" in form
        assert "short of capacity for 1m instead of 2h" in form
        assert "not recorded for shop/web" in form
        assert "old/web" not in form
    _, web = json.loads(re.search(r"const plots = (.*);", page)[1])["charts"]
    bands = {band["name"]: band["spans"] for band in web["bands"]}
    assert bands["short"] == [[3 * HOUR, 3.5 * HOUR]]
    assert bands["limited"] == [[3 * HOUR, pytest.approx(10 * HOUR, abs=BRIDGED)]]
    assert [end for _, end in bands["not recorded"]] == [16 * HOUR]


def test_a_large_fleet_is_read_in_parts_and_more_coarsely(report, monkeypatch):
    monkeypatch.setattr(times, "_ENOUGH_IN_ALL", 50)
    monkeypatch.setattr(totals, "_SAMPLES_IN_A_QUERY", 20)
    cart = json.loads(report("--policy=cart", "-ojson"))
    assert cart["stepSeconds"] == 1800
    assert (cart["total"]["measured"]["replicaHours"], cart["total"]["estimated"]["seawallReplicaHours"]) == (240, 138)
    assert "a sample only every 30m" in cart["notes"][0]


def test_two_clusters_are_noticed_and_one_can_be_chosen(report):
    assert "More than one controller reports old/web" in words(report("-nold"))
    east = json.loads(report("--label=cluster=east", "-ojson"))
    assert (east["total"]["measured"]["replicaHours"], len(east["policies"])) == (48, 1)


def test_explain_gives_the_readings_then_and_the_cause_of_the_change_nearby(seawall):
    text = words(seawall("explain", "web", "-nshop", "--at", utc(RISE + 200)))
    for expected in (
        "Then 10 replicas, 4 ready",
        "HELD BACK (MaxReplicas)",
        "http: read 960, asked for 12",
        "a replica can serve 100 (learnt from its utilization), 50% less than the policy says",
        "4 to 10: the pods are full",
    ):
        assert expected in text
    assert utc(RISE)[11:] in text


def test_explain_follows_the_new_leader_and_admits_a_gap(seawall):
    def explain(name, hour):
        return words(seawall("explain", name, "-nshop", "--at", timestamp(START + hour * HOUR + 60)))

    assert "ScaleInWindow" in explain("web", 10)
    assert "MaxReplicas" not in explain("web", 10)
    assert "10 to 6: no change by Seawall was recorded" in explain("web", 12)
    assert "Nothing was recorded just then" in explain("web", 14.1)
    assert "Seawall would have run 14, and changed nothing" in explain("cart", 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["explain", "web", "--at", timestamp(START + HOUR)], "choose with -n old or -n shop"),
        (["explain", "web", "-nold", "--at", timestamp(START + HOUR)], "holds several clusters"),
        (["explain", 'w"} or up{a="', "--at", timestamp(START + HOUR)], "no metrics of a policy"),
        (["report", "--since=1h", "--until=2020-01-01"], "no metrics of any policy .* scrapes the controller"),
        (["report", "--since=7"], "--since: '7' is not a duration"),
        (["report", "--label=prod"], "not NAME=VALUE"),
    ],
)
def test_mistakes_get_their_cause(seawall, arguments, cause):
    with pytest.raises(InputError, match=cause):
        seawall(*arguments)
