"""Rule 9 from signals to counts: what a member's load, holds, forecasts and doubts may do to a neighbour."""

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.api.pin import Pin
from seawall.decision.inputs import Reading
from tests.unit.decision.timeline import START, Timeline, spec

SALE = {"name": "sale", "start": "1 8 * * *", "duration": "1h", "minReplicas": 30}


def beside_a_busy_neighbour(policy=None, replicas=2, **member):
    """The neighbour needs 38 of the 40, and has what is left."""
    t = Timeline(policy or spec(), replicas, http=10 * replicas)
    busy = t.add("busy", spec(), 40 - replicas, http=380)
    t.bulkhead(40, {"policy": "app", **member}, {"policy": "busy"})
    t.run(5)
    return t, busy


def test_a_schedule_takes_no_serving_replica_even_within_a_guarantee_but_its_load_does():
    t, busy = beside_a_busy_neighbour(spec(schedules=[SALE]), guaranteed=30)
    assert (t.run(120), busy.replicas) == (2, 38)
    assert "come before those that load does not need now" in t.decision.reason
    assert (t.run(3, http=300), busy.replicas) == (30, 10)


def test_an_implausible_reading_costs_the_neighbour_nothing():
    t, busy = beside_a_busy_neighbour(guaranteed=30)
    for _ in range(10):
        t.run(http=Reading(1e6, START + t.second, period=1, counter_reset=True))
    t.run(10, http=20)
    assert busy.writes == []


def test_a_blind_member_keeps_its_replicas_also_over_a_restart():
    t, _ = beside_a_busy_neighbour(replicas=20)
    t.run(30, http=None)
    t.restart()
    t.run(30)
    assert t.app.writes == []


def test_noise_in_a_member_s_load_does_not_pass_replicas_back_and_forth():
    t, busy = beside_a_busy_neighbour(replicas=15)
    for load in [130, 150, 120, 140] * 10:
        t.run(15, http=load)
    assert t.app.writes == busy.writes == []
    assert (t.run(3, http=80), busy.replicas) == (8, 32)


def test_a_pin_counts_as_load():
    t, busy = beside_a_busy_neighbour()
    t.app.outside["pin"] = Pin(15, START + 600)
    assert (t.run(3), busy.replicas) == (15, 25)


@settings(max_examples=30)
@given(st.integers(0, 40), st.lists(st.sampled_from([0, 10, 20, None, "restart"]), max_size=8))
def test_whatever_a_member_with_little_load_goes_through_its_neighbour_loses_nothing(guaranteed, events):
    t, busy = beside_a_busy_neighbour(spec(schedules=[SALE]), guaranteed=guaranteed)
    for event in events:
        if event == "restart":
            t.restart()
        else:
            t.app.values["http"] = event
        t.run(20)
    assert busy.writes == []
