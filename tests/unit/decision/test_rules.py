"""The rules, as properties of any run."""

from math import ceil, inf, nan
from typing import NamedTuple

from hypothesis import given
from hypothesis import strategies as st

from seawall.decision.outcome import Cause
from tests.unit.decision.timeline import CONNECTIONS, FLAGS, RATE, START, Timeline, breaker, spec

WINDOW, FLOOR, MOST = 20, 3, 50
SCALE_IN = {"sustainedFor": f"{WINDOW}s", "stepEvery": "10s"}

loads = st.integers(0, 600) | st.integers(0, 60) | st.sampled_from([None, nan, inf, -5.0])
events = st.sampled_from([None] * 6 + ["restart", "edit", "rollout", "rival", 1, 12, 45])
states = st.sampled_from(["closed", "closed", "open", "halfOpen", None])
phases = st.lists(st.tuples(st.integers(1, 45), loads, loads, events, states), min_size=1, max_size=10)


class Second(NamedTuple):
    needs: list
    """For each signal; None where it has no data."""
    event: object
    first: bool
    before: int
    after: int
    decision: object


def play(phases, *, guarded=False):
    fields = {"minReplicas": FLOOR, "maxReplicas": MOST, "scaleIn": SCALE_IN}
    if guarded:
        fields["breakers"] = [breaker(flags=FLAGS) | {"recoverAfter": "5s"}]
    t, seconds = Timeline(spec(RATE, CONNECTIONS, **fields), 30), []
    for length, http, sockets, event, state in phases:
        t.app.facts = {"rollout": t.second} if event == "rollout" else {}
        t.app.outside = {"rival": "HorizontalPodAutoscaler app"} if event == "rival" else {}
        if event == "restart":
            t.restart()
        elif event == "edit":
            t.edit(t.app.spec.model_copy(update={"forecast": not t.app.spec.forecast}))
        elif isinstance(event, int):
            t.app.replicas = event
        needs = [ceil(value / 10) if value is not None and 0 <= value < inf else None for value in (http, sockets)]
        for index in range(length):
            before = t.app.replicas
            after = t.run(http=http, sockets=sockets, db=state)
            seconds.append(Second(needs, event, index == 0, before, after, t.decision))
    return seconds


def scale_ins(seconds):
    return [(index, second) for index, second in enumerate(seconds) if second.after < second.before]


@given(phases)
def test_the_count_meets_demand_on_the_first_reading_within_floor_and_maximum(phases):
    for second in play(phases):
        if second.event != "rival":
            demand = max(need or 0 for need in second.needs)
            assert max(FLOOR, min(MOST, demand)) <= second.after <= MOST


@given(phases)
def test_only_a_need_or_the_floor_adds_replicas(phases):
    for second in play(phases):
        if second.after > second.before and second.decision.cause is not Cause.RESTORED:
            assert second.after == max(FLOOR, min(MOST, max(need or 0 for need in second.needs)))


@given(phases)
def test_replicas_go_only_after_a_whole_window_of_seen_low_load(phases):
    seconds = play(phases)
    for index, second in scale_ins(seconds):
        assert None not in second.needs
        seen = [max(earlier.needs) for earlier in seconds[:index] if None not in earlier.needs]
        assert len(seen) >= WINDOW
        assert max(*seen[-WINDOW:], *second.needs) <= second.after


@given(phases)
def test_a_step_is_at_most_a_quarter(phases):
    for _, second in scale_ins(play(phases)):
        assert second.before - second.after <= max(1, second.before // 4)


@given(phases)
def test_a_restart_an_edit_or_a_take_over_causes_no_dip(phases):
    seconds = play(phases)
    for index, _ in scale_ins(seconds):
        for earlier in seconds[index - WINDOW + 1 : index + 1]:
            assert not (earlier.first and earlier.event in ("restart", "edit")) and earlier.event != "rival"


@given(phases)
def test_nothing_is_written_beside_a_rival_and_nothing_removed_in_a_rollout(phases):
    for second in play(phases):
        assert second.event != "rival" or second.after == second.before
        assert second.event != "rollout" or second.after >= second.before


@given(phases)
def test_in_an_incident_the_rate_is_served_and_connections_add_little(phases):
    seconds = play([(n, http, sockets, None, state) for n, http, sockets, _, state in phases], guarded=True)
    counts, opened, last_added = [second.before for second in seconds], None, 0
    for index, second in enumerate(seconds):
        rate = min(MOST, second.needs[0] or 0)
        assert second.after >= max(FLOOR, rate)
        if not second.decision.incident:
            assert second.decision.flags == {"pay": True}
            opened = None
            continue
        if opened is None:
            opened = last_added = index
        assert second.after >= min(counts[max(0, opened - 121) : opened + 1])
        if second.after > max(second.before, rate):
            assert second.after - second.before <= max(1, second.before // 10) and index - last_added >= 60
            last_added = index


@given(phases)
def test_every_decision_has_a_reason_with_a_figure_in_it(phases):
    for second in play(phases, guarded=True):
        assert any(character.isdigit() for character in second.decision.reason), second.decision.reason


@given(phases)
def test_deciding_only_when_an_input_changes_or_a_decision_is_due_gives_the_same_counts(phases):
    policy = spec(RATE, CONNECTIONS, scaleIn=SCALE_IN, forecast=True, breakers=[breaker(flags=FLAGS)])
    runs = []
    for lazy in (False, True):
        t, log = Timeline(policy, 30), []
        for length, http, sockets, _, state in phases:
            t.app.values = {"http": http, "sockets": sockets, "db": state}
            seen = t.app.observe(START + t.second)
            for index in range(3 * length):
                changed = index == 0 or seen.workload.replicas != t.app.replicas
                seen.workload = t.app.observe(0).workload if changed else seen.workload
                for made in t.fleet.step(
                    START + t.second, {("ns", "app"): seen} if changed or not lazy else {}
                ).values():
                    t.app.replicas, t.app.decision = made.replicas, made
                log.append((t.app.replicas, t.flags))
                t.second += 1
        runs.append(log)
    assert runs[0] == runs[1]
