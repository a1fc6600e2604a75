"""Neither a breaker that flaps nor one that stays open holds idle replicas, or adds them without end."""

from itertools import pairwise

import pytest

from tests.unit.decision.outages.test_outages import guarded
from tests.unit.decision.timeline import CONNECTIONS, RATE


def pod_starts(t, first):
    return sum(max(0, after - before) for before, after in pairwise([first, *t.app.counts]))


def test_a_blip_every_five_minutes_does_not_hold_idle_replicas():
    t = guarded(RATE, replicas=40)
    for _ in range(6):
        t.run(15, db="open", http=20)
        t.run(285, db="closed")
    assert t.app.replicas == 2


def test_a_second_outage_soon_after_the_first_still_keeps_the_count_for_the_rebound():
    t = guarded(RATE, replicas=20)
    for _ in range(2):
        t.run(600, db="open", http=30, calls=1)
        t.run(100, db="closed")
    assert t.run(200) == 20


def test_connections_add_at_most_half_however_long_the_breaker_is_open():
    t = guarded(CONNECTIONS, replicas=4)
    t.run(1000, db="open", sockets=5000)
    t.restart()
    t.run(1000)
    assert t.app.counts == [5, 6]
    assert "may not raise the count above 6" in t.decision.reason


def test_after_an_hour_of_one_incident_low_load_removes_replicas_and_a_restart_does_not_bring_them_back():
    t = guarded(RATE, replicas=20)
    assert t.run(3599, db="open", http=30) == 20
    assert t.run(600) == 3
    t.restart()
    assert (t.run(10), t.run(http=400)) == (3, 40)


@pytest.mark.parametrize(("open_for", "closed_for"), [(30, 60), (60, 140), (60, 240)])
def test_connections_that_swell_before_each_opening_do_not_start_pods_again_and_again(open_for, closed_for):
    t = guarded(CONNECTIONS, replicas=4)
    while t.second < 3600:
        t.run(20, sockets=500)
        t.run(open_for, db="open")
        t.run(closed_for - 20, db="closed", sockets=40)
    # The first swells cannot be told from a crowd, and start 46 pods each.
    assert pod_starts(t, 4) <= 3 * 46 + 15
    assert t.app.replicas <= 6


@pytest.mark.parametrize("closed_for", [45, 100, 140])
def test_connections_that_stay_swollen_while_a_breaker_flaps_add_little(closed_for):
    t = guarded(CONNECTIONS, replicas=4)
    while t.second < 3600:
        t.run(60, db="open", sockets=1000)
        t.run(closed_for, db="closed")
    assert pod_starts(t, 4) <= 50
    assert max(t.app.counts) <= 22


def test_the_quota_stays_on_while_a_breaker_flaps_also_over_a_restart_and_is_lifted_once_it_has_stopped():
    t = guarded(RATE, replicas=40, maxReplicas=6)
    for _ in range(4):
        t.run(30, db="open")
        t.run(100, db="closed")
    t.restart()
    t.run(100)
    assert t.app.counts == [6, 40, 6]
    assert "a breaker keeps opening, so until 2m after its last incident" in t.decision.reason
    assert t.run(21) == 40


def test_the_quota_does_not_outlast_an_incident_when_the_breaker_stays_closed_for_minutes_in_between():
    t = guarded(RATE, replicas=40, maxReplicas=6)
    for _ in range(4):
        t.run(15, db="open")
        assert t.run(31, db="closed") == 40
        t.run(254)


def test_request_rate_adds_at_once_on_probation():
    t = guarded(RATE, CONNECTIONS)
    for _ in range(2):
        t.run(10, sockets=600)
        t.run(10, db="open")
        t.run(40, db="closed", sockets=100)
    assert t.run(5, sockets=600) == 10
    assert t.run(http=500) == 50


def test_blips_that_removed_nothing_do_not_slow_a_crowd_of_connections():
    t = guarded(CONNECTIONS)
    for _ in range(3):
        t.run(15, db="open")
        t.run(100, db="closed")
    assert t.run(sockets=900) == 90


def test_relapses_are_forgotten():
    t = guarded(CONNECTIONS, maxReplicas=4)
    for calm in (200, 1300, 31):
        t.run(10, db="open")
        t.run(calm, db="closed")
    assert t.app.replicas == 6
