"""A target or a policy is deleted and made again under the running controller."""

from tests.integration.load import Load, reason
from tests.integration.steady import RECOVERY_SECONDS, Steady
from tests.rig.waiting import wait_for


def test_a_recreated_target_gets_its_replicas_back(namespace, exporter, start_controller):
    web = Steady(namespace, exporter)
    start_controller()
    web.grows_to(5)

    web.workload.delete()
    wait_for(reason(web.policy, "Ready"), "TargetNotFound")
    web.create_workload(1)
    web.grows_to(5)

    web.workload.delete()
    web.create_workload(1)
    web.grows_to(5)
    assert not web.policy.condition("ReplicasOverwritten")


def test_a_recreated_policy_causes_no_dip(namespace, exporter, start_controller):
    web = Steady(namespace, exporter)
    controller = start_controller()
    web.grows_to(5)

    web.policy.delete()
    wait_for(lambda: controller.metric("seawall_policies"), 0)
    web.create_policy()
    web.grows_to(6)

    web.policy.delete()
    web.create_policy()
    web.grows_to(7)
    web.wait_until_read()


def test_a_recreated_policy_wakes_what_seawall_had_put_at_zero(namespace, exporter, start_controller):
    depth = {"query": Load(exporter, namespace, "web").query, "targetPerReplica": 1}
    web = Steady(namespace, exporter, minReplicas=0, signals=[{"name": "jobs", "queueDepth": depth}])
    web.load.set(0)
    start_controller()
    wait_for(web.workload.replicas, 0)

    web.policy.delete()
    web.create_policy()
    web.load.set(3)

    wait_for(web.workload.replicas, 3, timeout=RECOVERY_SECONDS)
