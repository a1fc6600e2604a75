"""What the controller writes, and what it leaves alone."""

import itertools
import time

from tests.integration.load import Load, is_spared, reason
from tests.rig.waiting import wait_for

BREAKER = {
    "name": "payments",
    "resilience4j": {"metricLabels": {"name": "payments"}},
    "whenOpen": {"flags": {"payments-enabled": {"normal": True, "degraded": False}}},
}


def writes(proxy):
    return [request.partition("?")[0] for request in list(proxy.requests) if not request.startswith("GET")]


def test_observe_touches_only_the_status(namespace, exporter, api_proxy, start_controller):
    namespace.deployment("web")
    load = Load(exporter, namespace, "web", 9)
    policy = namespace.policy("web", signals=[load.signal], breakers=[BREAKER], mode="Observe")
    controller = start_controller(api_url=api_proxy.url)

    wait_for(lambda: (policy.status()["currentReplicas"], policy.status()["desiredReplicas"]), (2, 9))

    assert controller.metric("seawall_policy_current_replicas") == 2
    assert controller.metric("seawall_policy_desired_replicas") == 9
    assert controller.terminate() == 0
    assert [line["to"] for line in controller.records(event="would scale")] == [9]
    assert {write for write in writes(api_proxy) if "/leases" not in write} == {f"PATCH /{policy.path}/status"}


def test_a_dry_run_writes_nothing_at_all(namespace, exporter, api_proxy, start_controller):
    namespace.deployment("web")
    load = Load(exporter, namespace, "web", 9)
    namespace.policy("web", signals=[load.signal], breakers=[BREAKER])
    namespace.policy("missing", signals=[load.signal], breakers=[BREAKER])
    namespace.bulkhead("database", capacity=7, members=[{"policy": "web"}])
    controller = start_controller("--dry-run", api_url=api_proxy.url)

    wait_for(lambda: controller.records(event="would scale", policy="web", to=7))
    wait_for(lambda: controller.records(event="TargetNotFound", policy="missing"))

    assert controller.terminate() == 0
    assert writes(api_proxy) == []


def test_steady_load_writes_nothing_and_noisy_load_stays_within_the_budget(
    namespace, exporter, api_proxy, start_controller
):
    load = Load(exporter, namespace, "web", 0.5)
    policies = []
    for number in range(30):
        namespace.deployment(
            f"web-{number}", replicas=3 if number < 2 else 0
        )  # Two wait to scale in; the rest cost no pods.
        policies.append(namespace.policy(f"web-{number}", signals=[load.signal]))
    start_controller(api_url=api_proxy.url)
    wait_for(lambda: all(policy.status()["signals"][0]["value"] == 0.5 for policy in policies))

    wait_for(lambda: is_spared(api_proxy, "/status"))
    written, began = api_proxy.count("/status"), time.monotonic()

    values = itertools.count(0.6, 0.001)
    load.set(lambda: next(values))
    wait_for(lambda: all(policy.status()["signals"][0]["value"] > 0.5 for policy in policies))
    assert api_proxy.count("/status") - written <= 3 * (time.monotonic() - began + 1)


def test_a_missing_right_costs_only_what_needs_it(namespace, exporter, api_proxy, start_controller):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 4)
    policy = namespace.policy("web", signals=[load.signal])
    api_proxy.refuse(403, only="/poddisruptionbudgets")
    controller = start_controller(api_url=api_proxy.url)
    wait_for(web.replicas, 4)
    wait_for(lambda: "poddisruptionbudgets" in policy.condition("RightsMissing")["message"])

    api_proxy.refuse(403, only="/statefulsets")
    blocked = namespace.policy("db", signals=[load.signal], scaleTargetRef={"kind": "StatefulSet", "name": "db"})
    wait_for(reason(blocked, "Ready"), "TargetForbidden")

    api_proxy.refuse(403, only="/scale")
    load.set(5)
    wait_for(reason(policy, "Ready"), "ScaleRefused")

    api_proxy.refuse(403, only="/status")
    wait_for(web.replicas, 5)
    wait_for(lambda: controller.records(event="cannot write status"))

    api_proxy.heal()
    wait_for(reason(policy, "Ready"), "Configured")
    wait_for(lambda: not policy.condition("RightsMissing"))
    wait_for(reason(blocked, "Ready"), "TargetNotFound")


def test_without_the_crd_of_cluster_bulkheads_it_works_and_says_nothing(
    namespace, exporter, api_proxy, start_controller
):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 4)
    policy = namespace.policy("web", signals=[load.signal])
    api_proxy.refuse(404, only="/clusterbulkheads")
    controller = start_controller(api_url=api_proxy.url)

    wait_for(web.replicas, 4)
    wait_for(reason(policy, "Ready"), "Configured")
    assert not policy.condition("RightsMissing")
    assert not controller.records(level="warning")
