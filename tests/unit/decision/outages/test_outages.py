from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import BreakerReading
from seawall.decision.outcome import Cause
from tests.unit.decision.timeline import CONNECTIONS, FLAGS, RATE, Timeline, breaker, pods, rate_over, spec

NORMAL, DEGRADED = {"pay": True}, {"pay": False}


def guarded(*signals, replicas=10, **when_open):
    t = Timeline(spec(*signals, breakers=[breaker(flags=FLAGS, **when_open)]), replicas, db="closed")
    t.run(5, http=10 * replicas, sockets=10 * replicas)
    return t


def test_takes_back_the_run_up_in_one_write_and_then_adds_a_tenth_a_minute():
    t = guarded(CONNECTIONS)
    t.run(10, sockets=300)
    t.run(10, sockets=600)
    t.run(125, db="open")
    assert t.app.writes == [(5, 30), (15, 60), (25, 10), (85, 11), (146, 12)]


def test_the_take_back_leaves_what_the_request_rate_needs():
    t = guarded(RATE, CONNECTIONS)
    t.run(10, sockets=600, http=250)
    assert t.run(db="open") == 25


def test_growth_from_more_than_two_minutes_before_is_not_taken_back():
    t = guarded(CONNECTIONS)
    t.run(130, sockets=200)
    t.run(10, sockets=600)
    assert t.run(db="open") == 20


def test_no_scale_in_below_the_count_from_before_but_real_traffic_is_served():
    t = guarded(RATE, replicas=20)
    assert t.run(900, db="open", http=30) == 20
    assert t.run(http=600) == 60
    assert t.run(900, http=30) == 20
    assert t.run(30 + 300, db="closed") == 20
    assert t.run() == 15


def test_shrinks_to_the_quota_and_ramps_back():
    t = guarded(CONNECTIONS, replicas=20, maxReplicas=4)
    assert t.run(db="open") == 4
    t.run(200, db="closed", sockets=200)
    assert t.app.counts == [4, 6, 9, 13, 19, 20]
    assert t.run(sockets=900) == 90


def test_flags_degrade_at_once_and_are_restored_only_after_the_breaker_has_stayed_closed():
    t = guarded(RATE)
    assert t.flags == NORMAL
    for state, seconds in (("open", 1), ("halfOpen", 40), ("closed", 20), ("open", 1), ("closed", 30)):
        t.run(seconds, db=state)
        assert t.flags == DEGRADED
    t.run()
    assert t.flags == NORMAL


def test_a_minority_of_open_pods_is_no_incident():
    t = guarded(RATE)
    t.run(70, db=pods(closed=10))
    t.run(db=pods(open=4, closed=6))
    assert t.flags == NORMAL
    t.run(db=pods(open=5, closed=5))
    assert t.flags == DEGRADED


def test_new_pods_that_start_closed_neither_hide_an_outage_nor_look_like_recovery():
    t = guarded(RATE)
    t.run(10, db=pods(closed=20))
    t.run(900, db=pods(open=2, closed=18), calls=1)
    assert t.flags == DEGRADED
    t.restart()
    t.run(300)
    assert t.decision.breakers[0].state is BreakerState.OPEN
    t.run(31)
    assert t.flags == NORMAL


def test_a_missing_series_is_not_closed_but_ends_the_incident_after_ten_minutes():
    t = guarded(RATE)
    t.run(db="open")
    t.run(600, db=None)
    assert t.flags == DEGRADED
    t.run()
    assert t.flags == NORMAL
    assert "unknown for 10m" in t.decision.breakers[0].warning


def test_idle_half_open_ends_the_incident_for_good_until_the_breaker_opens_again():
    t = guarded(RATE)
    t.run(601, db="halfOpen")
    t.restart()
    t.run(100)
    assert not t.decision.incident
    t.run(db="open")
    assert t.decision.incident


def test_with_no_calls_flags_are_restored_for_trials_that_back_off():
    t = guarded(RATE)
    normal_at = []
    for second in range(800):
        t.run(db="open")
        if t.flags == NORMAL:
            normal_at.append(second)
    assert normal_at == [*range(60, 90), *range(210, 240), *range(480, 510)]


def test_there_is_no_trial_while_calls_are_being_made():
    t = guarded(RATE)
    for _ in range(300):
        t.run(db="open", calls=0.1)
        assert t.flags == DEGRADED


def test_a_trial_that_closes_the_breaker_does_not_flap_and_one_that_fails_ends_early():
    t = guarded(RATE)
    t.run(62, db="open")
    t.run(db="halfOpen")
    t.run(db="open")
    assert t.flags == DEGRADED
    t.run(121)
    for _ in range(60):
        t.run(db="closed")
        assert t.flags == NORMAL


def test_a_shared_flag_takes_the_first_open_breakers_value_and_is_degraded_while_any_is_open():
    both = [breaker(name, flags={"limit": {"normal": 10, "degraded": low}}) for name, low in (("a", 1), ("b", 5))]
    t = Timeline(spec(breakers=both), 2, http=20, calls=1)
    for a, b, limit in (("closed", "open", 5), ("open", "open", 1), ("closed", "open", 5), ("closed", "closed", 10)):
        t.run(31, a=a, b=b)
        assert t.flags == {"limit": limit}


def test_an_incident_survives_a_restart_with_no_second_take_back():
    t = guarded(CONNECTIONS)
    t.run(10, sockets=600)
    t.run(70, db="open", calls=1)
    t.restart()
    assert t.run(30, db=None, sockets=None) == 11
    assert t.flags == DEGRADED
    assert t.run(30, db="open", sockets=600) == 11
    assert t.decision.cause is Cause.OUTAGE


def test_flags_do_not_stick_when_the_policy_observes_or_loses_its_breaker():
    t = guarded(RATE)
    t.run(db="open")
    t.edit(spec(mode="Observe", breakers=[breaker(flags=FLAGS)]))
    t.run()
    assert t.flags == NORMAL
    t.edit(spec())
    t.run()
    assert (t.flags, t.decision.incident) == ({}, False)


def test_failure_ratio_needs_throughput_then_opens_waits_and_closes_on_good_trials():
    ratio = {"name": "db", "failureRatio": {"failureQuery": "failed", "totalQuery": "all"}}
    t = Timeline(spec(breakers=[ratio]), 2, http=20)
    timeline = [(0.5, 0.5, 100, "closed"), (10, 4, 60, "closed"), (10, 10, 10, "open"), (0, 0, 30, "halfOpen")]
    for calls, failures, seconds, state in [*timeline, (5, 5, 3, "open"), (5, 0, 33, "closed")]:
        t.run(seconds, db=BreakerReading(calls=calls, failures=failures))
        assert t.decision.breakers[0].state == state


def test_the_take_back_leaves_what_traffic_added_even_if_it_has_dipped_since():
    t = guarded(RATE, CONNECTIONS)
    t.run(20, sockets=110)
    t.run(60, http=400, sockets=600)
    assert t.run(db="open", http=60) == 40


def test_the_run_up_is_taken_back_across_a_restart():
    t = guarded(CONNECTIONS)
    t.run(10, sockets=600)
    t.restart()
    t.run(10)
    assert t.run(db="open") == 10


def test_a_write_that_lands_after_the_breaker_opened_is_taken_back_too():
    t = guarded(CONNECTIONS)
    t.app.obeys = False
    t.run(sockets=600)
    t.run(db="open")
    t.app.obeys, t.app.replicas = True, 60
    assert t.run() == 10


def test_a_count_that_someone_lowered_during_the_ramp_is_restored_in_one_write():
    t = guarded(CONNECTIONS)
    t.run(db="open")
    assert t.run(70, db="closed", sockets=900) == 22
    t.app.replicas = 1
    assert t.run() == 22


def test_the_ramp_ends_although_a_signal_stays_blind():
    t = guarded(RATE, CONNECTIONS)
    t.run(5, db="open", http=None)
    t.run(640, db="closed")
    assert t.run(sockets=600) == 60


def test_taking_over_in_an_incident_keeps_the_real_count():
    t = Timeline(spec(mode="Observe", breakers=[breaker()]), 20, http=30, db="closed")
    t.run(900)
    t.run(db="open")
    t.edit(spec(breakers=[breaker()]))
    assert t.run(900) == 20


def test_after_a_restart_the_take_back_waits_until_the_request_rate_can_be_believed():
    t = guarded(rate_over(30), CONNECTIONS)
    t.run(10, sockets=600)
    t.restart()
    assert (t.run(30, db="open"), t.run()) == (60, 10)


def test_a_gap_in_the_metrics_does_not_end_the_ramp():
    t = guarded(CONNECTIONS, maxReplicas=2)
    t.run(db="open")
    t.run(32, db="closed", sockets=400)
    t.run(120, sockets=None)
    assert t.run(5, sockets=400) == 4


def test_pods_whose_series_come_a_moment_late_count_from_the_start():
    t = Timeline(spec(breakers=[breaker(flags=FLAGS)]), 4, http=40)
    for reading in (pods(closed=1, unknown=3), pods(closed=4), pods(open=1, closed=3)):
        t.run(db=reading)
    assert t.flags == NORMAL
