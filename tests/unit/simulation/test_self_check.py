"""A replay's check of itself, on records of simulated runs whose true capacity is known."""

from dataclasses import replace

import pytest

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.engine import run
from seawall.simulation.fitting import Record
from seawall.simulation.scenarios.expectations import goal_checks
from seawall.simulation.self_check import SelfCheck
from seawall.simulation.world import service
from tests.unit.simulation.making import KEY, pod_rate, queue, rate, spec, staged

UTILIZATION = {"utilizationQuery": "sum(busy) / sum(threads)"}
ARRIVALS = {"arrivalRateQuery": "sum(rate(published[1m]))"}
SLOWER = {"capacityChanges": [{"at": "15m", "factor": 0.5, "rollout": False}]}


class Recorded:
    """The stock HPA, with what it was shown at each scrape."""

    name, settings, faults = "hpa", "", {}

    def scaler(self, world):
        self._hpa, self.seen = Hpa().scaler(world), []
        return self

    @property
    def wake(self):
        return self._hpa.wake

    def step(self, now, observations):
        if KEY in observations and observations[KEY].signals[0].load.at == now:
            self.seen.append(observations[KEY])
        return self._hpa.step(now, observations)


def checked(signal, workload, *, assumed=None, duration="45m", **limits):
    """Run the workload, and check the record against the policy's figure or an assumed one."""
    policy, recorder = spec(signal, **limits), Recorded()
    world = staged({"duration": duration, "workloads": [workload]}, policy)
    run(world, recorder)

    def series(query):
        return [getattr(each.signals[0], query).value for each in recorder.seen]

    is_queue = "queueDepth" in signal
    record = Record(series("arrivals" if is_queue else "load"), [each.workload.ready for each in recorder.seen], 15, 60)
    made = service(KEY, policy, {signal["name"]: world.services[0].lead.load}, capacity=assumed)
    check = SelfCheck(made, record, range(world.start, world.start + int(world.duration), 15))
    if is_queue:
        check.of_queue(series("load"))
    else:
        check.of_requests(series("utilization") if policy.signals[0].utilization_query else None)
    return check


def test_a_rate_that_fell_with_the_count_shows_full_pods_and_their_capacity():
    (found,) = checked(pod_rate(over="1m"), {"load": 1120, **SLOWER}).contradictions
    assert "the pods were full at 50 requests/s each" in found
    assert "assumes 100. The figure that fits is --capacity-per-replica 50." in found


def test_with_the_figure_that_fits_the_hidden_load_is_still_reported():
    (found,) = checked(pod_rate(over="1m"), {"load": 1120, **SLOWER}, assumed=50).contradictions
    assert "the true load was higher" in found
    assert "--capacity-per-replica" not in found


@pytest.mark.parametrize("signal", [pod_rate(over="1m"), pod_rate(over="1m", **UTILIZATION), rate(over="1m")])
def test_load_that_really_moves_contradicts_nothing(signal):
    load = [{"at": "0s", "value": 800}, {"at": "20m", "value": 300}, {"at": "40m", "value": 800, "over": "20m"}]
    workload = {"load": load, "repeatEvery": "1h", "noise": "3%"}
    assert checked(signal, workload, duration="12h").contradictions == []


def test_pods_that_served_more_than_is_assumed_contradict_it():
    (found,) = checked(pod_rate(over="1m"), {"load": 800}, assumed=50).contradictions
    assert "served at least 80 requests/s each" in found


def test_a_standing_backlog_shows_the_true_throughput():
    (found,) = checked(queue(**ARRIVALS), {"load": 60, **SLOWER}, minReplicas=8, maxReplicas=8).contradictions
    assert "from Jan 05 00:16 UTC: the backlog shows that replicas could serve 5 messages/s each" in found
    assert checked(queue(**ARRIVALS), {"load": 100}, maxReplicas=8).contradictions == []


def test_a_utilization_gives_the_capacity_over_time_where_none_is_stated():
    workload = {"load": 400, "capacityPerReplica": 200, **SLOWER}
    check = checked(pod_rate(over="1m", **UTILIZATION), workload, minReplicas=5, maxReplicas=5)
    (change,) = check.service.troubles.capacity_changes
    assert (check.service.lead.capacity, change.factor, change.at) == (200, 0.5, pytest.approx(900, abs=120))
    assert check.contradictions == []


def test_a_utilization_contradicts_a_stated_capacity_and_shows_full_pods():
    signal = pod_rate(over="1m", capacityPerReplica=100, **UTILIZATION)
    misfit, full = checked(signal, {"load": 400, **SLOWER}, minReplicas=5, maxReplicas=5).contradictions
    assert "--capacity-per-replica 50." in misfit
    assert "the pods were full" in full


def test_no_goal_is_met_by_a_replay_that_does_not_fit():
    world = staged({"duration": "5m", "workloads": [{"load": 100}]}, spec(rate()))
    (goal,) = goal_checks(world.services, max_unserved="1%", max_wait=None)
    fitting, contradicted = (goal.verdicts(run(replace(world, contradictions=each), Hpa()))[0] for each in ([], ["no"]))
    assert (fitting.met, contradicted.met) == (True, False)
