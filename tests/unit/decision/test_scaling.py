from math import inf, nan

import pytest

from seawall.api.pin import Pin
from seawall.decision.inputs import Reading
from seawall.decision.outcome import Cause
from tests.unit.decision.timeline import CONNECTIONS, QUEUE, RATE, START, Timeline, rate_over, spec


def test_scales_out_in_one_write_and_shows_the_arithmetic():
    t = Timeline(spec(), 2, http=400)
    t.run(5)
    assert t.app.writes == [(0, 40)]
    assert t.decision.reason == "http: 400 requests/s / 10 per replica = 40"


def test_has_no_dead_band_and_no_rounding_error():
    t = Timeline(spec({"name": "http", "requestRate": {"query": "r", "targetPerReplica": 0.1}}), 2)
    assert t.run(http=0.1 + 0.2) == 3
    assert t.run(http=0.301) == 4


def test_the_signal_that_needs_most_wins_up_to_the_maximum():
    t = Timeline(spec(RATE, CONNECTIONS), 2, http=50, sockets=90)
    assert t.run() == 9
    assert t.run(3, http=1e300) == 100
    assert t.decision.limited and t.decision.cause is Cause.MAX_REPLICAS


def test_scales_in_after_the_window_and_then_a_quarter_a_minute():
    t = Timeline(spec(), 40, http=400)
    t.run(10)
    assert t.run(300, http=100) == 40
    assert t.fleet.next_scale_in(("ns", "app")) == (START + 310, 30)
    t.run(400)
    assert t.app.writes == [(310, 30), (371, 23), (432, 18), (493, 14), (554, 11), (615, 10)]
    assert t.fleet.next_scale_in(("ns", "app")) is None


def test_one_high_reading_holds_the_count_for_a_new_window():
    t = Timeline(spec(), 8, http=20)
    t.run(290)
    t.run(http=80)
    assert t.run(300, http=20) == 8
    assert t.run() == 6


@pytest.mark.parametrize("value", [None, nan, inf, -1.0, Reading(1.0, fresh_until=START), Reading(None, absent=True)])
def test_no_data_is_not_low(value):
    t = Timeline(spec(), 10, http=value)
    assert t.run(1000) == 10
    assert t.decision.cause is Cause.NO_DATA


def test_a_doubtful_value_adds_replicas_but_removes_none():
    t = Timeline(spec(), 10, http=Reading(200.0, problem="a partial answer"))
    assert t.run() == 20
    assert t.run(1000, http=Reading(1.0, problem="a partial answer")) == 20


def test_absence_is_zero_only_by_choice():
    t = Timeline(spec(RATE | {"absentMeansZero": True}), 3, http=Reading(None, absent=True))
    assert t.run(301) == 2


def test_a_blind_signal_blocks_scale_in_while_a_healthy_one_still_adds():
    t = Timeline(spec(RATE, CONNECTIONS), 10, http=10)
    assert t.run(1000) == 10
    assert t.run(http=150) == 15


def test_a_rate_that_is_refilling_is_not_low():
    t = Timeline(spec(rate_over(120), scaleIn={"sustainedFor": "60s"}), 20, http=200)
    t.run(200)
    t.run(120, http=None)
    assert t.run(120 + 60, http=20) == 20
    assert t.run() == 15


def test_a_dropped_query_now_and_then_does_not_put_scale_in_off_for_ever():
    t = Timeline(spec(rate_over(300)), 8, http=20)
    for _ in range(20):
        t.run(18, http=20)
        t.run(2, http=None)
    assert 330 <= t.app.writes[0][0] <= 340


def test_rises_to_the_blind_count_after_a_while_and_never_falls_to_it():
    policy = spec(RATE | {"whenBlind": {"replicas": 8, "after": "30s"}})
    low, high = Timeline(policy, 3), Timeline(policy, 20)
    assert (low.run(30), low.run(), high.run(1000)) == (3, 8, 20)


def test_the_floor_holds_with_no_metrics():
    assert Timeline(spec(minReplicas=4), 1).run() == 4


@pytest.mark.parametrize("value", [200, None])
def test_a_count_that_someone_lowered_is_restored_to_the_need(value):
    t = Timeline(spec(), 30, http=200)
    t.run(5)
    t.run(5, http=value)
    t.app.replicas = 1
    assert t.run() == 20
    assert "someone else lowered the count to 1" in t.decision.reason


def test_a_count_that_someone_raised_is_kept_for_a_window():
    t = Timeline(spec(), 2, http=20)
    t.run(1000)
    t.app.replicas = 8
    assert (t.run(300), t.run()) == (8, 6)


def test_a_write_that_fails_is_asked_for_again():
    t = Timeline(spec(), 2, http=400)
    t.app.obeys = False
    t.run(5)
    assert (t.decision.replicas, t.decision.wake) == (40, START + 5)


def test_a_workload_that_someone_sets_to_zero_stays_parked_and_is_limited_while_load_waits():
    t = Timeline(spec(QUEUE, minReplicas=0), 2, jobs=0)
    t.run(5)
    t.app.replicas = 0
    assert t.run(5) == 0 and not t.decision.limited
    t.restart()
    assert t.run(100, jobs=5000) == 0
    assert t.decision.cause is Cause.PARKED and t.decision.limited


@pytest.mark.parametrize("restart", [False, True])
def test_a_zero_that_another_autoscaler_leaves_behind_is_asleep(restart):
    t = Timeline(spec(QUEUE, minReplicas=0), 3, jobs=0)
    t.app.outside["rival"] = "HorizontalPodAutoscaler keda-hpa-app"
    t.run(5)
    t.app.replicas = 0
    t.run(5)
    t.app.outside.clear()
    if restart:
        t.restart()
    assert (t.run(30), t.run(jobs=1)) == (0, 1)


def test_a_zero_that_a_new_policy_finds_is_asleep_only_if_the_policy_may_sleep():
    assert Timeline(spec(QUEUE, minReplicas=0), 0, jobs=1).run() == 1
    assert Timeline(spec(QUEUE, minReplicas=1), 0, jobs=1).run() == 0


def test_a_workload_that_seawall_put_at_zero_wakes_even_after_a_restart():
    t = Timeline(spec(QUEUE, minReplicas=0), 1, jobs=0)
    assert t.run(400) == 0
    t.restart()
    assert (t.run(30), t.run(jobs=1)) == (0, 1)


@pytest.mark.parametrize("upset", [Timeline.restart, lambda t: t.edit(spec(maxReplicas=99))])
def test_a_restart_or_an_edit_starts_the_window_anew(upset):
    t = Timeline(spec(), 8, http=20)
    t.run(290)
    upset(t)
    assert (t.run(300), t.run()) == (8, 6)


def test_stands_down_for_a_rival_and_takes_over_with_no_dip():
    t = Timeline(spec(), 12, http=20)
    t.app.outside["rival"] = "HorizontalPodAutoscaler app"
    assert t.run(1000) == 12
    assert "HorizontalPodAutoscaler app" in t.decision.reason
    t.app.outside.clear()
    assert (t.run(300), t.run()) == (12, 9)


def test_observing_reports_its_own_count_and_writes_nothing():
    t = Timeline(spec(mode="Observe"), 2, http=400)
    assert (t.run(5), t.decision.replicas) == (2, 40)
    assert (t.run(301, http=20), t.decision.replicas) == (2, 30)


def test_a_rollout_holds_scale_in_until_it_has_been_stuck_for_ten_minutes():
    t = Timeline(spec(), 8, http=20)
    for stage in range(3):
        t.app.facts["rollout"] = stage
        assert t.run(500) == 8
    assert (t.run(100), t.run()) == (8, 6)


def test_pods_that_never_start_do_not_hold_scale_in_but_pods_that_fail_do():
    unschedulable = Timeline(spec(), 2, http=400)
    unschedulable.app.facts["ready"] = 2
    unschedulable.run(5)
    assert unschedulable.run(301, http=20) == 30
    failing = Timeline(spec(), 8, http=80)
    failing.run(5)
    failing.app.facts["ready"] = 0
    failing.run(900, http=0)
    failing.restart()
    assert failing.run(900) == 8


def test_scale_in_leaves_room_for_one_eviction_under_a_disruption_budget():
    t = Timeline(spec(), 8, http=0)
    t.app.facts = {"disruption_floor": 5, "disruption_budget": "keep"}
    assert t.run(1000) == 6
    assert "PodDisruptionBudget keep" in t.decision.reason


def test_an_idle_worker_reaches_zero_whatever_its_disruption_budget():
    t = Timeline(spec(QUEUE, minReplicas=0), 3, jobs=0)
    t.app.facts = {"disruption_floor": 1, "disruption_budget": "keep"}
    assert t.run(2000) == 0


@pytest.mark.parametrize(("pinned", "count"), [(150, 150), (5, 5), (0, 2)])
def test_a_pin_beats_the_maximum_and_demand_but_not_the_floor_and_expires(pinned, count):
    t = Timeline(spec(), 20, http=1000)
    t.app.outside["pin"] = Pin(pinned, START + 60)
    assert (t.run(), t.run(59), t.run()) == (count, count, 100)


def test_a_pause_stops_every_change():
    t = Timeline(spec(), 1, http=400)
    t.app.outside["paused"] = "maintenance"
    assert t.run(10) == 1


def test_a_policy_that_raises_affects_no_other():
    t = Timeline(spec(), 2, http=400)
    broken = t.add("broken", spec(), 2, http="text")
    decisions = t.fleet.step(START, {("ns", "broken"): broken.observe(START), ("ns", "app"): t.app.observe(START)})
    assert {key[1]: made.replicas for key, made in decisions.items()} == {"app": 40}
    assert list(t.fleet.faults) == [("ns", "broken")]


@pytest.mark.parametrize(
    "saved", ["", "{", '{"version":99}', '{"version":1,"target":"apps/Deployment/b","asleep":true}']
)
def test_state_that_cannot_be_used_is_passed_over(saved):
    t = Timeline(spec(QUEUE, minReplicas=1), 0, jobs=10)
    t.fleet.remove_policy(("ns", "app"))
    t.fleet.set_policy(("ns", "app"), t.app.spec, saved)
    t.run()
    assert t.decision.cause is Cause.PARKED


def test_a_restart_does_not_bring_the_next_step_forward():
    t = Timeline(spec(scaleIn={"sustainedFor": "5s"}), 40, http=20)
    assert t.run(10) == 30
    t.restart()
    assert (t.run(60), t.run()) == (30, 23)


def test_time_in_which_nothing_was_decided_is_not_low_time():
    t = Timeline(spec(), 8, http=Reading(20.0, fresh_until=START + 10))
    t.run(5)
    t.second += 400
    assert (t.run(300, http=20), t.run()) == (8, 6)


@pytest.mark.parametrize("upset", [Timeline.restart, lambda t: t.edit(spec(scaleIn={"sustainedFor": "1m"}))])
def test_a_stray_count_is_restored_with_no_data_even_after_a_restart_or_an_edit(upset):
    t = Timeline(spec(), 40, http=400)
    t.run(5)
    upset(t)
    t.run(5, http=None)
    t.app.replicas = 1
    assert t.run() == 40


def test_the_arithmetic_adds_up_although_the_reading_is_rounded():
    t = Timeline(spec(), 2, http=100.007)
    t.run()
    assert t.decision.reason == "http: just over 100 requests/s / 10 per replica = 11"


def test_a_rollout_that_leaves_no_pod_ready_does_not_hold_scale_in_for_ever():
    t = Timeline(spec(), 8, http=80)
    t.run(5)
    t.app.facts = {"ready": 0, "rollout": 8}
    assert (t.run(900, http=0), t.run()) == (8, 6)
