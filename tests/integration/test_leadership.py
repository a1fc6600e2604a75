"""One writer at a time for each shard, through stops, kills and freezes."""

import signal

from seawall.kube.lease import lease_name
from tests.integration.load import Load, reason
from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE
from tests.rig.namespace import Namespace
from tests.rig.waiting import wait_for


def leads(controller):
    return lambda: controller.metric("seawall_leader")


def test_the_standby_takes_over_after_sigterm_and_after_a_kill_with_no_dip(
    cluster, namespace, exporter, start_controller
):
    web, load = namespace.deployment("web", replicas=5), Load(exporter, namespace, "web", 5)
    policy = namespace.policy("web", signals=[load.signal])
    first = start_controller()
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")
    conditions = policy.status()["conditions"]
    second = start_controller()
    wait_for(lambda: second.records(event="standing by"))
    assert second.get("/readyz").ok
    assert second.metric("seawall_leader") == 0

    assert first.terminate() == 0
    load.set(6)
    wait_for(lambda: second.records(event="scaled", to=6))

    first.start()
    wait_for(lambda: first.records(event="standing by"))
    second.kill()
    # A standby waits for as long as the Lease says. The test of a frozen leader waits the full time.
    cluster.api.patch(
        path("leases", SYSTEM_NAMESPACE, lease_name([namespace.name])), {"spec": {"leaseDurationSeconds": 2}}
    )
    load.set(7)
    wait_for(lambda: first.records(event="scaled", to=7))
    wait_for(lambda: web.history, [5, 6, 7])
    wait_for(lambda: [change["toReplicas"] for change in policy.status()["recentChanges"]], [7, 6])
    assert policy.status()["conditions"] == conditions


def test_a_frozen_leader_is_replaced_and_writes_nothing_when_it_thaws(namespace, exporter, api_proxy, start_controller):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 2)
    policy = namespace.policy("web", signals=[load.signal])
    frozen = start_controller(api_url=api_proxy.url)
    wait_for(reason(policy, "MetricsAvailable"), "AllSignalsRead")
    successor = start_controller()

    frozen.signal(signal.SIGSTOP)
    load.set(4)
    wait_for(web.replicas, 4)
    patches = api_proxy.count("PATCH ")
    frozen.signal(signal.SIGCONT)

    wait_for(lambda: frozen.records(event="no longer leading"))
    load.set(6)
    wait_for(web.replicas, 6)
    assert api_proxy.count("PATCH ") == patches
    assert (frozen.metric("seawall_leader"), successor.metric("seawall_leader")) == (0, 1)


def test_a_leader_that_cannot_renew_stops_writing_until_it_can(namespace, exporter, api_proxy, start_controller):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 2)
    namespace.policy("web", signals=[load.signal])
    controller = start_controller(api_url=api_proxy.url)
    wait_for(leads(controller), 1)

    api_proxy.hang(only="/leases")
    wait_for(leads(controller), 0)
    load.set(4)
    wait_for(lambda: controller.records(event="cannot scale"))
    assert api_proxy.count("/scale") == 0

    api_proxy.heal()
    wait_for(web.replicas, 4)


def test_shards_lead_side_by_side_and_keep_to_their_namespaces(cluster, namespace, exporter, start_controller):
    load = Load(exporter, namespace, "web", 4)
    with Namespace(cluster, f"{namespace.name}-other") as other:
        workloads = [space.deployment("web") for space in (namespace, other)]
        for space in (namespace, other):
            space.policy("web", signals=[load.signal])
        first = start_controller()
        wait_for(workloads[0].replicas, 4)
        assert workloads[1].history == [2]

        second = start_controller(namespaces=[other.name])
        wait_for(workloads[1].replicas, 4)
        assert (first.metric("seawall_leader"), second.metric("seawall_leader")) == (1, 1)


def test_of_two_controllers_for_one_namespace_the_wider_stands_down_there(namespace, exporter, start_controller):
    web, load = namespace.deployment("web"), Load(exporter, namespace, "web", 2)
    policy = namespace.policy("web", signals=[load.signal])
    wide = start_controller(namespaces=[])
    wait_for(lambda: policy.status()["controller"], f"{SYSTEM_NAMESPACE}/seawall")
    narrow = start_controller()

    wait_for(lambda: wide.metric("seawall_overlap", namespace=namespace.name), 1)
    load.set(4)
    wait_for(lambda: narrow.records(event="scaled", to=4))
    assert wide.records(event="standing down", namespace=namespace.name)
    assert not wide.records(event="scaled")

    assert narrow.terminate() == 0
    load.set(5)
    wait_for(lambda: wide.records(event="scaled", to=5))
    wait_for(lambda: web.history, [2, 4, 5])
