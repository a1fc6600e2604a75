import pytest

from seawall.api.bulkhead import ClusterBulkheadSpec
from tests.unit.decision.timeline import App, Timeline, spec

KEY = ("", "db")


def across(*namespaces, seen):
    """A policy called web in each namespace, each guaranteed 10 of 40. Only those in `seen` are known here."""
    t = Timeline()
    members = [{"namespace": namespace, "policy": "web", "guaranteed": 10} for namespace in namespaces]
    t.fleet.set_bulkhead(KEY, ClusterBulkheadSpec.model_validate({"capacity": 40, "members": members}))
    for namespace in namespaces:
        key = (namespace, "web")
        t.fleet.set_unseen(key, unseen=namespace not in seen)
        if namespace in seen:
            t.apps[key] = App(spec(), seen[namespace], {"http": 1000})
            t.fleet.set_policy(key, spec())
    return t


def test_namesakes_in_two_namespaces_share_it_and_a_namespace_s_own_bulkhead_binds_too():
    t = across("ns", "billing", seen={"ns": 2, "billing": 2})
    assert t.run(3) == 20
    assert "ClusterBulkhead db allows 20" in t.apps["ns", "web"].decision.reason
    t.bulkhead(5, {"policy": "web"})
    assert (t.run(3), t.apps["billing", "web"].replicas) == (5, 35)


@pytest.mark.parametrize(("had", "gets"), [(2, 10), (25, 25), (38, 30)])
def test_with_a_member_unseen_the_others_keep_what_fits_and_grow_only_within_their_guarantees(had, gets):
    t = across("ns", "billing", seen={"ns": had})
    assert t.run(3) == gets
    assert "cannot see billing/web" in t.apps["ns", "web"].decision.reason
    report = t.fleet.bulkhead_report(KEY)
    assert ([member.label for member in report.unseen], report.missing) == (["billing/web"], ())


def test_a_member_that_is_seen_to_be_absent_lends_its_room():
    t = across("ns", "billing", seen={"ns": 2})
    t.run(3)
    t.fleet.set_unseen(("billing", "web"), unseen=False)
    assert t.run(3) == 40
