import random
import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from seawall.decision.forecast.history import History
from seawall.decision.forecast.rules import Forecast
from seawall.decision.forecast.week import Week
from seawall.decision.outcome import Cause
from seawall.decision.signals.capacity import Capacity
from tests.unit.decision.timeline import START, Timeline, breaker, spec

DAY = 1440
SIGNAL = spec().signals[0]


def hourly(minute):
    return 300 if 20 <= minute % 60 < 24 else 100


def forecasts(load, minutes, *, lead=90):
    """By minute, the replicas that the forecast has asked for by its middle."""
    forecast, asked = Forecast(SIGNAL, Capacity(SIGNAL)), {}
    for minute in range(minutes):
        forecast.see(START + minute * 60 + 30, load(minute), lead)
        if choice := forecast.need(0, count=0)[0] or forecast.need(0, count=1000)[0]:
            asked[minute] = choice.replicas
    return asked


def remembering(load, minutes, **fields):
    t = Timeline(spec(forecast=True, **fields), 10, http=100)
    samples = [(START + minute * 60 + 45, load(minute)) for minute in range(-minutes, 0)]
    t.fleet.adopt_history(("ns", "app"), "http", History.rebuild(samples))
    return t


def test_a_rise_that_has_come_twice_is_provided_for_ahead_of_the_third_time():
    assert forecasts(hourly, 140) == {138: 29, 139: 29}


def test_it_looks_further_ahead_for_pods_that_start_slowly():
    assert min(forecasts(hourly, 140, lead=330)) == 134


def test_steady_load_steps_ramps_and_a_lone_spike_get_no_forecast():
    for load in (lambda m: 100, lambda m: 400 if m < 20 else 40, lambda m: 1000 - m, lambda m: 900 if m == 9 else 99):
        assert forecasts(load, 900) == {}


def test_a_rise_that_stays_away_is_no_longer_followed():
    asked = forecasts(lambda minute: hourly(minute) if minute < 600 else 100, 1400)
    assert 600 < max(asked) < 600 + 4 * 60


def test_a_daily_rise_is_added_to_todays_level():
    asked = forecasts(lambda minute: 100 * (1 + minute // DAY) + 200 * (600 <= minute % DAY < 700), 2 * DAY)
    assert 38 <= asked[DAY + 598] <= 39


def test_bursty_load_gets_a_steady_floor_that_ends_when_it_goes_quiet():
    noise = random.Random(1)
    asked = forecasts(lambda minute: noise.uniform(50, 350) if minute < 40 else 50, 58)
    assert {asked[minute] for minute in range(20, 40)} <= set(range(28, 36))
    assert max(asked) <= 45


def test_a_slump_at_an_odd_time_keeps_the_usual_count_for_a_while_and_teaches_nothing():
    asked = forecasts(lambda minute: 0 if 2000 <= minute < 2030 or minute >= 5000 else 100, 5200)
    assert set(asked) == {*range(2001, 2031), *range(5001, 5092)}
    assert set(asked.values()) <= {10, 11}


def test_a_rebuilt_history_is_followed_within_the_limits_and_named_in_the_reason():
    t = remembering(hourly, 300)
    assert t.run(19 * 60) == 29
    assert t.decision.cause is Cause.FORECAST
    assert "forecast" in t.decision.reason and "at this time of the hour" in t.decision.reason
    assert remembering(hourly, 300, maxReplicas=15).run(19 * 60) == 15


def test_it_can_be_turned_off():
    t = remembering(hourly, 300)
    t.edit(spec(forecast=False))
    assert t.run(19 * 60) == 10


def test_incidents_do_not_teach_it():
    t = Timeline(spec(forecast=True, breakers=[breaker()]), 10, calls=1)
    for minute in range(139):
        t.run(60, http=hourly(minute), db="open" if 19 <= minute % 60 < 25 else "closed")
    assert t.app.replicas == 10


def test_a_full_history_takes_under_20_kb():
    noise = random.Random(1)
    samples = [(START + minute * 60, noise.uniform(1, 1e6)) for minute in range(9 * DAY)]
    tracemalloc.start()
    history = History.rebuild(samples)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert history.recent and size < 20_000


@given(st.lists(st.tuples(st.integers(1, 90), st.floats(0, 1e9)), min_size=1, max_size=100))
def test_a_week_gives_back_what_was_put_and_nothing_else(steps):
    week, minute, put = Week(), 30_000_000, {}
    for step, value in steps:
        minute += step
        week.put(minute, value)
        put[minute] = value
    for each in range(30_000_000, minute + 2):
        if each not in put:
            assert week.get(each, 1) is None
            continue
        highest = max(value for other, value in put.items() if other // 60 == each // 60)
        assert abs(week.get(each, 1)[0] - put[each]) <= highest / 50 + 1e-20
