from seawall.api.status import PolicyStatus
from seawall.reconcile.report import announcements, conditions, policy_status
from seawall.reconcile.report.conditions import Finding

READY, BROKEN = Finding("Ready", "True", "Configured"), Finding("Ready", "False", "TargetNotFound", "no such thing")
FREE, CAPPED = Finding("Limited", "False", "NotLimited"), Finding("Limited", "True", "MaxReplicas", "needs 12")


def status(*findings, **fields):
    return PolicyStatus(conditions=conditions.stamp(findings, None, 1, "then"), desired_replicas=2, **fields)


def told(before, after):
    return [(item.reason, item.warning) for item in announcements.of_policy(before, after, {"payments": "true"})]


def test_a_condition_keeps_its_time_until_its_status_changes():
    before = status(READY, FREE).conditions
    assert [c.last_transition_time for c in conditions.stamp([READY, CAPPED], before, 2, "now")] == ["then", "now"]


def test_a_healthy_new_policy_is_no_event_but_trouble_and_its_end_are():
    assert told(PolicyStatus(), status(READY, FREE, flags={"payments": "true"})) == []
    assert told(status(READY), status(BROKEN)) == [("TargetNotFound", True)]
    assert told(status(BROKEN), status(READY)) == [("Ready", False)]


def test_a_limit_is_told_once_however_its_numbers_move():
    assert told(status(FREE), status(CAPPED)) == [("MaxReplicas", True)]
    assert told(status(CAPPED), status(CAPPED._replace(message="needs 13"))) == []


def test_flags_are_told_when_they_switch():
    normal, degraded = status(flags={"payments": "true"}), status(flags={"payments": "false"})
    assert told(normal, degraded) == [("FlagsDegraded", True)]
    assert told(degraded, normal) == [("FlagsRestored", False)]


def test_load_that_wavers_around_a_limit_is_urgent_one_way_only():
    assert policy_status.is_news(status(FREE), status(CAPPED))
    assert not policy_status.is_news(status(CAPPED), status(FREE))
    assert not policy_status.is_news(status(FREE, reason="11 a second"), status(FREE, reason="12 a second"))
    assert policy_status.is_news(status(CAPPED), status(FREE, state="asleep"))
