import pytest

from tests.unit.decision.service import UTILIZATION, Service, policy
from tests.unit.decision.timeline import FLAGS, Timeline, breaker, spec

OVERLOAD = {"whenOverloaded": {"flags": FLAGS}}
GATEWAY = {"name": "http", "requestRate": {"query": "requests", "targetPerReplica": 8, "countedAt": "Gateway"}}
each_policy = pytest.mark.parametrize(
    "rate", [{"utilizationQuery": UTILIZATION}, {"capacityPerReplica": 100}, {"targetPerReplica": 80}], ids=str
)


def flips(app):
    return sum(a.degraded != b.degraded for a, b in zip(app.decisions, app.decisions[1:], strict=False))


@each_policy
def test_flags_are_degraded_while_pods_start_in_a_crowd_and_save_requests(rate):
    plain, degrading = Service(policy(**rate), startup=60), Service(policy(fields=OVERLOAD, **rate), startup=60)
    for app in plain, degrading:
        app.run(300, degraded_speed=2)
        app.run(900, load=2400)
    assert degrading.lost < 0.6 * plain.lost
    assert flips(degrading) == 2 and degrading.decision.flags == {"pay": True}


@each_policy
def test_at_the_maximum_they_stay_degraded_and_teach_no_higher_capacity(rate):
    app = Service(policy(fields=OVERLOAD | {"maxReplicas": 12}, **rate), degraded_speed=2)
    app.run(300)
    assert app.run(3000, load=1600) == 12
    assert flips(app) == 1 and app.decision.overloaded
    assert app.learnt is None or app.learnt.per_replica < 105
    app.run(300, load=800)
    assert flips(app) == 2


def test_they_are_restored_only_once_there_has_been_room_for_the_full_work():
    t = Timeline(spec(GATEWAY, maxReplicas=10, **OVERLOAD), 10, http=101)
    t.run(5)
    t.run(100, http=95)
    t.restart()
    t.run(30, http=85)
    assert t.flags == {"pay": False}
    t.run(2)
    assert t.flags == {"pay": True}


def test_load_that_wavers_around_the_limit_flips_them_ever_more_rarely():
    t, changes = Timeline(spec(GATEWAY, maxReplicas=10, **OVERLOAD), 10, http=85), 0
    for second in range(3600):
        before = t.app.decision and t.decision.degraded
        t.run(http=105 if second % 60 < 10 else 85)
        changes += before != t.decision.degraded
    assert changes <= 4


def test_an_open_breaker_wins_where_both_name_a_flag():
    theirs, ours = {"limit": {"normal": 50, "degraded": 0}}, {"limit": {"normal": 50, "degraded": 10}}
    fields = {"maxReplicas": 10, "breakers": [breaker(flags=theirs)], "whenOverloaded": {"flags": ours}}
    t = Timeline(spec(GATEWAY, **fields), 10, http=200, db="closed")
    t.run(5)
    assert t.flags == {"limit": 10}
    t.run(5, db="open")
    assert t.flags == {"limit": 0}
