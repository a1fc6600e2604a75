from dataclasses import replace
from random import Random

import pytest

from seawall.simulation import engine
from seawall.simulation.tuning.goal import Goal
from seawall.simulation.tuning.knobs import knob_for
from seawall.simulation.tuning.search import search
from tests.unit.simulation.making import queue, rate, spec, traced

CAPACITY = ("--capacity-per-replica", 100)


def noisy(minutes, spread, level=2000, seed=1):
    random = Random(seed)
    return [round(level * random.gauss(1, spread), 1) for _ in range(minutes)]


def tune(seawall, policy, trace, *options, code=0):
    return seawall("tune", policy, "--trace", trace, *options, "-o", "json", code=code).json


def test_the_change_is_cheaper_and_simulate_agrees_with_it(seawall, files):
    trace, capacity = files.trace(noisy(140, 0.1) + noisy(60, 0.03)), ("--capacity-per-replica", 100)
    advice = tune(seawall, files.policy(rate(40)), trace, *capacity, "--max-unserved", "0.1%")
    best = advice["best"]
    assert best["later"]["replicaHours"] < 0.7 * advice["current"]["later"]["replicaHours"]
    assert advice["changes"][0]["field"] == "spec.signals[0].requestRate.targetPerReplica"
    changed = files.policy(rate(best["targetPerReplica"]), scaleIn={"sustainedFor": best["sustainedFor"]})
    whole = seawall("simulate", changed, "--trace", trace, *capacity, "--max-unserved", "0.1%", "-o", "json")
    assert whole.contender()["replicaHours"] == pytest.approx(
        best["fitted"]["replicaHours"] + best["later"]["replicaHours"]
    )


def test_the_later_part_is_not_fitted_and_a_miss_there_fails(seawall, files):
    policy, past = files.policy(rate()), noisy(140, 0.02)
    calm = tune(seawall, policy, files.trace(past + [1900] * 60), *CAPACITY)
    wild = tune(seawall, policy, files.trace(past + noisy(60, 0.3)), *CAPACITY, code=1)
    assert calm["best"]["fitted"] == wild["best"]["fitted"]
    assert wild["best"]["later"]["unservedShare"] > 0.001 >= wild["safer"]["later"]["unservedShare"]
    assert wild["safer"]["targetPerReplica"] < wild["best"]["targetPerReplica"]


def test_a_goal_out_of_reach_is_said_and_no_change_is_offered(seawall, files):
    result = seawall("tune", files.policy(rate(), maxReplicas=10), "--trace", files.trace([2000] * 60), code=1)
    assert "No setting meets the goal: the safest gives 50%" in result.words
    assert "+ targetPerReplica" not in result.out


def test_a_policy_that_is_already_best_is_kept(seawall, files):
    arguments = files.policy(rate(88)), "--trace", files.trace([2000] * 60), "--capacity-per-replica", 100
    assert "Keep the policy as it is" in seawall("tune", *arguments).words


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_the_change_is_printed_with_its_place(seawall, files, output):
    printed = seawall("tune", files.policy(rate()), "--trace", files.trace([2000] * 60), *CAPACITY, "-o", output).out
    assert ": spec.signals[0].requestRate\n- targetPerReplica: 80\n+ targetPerReplica: 90\n" in printed


def test_a_queues_throughput_is_a_fact_so_its_drain_time_is_tuned(seawall, files):
    policy = files.policy(queue(drainWithin="10s"), scaleIn={"sustainedFor": "1h"})
    advice = tune(seawall, policy, files.trace(noisy(200, 0.3, level=200)), "--max-wait", "1m")
    assert advice["changes"][0]["field"] == "spec.signals[0].queueDepth.drainWithin"
    assert advice["best"]["later"]["meanWaitSeconds"] <= 60


def test_what_cannot_be_tuned_is_refused(seawall, files):
    web, worker, trace = files.policy(rate()), files.policy(queue(), name="worker"), files.trace([100] * 60)
    assert "choose with --policy from checkout and worker" in seawall("tune", web, worker, "--trace", trace, code=2).err
    assert "its goal is --max-wait" in seawall("tune", worker, "--trace", trace, "--max-unserved", "1%", code=2).err
    assert "need at least 30m" in seawall("tune", web, "--trace", files.trace([100] * 5), code=2).err


def test_a_target_leaves_headroom_unless_told_otherwise(seawall, files):
    steady = files.trace([20_000] * 60)

    def advised(signal, *options):
        return tune(seawall, files.policy(signal, maxReplicas=500), steady, *CAPACITY, *options)

    assert advised(rate())["best"]["targetPerReplica"] == 90
    assert advised(rate(), "--max-utilization", "98%")["best"]["targetPerReplica"] == 98
    too_full = advised(rate(98))
    assert too_full["changes"][0]["to"] == 90 and "too little headroom" in too_full["verdict"]


def test_a_target_is_not_raised_on_a_capacity_that_was_guessed_from_it(seawall, files):
    advice = tune(seawall, files.policy(rate()), files.trace([2000] * 60))
    assert advice["changes"] == [] and any("only a guess" in note for note in advice["notes"])


def test_a_longer_wait_is_not_traded_for_a_small_saving(seawall, files):
    advice = tune(seawall, files.policy(queue()), files.trace(noisy(200, 0.05, level=200)), "--max-wait", "10m")
    assert advice["passed"] and advice["changes"] == []


def test_a_policy_with_no_target_has_its_objective_tuned(seawall, files):
    signal = {"name": "http", "requestRate": {"query": "sum(rate(requests[1m]))", "capacityPerReplica": 100}}
    spikes = files.trace([4000 if Random(row).random() < 0.05 else 2000 for row in range(600)])
    advice = tune(seawall, files.policy(signal), spikes, "--max-unserved", "4%")
    assert advice["changes"][0]["field"] == "spec.signals[0].requestRate.maxUnserved"
    assert advice["best"]["later"]["replicaHours"] < 0.9 * advice["current"]["later"]["replicaHours"]
    refused = seawall("tune", files.policy(signal), "--trace", spikes, "--max-utilization", "80%", code=2)
    assert "set maxUtilization in the policy" in refused.err


def test_nothing_is_advised_from_a_model_that_the_record_contradicts():
    world = replace(traced(spec(rate(40)), [2000] * 60), contradictions=["a replica served 30/s, not 50"])
    goal = Goal(0.001, on_wait=False)
    advice = search(world, goal, knob_for(world.services[0], goal, None))
    assert not advice.holds and advice.best.setting == advice.current.setting


def test_the_search_takes_few_runs(seawall, files, monkeypatch):
    runs, stages = [], engine.stages
    monkeypatch.setattr(engine, "stages", lambda *given: runs.append(given) or stages(*given))
    tune(seawall, files.policy(rate(40)), files.trace(noisy(420, 0.1) + noisy(180, 0.05)), *CAPACITY)
    assert 2 < len(runs) <= 6
