import codecs
from pathlib import Path

import pytest

from seawall.simulation.scenarios.builtin import BUILT_IN
from tests.unit.simulation.making import BREAKER, connections, pod_rate, queue, rate, spec, staged

EXAMPLES = Path(__file__).parents[3] / "policies"
INCIDENTS = sorted(BUILT_IN.keys() - {"daily-cycle"})
OUTAGE = """\
duration: 20m
workloads:
  - load:
      - {at: 0s, value: 800}
      - {at: 2m, value: 1600, over: 1m}
    breakers:
      - {name: payments, at: 5m, for: 3m}
expect:
"""


@pytest.fixture
def policy(files):
    return files.policy(rate(), breakers=[BREAKER])


@pytest.mark.parametrize(
    ("expectation", "code"),
    [
        ("{maxUnserved: 50%}", 0),
        ("{maxUnserved: 0%}", 1),
        ("{maxReplicaHours: 20}", 0),
        ("{maxReplicaHours: 2}", 1),
        ("{minReplicas: 10, maxReplicas: 40}", 0),
        ("{maxReplicas: 19}", 1),
        ("{at: 1m, maxReplicas: 10}", 0),
        ("{at: 1m, minReplicas: 11}", 1),
        ("{at: 4m, flags: {payments-enabled: true}}", 0),
        ("{at: 5m30s, flags: {payments-enabled: false}}", 0),
        ("{at: 5m30s, flags: {payments-enabled: true}}", 1),
        ("{at: 5m30s, flags: {payments-enabled: 0}}", 1),
        ("{policy: checkout, at: 15m, flags: {payments-enabled: true}}", 0),
    ],
)
def test_expectations_set_the_exit_code(seawall, files, policy, expectation, code):
    scenario = files.text("outage.yaml", f"{OUTAGE}  - {expectation}\n")
    result = seawall("simulate", policy, "--scenario", scenario, "--compare", "hpa", code=code)
    assert ("(outage.yaml:9)" in result.words) == bool(code)


def test_a_wait_can_be_expected(seawall, files):
    text = "duration: 10m\nworkloads: [{load: 30}]\nexpect: [{maxWait: 10s}]"
    arguments = "--scenario", files.text("steady.yaml", text)
    assert "FAIL a mean wait of at most 10s: got 1m40s" in (
        seawall("simulate", files.policy(queue(), maxReplicas=2), *arguments, code=1).words
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration: 20m", "durration: 20m", "outage.yaml:1: durration: unknown field; did you mean duration?"),
        ("duration: 20m", "duration: 20", "outage.yaml:1: duration: 20 is not a duration"),
        ("duration: 20m", "duration: 9999d", "duration: is longer than the limit of 92d"),
        ("duration: 20m", "duration: 92d\nscrapeInterval: 1s\nkind: Job", "this is not a scenario"),
        ("at: 2m", "at: 0s", "outage.yaml:3: workloads[0].load: the point at 0s is not later"),
        ("at: 0s", "at: 1s", "the first point gives the load at the start"),
        ("value: 800", "value: -1", "outage.yaml:4: workloads[0].load[0].value"),
        ("name: payments", "name: payment", "outage.yaml:7: workloads[0].breakers[0].name: there is no breaker"),
        ("at: 5m", "at: 5h", "5h is not before the end, at 20m"),
        ("- load:", "- policy: chekout\n    load:", "there is no policy named chekout; did you mean checkout?"),
        ("- load:", "- signal: grpc\n    load:", "there is no signal named grpc; there is http"),
        ("- load:", "- crashes: [{at: 1h, for: 1m}]\n    load:", "crashes[0].at: 1h is not before the end"),
        ("- load:", "- capacityChanges: [{at: 1m, factor: 0}]\n    load:", "capacityChanges[0].factor: "),
        ("- load:", "- badSamples: [{at: 1m, signal: grpc}]\n    load:", "there is no signal named grpc"),
        ("- load:", "- jobs: {}\n    load:", "jobs: the load is that of http, which is not a queue"),
        ("maxUnserved: 50%", "maxUnserved: 0.5", "0.5 is not a percentage"),
        ("maxUnserved: 50%", "maxWait: 5s", "there is no queue, so nothing waits"),
        ("maxUnserved: 50%", "policy: checkout", "give maxUnserved"),
        ("maxUnserved: 50%", "at: 1m, flags: {typo: true}", "there is no flag typo"),
        ("maxUnserved: 50%", "flags: {payments-enabled: true}", "flags need at"),
        ("expect:", "---\nexpect:", "a scenario file holds one"),
        ("duration: 20m", "duration: " + "[" * 500 + "]" * 500, "limit"),
        ("duration: 20m", "#" * 2**20, "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_scenario_is_refused_with_its_place_and_cause(seawall, files, policy, old, new, message):
    scenario = files.text("outage.yaml", f"{OUTAGE}  - {{maxUnserved: 50%}}\n".replace(old, new))
    assert message in seawall("simulate", policy, "--scenario", scenario, code=2).err


def test_a_load_that_changes_too_often_is_refused_before_it_is_made(seawall, files, policy):
    text = "duration: 90d\nworkloads: [{repeatEvery: 2s, load: [{at: 0s, value: 1}, {at: 1s, value: 2}]}]"
    assert "limit of 2,000,000" in seawall("simulate", policy, "--scenario", files.text("s.yaml", text), code=2).err


def test_too_many_jobs_are_refused_before_they_are_drawn(seawall, files):
    scenario = files.text("s.yaml", "duration: 90d\nworkloads: [{load: 1000, jobs: {}}]")
    error = seawall("simulate", files.policy(queue()), "--scenario", scenario, code=2).err
    assert "s.yaml:2: workloads[0].jobs: " in error
    assert "the limit is 1,000,000" in error


def test_files_saved_on_windows_read_the_same(seawall, files, policy):
    scenario = files.text("outage.yaml", OUTAGE + "  - maxUnserved: 50%\n")
    clean = seawall("simulate", policy, "--scenario", scenario).out
    for path in (files.folder / policy, files.folder / scenario):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert seawall("simulate", policy, "--scenario", scenario).out == clean


def test_load_ramps_and_repeats():
    load = [{"at": "0s", "value": 100}, {"at": "1m", "value": 700, "over": "1m"}]
    world = staged({"duration": "7m", "workloads": [{"load": load, "repeatEvery": "3m"}]}, spec(rate()))
    trace = world.services[0].lead.load.trace
    assert [trace.at(second) for second in (59, 90, 120, 179, 180, 300)] == [
        100,
        pytest.approx(410),
        700,
        700,
        100,
        700,
    ]


@pytest.mark.parametrize("scenario", INCIDENTS)
@pytest.mark.parametrize(
    "policy",
    [
        {"signals": [rate()], "minReplicas": 1, "maxReplicas": 1},
        {"signals": [rate(0.001)], "minReplicas": 90, "maxReplicas": 100},
        {"signals": [connections(1e6)], "maxReplicas": 100_000, "mode": "Observe"},
        {"signals": [queue()], "minReplicas": 0, "maxReplicas": 3},
        {"signals": [queue(throughputPerReplica=None, targetPerReplica=1)]},
        {"signals": [pod_rate(None, utilizationQuery="sum(busy) / sum(threads)")]},
        {"signals": [queue(throughputPerReplica=None, arrivalRateQuery="sum(rate(published[1m]))")]},
    ],
)
def test_a_built_in_scenario_fits_any_policy(seawall, files, scenario, policy):
    result = seawall("simulate", files.policy(**policy), "--scenario", scenario, "-o", "json")
    workload = result.contender()["workloads"][0]
    assert workload["requests"] + workload["messages"] > 0
    assert 1 <= workload["peakReplicas"] <= policy.get("maxReplicas", 100)


@pytest.mark.parametrize("scenario", INCIDENTS)
def test_a_printed_scenario_runs_as_the_built_in_one(seawall, files, scenario):
    for policy in (EXAMPLES / "shared-database.yaml", files.policy(rate())):
        copy = files.text("copy.yaml", seawall("simulate", policy, "--scenario", scenario, "--print-scenario").out)
        runs = [seawall("simulate", policy, "--scenario", each, "-o", "json").contender() for each in (scenario, copy)]
        assert runs[0] == runs[1]


def test_the_daily_cycle_stays_within_the_policys_limits(seawall, files):
    result = seawall("simulate", files.policy(rate()), "--scenario", "daily-cycle", "-o", "json")
    assert result.json["durationSeconds"] == 3 * 86400
    assert 70 <= result.contender()["peakReplicas"] <= 100
    assert result.contender()["unservedShare"] < 0.001


@pytest.mark.parametrize(
    ("scenario", "signal", "note"),
    [
        ("queue-burst", rate(), "no queueDepth signal"),
        ("slow-dependency", rate(), "does not raise the request rate"),
        ("slow-dependency", connections(), "no breaker"),
        ("outage-rebound", rate(), "no breaker"),
        ("noisy-neighbour", rate(), "in no Bulkhead"),
        ("lost-scrapes", rate(), "No signal is summed over the pods"),
        ("long-jobs", queue(), "no job is killed"),
        ("slow-deploy", pod_rate(), "counted at the pods, so it shows only what they served"),
    ],
)
def test_a_built_in_scenario_says_what_the_policy_lacks(seawall, files, scenario, signal, note):
    assert note in seawall("simulate", files.policy(signal), "--scenario", scenario).words


@pytest.mark.parametrize(("scenario", "signal"), [("slow-dependency", connections()), ("outage-rebound", rate())])
def test_adding_a_breaker_shows_its_worth_on_either_side_of_a_comparison(seawall, files, scenario, signal):
    plain, guarded = files.policy(signal, file="plain.yaml"), files.policy(signal, breakers=[BREAKER])
    added = seawall("simulate", guarded, "--scenario", scenario, "--compare", plain, "-o", "json")
    removed = seawall("simulate", plain, "--scenario", scenario, "--compare", guarded, "-o", "json")
    assert added.contender()["unserved"] < added.contender(plain)["unserved"]
    assert added.contender()["unserved"] == removed.contender(guarded)["unserved"]


@pytest.mark.parametrize("given", [("checkout",), ("checkout", "batch")])
def test_a_cluster_bulkhead_is_shared_across_namespaces(seawall, files, given):
    homes = {"checkout": "shop", "batch": "reports"}
    members = [{"namespace": home, "policy": name} for name, home in homes.items()]
    members[0]["guaranteed"] = 20
    paths = [files.resource("ClusterBulkhead", "nodes", {"capacity": 30, "members": members})]
    for name in given:
        text = (files.folder / files.policy(rate(), name=name)).read_text()
        paths.append(
            files.text(f"{name}.yaml", text.replace("metadata:\n", f"metadata:\n  namespace: {homes[name]}\n"))
        )
    result = seawall("simulate", *paths, "--scenario", "noisy-neighbour", "--compare", "hpa", "-o", "json")
    assert {each["policy"]: each["namespace"] for each in result.contender()["workloads"]} == homes
    assert result.contender()["peakReplicas"] <= 30
    ours, theirs = (result.contender(name)["workloads"][0] for name in ("seawall", "hpa"))
    assert (ours["policy"], ours["unserved"] < theirs["unserved"] / 2) == ("checkout", True)


def test_a_bulkhead_protects_against_a_neighbour_whose_policy_is_not_given(seawall, files):
    members = [{"policy": "checkout", "guaranteed": 20}, {"policy": "batch"}]
    given = files.policy(rate()), files.resource("Bulkhead", "nodes", {"capacity": 30, "members": members})
    result = seawall("simulate", *given, "--scenario", "noisy-neighbour", "--compare", "hpa", "-o", "json")
    assert [each["policy"] for each in result.contender()["workloads"]] == ["checkout", "batch"]
    assert result.contender()["peakReplicas"] <= 30
    assert result.contender()["unserved"] < result.contender("hpa")["unserved"] / 2
