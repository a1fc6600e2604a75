"""Times, counts and states as a tired person reads them."""

from datetime import UTC, datetime

from seawall.api.durations import format_duration
from seawall.decision.outcome import CapacitySource
from seawall.decision.phrase import number
from seawall.simulation.output.causes import meaning

_SOURCES: dict[str, str] = {
    CapacitySource.POLICY: "from the policy",
    CapacitySource.UTILIZATION: "learnt from its utilization",
    CapacitySource.SATURATION: "seen while the pods were full",
    CapacitySource.BACKLOG: "measured while messages waited",
}


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def when(time: float, now: float) -> str:
    """Such as "03:12:40 UTC (in 4m10s)"."""
    day = "%Y-%m-%d " if abs(time - now) > 12 * 3600 else ""
    return f"{datetime.fromtimestamp(time, UTC):{day}%H:%M:%S} UTC ({distance(time - now)})"


def replicas(count: int) -> str:
    return f"{count:,} replica{'' if count == 1 else 's'}"


def held_back(reason: str, *, since: str = "") -> str:
    words = "" if meaning(reason) == reason else f": {meaning(reason)}"
    return f"HELD BACK ({reason}){f' since {since}' if since else ''}{words}"


def describe_capacity(per_replica: float, source: str, drift: float | None) -> str:
    """Such as "a replica can serve 50 (learnt from its utilization), 50% less than the policy says"."""
    words = f"a replica can serve {number(per_replica)} ({_SOURCES.get(source, source)})"
    if drift is None or source == CapacitySource.POLICY:
        return words
    if round(drift, 2) == 0:
        return f"{words}, as the policy says"
    return f"{words}, {abs(drift):.0%} {'less' if drift < 0 else 'more'} than the policy says"


def distance(seconds: float) -> str:
    unit = 3600 if abs(seconds) > 86400 else 60 if abs(seconds) > 600 else 1
    span = format_duration(round(abs(seconds) / unit) * unit)
    return "now" if span == "0s" else f"in {span}" if seconds > 0 else f"{span} ago"
