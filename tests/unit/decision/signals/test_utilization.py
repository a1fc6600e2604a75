"""A policy with no number. Load is 800 a second, and a replica serves 100, unless a test says otherwise."""

import random

import pytest

from seawall.decision.inputs import Observation, Reading, SignalReading, Workload
from seawall.decision.outcome import CapacitySource, Cause
from tests.unit.decision.service import KEY, UTILIZATION, Service, policy
from tests.unit.decision.timeline import START, breaker

LEARNING = policy(utilizationQuery=UTILIZATION)


def test_the_count_is_held_until_the_capacity_is_learnt_within_two_minutes():
    app = Service(LEARNING, 20, noise=0.1)
    app.run(5)
    assert (app.decision.cause, app.learnt) == (Cause.LEARNING, None)
    assert app.run(115) == 20
    assert (app.learnt.per_replica, app.learnt.source) == (pytest.approx(100, rel=0.1), CapacitySource.UTILIZATION)
    assert 10 <= app.run(900) <= 11


def test_pods_that_are_too_idle_to_learn_from_are_still_removed():
    app = Service(LEARNING, 100)
    app.run(200)
    assert app.learnt is None
    assert 10 <= app.run(1500) <= 11


def test_a_slower_deploy_is_followed_at_once_and_a_faster_one_with_caution():
    app = Service(LEARNING)
    app.run(300)
    assert app.run(20, capacity=50) == 20
    app.run(280)
    assert app.learnt.per_replica == pytest.approx(50, rel=0.05)
    app.run(300, capacity=100)
    assert 50 < app.learnt.per_replica < 60
    assert app.run(3600) <= 11


def test_a_window_that_is_shorter_than_the_learning_does_not_lead_back_to_full_pods():
    app = Service(policy(fields={"scaleIn": {"sustainedFor": "20s", "stepPercent": 50}}, utilizationQuery=UTILIZATION))
    app.run(300)
    app.run(200, capacity=40)
    lost = app.lost
    assert 25 <= app.run(900) <= 26
    assert app.lost == lost


def test_pods_that_slow_down_in_a_rollout_get_help_before_they_are_full():
    app = Service(LEARNING)
    app.run(300)
    for step in range(1, 11):
        app.run(15, rolling_out=True, capacity=100 - 5 * step)
    assert app.lost < 800 and app.learnt.per_replica == pytest.approx(100, rel=0.05)


def test_full_pods_are_multiplied_without_waiting_for_the_rate():
    app = Service(LEARNING)
    app.run(300)
    assert app.run(20, load=4000) == 40
    assert 50 <= app.run(900) <= 52


def test_a_slow_dependency_is_not_fed_with_pods():
    app = Service(LEARNING)
    app.run(300)
    app.run(3600, bottleneck=500)
    assert max(app.counts) <= 25 and len(app.counts) <= 8
    assert sum(made.cause is Cause.NOT_HELPING and made.limited for made in app.decisions) > 400
    assert app.run(900, bottleneck=None) <= 11


def test_an_incident_takes_back_what_full_pods_added_and_teaches_nothing():
    app = Service(policy(fields={"breakers": [breaker()]}, utilizationQuery=UTILIZATION))
    before = app.run(300)
    assert app.run(25, capacity=30) > before
    assert app.run(600, breaker="open") == before
    assert app.learnt.per_replica == pytest.approx(100, rel=0.05)


def test_a_target_is_only_ever_lowered():
    both = policy(utilizationQuery=UTILIZATION, targetPerReplica=80)
    fast, slow = Service(both, capacity=300), Service(both, 20, capacity=50)
    fast.run(600), slow.run(600)
    assert (fast.learnt.target, slow.learnt.target) == (80, pytest.approx(45, rel=0.05))


def test_what_was_learnt_is_kept_over_a_restart():
    app = Service(LEARNING)
    app.run(300)
    app.restart()
    app.run(5)
    assert app.learnt.per_replica == pytest.approx(100, rel=0.05)


def steady(utilizations, *, rate=800.0, replicas=10):
    """The decisions for these readings, 15 s apart, with a count that is not changed."""
    fleet = Service(LEARNING).fleet
    for index, value in enumerate(utilizations):
        now = START + 15 * index
        reading = SignalReading(Reading(rate, now), utilization=Reading(value, now))
        yield fleet.step(now, {KEY: Observation(Workload(replicas, replicas), [reading])})[KEY]


def test_a_gauge_of_a_few_threads_that_is_full_by_chance_adds_nothing_much():
    chance = random.Random(1)
    readings = [sum(chance.random() < 0.75 for _ in range(20)) / 20 for _ in range(1000)]
    assert max(readings) >= 0.95
    decisions = list(steady(readings))[20:]
    assert max(made.replicas for made in decisions) <= 12
    assert decisions[-1].signals[0].capacity.per_replica == pytest.approx(800 / 7.5, rel=0.06)


def test_a_utilization_above_one_still_shows_the_capacity():
    *_, last = steady([1.6] * 12)
    assert last.signals[0].capacity.per_replica == pytest.approx(50) and last.replicas == 20


def test_no_utilization_blocks_scale_in():
    *_, last = steady([0.4] * 8 + [None] * 60)
    assert (last.replicas, last.cause, last.signals[0].blind) == (10, Cause.NO_DATA, True)


def test_a_utilization_meets_a_step_while_some_pods_are_not_scraped():
    app = Service(LEARNING, load=780)
    app.run(600)
    app.run(60, unscraped=3)
    assert app.run(400, load=1560) >= 16
    assert app.run(900, unscraped=0) == 20
    assert max(app.counts) <= 25


def test_a_climb_from_before_pods_went_missing_is_not_counted_again():
    app = Service(LEARNING)
    app.run(600)
    app.run(20, load=930)
    assert app.run(600, unscraped=3) == 12
