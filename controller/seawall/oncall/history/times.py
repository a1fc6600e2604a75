"""Times and periods as people type them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time
from math import ceil

from seawall.api.durations import format_duration, parse_duration
from seawall.errors import InputError

_DAY = 86400
_LONGEST = 400 * _DAY
_STEPS = (2, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_ENOUGH_SAMPLES = 10_080
"""A week at one a minute. More would load Prometheus, and change no total."""
_ENOUGH_IN_ALL = 2_100_000
"""Over all policies: 1,000 for a week, every 5 minutes. That costs Prometheus about half a minute of CPU."""
_CLOCK_SKEW_SECONDS = 60
_FORMS = "write 03:12, 2027-01-04 03:12, 2027-01-04T04:12+01:00, 2h ago or now"


def parse_time(text: str, now: float, option: str) -> float:
    """Epoch seconds. A time with no zone is UTC, as all that Seawall prints is. With no date, it is the latest such."""
    words = re.sub(r" ?(UTC|Z)$", "+00:00", " ".join(text.upper().split()))
    try:
        moment = _parse(re.sub(r"(^|[ T])(\d:)", r"\g<1>0\2", words), now)
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a time: {_FORMS}", field=option) from None
    if moment > now + _CLOCK_SKEW_SECONDS:
        raise InputError(f"{text!r} is in the future; a time with no zone is read as UTC", field=option)
    if moment < 0:
        raise InputError(f"{text!r} is before 1970", field=option)
    return min(moment, now)


def _parse(words: str, now: float) -> float:
    if words == "NOW":
        return now
    if words.endswith(" AGO"):
        return now - parse_duration(words.removesuffix(" AGO").lower())
    if re.match(r"\d\d:", words):
        clock = time.fromisoformat(words)
        zone = clock.tzinfo or UTC
        today = datetime.combine(datetime.fromtimestamp(now, zone), clock, zone).timestamp()
        return today if today <= now + _CLOCK_SKEW_SECONDS else today - _DAY
    moment = datetime.fromisoformat(words)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@dataclass(frozen=True)
class Period:
    """It is sampled at the end of each step. Those ends are multiples of the step, as a subquery's are."""

    start: int
    end: int
    step: int

    @classmethod
    def ending(cls, end: float, since: str) -> "Period":
        try:
            length = parse_duration(since)
        except ValueError as error:
            raise InputError(str(error), field="--since") from None
        if not 60 <= length <= _LONGEST:
            raise InputError(f"must be from 1m to {format_duration(_LONGEST)}", field="--since")
        return cls._sampled(int(end - 1), length, _ENOUGH_SAMPLES)

    def for_fleet(self, policies: int) -> "Period":
        """The same period, with a longer step if this many policies need one."""
        return self._sampled(self.end, self.length, min(_ENOUGH_SAMPLES, _ENOUGH_IN_ALL // policies))

    @classmethod
    def _sampled(cls, end: int, length: float, most: int) -> "Period":
        step = next((each for each in _STEPS if length / each <= most), _STEPS[-1])
        last = end // step * step
        return cls(last - ceil(length / step) * step, last, step)

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def chart_times(self) -> range:
        """A chart has few policies, so it is sampled as finely for a large fleet as for a small one."""
        return range(self.start, self.end, self._sampled(self.end, self.length, _ENOUGH_SAMPLES).step)
