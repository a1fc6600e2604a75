"""Each policy's totals over a period. Prometheus adds them up, so the answers stay small however long the period."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple

from seawall.decision.inputs import Key
from seawall.oncall.history.source import Source, per_policy
from seawall.oncall.history.times import Period
from seawall.prometheus.answers import RangeSeries

_SAMPLES_IN_A_QUERY = 500_000
"""Policies times steps. Prometheus answers that in seconds, and in little memory."""
_LONGEST_QUERY_SECONDS = 7 * 86400
"""Managed back ends limit how far one query may look."""
_CENSUS_SECONDS = 6 * 3600
_QUERIES_AT_ONCE = 3
"""Prometheus uses one core for a query, and has other users."""
_MOST_NAMES_IN_A_QUERY = 200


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
    their_short: float = 0
    our_short: float = 0
    rivals: set[str] = field(default_factory=set)


def added_up(each: Iterable[Totals]) -> Totals:
    total = Totals()
    for totals in each:
        for name in (one.name for one in fields(Totals) if one.name != "rivals"):
            setattr(total, name, getattr(total, name) + getattr(totals, name))
    return total


def count_policies(source: Source, period: Period) -> int:
    """Roughly the most that there were at once."""
    times = range(period.end, period.start, -_CENSUS_SECONDS)[::-1]
    found = source.read(source.highest("policy_current_replicas"), times)
    return max(Counter(time for _, points in found for time, _ in points).values(), default=1)


def read_totals(
    source: Source, period: Period, *, policies: int, startup: int, progress: Callable[[float], None]
) -> dict[Key, Totals]:
    """`startup` is the seconds that a pod would have taken to become ready."""
    totals: dict[Key, Totals] = defaultdict(Totals)
    stretch = min(period.step * max(1, _SAMPLES_IN_A_QUERY // policies), _LONGEST_QUERY_SECONDS)
    starts = range(period.start, period.end, stretch)
    with ThreadPoolExecutor(_QUERIES_AT_ONCE) as pool:
        for number, start in enumerate(starts):
            part = replace(period, start=start, end=min(start + stretch, period.end))
            observed = set()
            for measure, found in pool.map(partial(_read, source, part), _of_every_policy(source)):
                _add(totals, measure, found, period.step)
                if measure.total == "observed":
                    observed = {labels["policy"] for labels, _ in found}
            # These are the costliest queries, and in most fleets few policies only observe.
            if observed:
                some = replace(source, policies=sorted(observed)) if len(observed) <= _MOST_NAMES_IN_A_QUERY else source
                for measure, found in pool.map(partial(_read, some, part), _while_observing(some, startup)):
                    _add(totals, measure, found, period.step)
            progress((number + 1) / len(starts))
    return {key: each for key, each in totals.items() if each.covered}


class _Measure(NamedTuple):
    total: str
    """A field of Totals."""
    series: str
    function: str = "count_over_time"


def _read(source: Source, period: Period, measure: _Measure) -> tuple[_Measure, list[RangeSeries]]:
    query = f"{measure.function}(({measure.series})[{period.length}s:{period.step}s])"
    # Prometheus 2 includes a range's first moment and 3 does not. A second later, no step falls on it.
    return measure, source.read(query, range(period.end + 1, period.end + 2))


def _add(totals: dict[Key, Totals], measure: _Measure, found: list[RangeSeries], step: int) -> None:
    for labels, points in found:
        policy = totals[labels["namespace"], labels["policy"]]
        if measure.total == "rivals":
            policy.rivals.add(labels.get("rival", ""))
        else:
            setattr(policy, measure.total, getattr(policy, measure.total) + step * sum(value for _, value in points))


def _of_every_policy(source: Source) -> Iterator[_Measure]:
    raw, unless_observed = source.raw, f"unless {_observing(source)}"
    times = {
        "covered": raw("policy_current_replicas"),
        "judged": f"{raw('policy_ready_replicas')} and {raw('policy_filled_replicas')}",
        "short": _short(source),
        "blind": f"{raw('signal_blind')} == 1",
        "limited": f"{raw('policy_limited')} {unless_observed}",
        "degraded": f"{raw('policy_degraded')} == 1 {unless_observed}",
        "observed": f"{raw('policy_desired_replicas')} and {_observing(source)}",
    }
    yield from (_Measure(total, per_policy(series)) for total, series in times.items())
    yield _Measure("replicas", per_policy(raw("policy_current_replicas")), "sum_over_time")
    yield _Measure("conflicting", source.conflicting)
    yield _Measure("rivals", source.highest("policy_rival", "rival"))


def _while_observing(source: Source, startup: int) -> Iterator[_Measure]:
    raw, and_observed = source.raw, f"and {_observing(source)}"
    current, desired = raw("policy_current_replicas"), raw("policy_desired_replicas")
    ready, filled, saturated = raw("policy_ready_replicas"), raw("policy_filled_replicas"), raw("signal_saturated")
    # A replica that Seawall had asked for less than the start-up time ago would not have been ready.
    # Full pods hide the demand, so nothing shows that Seawall's count would have been enough.
    earlier = raw("policy_desired_replicas", f"{{}} offset {startup}s") if startup else desired
    would_be_short = f"(({desired} < {filled} or ({earlier} or {ready}) < {filled}) and {ready} or {saturated})"
    yield _Measure("their_short", per_policy(f"{_short(source)} {and_observed}"))
    yield _Measure("our_short", per_policy(f"{would_be_short} {and_observed}"))
    yield _Measure("their_replicas", per_policy(f"{current} and {desired} {and_observed}"), "sum_over_time")
    yield _Measure("our_replicas", per_policy(f"{desired} {and_observed}"), "sum_over_time")


def _short(source: Source) -> str:
    raw = source.raw
    return f"({raw('policy_ready_replicas')} < {raw('policy_filled_replicas')} or {raw('signal_saturated')})"


def _observing(source: Source) -> str:
    """The right side of an `and` or an `unless`."""
    # The first release exports only the rival.
    observing = f"{source.raw('policy_observing')} or ignoring (rival) {source.raw('policy_rival')}"
    return f"ignoring (rival, reason, signal) ({observing})"
