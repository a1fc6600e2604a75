from seawall.decision.outcome import Cause
from tests.unit.decision.timeline import CONNECTIONS, QUEUE, Timeline, spec


def test_a_crash_loop_stops_at_double_and_says_why():
    t = Timeline(spec(QUEUE), 6, jobs=0)
    t.run(10)
    t.app.facts["ready"] = 0
    for second in range(1800):
        t.run(jobs=60 * second)
    assert (max(t.app.counts), t.decision.cause, t.decision.limited) == (12, Cause.NOT_STARTING, True)
    assert "only 0 of 12 pods are ready" in t.decision.reason
    t.app.facts.clear()
    assert t.run(5) > 12


def test_pods_that_are_overdue_are_a_limit_until_they_come():
    t = Timeline(spec(), 3, http=30)
    t.run(5)
    t.app.facts["ready"] = 3
    assert t.run(140, http=90) == 9 and not t.decision.limited
    assert t.run(20) == 9 and t.decision.limited
    assert t.run(http=200) == 9
    t.app.facts["ready"] = 4
    assert t.run() == 20


def test_connections_that_swell_while_pods_start_add_at_most_about_double():
    t = Timeline(spec(CONNECTIONS), 5, sockets=50)
    t.run(5)
    t.app.facts["ready"] = 5
    for second in range(60):
        t.run(sockets=70 + 4 * second)
    t.app.facts.clear()
    assert (t.run(30), t.decision.cause) == (11, Cause.WARMING_UP)
    assert t.run(35) == 31


def test_scale_out_limits_what_each_period_adds():
    t = Timeline(spec(scaleOut={"stepPercent": 100, "stepEvery": "30s"}), 4, http=60)
    t.run(10)
    t.run(120, http=400)
    assert t.app.writes == [(0, 6), (10, 8), (31, 12), (41, 16), (62, 24), (72, 32), (93, 40)]


def test_scale_out_does_not_hold_back_the_floor():
    assert Timeline(spec(minReplicas=20, scaleOut={"stepPercent": 10}), 2, http=10).run() == 20
