"""Each policy's totals over a period. Prometheus adds them up, so the answers stay small however long the period."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import product

from seawall.decision.inputs import Key
from seawall.oncall.history.source import Source, per_policy
from seawall.oncall.history.times import Period

_SAMPLES_IN_A_QUERY = 500_000
"""Policies times steps. Prometheus answers that in seconds, and in little memory."""
_LONGEST_QUERY_SECONDS = 7 * 86400
"""Managed back ends limit how far one query may look."""
_CENSUS_SECONDS = 6 * 3600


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
    starts, measures = range(period.start, period.end, stretch), list(_measures(source, startup))
    for number, (start, (name, function, series)) in enumerate(product(starts, measures), 1):
        end = min(start + stretch, period.end)
        # Prometheus 2 includes a range's first moment and 3 does not. A second later, no step falls on it.
        query, moment = f"{function}(({series})[{end - start}s:{period.step}s])", range(end + 1, end + 2)
        for labels, points in source.read(query, moment):
            policy = totals[labels["namespace"], labels["policy"]]
            if name == "rivals":
                policy.rivals.add(labels.get("rival", ""))
            else:
                setattr(policy, name, getattr(policy, name) + sum(value for _, value in points) * period.step)
        progress(number / len(starts) / len(measures))
    return {key: each for key, each in totals.items() if each.covered}


def _measures(source: Source, startup: int) -> Iterator[tuple[str, str, str]]:
    """Each field of Totals, with the function and the series that give it."""
    raw = source.raw
    current, desired = raw("policy_current_replicas"), raw("policy_desired_replicas")
    ready, filled, saturated = raw("policy_ready_replicas"), raw("policy_filled_replicas"), raw("signal_saturated")
    # The first release exports only the rival.
    observing = f"({raw('policy_observing')} or ignoring (rival) {raw('policy_rival')})"
    and_observed, unless_observed = (
        f"{word} ignoring (rival, reason, signal) {observing}" for word in ("and", "unless")
    )
    short = f"({ready} < {filled} or {saturated})"
    # A replica that Seawall had asked for less than the start-up time ago would not have been ready.
    # Full pods hide the demand, so nothing shows that Seawall's count would have been enough.
    earlier = raw("policy_desired_replicas", f"{{}} offset {startup}s") if startup else desired
    would_be_short = f"(({desired} < {filled} or ({earlier} or {ready}) < {filled}) and {ready} or {saturated})"

    times = {
        "covered": current,
        "judged": f"{ready} and {filled}",
        "short": short,
        "blind": f"{raw('signal_blind')} == 1",
        "limited": f"{raw('policy_limited')} {unless_observed}",
        "degraded": f"{raw('policy_degraded')} == 1 {unless_observed}",
        "observed": f"{desired} {and_observed}",
        "their_short": f"{short} {and_observed}",
        "our_short": f"{would_be_short} {and_observed}",
    }
    sums = {
        "replicas": current,
        "their_replicas": f"{current} and {desired} {and_observed}",
        "our_replicas": f"{desired} {and_observed}",
    }
    yield from ((name, "count_over_time", per_policy(series)) for name, series in times.items())
    yield from ((name, "sum_over_time", per_policy(series)) for name, series in sums.items())
    yield "conflicting", "count_over_time", source.conflicting
    yield "rivals", "count_over_time", source.highest("policy_rival", "rival")
