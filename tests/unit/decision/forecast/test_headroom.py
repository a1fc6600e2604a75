import random

import pytest

from seawall.decision.forecast.headroom import Headroom
from seawall.decision.forecast.history import History
from seawall.decision.forecast.losses import Replicas
from tests.unit.decision.timeline import START

DAY = 1440
LEAD = 90


def fresh(**fields):
    return Headroom(**{"max_unserved": 0.001, "max_utilization": 0.9, "window": 300} | fields)


def follow(headroom, load, minutes, *, since=0, forecast=lambda minute: 0.0):
    """The utilization in each minute."""
    chosen = []
    for minute in range(since, since + minutes):
        headroom.see(START + minute * 60 + 30, load(minute), forecast(minute), LEAD)
        chosen.append(headroom.utilization)
    return chosen


def spiky(minute):
    return 180 if random.Random(minute).random() < 0.03 else 100


def test_smooth_load_is_run_cautiously_at_first_and_then_at_max_utilization():
    chosen = follow(fresh(), lambda minute: 100, 2 * DAY)
    assert (chosen[0], chosen[5 * 60], chosen[20 * 60], chosen[-1]) == (0.8, 0.8, 0.85, 0.9)
    assert set(follow(fresh(max_utilization=0.65), lambda minute: 100, 2 * DAY)) == {0.65}


def test_spiky_load_gets_the_headroom_that_its_spikes_need():
    headroom = fresh()
    assert 0.54 <= follow(headroom, spiky, 2 * DAY)[-1] <= 0.58
    assert not headroom.out_of_reach
    assert follow(fresh(max_unserved=0.05), spiky, 2 * DAY)[-1] == 0.9


def test_the_size_of_the_load_does_not_matter():
    assert follow(fresh(), lambda minute: spiky(minute) / 1024, DAY) == follow(fresh(), spiky, DAY)


def test_a_rise_that_the_forecast_or_min_replicas_provides_for_needs_no_headroom():
    assert follow(fresh(), spiky, 2 * DAY, forecast=lambda minute: 170)[-1] == 0.9
    small = fresh()
    small.replicas = Replicas(capacity=100, min_replicas=2)
    assert follow(small, spiky, 2 * DAY)[-1] == 0.9


def test_slow_pods_need_more_headroom_on_a_ramp():
    def ramps(minute):
        return 100 * 1.1 ** min(minute % 60, 20)

    quick, slow = fresh(), fresh()
    follow(quick, ramps, DAY)
    for minute in range(DAY):
        slow.see(START + minute * 60 + 30, ramps(minute), 0.0, 5 * 60)
    assert slow.utilization < 0.66 and quick.utilization > 0.8


@pytest.mark.parametrize("factor", [2, 3, 5, 100])
def test_one_crowd_is_not_a_pattern(factor):
    headroom = fresh()
    assert min(follow(headroom, lambda minute: 100 * factor if 10 <= minute < 40 else 100, DAY)) == 0.8
    assert not headroom.out_of_reach


def test_an_objective_that_is_out_of_reach_is_said_and_not_chased():
    headroom = fresh()
    chosen = follow(headroom, lambda minute: 5000 if minute % 37 == 0 else 100, DAY)
    assert headroom.out_of_reach and min(chosen) == 0.7


def test_headroom_is_given_up_slowly_once_the_load_is_calm():
    headroom = fresh()
    follow(headroom, spiky, DAY)
    chosen = follow(headroom, lambda minute: 100, 12 * DAY, since=DAY)
    assert chosen == sorted(chosen) and chosen[60] < 0.6 and chosen[-1] == 0.9


def test_load_that_must_not_teach_changes_nothing():
    assert set(follow(fresh(), lambda minute: None, 2 * DAY)) == {0.8}
    assert follow(fresh(), lambda minute: None if spiky(minute) > 100 else 100, 2 * DAY)[-1] == 0.9


def past(load, minutes):
    return History.rebuild([(START + minute * 60 + 45, load(minute)) for minute in range(minutes)])


def test_a_rebuilt_history_teaches_at_once():
    headroom = fresh()
    headroom.adopt(past(spiky, 2 * DAY), LEAD)
    assert headroom.utilization == pytest.approx(follow(fresh(), spiky, 2 * DAY)[-1], abs=0.021)
    calm = fresh()
    calm.adopt(past(lambda minute: 100, 2 * DAY), LEAD)
    assert follow(calm, lambda minute: 100, 61, since=2 * DAY)[-1] == 0.9


@pytest.mark.parametrize("history", [None, past(lambda minute: 100, 2 * DAY)], ids=["lost", "calm"])
def test_after_a_restart_the_headroom_stays_whatever_the_history_shows(history):
    restarted = fresh(remembered=0.56)
    if history:
        restarted.adopt(history, LEAD)
    assert set(follow(restarted, lambda minute: 100, 6 * 60, since=2 * DAY)) == {0.56}


def test_a_restart_does_not_add_headroom_for_rises_that_the_forecast_met():
    restarted = fresh(remembered=0.9)
    restarted.adopt(past(lambda minute: 180 if minute % 60 == 0 else 100, 2 * DAY), LEAD)
    assert restarted.utilization == 0.9


def test_rounding_up_to_whole_replicas_counts_as_headroom():
    few = fresh()
    few.replicas = Replicas(capacity=90, min_replicas=1)
    assert follow(few, spiky, 2 * DAY)[-1] == 0.9
