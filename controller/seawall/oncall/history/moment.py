"""`explain --at`: why a workload had its count at a time in the past."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from seawall.api.durations import format_duration
from seawall.decision.inputs import Key
from seawall.decision.phrase import number
from seawall.errors import InputError
from seawall.oncall.history.source import LABEL_ADVICE, LONGEST_FAILOVER_SECONDS, SCRAPE_ADVICE, Source
from seawall.oncall.history.timeline import SCRAPED_AT, Timeline, read_timelines
from seawall.oncall.layout import page
from seawall.oncall.wording import describe_capacity, held_back, replicas, when
from seawall.simulation.output.causes import meaning

_AROUND_SECONDS = 900
"""People remember the time of a change only roughly."""
_STEP_SECONDS = 2
_SLACK_SECONDS = 10
"""A count shows in the metrics a moment after it is written, and the controller's clock is not Prometheus's."""
_MOST_CHANGES = 8
_CURRENT, _DESIRED = "policy_current_replicas", "policy_desired_replicas"
_LAST_CHANGE = "policy_last_change_timestamp_seconds"
_SIGNAL_STATES = {
    "signal_saturated": "SATURATED: the pods were full, so the demand may have been far higher",
    "signal_implausible": "the reading was implausible",
    "signal_objective_missed": "maxUnserved was out of reach",
}
_METRICS = (
    *(SCRAPED_AT, _CURRENT, _DESIRED, _LAST_CHANGE, "policy_ready", "policy_ready_replicas", "policy_needed_replicas"),
    *("policy_cause", "policy_observing", "policy_rival", "policy_limited", "policy_overloaded", "policy_degraded"),
    *("signal_blind", "signal_value", "signal_replicas", "signal_missing_pods", *_SIGNAL_STATES),
    *("signal_capacity", "signal_capacity_drift", "breaker_open"),
)


class _Change(NamedTuple):
    time: float
    words: str


def explain_moment(source: Source, moment: float, now: float, width: int) -> str:
    """`source` chooses the policy."""
    at = int(moment)
    times = range(at - _AROUND_SECONDS, int(min(at + _AROUND_SECONDS, now)) + 1, _STEP_SECONDS)
    key, timeline = _only_policy(source, times, when(at, now))
    nearest = sorted(_changes(timeline), key=lambda change: abs(change.time - at))[:_MOST_CHANGES]
    changes = [f"{when(change.time, now)}  {change.words}" for change in sorted(nearest)]
    sections = {
        "Warning": _warnings(source, timeline, at),
        "Then": _counts(timeline, at, now),
        "Why": _why(timeline, at),
        "Limits": [held_back(reason) for (reason,) in timeline.each("policy_limited", at)],
        "Signals": _signals(timeline, at),
        "Capacity": _capacities(timeline, at),
        "Breakers": _breakers(timeline, at),
        "Flags": ["DEGRADED"] if timeline.holds("policy_degraded", at) and not timeline.observing(at) else [],
        "Changes": changes or [f"none within {format_duration(_AROUND_SECONDS)}"],
    }
    return page(f"Policy {'/'.join(key)} at {when(at, now)}", sections, width)


def _only_policy(source: Source, times: range, moment: str) -> tuple[Key, Timeline]:
    found = read_timelines(source, times, _METRICS, newest=True)
    name = source.policies[0]
    if len(found) > 1:
        choices = " or ".join(f"-n {namespace}" for namespace, _ in sorted(found))
        raise InputError(f"several namespaces had a policy {name}; choose with {choices}")
    if not found:
        place = f" in the namespace {source.namespace}" if source.namespace else ""
        raise InputError(
            f"Prometheus has no metrics of a policy {name}{place} within {format_duration(_AROUND_SECONDS)} of "
            f"{moment}. Check the name and the time. {SCRAPE_ADVICE}"
        )
    conflicts = sum(len(points) for _, points in source.read(source.conflicting, times))
    if conflicts * times.step > LONGEST_FAILOVER_SECONDS:
        raise InputError(f"more than one controller reports {name}, with different counts. {LABEL_ADVICE}")
    return next(iter(found.items()))


def _warnings(source: Source, timeline: Timeline, at: int) -> Iterator[str]:
    if timeline.value("policy_ready", at) == 0 and not timeline.holds("policy_rival", at):
        yield "The policy was not ready: its spec was invalid, or its workload could not be scaled."
    elif timeline.value(_CURRENT, at) is None:
        yield "Nothing was recorded just then. No controller was leading, or Prometheus did not scrape it."
    if timeline.holds("policy_overloaded", at):
        yield "OVERLOADED: the demand was above what the ready replicas could serve."
    for warning in source.warnings:
        yield f"Prometheus warns: {warning}"


def _counts(timeline: Timeline, at: int, now: float) -> Iterator[str]:
    current, scraped = timeline.value(_CURRENT, at), timeline.value(SCRAPED_AT, at)
    if current is None or scraped is None:
        return
    ready, rival = timeline.value("policy_ready_replicas", at), timeline.label("policy_rival", at)
    parts = replicas(int(current)), "" if ready is None else f"{ready:.0f} ready", f"set by {rival}" if rival else ""
    yield f"{', '.join(filter(None, parts))}, as scraped at {when(scraped, now)}"
    if (desired := timeline.value(_DESIRED, at)) is not None:
        if timeline.observing(at):
            yield f"Seawall would have run {desired:.0f}, and changed nothing"
        elif desired != current:
            yield f"Seawall was setting {desired:.0f}"


def _why(timeline: Timeline, at: int) -> Iterator[str]:
    if cause := timeline.label("policy_cause", at):
        yield f"{meaning(cause)} ({cause})"
    if (need := timeline.value("policy_needed_replicas", at)) is not None:
        yield f"the load alone asked for {need:.0f}"


def _signals(timeline: Timeline, at: int) -> Iterator[str]:
    for (name,), blind in timeline.each("signal_blind", at).items():
        value, asked = timeline.value("signal_value", at, name), timeline.value("signal_replicas", at, name)
        parts = ["NO DATA" if value is None else f"read {number(value)}"]
        if asked is not None:
            parts.append(f"asked for {asked:.0f}")
        if blind and value is not None:
            parts.append("one of its queries had no data")
        if missing := timeline.value("signal_missing_pods", at, name):
            parts.append(f"ready pods not scraped: {missing:.0f}")
        parts += [words for metric, words in _SIGNAL_STATES.items() if timeline.value(metric, at, name)]
        yield f"{name}: {', '.join(parts)}"


def _capacities(timeline: Timeline, at: int) -> Iterator[str]:
    for (name, origin), figure in timeline.each("signal_capacity", at).items():
        yield f"{name}: {describe_capacity(figure, origin, timeline.value('signal_capacity_drift', at, name))}"


def _breakers(timeline: Timeline, at: int) -> Iterator[str]:
    for (name,), incident in timeline.each("breaker_open", at).items():
        yield f"{name}: {'OPEN, or not yet recovered' if incident else 'no incident'}"


def _changes(timeline: Timeline) -> Iterator[_Change]:
    """Between each two scrapes. Several changes in one scrape interval show as one."""
    scrapes = {scraped: time for time, scraped in reversed(timeline.series[SCRAPED_AT].get((), {}).items())}
    for (began, before), (ended, after) in pairwise(sorted(scrapes.items())):
        observing = timeline.observing(after)
        if change := _difference(timeline, _DESIRED if observing else _CURRENT, before, after):
            time, why = _cause(timeline, began, ended)
            readings = "; ".join(_signals(timeline, after))
            yield _Change(time, f"{'would go from ' * observing}{change}: {why}{f' ({readings})' * bool(readings)}")
        if observing and (change := _difference(timeline, _CURRENT, before, after)):
            yield _Change(ended, f"{change}: set by {timeline.label('policy_rival', after) or 'someone else'}")


def _difference(timeline: Timeline, metric: str, before: int, after: int) -> str | None:
    was, now = timeline.value(metric, before), timeline.value(metric, after)
    return None if was is None or now is None or was == now else f"{was:.0f} to {now:.0f}"


def _cause(timeline: Timeline, began: float, ended: float) -> tuple[float, str]:
    """When and why Seawall changed the count between two scrapes."""
    made = {(time, cause) for (cause,), points in timeline.series[_LAST_CHANGE].items() for time in points.values()}
    between = [each for each in made if began < each[0] <= ended]
    near = [each for each in made if began - _SLACK_SECONDS < each[0] <= ended + _SLACK_SECONDS]
    if found := between or near:
        time, cause = max(found)
        return time, meaning(cause)
    if timeline.series["policy_cause"]:
        return ended, "no change by Seawall was recorded, so someone else probably set it"
    return ended, "that release of Seawall did not record why"
