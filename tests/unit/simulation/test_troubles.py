"""What a scaler is shown when replicas or metrics misbehave, against figures worked out by hand."""

from math import inf

import pytest

from seawall.simulation.baselines.rule import change
from seawall.simulation.engine import run
from tests.unit.simulation.making import KEY, connections, pod_rate, queue, rate, spec, staged


class Scripted:
    """A scaler that keeps what it was shown, and sets given counts at given seconds."""

    name, settings, wake, faults = "scripted", "", inf, {}

    def __init__(self, counts, degraded_from):
        self.seen, self._counts, self._degraded_from = {}, counts, degraded_from

    def scaler(self, world):
        self._start = world.start
        return self

    def step(self, now, observations):
        second, observation = now - self._start, observations[KEY]
        self.seen[second] = observation
        current = observation.workload.replicas
        decision = change(current, self._counts.get(second, current), "scripted")
        if second >= self._degraded_from:
            decision.flags, decision.degraded = {"extras": False}, True
        return {KEY: decision}

    def signal(self, second):
        return self.seen[second].signals[0]

    def values(self, *seconds):
        return [self.signal(second).load.value for second in seconds]


def watch(signal, *, counts=None, degraded_from=inf, replicas=8, **workload):
    """Ten minutes that begin with `replicas` pods, whatever the load."""
    policy = spec(signal, minReplicas=replicas, maxReplicas=replicas)
    watcher = Scripted(counts or {}, degraded_from)
    result = run(staged({"duration": "10m", "workloads": [workload]}, policy), watcher, every_second=True)
    watcher.total, watcher.history = result.total, result.outcomes[0].history
    return watcher


STEP = [{"at": "0s", "value": 400}, {"at": "1m", "value": 1600}]


def test_pods_count_only_what_they_serve_and_a_gateway_counts_everything():
    pods, gateway = (watch(signal, load=STEP, counts={120: 20}) for signal in (pod_rate(), rate()))
    assert pods.values(60, 75, 90, 180, 195, 210) == [400, 600, 800, 800, 720, 1600]
    assert gateway.values(60, 75, 90, 180) == [400, 1000, 1600, 1600]
    assert pods.total.unserved == gateway.total.unserved == 800 * 120
    assert (pods.signal(90).load.pods, gateway.signal(90).load.pods) == (8, None)
    assert pods.signal(90).load.span == gateway.signal(90).load.span == 30


def test_a_new_pod_has_no_rate_until_its_second_scrape():
    assert watch(pod_rate(over="1m"), load=400, counts={0: 16}).values(60, 75, 90) == [400, 350, 400]


def test_pods_that_are_full_from_the_start_never_show_the_whole_load():
    assert watch(pod_rate(), load=1600).values(0, 15) == [800, 800]


def test_the_rate_of_full_pods_refills_after_a_gap():
    watcher = watch(pod_rate(over="1m"), load=1600, metricGaps=[{"at": "1m", "for": "2m"}])
    assert watcher.values(180, 195, 210, 240) == [None, 200, 400, 800]


def test_goodput_falls_with_each_doubling_of_the_overload():
    load = [{"at": "0s", "value": 800}, {"at": "1m", "value": 1600}, {"at": "3m", "value": 3200}]
    assert watch(pod_rate(), load=load, overloadGoodput="50%").values(60, 120, 240) == [800, 400, 200]


def test_a_rollout_replaces_a_quarter_of_the_pods_at_a_time():
    watcher = watch(pod_rate(), load=800, capacityChanges=[{"at": "1m", "factor": 0.5}])
    assert watcher.values(120, 165, 225, 285, 345) == [800, 700, 600, 500, 400]
    assert [watcher.seen[second].workload.rollout for second in (59, 60, 120, 299, 300)] == [None, 8, 6, 2, None]
    assert watcher.history.ready.values == [8]
    assert (watcher.history.pods.values, watcher.total.pod_starts) == ([8, 10, 8], 8)


def test_capacity_can_change_with_no_rollout():
    watcher = watch(queue(), load=80, capacityChanges=[{"at": "1m", "factor": 0.5, "rollout": False}])
    assert watcher.values(60, 120) == [0, 40 * 60]
    assert watcher.seen[61].workload.rollout is None


@pytest.mark.parametrize(("signal", "during"), [(pod_rate(), 300), (connections(), 300), (rate(), 400)])
def test_pods_that_are_not_scraped_are_left_out_of_a_sum(signal, during):
    watcher = watch(signal, load=400, lostScrapes=[{"at": "1m", "for": "2m", "share": "25%"}])
    assert watcher.values(45, 120, 240) == [400, during, 400]
    assert watcher.signal(120).load.pods == (6 if during < 400 else None)
    assert watcher.total.unserved == 0


def test_with_no_pod_scraped_the_result_is_empty():
    watcher = watch(pod_rate(), load=400, lostScrapes=[{"at": "1m", "for": "2m", "share": "100%"}])
    fading, gone = watcher.signal(75).load, watcher.signal(120).load
    assert (fading.value, fading.unscraped) == (200, True)
    assert (gone.value, gone.absent) == (None, True)


def test_a_bad_sample_lasts_one_range_in_a_rate_and_one_scrape_in_a_gauge():
    counter, gauge = (watch(each, load=400, badSamples=[{"at": "1m"}]) for each in (pod_rate(over="1m"), connections()))
    assert counter.values(45, 60, 105, 120) == [400, 40_000, 40_000, 400]
    assert [counter.signal(second).load.counter_reset for second in (45, 60, 120)] == [False, True, False]
    assert gauge.values(45, 60, 75) == [400, 40_000, 400]
    assert not gauge.signal(60).load.counter_reset


def test_no_pod_becomes_ready_during_a_crash_loop():
    watcher = watch(pod_rate(), load=400, crashes=[{"at": "1m", "for": "4m", "share": "25%"}], counts={90: 16, 200: 12})
    ready = watcher.history.ready
    assert list(zip(ready.seconds, ready.values, strict=True)) == [(0, 8), (60, 6), (360, 12)]


def test_cold_pods_serve_less_and_hold_connections_longer():
    settings = {"counts": {0: 16}, "warmUp": {"for": "2m", "factor": 0.25}}
    assert watch(pod_rate(), load=3200, **settings).values(120, 240) == [1000, 1600]
    assert watch(connections(), load=1000, **settings).values(45, 120, 180) == [1000, 1600, 1000]


@pytest.mark.parametrize(("query", "after_15s"), [("sum(busy) / sum(threads)", 1), ("avg(rate(cpu[30s]))", 0.75)])
def test_utilization_is_busy_replicas_over_ready_ones(query, after_15s):
    watcher = watch(pod_rate(None, utilizationQuery=query), load=STEP, capacityPerReplica=100)
    assert [watcher.signal(second).utilization.value for second in (0, 60, 75, 120)] == [0.5, 0.5, after_15s, 1]


def test_a_degraded_replica_serves_more():
    watcher = watch(pod_rate(), load=2000, speedupWhenDegraded=2, degraded_from=60)
    assert watcher.values(60, 90) == [800, 1600]
    assert watcher.total.degraded_seconds == 540


JOBS = {"load": 0.02, "capacityPerReplica": 1 / 200, "jobs": {"gracePeriod": "0s"}}


@pytest.mark.parametrize("busy_first", [False, True])
def test_the_pods_that_a_scaler_names_are_removed_and_their_jobs_killed(busy_first):
    class Choosing(Scripted):
        def step(self, now, observations):
            decisions, work = super().step(now, observations), observations[KEY].pod_work.by_pod
            decisions[KEY].remove_first = sorted(work, key=work.get, reverse=busy_first)
            return decisions

    policy = spec(queue(), minReplicas=12, maxReplicas=12, scaleIn={"busyPodsQuery": "sum by (pod) (jobs)"})
    watcher = Choosing({300: 10}, inf)
    total = run(staged({"duration": "10m", "workloads": [JOBS]}, policy), watcher).total
    assert 2 <= sum(watcher.seen[300].pod_work.by_pod.values()) == watcher.signal(300).load.value <= 10
    assert len(watcher.seen[301].pod_work.by_pod) == 10
    assert total.jobs_killed == (2 if busy_first else 0) < total.jobs
