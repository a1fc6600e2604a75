"""A counter that stepped back, against a pod that restarted."""

import pytest

from seawall.prometheus.freshness.resets import is_inflated


def inflated(*counters, start=0):
    return is_inflated([list(enumerate(values)) for values in counters], start)


@pytest.mark.parametrize(
    "values",
    [
        [9000, 9100, 9099, 9199],
        [9000, 9100, 4000],
        [9000, 9100, 4000, 9300],
        [9000, 9100, 0, 9300],
        [9000, 9100, 0, 0, 0, 9500],
        [900_000, 900_100, 50_000, 50_100],
    ],
)
def test_a_bad_sample_inflates_the_rate(values):
    assert inflated(values)


@pytest.mark.parametrize(
    "values",
    [
        [90_000, 90_100, 60, 160],
        [90_000, 90_100, 2000],
        [90_000, 90_100, 1500, 3500, 5500],
        [100, 200, 20, 2020],
        [300, 600, 250, 550, 280, 580],
        [9000, 9100, 0],
    ],
)
def test_a_restart_does_not_even_in_a_crowd(values):
    assert not inflated(values)


def test_a_return_inflates_the_rate_after_the_fall_has_left_the_range():
    values = [9000, 9100, 0, 9300, 9400, 9500]
    assert [inflated(values, start=start) for start in (2, 3, 4)] == [True, True, False]


def test_a_rare_error_that_starts_again_explains_no_jump():
    assert not inflated([3, 3, 1, 1], [90_000, 90_100, 1500, 3500])
