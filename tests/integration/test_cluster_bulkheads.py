"""A ClusterBulkhead, also with members that the controller cannot see or whose policy is gone."""

import pytest

from tests.integration.apps import App
from tests.integration.test_quotas import PATIENT, limited
from tests.rig.api import path
from tests.rig.kubelet import condition
from tests.rig.namespace import Namespace
from tests.rig.waiting import stays, wait_for

DATABASE = path("clusterbulkheads", name="database")


@pytest.fixture
def billing(cluster, namespace):
    """A second namespace. A policy called web in each shares 12 replicas, of which 4 and 2 are guaranteed."""
    with Namespace(cluster, f"{namespace.name}-billing") as billing:
        members = [
            {"namespace": namespace.name, "policy": "web", "guaranteed": 4},
            {"namespace": billing.name, "policy": "web", "guaranteed": 2},
        ]
        resource = {"apiVersion": "seawall.dev/v1alpha1", "kind": "ClusterBulkhead", "metadata": {"name": "database"}}
        cluster.api.create(path("clusterbulkheads"), resource | {"spec": {"capacity": 12, "members": members}})
        billing.callback(cluster.api.delete, DATABASE)
        yield billing


def test_two_namespaces_share_it_and_a_controller_that_sees_only_one_lends_nothing(
    cluster, namespace, billing, exporter, start_controller
):
    whole = start_controller("--no-leader-elect", namespaces=[namespace.name, billing.name])
    shop, invoices = (App(each, exporter, replicas=1).govern(scaleIn=PATIENT) for each in (namespace, billing))
    invoices.load(requests=3000)
    wait_for(invoices.replicas, 11)
    shop.load(requests=300)
    wait_for(lambda: (shop.replicas(), invoices.replicas()), (3, 9))
    wait_for(lambda: limited(invoices), "Bulkhead")
    assert "ClusterBulkhead database allows" in invoices.policy.status()["reason"]

    def holds():
        return [(each["namespace"], each["holds"]) for each in cluster.api.get(DATABASE)["status"]["members"]]

    wait_for(holds, [(namespace.name, 3), (billing.name, 9)])

    whole.kill()
    invoices.workload.scale(8)
    shop.load(requests=3000)
    start_controller("--no-leader-elect")
    wait_for(shop.replicas, 4)
    wait_for(lambda: condition(cluster.api.get(DATABASE), "Ready")["reason"], "MembersNotVisible")
    stays(shop.replicas, 4, seconds=2)
    assert f"cannot see {billing.name}/web" in shop.policy.status()["reason"]


def test_a_deleted_member_s_replicas_still_count_under_the_next_leader(
    cluster, namespace, billing, exporter, start_controller
):
    controller = start_controller("--no-leader-elect", namespaces=[namespace.name, billing.name])
    shop, invoices = (App(each, exporter, replicas=5).govern(scaleIn=PATIENT) for each in (namespace, billing))
    wait_for(lambda: cluster.api.get(DATABASE)["status"].get("used"), 10)
    controller.kill()
    invoices.policy.delete()
    shop.load(requests=3000)
    controller.start()
    wait_for(shop.replicas, 7)
    wait_for(lambda: limited(shop), "Bulkhead")
    assert shop.history == [5, 7]
    invoices.workload.delete()
    wait_for(shop.replicas, 12)
