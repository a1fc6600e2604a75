"""Times and counts as a tired person reads them."""

from datetime import UTC, datetime

from seawall.api.durations import format_duration


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def when(time: float, now: float) -> str:
    """Such as "03:12:40 UTC (in 4m10s)"."""
    day = "%Y-%m-%d " if abs(time - now) > 12 * 3600 else ""
    return f"{datetime.fromtimestamp(time, UTC):{day}%H:%M:%S} UTC ({_distance(time - now)})"


def replicas(count: int) -> str:
    return f"{count} replica{'' if count == 1 else 's'}"


def _distance(seconds: float) -> str:
    unit = 3600 if abs(seconds) > 86400 else 60 if abs(seconds) > 600 else 1
    span = format_duration(round(abs(seconds) / unit) * unit)
    return "now" if span == "0s" else f"in {span}" if seconds > 0 else f"{span} ago"
