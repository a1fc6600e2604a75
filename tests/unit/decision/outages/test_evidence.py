"""A closed breaker ends an incident only once something has shown that the dependency works."""

import pytest

from seawall.decision.circuit import CLOSED, OPEN
from seawall.decision.inputs import BreakerReading
from tests.unit.decision.outages.test_outages import DEGRADED, NORMAL, guarded
from tests.unit.decision.timeline import CONNECTIONS, RATE, Timeline, breaker, pods, spec

NEW_PODS = {f"new-{index}": CLOSED for index in range(6)}


def rolled_out(**values):
    """Every pod that had tripped has just been replaced."""
    t = guarded(CONNECTIONS, maxReplicas=6)
    t.run(20, db="open", sockets=500, **values)
    t.app.values["db"] = NEW_PODS
    return t


def seconds_until(t, condition, most=2000):
    for second in range(most):
        t.run()
        if condition():
            return second
    raise AssertionError("it never happened")


@pytest.mark.parametrize("calls", [None, 0])
def test_new_pods_that_make_no_calls_get_a_trial_under_the_quota_and_fail_it(calls):
    t = rolled_out(calls=calls)
    assert seconds_until(t, lambda: t.flags == NORMAL) == 120
    assert t.decision.breakers[0].on_trial
    t.run(db=NEW_PODS | {"new-0": OPEN})
    assert t.flags == DEGRADED
    t.run(600, db=dict.fromkeys(NEW_PODS, OPEN))
    assert (t.app.counts, t.decision.incident) == ([6], True)


def test_new_pods_that_stay_closed_through_a_trial_have_recovered():
    t = rolled_out()
    seconds_until(t, lambda: t.flags == NORMAL)
    assert seconds_until(t, lambda: t.flags == DEGRADED or not t.decision.incident) == 30 + 30 - 1
    assert t.flags == NORMAL


def test_calls_of_new_pods_are_evidence_only_if_they_succeed():
    t = rolled_out()
    t.run(300, db=BreakerReading(NEW_PODS, calls=1, failures=1))
    assert t.flags == DEGRADED
    t.run(31, db=BreakerReading(NEW_PODS, calls=1, failures=0))
    assert not t.decision.incident


def test_a_restart_does_not_turn_new_pods_into_evidence():
    t = rolled_out()
    t.run(70)
    t.restart()
    t.run(59)
    assert t.flags == DEGRADED


def test_one_series_for_the_whole_workload_that_closes_in_a_rollout_is_no_evidence():
    t = guarded(RATE)
    t.app.facts["rollout"] = 1
    t.run(10, db={"(workload)": OPEN})
    t.app.facts.clear()
    t.run(59, db={"(workload)": CLOSED})
    assert t.flags == DEGRADED


@pytest.mark.parametrize(("calls", "seconds"), [(None, 60 + 30), (0, 600)])
def test_with_no_flags_new_pods_are_believed_unless_they_are_seen_to_make_no_calls(calls, seconds):
    t = Timeline(spec(breakers=[breaker()]), 6, http=60, calls=calls)
    t.run(5, db="open")
    t.app.values["db"] = NEW_PODS
    assert seconds_until(t, lambda: not t.decision.incident) == seconds


@pytest.mark.parametrize(
    "sign",
    [
        BreakerReading(pods(open=2), calls=5),
        BreakerReading(pods(open=1, halfOpen=1), calls=5, failures=5),
    ],
    ids=["still open after calls", "calls fail or are refused"],
)
def test_a_trial_ends_at_the_first_sign_of_failure(sign):
    t = guarded(RATE)
    t.run(63, db="open", calls=0)
    assert t.flags == NORMAL
    t.run(db=sign)
    assert t.flags == DEGRADED


def test_a_trial_goes_on_while_its_calls_succeed_and_not_every_pod_has_closed_yet():
    t = guarded(RATE)
    t.run(63, db=pods(open=4), calls=0)
    t.run(5, db=pods(open=3, closed=1), calls=5)
    assert t.flags == NORMAL


def test_a_failure_ratio_s_trial_ends_when_its_calls_fail():
    ratio = {"failureQuery": "failed", "totalQuery": "all", "halfOpenTrials": 1000}
    flags = {"pay": {"normal": True, "degraded": False}}
    t = Timeline(spec(breakers=[{"name": "db", "failureRatio": ratio, "whenOpen": {"flags": flags}}]), 2, http=20)
    t.run(5, db=BreakerReading(calls=10, failures=10))
    t.run(63, db=BreakerReading(calls=0, failures=0))
    assert t.flags == NORMAL
    t.run(db=BreakerReading(calls=2, failures=2))
    assert t.flags == DEGRADED
