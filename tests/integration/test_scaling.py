"""A workload follows its load, and its policy says why."""

import subprocess
import time

from tests.integration.load import Load, quick, reason
from tests.rig.api import path
from tests.rig.cluster import Cluster
from tests.rig.namespace import Namespace
from tests.rig.process import LOOPBACK, Process, free_port
from tests.rig.programs import SEAWALL
from tests.rig.waiting import stays, wait_for


def test_a_spike_is_met_in_one_write_and_explained(namespace, exporter, start_controller):
    web, load = namespace.deployment("web", room_for=2), Load(exporter, namespace, "web", 2)
    policy = namespace.policy("web", signals=[load.signal])
    controller = start_controller()
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")

    load.set(40)

    wait_for(web.replicas, 40)
    assert web.history == [2, 40]
    [change] = wait_for(lambda: policy.status()["recentChanges"])
    assert (change["fromReplicas"], change["toReplicas"]) == (2, 40)
    [line] = controller.records(event="scaled")
    assert (line["policy"], line["from"], line["to"], line["reason"]) == ("web", 2, 40, change["reason"])
    assert "40" in change["reason"]
    wait_for(lambda: "ScaledOut" in [event["reason"] for event in policy.events()])
    assert controller.metric("seawall_scale_writes_total", direction="out", result="ok") == 1
    assert controller.metric("seawall_policy_desired_replicas", policy="web") == 40
    assert controller.terminate() == 0


def test_scale_in_waits_for_the_window_and_kubectl_says_when(namespace, exporter, start_controller):
    web, load = namespace.deployment("web", replicas=6), Load(exporter, namespace, "web", 6)
    policy = namespace.policy("web", signals=[load.signal], scaleIn=quick("10s"))
    start_controller()
    wait_for(lambda: policy.status()["signals"][0]["value"], 6)

    fell_at = time.monotonic()
    load.set(3)

    wait_for(lambda: policy.status()["nextScaleIn"]["replicas"], 3)
    row = namespace.kubectl("get", "scalingpolicies", "web", "--no-headers")
    assert policy.status()["nextScaleIn"]["time"][:13] in row
    assert "web: 3" in row
    wait_for(web.replicas, 3)
    assert web.history == [6, 3]
    assert web.changed_at[-1] - fell_at >= 10
    wait_for(lambda: "ScaledIn" in namespace.kubectl("describe", "scalingpolicy", "web"))


def test_a_stray_count_is_repaired_and_a_manager_that_insists_is_named(namespace, exporter, start_controller):
    web, load = namespace.deployment("web", replicas=5), Load(exporter, namespace, "web", 5)
    policy = namespace.policy("web", signals=[load.signal])
    start_controller()
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")

    web.scale(1, manager="argocd-controller")
    wait_for(lambda: web.history, [5, 1, 5])
    wait_for(lambda: policy.status()["recentChanges"])
    assert not policy.condition("ReplicasOverwritten")

    web.scale(1, manager="argocd-controller")
    wait_for(lambda: web.history, [5, 1, 5, 1, 5])
    wait_for(lambda: "argocd-controller" in policy.condition("ReplicasOverwritten")["message"])


def test_a_workload_put_at_zero_wakes_after_a_restart_and_a_parked_one_does_not(namespace, exporter, start_controller):
    depth = Load(exporter, namespace, "jobs", 0)
    signal = {"name": "jobs", "queueDepth": {"query": depth.query, "targetPerReplica": 1}}
    sleeper, parked = namespace.deployment("sleeper"), namespace.deployment("parked")
    namespace.policy("sleeper", signals=[signal], minReplicas=0, scaleIn=quick("2s"))
    parked_policy = namespace.policy("parked", signals=[signal], minReplicas=0)
    controller = start_controller()
    wait_for(lambda: parked_policy.status()["state"])
    parked.scale(0)
    wait_for(sleeper.replicas, 0)

    controller.kill()
    depth.set(3)
    controller.start_again()

    wait_for(sleeper.replicas, 3)
    wait_for(lambda: parked_policy.status()["signals"][0]["value"], 3)
    assert parked_policy.status()["limit"] == parked_policy.condition("Limited")["reason"] == "Parked"
    assert parked.history == [2, 0]


def test_a_pin_and_a_pause_hold_the_count_until_they_end(namespace, cluster, exporter, start_controller):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 2)
    policy = namespace.policy("web", signals=[load.signal])
    start_controller()

    policy.patch({"metadata": {"annotations": {"seawall.dev/pin": "four"}}})
    wait_for(reason(policy, "PinIgnored"), "InvalidPin")
    policy.patch({"metadata": {"annotations": {"seawall.dev/pin": "4 until 2999-01-01T00:00:00Z"}}})
    wait_for(web.replicas, 4)
    wait_for(lambda: policy.status()["pin"], {"replicas": 4, "until": "2999-01-01T00:00:00Z"})
    assert not policy.condition("PinIgnored")

    cluster.kubectl("-n", "seawall-system", "create", "configmap", "seawall-pause", "--from-literal=reason=upgrade")
    wait_for(lambda: "upgrade" in policy.status()["reason"])
    policy.patch({"metadata": {"annotations": {"seawall.dev/pin": None}}})
    load.set(7)
    wait_for(lambda: policy.status()["signals"][0]["value"], 7)
    stays(web.replicas, 4, seconds=1)

    cluster.kubectl("-n", "seawall-system", "delete", "configmap", "seawall-pause")
    wait_for(web.replicas, 7)


def test_a_bare_cluster_needs_only_the_crds(tmp_path, prometheus):
    with Cluster(tmp_path, run_pods=False) as cluster:
        options = [f"--kubeconfig={cluster.kubeconfig}", f"--listen={LOOPBACK}:{free_port()}"]
        environment = {"SEAWALL_PROMETHEUS_URL": prometheus.url}
        with Process([SEAWALL, "run", *options], tmp_path / "seawall.log", environment) as controller:
            wait_for(lambda: "waiting for the CRDs" in controller.logs())

            crds = subprocess.run([SEAWALL, "crds"], stdout=subprocess.PIPE, text=True, check=True).stdout
            cluster.kubectl("apply", "--server-side", "-f", "-", stdin=crds)
            cluster.wait_for_crds()
            with Namespace(cluster, "shop") as shop:
                web = shop.deployment("web", wait=False)
                signal = {"name": "http", "requestRate": {"query": "vector(50)", "targetPerReplica": 10}}
                shop.policy("web", signals=[signal])
                wait_for(web.replicas, 5)

            assert controller.terminate() == 0
        assert "holderIdentity" not in cluster.api.get(path("leases", "default", "seawall"))["spec"]
