"""Rule 8 for any run of a breaker's states, of load, and of restarts."""

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.decision.circuit import CLOSED
from tests.unit.decision.outages.test_outages import NORMAL, guarded
from tests.unit.decision.timeline import CONNECTIONS

NEW_PODS = {"new-0": CLOSED, "new-1": CLOSED}
PHASES = st.lists(
    st.tuples(
        st.sampled_from(["open", "halfOpen", "closed", NEW_PODS, None]),
        st.sampled_from([0, 100, 900]),
        st.sampled_from([None, 0, 5]),
        st.sampled_from([1, 20, 70, 130]),
        st.booleans(),
    ),
    max_size=8,
)


@settings(max_examples=25)
@given(PHASES)
def test_an_incident_keeps_the_count_adds_at_most_half_and_ends_once_the_breaker_stays_closed(phases):
    t = guarded(CONNECTIONS)
    first = None
    for state, sockets, calls, seconds, restart in phases:
        if restart:
            t.restart()
        for _ in range(seconds):
            count = t.run(db=state, sockets=sockets, calls=calls)
            first = (first or count) if t.decision.incident else None
            assert first is None or first <= count <= first + max(1, first // 2)
    t.run(300 + 60 + 30 + 31, db="closed")
    assert (t.decision.incident, t.flags) == (False, NORMAL)
