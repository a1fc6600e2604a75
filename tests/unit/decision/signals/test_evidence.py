"""Readings that are too low because pods are not scraped, or too high because a sample is bad."""

import pytest

from seawall.decision.inputs import Reading
from seawall.decision.outcome import Cause
from tests.unit.decision.service import Service, policy
from tests.unit.decision.timeline import CONNECTIONS, RATE, Timeline, rate_over, spec


def from_pods(value, pods):
    return Reading(float(value), period=1, pods=pods)


def test_pods_that_are_not_scraped_neither_remove_replicas_nor_add_any():
    app = Service(policy(), load=760)
    app.run(300)
    app.run(3000, unscraped=5)
    assert app.decision.signals[0].missing_pods == 5
    app.run(600, unscraped=0)
    assert app.writes == []


@pytest.mark.parametrize("signal", [RATE, CONNECTIONS])
def test_missing_pods_are_known_after_a_restart(signal):
    t = Timeline(spec(signal), 10, **{signal["name"]: from_pods(100, 10)})
    t.run(5)
    t.restart()
    assert t.run(1000, **{signal["name"]: from_pods(50, 5)}) == 10
    assert "5 of 10 ready pods are not being scraped" in t.decision.reason


def test_pods_that_stay_lost_are_taken_to_be_as_busy_as_the_others():
    t = Timeline(spec(), 10, http=from_pods(100, 10))
    t.run(5)
    assert t.run(1800, http=from_pods(25, 5)) == 10
    assert t.run(310) == 8


def test_new_pods_that_have_served_nothing_hold_scale_in_only_for_a_while():
    t = Timeline(spec(), 4, http=from_pods(40, 4))
    t.run(5)
    assert t.run(5, http=from_pods(100, 4)) == 10
    assert t.run(590, http=from_pods(20, 4)) == 10
    assert t.run(900) == 2


@pytest.mark.parametrize("gateways", [1, 2])
def test_a_gateway_is_not_taken_for_missing_pods(gateways):
    t = Timeline(spec(), 2, http=from_pods(20, gateways))
    t.run(5)
    t.run(5, http=from_pods(100, gateways))
    assert t.run(301, http=from_pods(20, gateways)) == 8


def test_a_rate_whose_series_had_gone_is_refilling_for_its_range():
    t = Timeline(spec(rate_over(120), scaleIn={"sustainedFor": "60s"}), 20, http=200)
    t.run(200)
    t.run(60, http=Reading(100.0, problem="not scraped", unscraped=True))
    assert (t.run(120 + 60, http=20), t.run()) == (20, 15)


def test_a_range_of_a_day_holds_scale_in_for_an_hour_at_most():
    t = Timeline(spec(rate_over(86400), scaleIn={"sustainedFor": "10s"}), 20, http=200)
    t.run(5)
    t.run(1000, http=None)
    assert t.run(3600, http=20) == 20
    assert t.run(15) == 15


def test_a_counter_that_steps_back_at_most_doubles_the_count_and_not_for_long():
    t = Timeline(spec(rate_over(60)), 10, http=100)
    t.run(400)
    assert t.run(60, http=Reading(900.0, counter_reset=True)) == 20
    assert (t.decision.cause, t.decision.serving, t.decision.limited) == (Cause.IMPLAUSIBLE, 10, False)
    assert t.run(130, http=100) == 10


def test_a_bad_sample_teaches_the_forecast_nothing():
    t = Timeline(spec(rate_over(60), forecast=True), 10, http=100)
    for _ in range(3):
        t.run(1740, http=100)
        assert t.app.replicas == 10
        t.run(60, http=Reading(900.0, counter_reset=True))


def test_a_value_beyond_any_crowd_is_believed_only_once_it_lasts():
    t = Timeline(spec(), 10, http=100)
    t.run(5)
    assert t.run(http=1e9) == 20
    assert t.run(130, http=100) == 10
    assert t.run(5, http=1e9) == 100


def test_the_first_load_after_none_is_believed_however_large():
    t = Timeline(spec(maxReplicas=1000), 2, http=0)
    t.run(5)
    assert t.run(http=5000) == 500


def test_a_twentyfold_crowd_is_met_in_one_write():
    t = Timeline(spec(), 4, http=40)
    t.run(30)
    t.run(60, http=800)
    assert t.app.writes == [(30, 80)]


def test_a_sum_is_refilling_for_its_range_after_its_pods_come_back():
    t = Timeline(spec(rate_over(120), scaleIn={"sustainedFor": "30s"}), 10, http=from_pods(100, 10))
    t.run(200)
    t.run(200, http=from_pods(50, 5))
    assert t.run(100, http=from_pods(70, 10)) == 10
    assert t.run(60) < 10


def test_pods_that_a_scale_in_has_removed_are_not_missing():
    t = Timeline(spec(), 10, http=from_pods(100, 10))
    t.run(5)
    t.app.replicas, t.app.facts = 8, {"ready": 10}
    t.run(1, http=from_pods(80, 8))
    assert t.app.decision.signals[0].missing_pods == 0
