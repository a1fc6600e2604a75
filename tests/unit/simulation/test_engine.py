"""What must hold of any run, whatever the control rules are."""

from dataclasses import replace
from random import Random

import pytest

from seawall.api.bulkhead import BulkheadSpec
from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.kpa import Kpa
from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import run, stages
from seawall.simulation.scenarios.builtin import BUILT_IN, stage_built_in
from tests.unit.simulation.making import BREAKER, KEY, changes, connections, pod_rate, queue, rate, spec, traced

RATIO = {"name": "db", "failureRatio": {"failureQuery": "sum(failed)", "totalQuery": "sum(calls)"}}
POLICIES = {
    "rate": spec(pod_rate(over="1m") | {"whenBlind": {"replicas": 50}}, breakers=[BREAKER]),
    "connections": spec(connections(), breakers=[RATIO], scaleIn={"sustainedFor": "100s", "stepEvery": "37s"}),
    "depth": spec(queue(), minReplicas=0, breakers=[BREAKER]),
    "all": spec(rate(), connections(), queue(arrivalRateQuery="sum(rate(published[30s]))"), breakers=[BREAKER]),
}
BULKHEAD = BulkheadSpec.model_validate(
    {"capacity": 60, "members": [{"policy": "checkout", "guaranteed": 40}, {"policy": "reports"}]}
)
CONTENDERS = [Seawall(), Hpa(), Kpa()]


def record(result):
    return [
        [(steps.seconds, steps.values) for steps in (each.history.replicas, each.history.ready, each.history.flags)]
        for each in result.outcomes
    ]


def bursty(seed, minutes):
    random, level, values = Random(seed), 400.0, []
    for minute in range(minutes):
        level = min(4000, max(20, level * random.uniform(0.8, 1.25)))
        hourly = 3 if minute % 60 < 5 else 1
        values.append(None if minute and random.random() < 0.02 else level * hourly * random.choice([0, 1, 1, 1, 1, 2]))
    return values


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("scenario", sorted(BUILT_IN.keys() - {"daily-cycle", "long-jobs"}))
def test_skipping_idle_seconds_changes_nothing_in_an_incident(scenario, policy):
    policies = {KEY: POLICIES[policy], ("default", "reports"): POLICIES["depth"]}
    world = replace(stage_built_in(scenario, policies, {("default", "db"): BULKHEAD}).world, startup=47)
    for contender in CONTENDERS:
        assert record(run(world, contender)) == record(run(world, contender, every_second=True)), contender.name


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(("seed", "scrape_interval"), [(1, 15), (2, 37)])
def test_skipping_idle_seconds_changes_nothing_over_hours(policy, seed, scrape_interval):
    world = replace(traced(POLICIES[policy], bursty(seed, 300)), scrape_interval=scrape_interval)
    for contender in CONTENDERS:
        skipping, plodding = run(world, contender), run(world, contender, every_second=True)
        assert record(skipping) == record(plodding), contender.name
        assert vars(skipping.total) == pytest.approx(vars(plodding.total))


def test_skipping_idle_seconds_changes_nothing_for_separate_jobs():
    policy = spec(queue(throughputPerReplica=0.01), scaleIn={"busyPodsQuery": "sum by (pod) (jobs)"})
    world = replace(stage_built_in("long-jobs", {KEY: policy}, {}).world, duration=3600)
    skipping, plodding = run(world, Seawall()), run(world, Seawall(), every_second=True)
    assert skipping.total.jobs > 100
    assert record(skipping) == record(plodding)


def test_a_schedule_is_met_on_the_second_between_scrapes():
    sale = {"name": "sale", "start": "10 0 * * *", "duration": "5m", "minReplicas": 20}
    world = replace(traced(spec(rate(), schedules=[sale]), [160] * 30), scrape_interval=47)
    result = run(world, Seawall())
    assert result.outcomes[0].history.ready.at(600) == 20
    assert record(result) == record(run(world, Seawall(), every_second=True))


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("contender", CONTENDERS, ids=lambda each: each.name)
def test_no_decision_depends_on_later_load(policy, contender):
    past = bursty(3, 26 * 60)
    futures = [run(traced(POLICIES[policy], past + future), contender) for future in ([0] * 90, bursty(4, 200))]
    one, other = ([step for step in changes(each) if step[0] < len(past) * 60] for each in futures)
    assert len(one) > 20
    assert one == other


@pytest.mark.parametrize("policy", POLICIES)
def test_a_run_that_stops_on_the_way_ends_as_one_that_does_not(policy):
    world = traced(POLICIES[policy], bursty(5, 60))
    staged = [stage.total for stage in stages(world, Seawall(), [1000, 3600])]
    for total, end in zip(staged, (1000, 3600), strict=True):
        assert vars(total) == pytest.approx(vars(run(replace(world, duration=end), Seawall()).total))


def test_a_world_can_be_run_again_with_the_same_result():
    world = stage_built_in("slow-dependency", {KEY: POLICIES["all"]}, {}).world
    first, _, second = (run(world, contender) for contender in (Seawall(), Hpa(), Seawall()))
    assert (record(first), first.total) == (record(second), second.total)
