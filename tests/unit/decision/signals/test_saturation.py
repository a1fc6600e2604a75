"""A rate that is counted at the pods. Load is 800 a second, and a replica serves 100, unless a test says otherwise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.decision.outcome import CapacitySource, Cause
from seawall.decision.signals.usual import Usual
from tests.unit.decision.service import UTILIZATION, Service, policy
from tests.unit.decision.timeline import Timeline, spec

each_noise = pytest.mark.parametrize("noise", [0, 0.1])


@each_noise
def test_pods_that_become_half_as_fast_end_at_a_count_that_serves_the_load(noise):
    app = Service(policy(), noise=noise)
    app.run(300)
    assert 20 <= app.run(1200, capacity=50) <= 22
    assert min(app.counts) >= 8
    assert app.learnt.source is CapacitySource.SATURATION
    assert (app.learnt.per_replica, app.learnt.drift) == (pytest.approx(50, rel=0.05), pytest.approx(-0.5, abs=0.03))


def test_the_scale_in_is_undone_before_the_count_grows():
    app = Service(policy())
    app.run(300)
    app.run(600, capacity=50)
    assert app.counts == [9, 8, 10, 20]
    assert any(made.signals[0].saturated and made.cause is Cause.SATURATED for made in app.decisions)


@each_noise
def test_a_rate_that_falls_in_a_rollout_is_tested_before_any_replica_goes(noise):
    app = Service(policy(), noise=noise)
    app.run(300)
    app.run(90, rolling_out=True, capacity=50)
    assert app.run(270, rolling_out=False) >= 20
    assert app.counts == sorted(app.counts)


@each_noise
def test_goodput_that_collapses_under_overload_is_grown_out_of_too(noise):
    app = Service(policy(), noise=noise, seed=1)
    app.run(300)
    app.run(1200, capacity=50, collapse=1)
    lost = app.lost
    assert 20 <= app.run(600) <= 32
    assert app.lost == lost


def test_a_fall_is_tested_although_something_else_holds_the_count():
    app = Service(policy(fields={"scaleIn": {"sustainedFor": "5m"}, "schedules": [ALWAYS_TEN]}))
    app.run(300)
    assert app.run(1200, capacity=50) >= 20


ALWAYS_TEN = {"name": "always", "start": "0 0 * * *", "duration": "23h", "minReplicas": 10}


@each_noise
@pytest.mark.parametrize("startup", [10, 60])
def test_a_fivefold_step_is_met_in_growing_steps(noise, startup):
    app = Service(policy(), noise=noise, startup=startup)
    app.run(300)
    assert app.run(150 + 2 * startup, load=4000) >= 40
    assert max(app.counts) <= 80
    assert 50 <= app.run(900) <= 53


def test_a_known_capacity_shows_a_crowd_without_a_test():
    app = Service(policy(capacityPerReplica=100))
    app.run(300)
    assert app.run(35, load=4000) == 40


def test_the_first_step_for_a_crowd_shrinks_where_crowds_have_been_small():
    app, peaks = Service(policy(capacityPerReplica=100)), []
    for _ in range(4):
        before = app.run(1200, load=800)
        app.run(300, load=120 * before)
        peaks.append(app.replicas / before)
    assert peaks[0] == 4 and peaks[-1] < 2.5


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0, 0.05, 0.3]), st.sampled_from([60, 120]))
def test_steady_load_is_never_probed(seed, noise, over):
    app = Service(policy(over), 14, seed=seed, noise=noise, load=760)
    app.run(1500)
    assert all(made.cause is not Cause.SATURATED for made in app.decisions)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0, 0.1]), st.sampled_from([1, 300, 1200]))
def test_load_that_really_falls_scales_in(seed, noise, seconds):
    app = Service(policy(), 20, seed=seed, noise=noise, load=1550)
    app.run(100)
    for second in range(1, seconds + 1):
        app.run(1, load=1550 - 1250 * second / seconds)
    assert app.run(1000) <= 5
    assert max(app.counts) <= 21


def test_what_was_learnt_is_kept_over_a_restart():
    app = Service(policy(), capacity=50)
    assert app.run(1200) == 20
    app.restart()
    app.run(1500)
    assert min(made.replicas for made in app.decisions[240:]) >= 20


def test_a_slow_capacity_is_tested_again_with_growing_patience_and_at_little_loss():
    app = Service(policy(), capacity=50)
    app.run(1200)
    lost, offered = app.lost, app.offered
    app.run(4 * 3600)
    tests = [second for second, count in app.writes if second > 1200 and count == 15]
    assert len(tests) == 2 and tests[1] - tests[0] > 7200
    assert (app.lost - lost) / (app.offered - offered) < 0.002


def test_a_rollout_that_mends_the_pods_brings_the_count_back_down():
    app = Service(policy(), capacity=50)
    app.run(1200)
    app.run(60, rolling_out=True, capacity=100)
    assert app.run(1200, rolling_out=False) <= 11
    assert app.learnt is None


def test_a_rate_that_fell_with_crashing_pods_stays_a_lower_bound_until_they_are_back():
    t = Timeline(spec(), 12, http=115)
    t.run(30)
    t.app.facts["ready"] = 6
    assert t.run(3000, http=58) == 12
    assert t.run(900, http=20) < 12


def test_a_rate_that_rises_before_the_pods_come_is_not_limited_by_them():
    t = Timeline(spec(), 10, http=105)
    t.app.obeys = False
    t.run(10)
    t.app.obeys = True
    t.run(2)
    t.run(30, http=140)
    assert t.app.counts == [11, 14]


@pytest.mark.parametrize("after", [45, 100, 170])
def test_a_restart_during_a_slower_deploy_or_its_test_removes_no_replica(after):
    app = Service(policy())
    app.run(300)
    for second in range(900):
        if second == after:
            app.restart()
        app.run(1, rolling_out=second < 90, capacity=50)
    assert min(app.counts) > 10 and app.replicas >= 20


def test_a_rate_from_a_gateway_is_taken_as_it_is():
    app = Service(policy(targetPerReplica=80, countedAt="Gateway"), capacity=50)
    app.run(900)
    assert app.counts == sorted(app.counts, reverse=True)


def test_a_crowd_stands_clear_of_the_loads_own_swings():
    steady, swinging = Usual(), Usual()
    for scrape in range(1, 200):
        steady.see(15 * scrape, 1500)
        swinging.see(15 * scrape, 1250 if scrape % 4 < 2 else 1750)
    assert steady.is_far_under(1700) and not swinging.is_far_under(2200)
    assert swinging.is_far_under(3100)
    assert steady.noise == 0 and swinging.noise > 0.5


def test_a_retest_frees_pods_that_are_fast_again_although_the_load_wavers():
    app = Service(policy(), capacity=50)
    app.run(1200)
    app.run(3000, capacity=100)
    for minute in range(30):
        app.run(60, load=790 if minute % 2 else 765)
    assert app.learnt is None and app.replicas <= 11


@pytest.mark.parametrize("load", [2000, 3400])
def test_the_count_stops_doubling_once_the_utilization_shows_room(load):
    app = Service(policy(120, utilizationQuery=UTILIZATION))
    app.run(600)
    app.run(600, load=load)
    assert load / 80 <= max(app.counts) < 50


@pytest.mark.parametrize(("replicas", "load"), [(2, 112), (2, 136), (3, 168)])
def test_a_slower_deploy_is_remembered_when_the_first_test_is_enough(replicas, load):
    app = Service(policy(120), replicas, load=load, noise=0.03)
    app.run(600)
    app.run(90, rolling_out=True, capacity=50)
    app.run(2000, rolling_out=False)
    assert min(app.counts) * 50 >= load
    assert app.learnt.per_replica == pytest.approx(50, rel=0.05)


def test_the_steps_keep_growing_while_the_rate_alone_adds_a_few_pods():
    app = Service(policy(120), load=760, noise=0.03, collapse=0.5)
    app.run(600)
    assert app.run(1100, load=7600) >= 76


def test_a_guess_at_a_crowd_is_not_claimed_as_load_that_is_there():
    app = Service(policy(capacityPerReplica=100), load=780, startup=120)
    app.run(300)
    assert app.run(100, load=1100) >= 30
    assert 13 <= app.decision.serving <= 15
