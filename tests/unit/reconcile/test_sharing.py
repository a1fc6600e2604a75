"""Bulkheads through a pass, and namespaces that several controllers were given."""

import pytest

from seawall.kube.lease import Shard
from tests.unit.reconcile.test_pass import BREAKER

SHOP_ONLY = Shard("seawall-system", ("shop",))


@pytest.fixture
def shared(desk):
    desk.app("old", 6)
    desk.app("web", 3)
    desk.objects.put("bulkheads", "db", spec={"capacity": 10, "members": [{"policy": "old"}, {"policy": "web"}]})
    desk.run(6)
    desk.delete("scalingpolicies", "old")
    desk.load["web"] = 6
    return desk


@pytest.mark.parametrize("seconds_until_restart", [0, 5])
def test_a_deleted_members_workload_counts_until_it_goes_also_under_a_new_leader(shared, seconds_until_restart):
    shared.run(seconds_until_restart)
    shared.restart()
    shared.run(25)
    assert shared.replicas("web") == 4

    shared.delete("deployments", "old")
    shared.run()
    assert shared.replicas("web") == 6


def test_without_a_stored_target_a_deleted_member_counts_as_it_was_last_seen(shared):
    for member in shared.status("db", "bulkheads")["members"]:
        del member["target"]
    shared.restart()
    shared.run(25)
    assert shared.replicas("web") == 4
    assert "counts as 6 replicas" in shared.condition("db", "MembersMissing", "bulkheads")["message"]


def test_a_renamed_member_is_not_counted_twice(shared):
    shared.policy("new", scaleTargetRef={"name": "old"})
    shared.load["new"] = 6
    shared.objects.put("bulkheads", "db", spec={"members": [{"policy": name} for name in ("old", "new", "web")]})
    shared.run(6)
    assert shared.status("db", "bulkheads")["used"] == 10


@pytest.fixture
def across_namespaces(desk):
    desk.app("web", 2)
    desk.app("ledger", 4, "bank")
    members = [{"namespace": "shop", "policy": "web", "guaranteed": 3}, {"namespace": "bank", "policy": "ledger"}]
    desk.objects.put("clusterbulkheads", "db", "", spec={"capacity": 9, "members": members})
    desk.load["web"] = 6
    return desk


def test_a_cluster_bulkhead_is_shared_across_namespaces(across_namespaces):
    desk = across_namespaces
    desk.load["ledger"] = 2
    desk.deployment("ledger", 2, "bank")
    desk.load["web"] = 9
    desk.run(8)
    status = desk.status("db", "clusterbulkheads", "")
    assert [(m["namespace"], m["holds"]) for m in status["members"]] == [("shop", 7), ("bank", 2)]


def test_a_controller_that_sees_only_some_members_keeps_to_their_guarantees(across_namespaces):
    desk = across_namespaces
    desk.restart(SHOP_ONLY)
    desk.run(8)
    assert desk.replicas("web") == 3
    assert desk.condition("db", "Ready", "clusterbulkheads", "")["reason"] == "MembersNotVisible"


def test_a_controller_that_may_not_read_cluster_bulkheads_scales_both_ways_and_says_so(desk):
    desk.objects.forbidden.add(("list", "clusterbulkheads"))
    desk.app("web", 6)
    desk.load["web"] = 3
    desk.run(12)
    assert desk.replicas("web") == 3
    assert "clusterbulkheads" in desk.condition("web", "RightsMissing")["message"]


def test_a_namespace_is_left_untouched_while_a_narrower_controller_has_it(desk):
    desk.app("web", 2, breakers=[BREAKER])
    desk.app("ledger", 2, "bank")
    desk.breaker["web"] = "open"
    desk.run(5)

    desk.peers = {SHOP_ONLY}
    desk.objects.writes.clear()
    desk.deployment("web", 1)
    desk.load["ledger"] = 4
    desk.run(5)
    assert desk.replicas("ledger", namespace="bank") == 4
    assert not [write for write in desk.objects.writes if write[1].startswith("web")]
    assert [line["namespace"] for line in desk.log if line["event"] == "standing down"] == ["shop"]

    desk.peers = set()
    desk.run(5)
    assert (desk.replicas("web"), desk.flags("web")["pay"]) == (2, "false")


def test_a_lease_in_another_teams_namespace_counts_only_once_its_controller_writes_status(desk):
    stranger = Shard("bank", ("shop",))
    desk.app("web", 2)
    desk.peers = {stranger}
    desk.run()
    assert desk.cluster.sees("shop")

    desk.objects.put("scalingpolicies", "web", status={"controller": str(stranger)})
    desk.run()
    assert not desk.cluster.sees("shop")


def test_a_controller_that_cannot_be_seen_is_not_raced_for_the_status(desk):
    desk.app("web", 2)
    desk.run(5)
    desk.objects.writes.clear()
    for _ in range(10):
        desk.objects.put("scalingpolicies", "web", status={"controller": "elsewhere/seawall"})
        desk.run(1)
    assert 0 < len(desk.objects.writes) <= 5


def test_a_member_that_left_a_cluster_bulkhead_while_unseen_is_bound_by_its_own_bulkhead_later(across_namespaces):
    desk = across_namespaces
    desk.objects.put("bulkheads", "licences", spec={"capacity": 4, "members": [{"policy": "web"}]})
    desk.peers = {SHOP_ONLY}
    desk.run()
    del desk.objects["clusterbulkheads", "", "db"]
    desk.run()

    desk.peers = set()
    desk.run(8)
    assert desk.replicas("web") == 4
