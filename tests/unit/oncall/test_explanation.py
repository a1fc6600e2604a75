from seawall.oncall.controllers import Controller
from seawall.oncall.explanation import explain
from seawall.oncall.situation import Situation
from tests.unit.oncall.making import NOW, condition, policy, quota


def explained(*, controller=None, quotas=(), **fields):
    """The lines below the heading, for a policy with this status."""
    return explain(Situation(policy(**fields), quotas, controller), NOW, 200).splitlines()[2:]


def test_times_are_given_with_their_distance_from_now():
    change = {"time": "2026-12-30T01:00:00Z", "fromReplicas": 2, "toReplicas": 8, "reason": "load rose"}
    lines = explained(nextScaleIn={"time": "2027-01-02T03:13:20Z", "replicas": 6}, recentChanges=[change])
    assert lines[1:] == [
        "Next scale-in  to 6 at 03:13:20 UTC (in 3m20s), if load stays as it is",
        "Changes        2026-12-30 01:00:00 UTC (3d2h ago)  2 to 8: load rose",
    ]


def test_no_data_is_not_shown_as_zero():
    signals = [
        {"name": "http", "message": "the query timed out"},
        {"name": "idle", "value": 0, "replicas": 0, "message": "0"},
    ]
    assert explained(signals=signals)[1:] == [
        "Signals        http: NO DATA (the query timed out)",
        "               idle: reads 0, asks for 0 (0)",
    ]


def test_an_observing_policy_does_not_claim_to_scale():
    assert explained(spec={"mode": "Observe"}, currentReplicas=1, desiredReplicas=4)[:2] == [
        "Now            1 replica",
        "               Seawall would run 4, and changes nothing",
    ]


def test_a_breaker_that_has_closed_is_still_shown_as_an_incident():
    breaker = {"name": "db", "state": "closed", "incident": True, "message": "recovers in 20s"}
    assert explained(breakers=[breaker])[1] == "Breakers       db: closed, not yet recovered (recovers in 20s)"


def test_faults_come_first_and_cannot_drive_the_terminal():
    conditions = [condition("Ready", "False", "bad \x1b[2J query"), condition("FromALaterRelease", "True", "look")]
    assert explained(conditions=conditions, currentReplicas=3)[:3] == [
        r"Warning        Not ready since 03:08:00 UTC (2m ago): bad \x1b[2J query",
        "               look",
        "Now            3 replicas",
    ]


def test_a_status_that_may_be_stale_says_so():
    assert "has not yet seen the last edit" in explained(observedGeneration=1)[0]
    assert "No controller has led since 03:05:00" in explained(controller=Controller("ops", [], True, NOW - 300))[0]
    assert explained(controller=Controller("ops", [], True, NOW - 20))[0].startswith("Limits")
    assert "are from 03:05:00 UTC (5m ago)" in explained(readAt="2027-01-02T03:05:00Z")[0]
    assert explained(readAt="2027-01-02T03:09:00Z")[0].startswith("Limits")


def test_the_capacity_comes_with_its_source_and_its_distance_from_the_policy():
    def capacity(**fields):
        return explained(signals=[{"name": "http", "value": 1, "capacity": fields}])[-1]

    assert capacity(perReplica=50, source="Utilization", target=40, drift=-0.5) == (
        "Capacity       http: a replica can serve 50 (learnt from its utilization), 50% less than the policy says; "
        "each is sized for 40, which is 80% of it"
    )
    assert capacity(perReplica=10, source="Policy", target=10, drift=0).endswith("can serve 10 (from the policy)")
    assert capacity(perReplica=2, source="Backlog", target=2).endswith("2 (measured while messages waited)")


def test_full_pods_missing_pods_and_a_limit_are_put_in_words():
    conditions = [
        condition("Saturated", "True", "the pods are full"),
        condition("MetricsAvailable", "False", "2 ready pods are not scraped", "PodsNotScraped"),
        condition("Limited", "True", "", "PodsNotReady"),
    ]
    assert explained(conditions=conditions)[:3] == [
        "Warning        SATURATED since 03:08:00 UTC (2m ago): the pods are full",
        "               A reading is incomplete: 2 ready pods are not scraped",
        "Limits         HELD BACK (PodsNotReady) since 03:08:00 UTC (2m ago): new pods do not become ready, so no more "
        "are added",
    ]


def test_a_flag_of_when_overloaded_is_shown_as_degraded():
    spec = {"whenOverloaded": {"flags": {"ads": {"normal": True, "degraded": False}}}}
    warning, _, flag = explained(spec=spec, flags={"ads": "false"})
    assert "OVERLOADED: the demand went above" in warning
    assert flag == "Flags          ads = false (DEGRADED; normally true)"


def test_a_cluster_bulkhead_lists_the_policy_before_its_namesake():
    assert explained(quotas=[quota(other=50, shop=10)])[1:] == [
        "Quota          ClusterBulkhead db: 60 of 60 units in use, 120 wanted",
        "               shop/web holds 10 and wants 20",
        "               other/web holds 50 and wants 100",
    ]
