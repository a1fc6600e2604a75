"""Each policy's totals over a period. Prometheus adds them up, so the answers stay small however long the period."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields

from seawall.decision.inputs import Key
from seawall.oncall.history.source import Source
from seawall.oncall.history.times import Period

_STEPS_IN_A_QUERY = 1440
"""For 5,000 policies that is 7 million samples, where Prometheus allows a query 50 million."""


@dataclass
class Totals:
    """All in seconds, or for replicas in replica-seconds."""

    covered: float = 0
    """The controller's metrics were recorded."""
    replicas: float = 0
    judged: float = 0
    """The load and the ready count were both known, so a shortage could be seen."""
    short: float = 0
    blind: float = 0
    limited: float = 0
    degraded: float = 0
    conflicting: float = 0
    """Two controllers gave different counts."""

    observed: float = 0
    """Seawall only observed the workload, or stood down. What follows is for that time alone."""
    their_replicas: float = 0
    our_replicas: float = 0
    observed_judged: float = 0
    their_short: float = 0
    our_short: float = 0
    rivals: set[str] = field(default_factory=set)


def added_up(each: Iterable[Totals]) -> Totals:
    total = Totals()
    for totals in each:
        for name in (one.name for one in fields(Totals) if one.name != "rivals"):
            setattr(total, name, getattr(total, name) + getattr(totals, name))
    return total


def read_totals(source: Source, period: Period, startup: int, progress: Callable[[float], None]) -> dict[Key, Totals]:
    """`startup` is the seconds that a pod would have taken to become ready."""
    totals: dict[Key, Totals] = defaultdict(Totals)
    for begin in range(period.start, period.end, _STEPS_IN_A_QUERY * period.step):
        end = min(begin + _STEPS_IN_A_QUERY * period.step, period.end)
        # Prometheus 2 includes a range's first moment and 3 does not. A second later, no step falls on it.
        moment, window = range(end + 1, end + 2), f"[{end - begin}s:{period.step}s]"
        for name, (function, series) in _measures(source, startup):
            found = source.read(f"{function}(({series}){window})", moment)
            if name == "covered" and not found:
                break
            for labels, points in found:
                policy = totals[labels["namespace"], labels["policy"]]
                setattr(policy, name, getattr(policy, name) + points[0][1] * period.step)
            if name == "observed" and not found:
                break
        else:
            for labels, _ in source.read(f"count_over_time({source.metric('policy_rival', 'rival')}{window})", moment):
                totals[labels["namespace"], labels["policy"]].rivals.add(labels.get("rival", ""))
        progress((end - period.start) / period.length)
    return {key: each for key, each in totals.items() if each.covered}


def _measures(source: Source, startup: int) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each field of Totals, with the function and the series that give it."""
    metric, time_when, total_of = source.metric, "count_over_time", "sum_over_time"
    current, desired = metric("policy_current_replicas"), metric("policy_desired_replicas")
    ready, filled = metric("policy_ready_replicas"), metric("policy_filled_replicas")
    saturated = metric("signal_saturated")
    # Earlier releases export only the rival.
    observed = f"(({metric('policy_observing')} or {metric('policy_rival')}) and {desired})"
    short = f"({ready} < {filled} or {saturated})"
    # A replica that Seawall had asked for less than the start-up time ago would not have been ready.
    # Full pods hide the demand, so nothing shows that Seawall's count would have been enough.
    earlier = metric("policy_desired_replicas", offset=startup)
    would_be_short = f"(({desired} < {filled} or {earlier} < {filled}) and {ready} or {saturated})"

    yield "covered", (time_when, current)
    yield "replicas", (total_of, current)
    yield "judged", (time_when, f"{ready} and {filled}")
    yield "short", (time_when, short)
    yield "blind", (time_when, f"{metric('signal_blind')} == 1")
    yield "limited", (time_when, f"{metric('policy_limited')} unless {observed}")
    yield "degraded", (time_when, f"{metric('policy_degraded')} == 1 unless {observed}")
    yield "conflicting", (time_when, source.conflicting)
    yield "observed", (time_when, observed)
    yield "their_replicas", (total_of, f"{current} and {observed}")
    yield "our_replicas", (total_of, f"{desired} and {observed}")
    yield "observed_judged", (time_when, f"{ready} and {filled} and {observed}")
    yield "their_short", (time_when, f"{short} and {observed}")
    yield "our_short", (time_when, f"{would_be_short} and {observed}")
