from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from seawall.api.bulkhead import Member
from seawall.decision.bulkheads.shares import Claim, entitlements, grants
from tests.unit.decision.timeline import Timeline, breaker, spec


def shared(checkout=None, **member):
    """Batch has borrowed all that checkout's floor leaves of 20."""
    t = Timeline(checkout or spec(), 2, http=20, db="closed")
    batch = t.add("batch", spec(), 2, http=1000)
    t.bulkhead(20, {"policy": "app", **member}, {"policy": "batch"})
    t.run(3)
    assert batch.replicas == 18
    return t, batch


def test_the_borrower_shrinks_at_once_and_the_owner_grows_as_its_pods_go():
    t, batch = shared(guaranteed=12)
    batch.facts["pods"] = 18
    assert (t.run(10, http=120), batch.replicas) == (2, 8)
    assert "until other pods have gone" in t.decision.reason
    batch.facts["pods"] = 14
    assert t.run() == 6
    batch.facts.clear()
    assert t.run(2) == 12
    shares = t.fleet.bulkhead_report(("ns", "pool")).shares
    assert [(s.member.label, s.wants, s.holds, s.borrowed) for s in shares] == [
        ("app", 12, 12, 0),
        ("batch", 100, 8, 6),
    ]


def test_what_is_left_goes_by_weight():
    t, batch = shared(weight=3)
    assert (t.run(3, http=1000), batch.replicas) == (14, 6)


def test_a_member_that_needs_2_does_not_keep_20_from_a_busy_neighbour():
    t = Timeline(spec(), 20, http=200)
    busy = t.add("busy", spec(), 20, http=380)
    t.bulkhead(40, {"policy": "app"}, {"policy": "busy"})
    t.run(5)
    assert (t.run(3, http=20), busy.replicas) == (2, 38)


def test_within_its_guarantee_a_member_keeps_its_scale_in_window():
    t, batch = shared(guaranteed=12)
    t.run(3, http=120)
    assert (t.run(100, http=20), batch.replicas) == (12, 8)


def test_an_exception_in_one_allocation_stops_its_members_growing_and_nobody_else(monkeypatch):
    t, batch = shared()
    other = t.add("other", spec(), 2, http=20)
    t.bulkhead(50, {"policy": "other"}, name="sound")

    def broken(capacity, claims):
        return entitlements(capacity, claims) if capacity == 50 else 1 / 0

    monkeypatch.setattr("seawall.decision.bulkheads.allocation.entitlements", broken)
    other.values["http"] = 300
    assert (t.run(3, http=500), batch.replicas, other.replicas) == (2, 18, 30)
    assert "ZeroDivisionError" in t.fleet.bulkhead_report(("ns", "pool")).fault


def test_surging_pods_cause_no_shrink():
    t, batch = shared()
    t.app.facts["pods"] = 9
    t.run(10)
    assert batch.replicas == 18


def test_a_member_that_only_observes_still_uses_its_share():
    t, batch = shared(spec(mode="Observe"))
    t.app.replicas = 7
    t.run(3, http=1000)
    assert (t.app.replicas, batch.replicas, t.decision.replicas) == (7, 13, 10)


def test_a_member_in_an_incident_keeps_what_it_had_and_takes_only_spare_room():
    t, batch = shared(spec(breakers=[breaker()]), guaranteed=12)
    t.run(3, http=60)
    assert (t.run(5, db="open", http=600), batch.replicas) == (6, 14)
    batch.values["http"] = 0
    assert t.run(900) == 18


def test_a_member_with_no_valid_policy_keeps_its_room():
    t, batch = shared()
    del t.apps["ns", "app"]
    t.fleet.remove_policy(("ns", "app"))
    t.fleet.reserve(("ns", "app"), 2)
    t.run(3)
    assert batch.replicas == 18


def test_the_tightest_of_several_bulkheads_binds_and_the_others_lend_the_rest():
    t, batch = shared()
    t.bulkhead(10, {"policy": "app", "costPerReplica": 2}, name="licences")
    assert (t.run(3, http=1000), batch.replicas) == (5, 15)
    assert "Bulkhead licences allows 5" in t.decision.reason


def test_floors_hold_even_where_they_do_not_fit():
    t = Timeline(spec(minReplicas=5), 1, http=1000)
    t.bulkhead(3, {"policy": "app"})
    assert t.run(2) == 5
    assert "need 5 units" in t.fleet.bulkhead_report(("ns", "pool")).floors_problem


@st.composite
def pools(draw):
    claims = []
    for index in range(draw(st.integers(1, 6))):
        cost, weight = draw(st.sampled_from([0.1, 1, 2.5, 10])), draw(st.sampled_from([0.5, 1, 3]))
        member = Member(policy=f"p{index}", costPerReplica=cost, guaranteed=draw(st.integers(0, 30)), weight=weight)
        floor, more, count, surge = (draw(st.integers(0, most)) for most in (3, 60, 30, 5))
        before = draw(st.none() | st.integers(0, count))
        claims.append(
            Claim(
                member=member,
                floor=floor,
                want=floor + more,
                load=draw(st.integers(0, floor + more)),
                count=count,
                granted=count,
                pods=count + surge,
                before_incident=before,
            )
        )
    promised = sum(max(claim.member.guaranteed, claim.floor * claim.cost) for claim in claims)
    return promised + draw(st.integers(1, 200)), claims


def used(claims, counts):
    return sum(claim.cost * count for claim, count in zip(claims, counts, strict=True))


@given(pools())
def test_entitlements_fit_honour_floors_and_guarantees_and_waste_nothing(pool):
    capacity, claims = pool
    counts = entitlements(capacity, claims)
    spare = capacity - used(claims, counts)
    assert spare > -1e-6
    for claim, count in zip(claims, counts, strict=True):
        calm = min(claim.load, claim.calm_want)
        assert max(claim.floor, min(calm, claim.guaranteed)) <= count <= claim.want
        assert count == claim.want or spare < claim.cost


@given(pools())
def test_a_neighbour_s_hold_or_forecast_never_costs_a_serving_replica(pool):
    capacity, claims = pool
    load_alone = entitlements(capacity, [replace(claim, want=max(claim.floor, claim.load)) for claim in claims])
    for claim, count, undisturbed in zip(claims, entitlements(capacity, claims), load_alone, strict=True):
        assert count >= min(claim.count, undisturbed)


@given(pools())
def test_while_load_waits_nobody_gets_an_idle_replica_beyond_its_floor_its_guarantee_and_noise(pool):
    capacity, claims = pool
    counts = dict(zip(claims, entitlements(capacity, claims), strict=True))
    idle = sum(
        claim.cost * max(0, count - max(claim.floor, claim.load, min(claim.count, claim.guaranteed)))
        for claim, count in counts.items()
        if claim.count - claim.load > max(1, claim.count * 34 // 100)
    )
    assert all(idle < claim.cost for claim, count in counts.items() if count < claim.load)


@given(pools())
def test_a_rise_that_is_not_for_load_takes_no_replica_from_a_neighbour(pool):
    capacity, claims = pool
    capacity = max(capacity, used(claims, [max(claim.floor, claim.count) for claim in claims]))
    claims = [replace(claim, load=min(claim.load, claim.count)) for claim in claims]
    for claim, count in zip(claims, entitlements(capacity, claims), strict=True):
        assert count >= min(claim.count, claim.want)


@given(pools())
def test_a_grant_above_the_floor_never_takes_the_pods_over_the_capacity(pool):
    capacity, claims = pool
    entitled = entitlements(capacity, claims)
    counts = grants(capacity, claims, entitled)
    pods = [claim.pods + max(0, count - claim.count) for claim, count in zip(claims, counts, strict=True)]
    for claim, due, count in zip(claims, entitled, counts, strict=True):
        assert min(due, max(claim.floor, claim.count)) <= count <= due
        assert count <= max(claim.floor, claim.count) or used(claims, pods) <= capacity + 1e-6


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 400), st.integers(0, 400), st.booleans()), max_size=12))
def test_no_order_of_writes_takes_the_sum_over_the_capacity(phases):
    t = Timeline()
    apps = [t.add(name, spec(scaleIn={"sustainedFor": "2s"}), 2) for name in "abc"]
    t.bulkhead(30, {"policy": "a", "guaranteed": 12}, {"policy": "b", "weight": 2}, {"policy": "c"})
    for *loads, writes_land in phases:
        for app, load in zip(apps, loads, strict=True):
            app.values["http"] = load
        apps[1].obeys = writes_land
        for _ in range(4):
            t.run()
            assert sum(max(app.decision.current, app.decision.replicas) for app in apps) <= 30
