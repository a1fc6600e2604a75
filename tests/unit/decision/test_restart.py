"""A restart at any moment never scales in sooner than an unbroken run would."""

from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.decision.inputs import Reading
from tests.unit.decision.service import Service, policy
from tests.unit.decision.timeline import Timeline, breaker, first_scale_in, rate_over, spec

POLICY = spec(rate_over(20), scaleIn={"sustainedFor": "30s", "stepEvery": "20s"}, breakers=[breaker()])
troubles = st.sampled_from([None, None, "unready", "down", "rollout", "blind", "unscraped", "open"])
phases = st.lists(st.tuples(st.sampled_from([5, 40, 200, 700]), troubles), min_size=1, max_size=4)


def counts(phases, restart_at=None):
    """The count at each fifth second, when load has fallen for good and these troubles follow each other."""
    t, seen = Timeline(POLICY, 40, http=Reading(400.0, period=5, pods=40), db="closed"), []
    t.run(5)
    for seconds, trouble in phases:
        for _ in range(seconds // 5):
            if len(seen) == restart_at:
                t.restart()
            ready = {"unready": min(3, t.app.replicas), "down": 0}.get(trouble, t.app.replicas)
            t.app.facts = {"ready": ready, "rollout": 1 if trouble == "rollout" else None}
            reading = Reading(
                None if trouble == "blind" else 20.0, period=5, pods=2 if trouble == "unscraped" else ready
            )
            seen.append(t.run(http=reading, db="open" if trouble == "open" else "closed"))
            t.second += 4
    return seen


@settings(max_examples=150)
@given(phases, st.floats(0, 1))
def test_the_first_scale_in_after_a_restart_comes_no_sooner(phases, when):
    unbroken = counts(phases)
    restart_at = int(when * (len(unbroken) - 1))
    before = unbroken[restart_at - 1] if restart_at else 40
    restarted = counts(phases, restart_at)
    for ours, theirs in zip(restarted[restart_at:], unbroken[restart_at:], strict=True):
        if theirs < before:
            break
        assert ours >= before


def test_the_hold_on_unready_pods_outlasts_a_restart():
    unready = [(1000, "unready")]
    assert counts(unready, restart_at=4).index(30) >= counts(unready).index(30) > 600 / 5


FULL_PODS = {
    "slower pods": lambda second: {"capacity": 50 if second > 300 else 100},
    "a slower deploy": lambda second: {"capacity": 50 if second > 330 else 100, "rolling_out": 300 < second < 360},
    "a crowd": lambda second: {"load": 3000 if second > 300 else 760},
}


@pytest.mark.parametrize("event", FULL_PODS)
def test_the_search_for_what_full_pods_hide_outlasts_a_restart(event):
    def run(app, seconds):
        return [app.run(1, **FULL_PODS[event](app.second)) for _ in range(seconds)]

    app = Service(policy(fields={"forecast": False}), noise=0.03)
    run(app, 250)
    for _ in range(14):
        run(app, 43)
        unbroken, restarted = deepcopy(app), deepcopy(app)
        restarted.restart()
        theirs, ours = (first_scale_in(run(each, 600), app.replicas) for each in (unbroken, restarted))
        assert ours >= theirs, app.second
