"""Targets of every kind, targets that are missing, and targets that another autoscaler has."""

import pytest

from tests.integration.load import Load, is_spared, quick, reason
from tests.rig.namespace import Workload, deployment_reference
from tests.rig.waiting import stays, wait_for

WIDGETS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources:
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
"""


@pytest.fixture
def widgets(cluster):
    """The plural and the kind of a custom resource that has /scale."""
    cluster.kubectl("apply", "-f", "-", stdin=WIDGETS)
    cluster.wait_for_crds()
    return "example.com/v1/widgets", {"apiVersion": "example.com/v1", "kind": "Widget"}


def test_a_statefulset_and_a_custom_resource_are_scaled_both_ways(widgets, namespace, exporter, start_controller):
    plural, kind = widgets
    namespace.create(plural, "widget", spec={"replicas": 2}, **kind)
    unset = namespace.create(plural, "unset", spec={}, **kind)
    widget, database = Workload(namespace, plural, "widget"), namespace.statefulset("database")
    load = Load(exporter, namespace, "load", 5)
    for target in ({"kind": "StatefulSet", "name": "database"}, kind | {"name": "widget"}, kind | {"name": "unset"}):
        namespace.policy(target["name"], scaleTargetRef=target, signals=[load.signal], scaleIn=quick("2s"))
    start_controller()

    def counts():
        return [database.replicas(), widget.replicas(), unset.get()["spec"]["replicas"]]

    wait_for(counts, [5, 5, 5])
    widget.scale(1)
    wait_for(lambda: widget.history, [2, 5, 1, 5])
    load.set(3)
    wait_for(counts, [3, 3, 3])


def test_a_custom_resource_that_may_be_watched_is_not_polled(
    widgets, cluster, namespace, exporter, api_proxy, start_controller
):
    plural, kind = widgets
    widget = namespace.create(plural, "widget", spec={"replicas": 2}, status={"readyReplicas": 1}, **kind)
    signal = Load(exporter, namespace, "load", 2).signal
    policy = namespace.policy("widget", scaleTargetRef=kind | {"name": "widget"}, signals=[signal])
    start_controller(token=cluster.api_server.admin_token, api_url=api_proxy.url)
    wait_for(lambda: policy.status()["readyReplicas"], 1)

    widget.patch({"status": {"readyReplicas": 2}})

    wait_for(lambda: policy.status()["readyReplicas"], 2)
    wait_for(lambda: is_spared(api_proxy, "/scale"))

    widget.patch({"status": {"readyReplicas": None}})  # As an Argo Rollout does when no pod is ready.

    wait_for(lambda: policy.status()["readyReplicas"], 0)


def test_a_custom_resource_at_zero_still_wakes_after_it_could_not_be_read(
    widgets, namespace, exporter, api_proxy, start_controller
):
    plural, kind = widgets
    widget = namespace.create(plural, "widget", spec={"replicas": 2}, **kind)
    depth = Load(exporter, namespace, "jobs", 0)
    signal = {"name": "jobs", "queueDepth": {"query": depth.query, "targetPerReplica": 1}}
    target = kind | {"name": "widget"}
    namespace.policy("widget", scaleTargetRef=target, signals=[signal], minReplicas=0, scaleIn=quick("1s"))
    start_controller(api_url=api_proxy.url)
    wait_for(lambda: widget.get()["spec"]["replicas"], 0)

    api_proxy.refuse(403, only="/scale")
    asked = api_proxy.count("/scale")
    wait_for(lambda: api_proxy.count("/scale") >= asked + 2)
    api_proxy.heal()
    depth.set(3)

    wait_for(lambda: widget.get()["spec"]["replicas"], 3)


def test_a_bad_policy_is_a_condition_on_itself_and_affects_no_other(namespace, exporter, start_controller):
    load = Load(exporter, namespace, "load", 4)
    good, untouched = namespace.deployment("good"), namespace.deployment("invalid")
    namespace.policy("good", signals=[load.signal])
    bad_signal = {"name": "http", "requestRate": {"query": "sum(rate(", "targetPerReplica": 1}}
    invalid = namespace.policy("invalid", signals=[bad_signal])
    missing = namespace.policy("missing", signals=[load.signal])
    unknown = namespace.policy("unknown", signals=[load.signal], scaleTargetRef={"kind": "Deploymen", "name": "good"})
    service = {"apiVersion": "v1", "kind": "Service", "name": "good"}
    unscalable = namespace.policy("unscalable", signals=[load.signal], scaleTargetRef=service)
    start_controller()

    wait_for(good.replicas, 4)
    wait_for(reason(invalid, "Ready"), "InvalidSpec")
    assert "spec.signals.0.requestRate.query" in invalid.condition("Ready")["message"]
    assert invalid.condition("Stalled")["status"] == "True"
    assert invalid.status()["observedGeneration"] == 1
    wait_for(reason(missing, "Ready"), "TargetNotFound")
    wait_for(reason(unknown, "Ready"), "TargetKindUnknown")
    wait_for(reason(unscalable, "Ready"), "TargetNotScalable")
    assert untouched.history == [2]

    invalid.edit(signals=[load.signal])
    late = namespace.deployment("missing", wait=False)
    wait_for(lambda: (untouched.replicas(), late.replicas()), (4, 4))
    wait_for(lambda: invalid.status()["observedGeneration"], 2)
    assert not invalid.condition("Stalled")
    wait_for(reason(missing, "Ready"), "Configured")


def test_a_rival_is_named_and_not_fought_and_taking_over_causes_no_dip(namespace, exporter, start_controller):
    web, load = namespace.deployment("web", replicas=6), Load(exporter, namespace, "web", 9)
    hpa = namespace.create(
        "horizontalpodautoscalers", "old", spec={"scaleTargetRef": deployment_reference("web"), "maxReplicas": 10}
    )
    first = namespace.policy("web", signals=[load.signal])
    controller = start_controller()

    wait_for(reason(first, "Ready"), "StandingDown")
    assert first.status()["rival"] == "HorizontalPodAutoscaler old"
    wait_for(lambda: (first.status()["currentReplicas"], first.status()["desiredReplicas"]), (6, 9))
    assert controller.metric("seawall_policy_rival", rival="HorizontalPodAutoscaler old") == 1

    load.set(2)
    wait_for(lambda: first.status()["signals"][0]["value"], 2)
    hpa.delete()
    wait_for(reason(first, "Ready"), "Configured")
    second = namespace.policy("a-second", scaleTargetRef={"name": "web"}, signals=[load.signal], minReplicas=8)
    wait_for(lambda: second.status()["rival"], "ScalingPolicy web")
    stays(lambda: web.history, [6], seconds=2)

    first.delete()
    wait_for(web.replicas, 8)


def test_a_worker_that_keda_left_at_zero_wakes_after_the_hand_over(namespace, exporter, start_controller):
    worker, depth = namespace.deployment("worker", replicas=0), Load(exporter, namespace, "jobs", 0)
    spec = {"scaleTargetRef": deployment_reference("worker"), "maxReplicas": 10}
    hpa = namespace.create("horizontalpodautoscalers", "keda-hpa-worker", spec=spec)
    signal = {"name": "jobs", "queueDepth": {"query": depth.query, "targetPerReplica": 1}}
    policy = namespace.policy("worker", signals=[signal], minReplicas=0, mode="Observe")
    start_controller()
    wait_for(lambda: policy.status()["rival"])

    policy.edit(mode="Active")
    wait_for(reason(policy, "Ready"), "StandingDown")
    hpa.delete()
    wait_for(reason(policy, "Ready"), "Configured")
    depth.set(3)

    wait_for(lambda: worker.history, [0, 3])
