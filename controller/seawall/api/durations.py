"""Durations as Kubernetes writes them (`90s`, `1h30m`), and days too."""

import re

_SECONDS = {"d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_FRACTION = r"(\.[0-9]{1,6})?"
_PART = f"([0-9]+{_FRACTION})(ms|s|m|h|d)"
# Days have a digit fewer, so that the end of the longest duration is still a date.
PATTERN = f"^([0-9]{{1,6}}{_FRACTION}(ms|s|m|h)|[0-9]{{1,5}}{_FRACTION}d){{1,5}}$"


def parse_duration(text: object) -> float:
    """Seconds in a duration, or a ValueError that says how to write one."""
    if not isinstance(text, str) or not re.fullmatch(PATTERN, text):
        raise ValueError(f"{text!r} is not a duration: write a number and a unit, such as 90s, 5m, 1h30m or 7d")
    return sum(float(number) * _SECONDS[unit] for number, _, unit in re.findall(_PART, text))


def format_duration(seconds: float) -> str:
    """The shortest spelling that `parse_duration` reads back, to the millisecond."""
    left = round(seconds * 1000)
    text = ""
    for unit, size in _SECONDS.items():
        count, left = divmod(left, round(size * 1000))
        if count:
            text += f"{count}{unit}"
    return text or "0s"
