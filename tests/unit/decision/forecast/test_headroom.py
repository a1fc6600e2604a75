import random

from seawall.decision.forecast.headroom import Headroom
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
