import random

from seawall.prometheus.freshness.movement import Movement


def watched(values):
    """The readings, one a period, after which the value is watched closely."""
    movement, found = Movement(), []
    for index, value in enumerate(values):
        movement.see(15 * index, value, 15)
        if movement.moving_until > 15 * index:
            found.append(index)
    return found


def test_a_step_is_watched_until_it_has_settled():
    assert watched([100, 101, 100, 110, 200, 300, 400, 400, 401, 400]) == [3, 4, 5, 6, 7]


def test_noise_is_soon_not_watched_but_a_step_out_of_it_is():
    rng = random.Random(1)
    found = watched([*(rng.uniform(90, 110) for _ in range(200)), 200])
    assert found[-1] == 200
    assert sum(index > 40 for index in found) < 16


def test_small_falls_add_up():
    movement = Movement()
    for value in (100, 98, 96):
        assert not movement.has_fallen(value)
        movement.see(0, value, 15)
    assert movement.has_fallen(94)
