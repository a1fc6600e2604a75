from random import Random

import pytest

from tests.unit.simulation.making import queue, rate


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
    calm = tune(seawall, policy, files.trace(past + [1900] * 60))
    wild = tune(seawall, policy, files.trace(past + noisy(60, 0.3)), code=1)
    assert calm["best"]["fitted"] == wild["best"]["fitted"]
    assert wild["best"]["later"]["unservedShare"] > 0.001 >= wild["safer"]["later"]["unservedShare"]
    assert wild["safer"]["targetPerReplica"] < wild["best"]["targetPerReplica"]


def test_a_goal_out_of_reach_is_said_and_no_change_is_offered(seawall, files):
    result = seawall("tune", files.policy(rate(), maxReplicas=10), "--trace", files.trace([2000] * 60), code=1)
    assert "No setting meets the goal: the safest gives 50%" in result.words
    assert "+ targetPerReplica" not in result.out


def test_a_policy_that_is_already_best_is_kept(seawall, files):
    arguments = files.policy(rate(100)), "--trace", files.trace([2000] * 60), "--capacity-per-replica", 100
    assert "Keep the policy as it is" in seawall("tune", *arguments).words


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_the_change_is_printed_with_its_place(seawall, files, output):
    printed = seawall("tune", files.policy(rate()), "--trace", files.trace([2000] * 60), "-o", output).out
    assert ": spec.signals[0].requestRate\n- targetPerReplica: 80\n+ targetPerReplica: 100\n" in printed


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
