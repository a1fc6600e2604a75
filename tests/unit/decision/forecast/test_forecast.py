import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seawall.decision.forecast.history import History
from seawall.decision.forecast.rules import Forecast
from seawall.decision.forecast.week import Week
from seawall.decision.outcome import Cause
from seawall.decision.signals.capacity import Capacity
from tests.unit.decision.timeline import START, Timeline, breaker, spec

DAY = 1440
MONDAY = 1_767_571_200  # 2026-01-05T00:00:00Z
SIGNAL = spec().signals[0]


def hourly(minute):
    return 300 if 20 <= minute % 60 < 24 else 100


def forecasts(load, minutes, *, lead=90):
    """By minute, the replicas that the forecast has asked for by its middle."""
    forecast, asked = Forecast(SIGNAL, Capacity(SIGNAL)), {}
    for minute in range(minutes):
        forecast.see(MONDAY + minute * 60 + 30, load(minute), lead)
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
    asked = forecasts(lambda minute: 100 * (1 + minute // DAY) + 200 * (600 <= minute % DAY < 700), 3 * DAY)
    assert 47 <= asked[2 * DAY + 598] <= 48


def office(opens=lambda day: 540, ramp=1):
    """100, and 400 for 8 hours from the minute at which each day opens, if it does."""

    def load(minute):
        day, time = divmod(minute, DAY)
        since = -1 if opens(day) is None else time - opens(day)
        return 100 + 300 * min(1, (since + 1) / ramp) if 0 <= since < 480 else 100

    return load


def days_foreseen(load, days, **more):
    """The days on which the forecast asked for a rise before it came."""
    asked = forecasts(load, days * DAY, **more)
    return sorted(
        {
            minute // DAY
            for minute, count in asked.items()
            if count > 20 and load(minute) == load(minute - 90) and load(minute) == 100
        }
    )


@pytest.mark.parametrize("ramp", [1, 10])
@pytest.mark.parametrize("early", [2, 15, 60])
def test_a_rise_that_comes_early_is_not_counted_twice(early, ramp):
    asked = forecasts(office(lambda day: 540 - early * (day == 3), ramp), 4 * DAY)
    assert 2 * DAY + 539 in asked
    most = max(count for minute, count in asked.items() if minute > 3 * DAY)
    assert most <= (41 if early > ramp or ramp == 1 else 42)


def test_an_hourly_rise_that_comes_early_is_not_counted_twice():
    asked = forecasts(lambda minute: hourly(minute + 3 * (minute > 300)), 360)
    assert max(asked.values()) <= 30


def test_a_one_off_on_the_first_day_is_not_replayed():
    assert days_foreseen(office(lambda day: None if day else 540), 3) == []


def test_weekends_do_not_get_the_weekday_rise():
    weekdays = office(lambda day: 540 if day % 7 < 5 else None)
    assert days_foreseen(weekdays, 15) == [2, 3, 4, 7, 8, 9, 10, 11, 14]


def test_days_off_in_any_time_zone_are_learnt_from_last_week():
    sunday_to_thursday = office(lambda day: None if day % 7 in (4, 5) else 540)
    assert [day for day in days_foreseen(sunday_to_thursday, 14) if day >= 7] == [7, 8, 9, 10, 13]


def test_a_rise_on_every_day_is_followed_from_the_first_sunday_on_and_a_new_one_from_its_third_day():
    assert days_foreseen(office(), 9) == [2, 3, 4, 6, 7, 8]
    assert days_foreseen(office(lambda day: 540 if day >= 7 else None), 11) == [9, 10]


@pytest.mark.parametrize("length", [1, 2, 3, 1000])
@pytest.mark.parametrize("at", range(1, 8))
def test_one_step_or_spike_in_the_first_minutes_is_not_bursty(at, length):
    noise = random.Random(at)
    for before, during in ((400, 40), (100, 900)) if length == 1000 else ((100, 900),):
        loads = [(during if at <= minute < at + length else before) * noise.uniform(0.99, 1.01) for minute in range(29)]
        asked = forecasts(loads.__getitem__, len(loads))
        assert all(count <= loads[minute] / 10 + 2 for minute, count in asked.items())


def rebuilt(load, minutes, query_range=60):
    return History.rebuild([(MONDAY + minute * 60 + 45, load(minute)) for minute in range(minutes)], query_range)


def highest(history):
    return max(value for _, value in history.week.items())


def test_a_rebuilt_history_leaves_out_an_implausible_spike_but_not_a_crowd_or_a_job():
    assert highest(rebuilt(lambda minute: 90_000 if minute in (700, 701, 2000) else 100, 2 * DAY)) < 101
    assert highest(rebuilt(lambda minute: 90_000 if 700 <= minute < 705 else 100, DAY, query_range=300)) < 101
    assert highest(rebuilt(lambda minute: 2000 if 700 <= minute < 705 else 100, DAY)) > 1990
    assert highest(rebuilt(lambda minute: 2000 if minute % DAY == 700 else 100, 2 * DAY)) > 1990


def test_a_rebuilt_history_is_what_an_unbroken_run_would_have_learnt():
    def load(minute):
        return 0 if 3000 <= minute < 3030 else office()(minute) * random.Random(minute).uniform(0.9, 1.1)

    live, again = History(), rebuilt(load, 3 * DAY)
    for minute in range(3 * DAY):
        live.learn(MONDAY // 60 + minute, load(minute))
    assert (again.recent, again.swing(), again.latest) == (live.recent, live.swing(), live.latest)
    assert dict(again.week.items()) == pytest.approx(dict(live.week.items()), abs=5)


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
