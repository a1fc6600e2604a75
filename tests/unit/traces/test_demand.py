import pytest

from seawall.simulation.traces.demand import from_connections, from_depth, from_rate


def test_a_rate_is_moved_back_to_when_the_load_came():
    assert from_rate([10, 10, 10, 15, 20, 20], rate_range=30, step=15) == [10, 10, 15, 20, 20, 20]


def test_a_rate_that_empties_and_refills_around_a_gap_is_not_taken_for_a_dip():
    assert from_rate([8, 8, 6, 3, None, 3, 6, 9, 9], rate_range=30, step=15) == [8, 8, 8, None, 9, 9, 9, 9, 9]


@pytest.mark.parametrize("replicas", [0, 2, 5, 6])
def test_the_same_arrivals_are_found_whatever_replicas_ran(replicas):
    depths = [5000 + (50 - 10 * replicas) * 15 * step for step in range(8)]
    assert from_depth(depths, [replicas] * 8, throughput=10, step=15) == ([50] * 4 + [None] * 4, 0)


def test_a_depth_scraped_once_a_minute_gives_steady_arrivals():
    depths = [100 + 600 * (step // 4) for step in range(12)]
    assert from_depth(depths, [1] * 12, throughput=10, step=15)[0][:8] == [20] * 8


def test_an_empty_queue_gives_only_a_bound_and_a_gap_gives_nothing():
    assert from_depth([0, 2, 0, None, 90, 90], [3] * 6, throughput=10, step=60) == (
        [pytest.approx(30, abs=0.1)] * 2 + [None, None, 30, None],
        2,
    )


def test_only_connections_beyond_the_replicas_room_are_lowered():
    assert from_connections([150, 400, 400, None], [2, 2, None, 2], capacity=100) == ([150, 300, 400, None], 1)
