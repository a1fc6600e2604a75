"""How often a selector's samples come, and whether they have stopped. Times are `time.monotonic`'s."""

from dataclasses import dataclass
from math import inf

from seawall.api.durations import format_duration
from seawall.decision.signals.evidence import dropped_query_seconds

# Longer than Prometheus's default scrape interval, and than the delay of a healthy remote write.
_OLD = 90.0


def stale_after(period: float | None) -> float:
    """The age past which a sample is lingering, and not just waiting for the next scrape."""
    return 3 * period + 5 if period else _OLD


@dataclass(slots=True)
class Cadence:
    """What is known of the samples that one selector reads."""

    period: float | None = None
    age: float | None = None
    """That of the newest sample at the last look, or None if there was no series."""
    stale: bool = False
    scrapes: tuple[float, ...] = ()
    """Moments at which its series were last scraped. They recur each period."""
    greatest_age: float = 0.0
    """While the period is unknown, it is at least about this."""
    unseen_for: float = 0.0
    """For how long the selector has matched no series."""
    _unseen_since: float = inf
    _gaps: tuple[tuple[float, float], ...] = ()
    """The length and the end of spells with no series. Each is longer than those after it."""
    _looked_at: float = 0.0
    _newest: float | None = None
    _advanced_at: float = -inf
    _measured: float | None = None
    _measure_at: float = 0.0
    _measure_every: float = 10.0

    def see(self, now: float, server_now: float, newest: float, oldest: float) -> None:
        """Take the latest and earliest of the series' last timestamps, which are by the server's clock."""
        self.age = server_now - newest
        self.greatest_age = max(self.greatest_age, self.age)
        if self._newest is not None and newest != self._newest:
            self._advanced_at = now
            if self.stale:
                self._measure_at = now  # The scrape interval may have been made longer.
        if self._newest is not None and (gap := now - self._unseen_since) > 0:
            self._gaps = (*(earlier for earlier in self._gaps if earlier[0] > gap), (gap, now))
        self._newest, self._looked_at, self._unseen_since = newest, now, inf
        self.stale = min(self.age, now - self._advanced_at) > stale_after(self.period)
        self.scrapes = tuple(now - (server_now - stamp) for stamp in {newest, oldest})

    def see_nothing(self, now: float) -> None:
        self._unseen_since, self._looked_at = min(self._unseen_since, now), now
        self.unseen_for = now - self._unseen_since
        self.age, self.stale, self.scrapes = None, False, ()

    def wants_measuring(self, now: float) -> bool:
        if self.age is None or self.stale:
            return False
        return now >= self._measure_at if self.period else self._advanced_at >= self._measure_at or not self._measure_at

    def measure(self, now: float, seconds: float | None) -> None:
        """Take the time between a series' last samples, or None if it has had only one."""
        if seconds is None:
            self._measure_at = now + (self._measure_every if self.period else 0.0)
            return
        # Scrapes jitter, and a period that is slightly off would soon predict them wrongly.
        seconds = round(seconds) if abs(seconds - round(seconds)) < 0.1 * seconds else seconds
        self._measure_every = min(600.0, 4 * self._measure_every) if seconds == self.period else 10.0
        self._measure_at = now + self._measure_every
        # One long interval is more likely an outage than a new setting.
        if self.period is None or seconds < self.period or seconds == self._measured:
            self.period = seconds
        self._measured = seconds

    def hole(self, window: float, *, has_samples: bool) -> str:
        """Why a rate over this window may read low: its series have gone, or were gone for a part of it.

        `has_samples` is a sign that there were series before the first look.
        """
        if self._unseen_since < inf and self.unseen_for < window and (has_samples or self._newest is not None):
            return "its series are no longer being scraped"
        harmless = dropped_query_seconds(self.period or 0.0, window)
        if any(length > harmless and self._looked_at < end + window for length, end in self._gaps):
            return f"its {format_duration(window)} range is still refilling after a gap in its series"
        return ""

    @property
    def problem(self) -> str:
        """Why the samples are no data, if they are `stale`, or else doubtful."""
        if self.age is None or not (self.stale or self.age > max(_OLD, stale_after(self.period))):
            return ""
        age = format_duration(round(self.age))
        return f"stale: the newest sample is {age} old" if self.stale else f"samples arrive {age} late"
