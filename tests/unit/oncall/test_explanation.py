from seawall.oncall.controllers import Controller
from seawall.oncall.explanation import explain
from seawall.oncall.situation import Situation
from seawall.oncall.wording import epoch

NOW = epoch("2027-01-02T03:10:00Z")


def condition(kind, status, message):
    times = {"lastTransitionTime": "2027-01-02T03:08:00Z"}
    return {"type": kind, "status": status, "reason": "Reason", "message": message} | times


def explained(*, mode="Active", controller=None, **status):
    """The lines below the heading, for a policy with this status."""
    policy = {
        "metadata": {"name": "web", "namespace": "shop", "generation": 2},
        "spec": {
            "scaleTargetRef": {"kind": "Deployment", "name": "web"},
            "mode": mode,
            "minReplicas": 2,
            "maxReplicas": 9,
        },
        "status": {"observedGeneration": 2} | status,
    }
    return explain(Situation(policy, [], controller), NOW, 200).splitlines()[2:]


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
    assert explained(mode="Observe", currentReplicas=1, desiredReplicas=4)[:2] == [
        "Now            1 replica",
        "               Seawall would run 4, and changes nothing",
    ]


def test_a_breaker_that_has_closed_is_still_shown_as_an_incident():
    breaker = {"name": "db", "state": "closed", "incident": True, "message": "recovers in 20s"}
    assert explained(breakers=[breaker])[1] == "Breakers       db: closed, not yet recovered (recovers in 20s)"


def test_faults_come_first_and_cannot_drive_the_terminal():
    conditions = [condition("Ready", "False", "bad \x1b[2J query"), condition("FromALaterRelease", "True", "look")]
    assert explained(conditions=conditions, currentReplicas=3)[:3] == [
        r"Warning        Not scaling since 03:08:00 UTC (2m ago): bad \x1b[2J query",
        "               look",
        "Now            3 replicas",
    ]


def test_a_status_that_may_be_stale_says_so():
    assert "has not yet seen the last edit" in explained(observedGeneration=1)[0]
    assert "No controller has led since 03:05:00" in explained(controller=Controller("ops", [], True, NOW - 300))[0]
    assert explained(controller=Controller("ops", [], True, NOW - 20))[0].startswith("Limits")
