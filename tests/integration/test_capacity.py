"""Learnt capacity, misleading metrics and overload, from per-pod counters that the real Prometheus scrapes."""

from math import inf

import pytest

from tests.integration.apps import App
from tests.integration.load import quick, reason
from tests.integration.serving import RANGE_SECONDS, Service
from tests.integration.stories import side_by_side
from tests.rig.waiting import stays, wait_for

TARGET = {"targetPerReplica": 100}
# Each step of a story takes seconds. This is for several steps on a busy machine.
SEVERAL_STEPS = 120


@side_by_side
def test_pods_that_become_half_as_fast_get_enough_replicas_and_a_restart_keeps_the_figure(
    namespace, exporter, prometheus, restart
):
    web = Service(namespace, exporter, replicas=8, demand=760, capacity=125)
    web.govern(prometheus, TARGET, scaleIn={"sustainedFor": "12s", "stepEvery": "10s"})
    web.set_capacity(62.5)

    wait_for(lambda: "PodsSaturated" in web.conditions_seen("Saturated"), timeout=SEVERAL_STEPS)
    wait_for(reason(web.policy, "Saturated"), "NotSaturated", timeout=SEVERAL_STEPS)
    learnt = web.signal()["capacity"]
    assert learnt["source"] == "Saturation"
    assert learnt["perReplica"] == pytest.approx(62.5, rel=0.1)
    assert learnt["drift"] == pytest.approx(-0.5, abs=0.05)
    assert web.replicas() * 62.5 >= 760

    restart()
    # A status for this edit can only be the new process's.
    generation = web.policy.edit(maxReplicas=50)["metadata"]["generation"]
    wait_for(lambda: web.policy.status()["observedGeneration"], generation)
    wait_for(lambda: web.signal()["replicas"] * 62.5 >= 760)
    assert web.signal()["capacity"]["perReplica"] == pytest.approx(learnt["perReplica"], rel=0.05)


@side_by_side
def test_no_replica_goes_while_half_of_the_pods_are_not_scraped(namespace, exporter, prometheus):
    web = Service(namespace, exporter, replicas=6, demand=570).govern(prometheus, TARGET, scaleIn=quick("3s"))
    web.hide(web.workload.pod_names()[:3])

    wait_for(reason(web.policy, "MetricsAvailable"), "PodsNotScraped")
    wait_for(lambda: "3 ready pods are not scraped" in web.policy.condition("MetricsAvailable")["message"])
    wait_for(lambda: prometheus.value(web.rate_query) < 300)
    stays(lambda: web.history, [6], seconds=2 * RANGE_SECONDS)

    web.hide([])
    wait_for(reason(web.policy, "MetricsAvailable"), "AllSignalsRead")
    stays(lambda: web.history, [6], seconds=RANGE_SECONDS)
    web.set_demand(190)
    wait_for(web.replicas, 2)


@side_by_side
def test_a_counter_that_steps_back_at_most_doubles_the_count_and_for_less_than_a_window(
    namespace, exporter, prometheus
):
    web = Service(namespace, exporter, replicas=4, demand=350)
    web.govern(prometheus, TARGET, scaleIn=quick("5m"))
    web.step_a_counter_back()

    wait_for(lambda: web.history, [4, 8, 4])
    assert any("a counter stepped back" in status.get("reason", "") for status in list(web.statuses))
    stays(lambda: web.history, [4, 8, 4], seconds=2 * RANGE_SECONDS)


@side_by_side
def test_a_counter_that_steps_back_takes_no_pod_from_a_neighbour(namespace, exporter, prometheus):
    members = [{"policy": "web", "guaranteed": 8}, {"policy": "batch", "guaranteed": 1}]
    namespace.bulkhead("database", capacity=10, members=members)
    web = Service(namespace, exporter, replicas=4, demand=350)
    batch = Service(namespace, exporter, "batch", replicas=5, demand=450)
    for service in (web, batch):
        service.govern(prometheus, TARGET)
    web.step_a_counter_back()

    wait_for(web.replicas, 5)
    wait_for(lambda: prometheus.value(web.rate_query) < 400)
    stays(lambda: (max(web.history), batch.history), (5, [5]), seconds=RANGE_SECONDS)

    # Real load does take the guarantee back.
    web.set_demand(750)
    wait_for(lambda: (web.replicas(), batch.replicas()), (8, 2))


@side_by_side
def test_a_twentyfold_crowd_is_not_held_back(namespace, exporter, prometheus):
    web = Service(namespace, exporter, replicas=2, demand=150, startup_seconds=inf)
    web.govern(prometheus, TARGET)
    web.set_demand(20 * 150)

    wait_for(lambda: web.replicas() >= 30)
    assert not any("not believed" in status.get("reason", "") for status in list(web.statuses))


@side_by_side
def test_a_policy_with_no_number_learns_the_capacity_and_sizes_by_it(namespace, exporter, prometheus):
    web = Service(namespace, exporter, replicas=10, demand=800, capacity=160)
    web.govern(prometheus, {"utilizationQuery": web.utilization_query}, scaleIn=quick("3s"))

    wait_for(web.replicas, 7)
    learnt = wait_for(lambda: web.signal()["capacity"])
    assert learnt["source"] == "Utilization"
    assert (learnt["perReplica"], learnt["target"]) == pytest.approx((160, 128), rel=0.05)
    stays(lambda: web.history, [10, 7], seconds=2 * RANGE_SECONDS)


@side_by_side
def test_flags_degrade_in_an_overload_and_are_restored_with_no_breaker(namespace, exporter, prometheus):
    flags = {"recommendations": {"normal": True, "degraded": False}}
    web = Service(namespace, exporter, replicas=3, demand=210, capacity=100)
    web.govern(prometheus, {"capacityPerReplica": 100}, maxReplicas=3, whenOverloaded={"flags": flags})
    wait_for(lambda: web.policy.flags()["recommendations"], "true")

    web.set_demand(600)
    wait_for(lambda: web.policy.flags()["recommendations"], "false")
    web.set_demand(210)
    wait_for(lambda: web.policy.flags()["recommendations"], "true", timeout=SEVERAL_STEPS)


@side_by_side
def test_pods_that_never_become_ready_stop_the_scale_out_until_they_do(namespace, exporter):
    worker = App(namespace, exporter, replicas=2, load={"backlog": 200}).govern()
    # Pods are overdue after 2 start-up times and 30 seconds, so it must first see how quick a start-up is.
    worker.load(backlog=300)
    wait_for(worker.workload.ready, 3)
    worker.workload.behaviour.startup_seconds = inf
    worker.load(backlog=400)
    wait_for(reason(worker.policy, "Limited"), "PodsNotReady", timeout=SEVERAL_STEPS)

    worker.load(backlog=1000)
    wait_for(worker.replicas, 6)
    stays(worker.replicas, 6, seconds=2)
    worker.workload.behaviour.startup_seconds = 0
    wait_for(worker.replicas, 10)
