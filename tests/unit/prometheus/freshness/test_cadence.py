"""Polling timelines against made-up scrapes."""

import pytest

from seawall.prometheus.answers import Series
from seawall.prometheus.freshness.cadence import Cadence
from seawall.prometheus.freshness.rhythm import Rhythm
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.merging import template_of

SKEW = 1e6  # The server's clock has nothing to do with ours.


def look(cadence, now, newest, oldest=None):
    cadence.see(now, now + SKEW, {"a": newest + SKEW, "b": (newest if oldest is None else oldest) + SKEW})


def polls(period, phases, takes=0.0, at_first=0.0, seconds=600, fleet=1):
    """The times of the polls, with a look at the ages before every fifth, and the times at which samples came."""
    cadence, rhythm, now, times = Cadence(period), Rhythm(), 1000.0, []
    while now < 1000 + seconds:
        if len(times) % 5 == 0 or rhythm.too_soon:
            stamps = [
                (now - max(takes, at_first * (now < 1060)) - phase) // period * period + phase for phase in phases
            ]
            look(cadence, now, max(stamps), min(stamps))
            rhythm.learn_margin([cadence])
        times.append(now)
        now = rhythm.after(now, fleet, trial=len(times) % 5 == 0) + 0.002
    came = [count * period + phase + takes for count in range(2000) for phase in phases]
    return times, [moment for moment in came if 1300 < moment < times[-1]]


def delays(times, came):
    return sorted(min(time for time in times if time >= moment) - moment for moment in came)


@pytest.mark.parametrize("phase", [0.0, 0.04, 0.37, 0.96])
@pytest.mark.parametrize(("period", "most_polls", "longest_delay"), [(1, 602, 0.35), (15, 82, 1.1), (30, 62, 1.1)])
def test_one_target_is_asked_just_after_each_scrape(period, most_polls, longest_delay, phase):
    times, came = polls(period, [phase * period])
    assert len(times) <= most_polls
    assert delays(times, came)[-1] <= longest_delay


def test_many_targets_are_asked_a_few_times_a_period():
    times, came = polls(30, [number * 1.5 for number in range(20)])
    assert len(times) <= 600 / 5
    assert delays(times, came)[-1] <= 10.1


@pytest.mark.parametrize(("phases", "longest_delay"), [([4], 1.1), ([1, 4, 9, 13], 15.1)])
def test_a_large_fleet_is_asked_once_a_period(phases, longest_delay):
    times, came = polls(15, phases, fleet=900)
    assert len(times) <= 42
    assert delays(times, came)[-1] <= longest_delay


def test_a_pod_whose_sample_only_lingers_is_not_counted():
    cadence = Cadence(15)
    cadence.see(0, 1000, {"a": 999, "b": 984, "c": 970})
    assert cadence.pods == 2
    cadence.see(0, 1000, {"": 999})
    assert cadence.pods is None


@pytest.mark.parametrize(("period", "takes", "most_polls"), [(1, 0.4, 800), (1, 0.6, 800), (30, 4, 90)])
def test_a_slow_scrape_is_waited_for_and_not_missed_by_a_period(period, takes, most_polls):
    times, came = polls(period, [0.2], takes=takes)
    assert delays(times, came)[-1] < 0.35 * max(1, takes)
    assert len(times) < most_polls


def test_the_wait_shrinks_again_after_a_spell_of_slow_scrapes():
    assert delays(*polls(1, [0.2], at_first=0.8))[-1] < 0.4


def test_samples_are_stale_from_three_missed_scrapes_until_the_next():
    cadence = Cadence(15)
    look(cadence, 1049, 1000)
    assert not cadence.stale
    look(cadence, 1051, 1000)
    assert cadence.problem == "stale: the newest sample is 51s old"
    look(cadence, 1060, 1059)
    assert (cadence.stale, cadence.problem) == (False, "")


def test_one_long_interval_does_not_change_the_period_but_two_do():
    cadence, periods = Cadence(), []
    for measured in (1.02, 23.0, 0.99, 60.0, 60.0):
        cadence.measure(0, measured)
        periods.append(cadence.period)
    assert periods == [1, 1, 1, 1, 60]


def feed():
    return Feed("sum(x)", False, *template_of("sum(x)"))


def test_samples_that_keep_coming_but_late_are_doubtful():
    late = feed()
    look(late.cadences[0], 1000, 800)
    late.take([Series({}, 5)], "", 0, 10)
    assert late.reading.value is None
    look(late.cadences[0], 1015, 815)
    late.take([Series({}, 5)], "", 0, 10)
    assert (late.reading.value, late.reading.problem) == (5, "samples arrive 3m20s late")


def doubts(query, spells, value=5):
    """The problem at each look, five seconds apart, as series come and go."""
    followed, problems = Feed(query, False, *template_of(query)), {}
    followed.cadences[0].period = 1
    for now in range(0, 600, 5):
        if any(now in spell for spell in spells):
            look(followed.cadences[0], now, now)
        else:
            followed.cadences[0].see_nothing(now)
        followed.take([Series({}, value)], "", 0, 10)
        problems[now] = followed.reading.problem
    return [now for now, problem in problems.items() if problem]


def test_a_rate_is_doubtful_for_one_range_after_its_series_go():
    query = "sum(rate(x[2m])) or vector(0)"
    assert doubts(query, [range(100)]) == list(range(100, 220, 5))
    assert doubts(query, [range(100), range(140, 160), range(165, 600)]) == [*range(100, 140, 5), 160]
    assert doubts(query, [range(100), range(105, 600)]) == [100]
    assert doubts("sum(rate(x[1d]))", [range(100), range(140, 600)]) == list(range(100, 140, 5))
    assert doubts(query, []) == list(range(0, 120, 5))
    assert doubts(query, [], value=0) == []
    assert doubts("sum(x) or vector(0)", [range(100)]) == []


def test_an_empty_answer_is_absence_only_when_it_is_beyond_doubt():
    partial, stale, empty = feed(), feed(), feed()
    look(stale.cadences[0], 1000, 800)
    partial.take([], "a store is down", 0, 10)
    stale.take([], "", 0, 10)
    empty.take([], "", 0, 10)
    assert [item.reading.absent for item in (partial, stale, empty)] == [False, False, True]
