"""Unknown is not low: nothing that blinds the controller may cost a workload its replicas."""

import time

from tests.integration.load import Load, quick, reason
from tests.rig.waiting import stays, wait_for


def test_no_kind_of_bad_answer_scales_in(namespace, exporter, start_controller):
    low = Load(exporter, namespace, "low", 1)
    answers = {"empty": None, "nan": float("nan"), "infinite": float("inf"), "negative": -1}
    signals = {name: [Load(exporter, namespace, name, value).signal] for name, value in answers.items()}
    exporter.gauge("load", 1, namespace=namespace.name, app="other")
    everything = f'load{{namespace="{namespace.name}"}}'
    for name, query in {"several": everything, "broken": f"{everything} * on() {everything}"}.items():
        signals[name] = [{"name": name, "activeConnections": {"query": query, "targetPerReplica": 1}}]
    signals["one-of-two"] = [low.signal, *signals["empty"]]
    signals["seeing"] = [low.signal]
    workloads = {name: namespace.deployment(name, replicas=3) for name in signals}
    policies = {name: namespace.policy(name, signals=signals[name], scaleIn=quick("2s")) for name in signals}
    start_controller()

    wait_for(workloads.pop("seeing").replicas, 2)

    stays(lambda: {workload.replicas() for workload in workloads.values()}, {3}, seconds=3)
    for name in workloads:
        wait_for(reason(policies[name], "MetricsAvailable"), "NoData")
        assert policies[name].condition("Ready")["status"] == "True"
    low.set(5)
    wait_for(workloads["one-of-two"].replicas, 5)


def test_a_prometheus_outage_and_the_refilling_rate_after_it_cost_nothing(
    namespace, exporter, prometheus, start_controller
):
    exporter.counter("requests_total", 55, namespace=namespace.name)
    query = f'sum(rate(requests_total{{namespace="{namespace.name}"}}[12s]))'
    wait_for(lambda: (prometheus.value(query) or 0) > 51)
    web = namespace.deployment("web", replicas=6)
    signal = {"name": "http", "requestRate": {"query": query, "targetPerReplica": 10}}
    policy = namespace.policy("web", signals=[signal], scaleIn=quick("2s"), minReplicas=3, forecast=False)
    under_floor = namespace.deployment("under-floor", replicas=3)
    namespace.policy("under-floor", signals=[signal], minReplicas=3, maxReplicas=3)
    controller = start_controller()
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")

    prometheus.kill()
    wait_for(reason(policy, "MetricsAvailable"), "NoData")
    under_floor.scale(1)
    wait_for(lambda: under_floor.history, [3, 1, 3])
    assert controller.get("/healthz").ok
    assert controller.get("/readyz").ok

    prometheus.lose_data()
    prometheus.start()
    wait_for(lambda: 0 < (prometheus.value(query) or 0) < 30)
    wait_for(lambda: prometheus.value(query) > 51)
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")
    exporter.counter("requests_total", 200, namespace=namespace.name)
    wait_for(lambda: web.replicas() > 6)
    assert min(web.history) == 6


def test_a_killed_controller_scales_in_no_sooner_than_an_unbroken_one(namespace, exporter, start_controller):
    web, load = namespace.deployment("web", replicas=6), Load(exporter, namespace, "web", 6)
    policy = namespace.policy("web", signals=[load.signal], scaleIn=quick("8s"))
    controller = start_controller()
    wait_for(lambda: policy.status()["signals"][0]["value"], 6)

    controller.kill()
    load.set(2)
    restarted_at = time.monotonic()
    controller.start_again()

    wait_for(web.replicas, 2)
    assert web.changed_at[-1] - restarted_at >= 8


def test_a_disruption_budget_and_a_rollout_hold_a_scale_in(namespace, exporter, start_controller):
    load = Load(exporter, namespace, "low", 1)
    budgeted, rolling = namespace.deployment("budgeted", 5), namespace.deployment("rolling", 5, startup_seconds=600)
    budget = {"minAvailable": 3, "selector": {"matchLabels": {"app": "budgeted"}}}
    namespace.create("poddisruptionbudgets", "keep-three", spec=budget)
    rolling.roll_out()
    wait_for(lambda: rolling.status()["updatedReplicas"] < rolling.status()["replicas"])
    policies = [namespace.policy(name, signals=[load.signal], scaleIn=quick("1s")) for name in ("budgeted", "rolling")]
    start_controller()

    wait_for(lambda: [policy.status()["limit"] for policy in policies], ["PodDisruptionBudget", "Rollout"])
    wait_for(budgeted.replicas, 4)
    assert "keep-three" in policies[0].status()["reason"]
    stays(rolling.replicas, 5, seconds=2)

    rolling.behaviour.startup_seconds = 0
    wait_for(rolling.replicas, 2)
    assert budgeted.history == [5, 4]
