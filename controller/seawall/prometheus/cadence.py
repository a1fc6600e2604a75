"""When samples arrive: whether they have stopped, and when it is next worth asking. Times are `time.monotonic`'s."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

from seawall.api.durations import format_duration

_LONGEST_GAP = 10.0
_LONGEST_GAP_WITHOUT_SERIES = 3.0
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
    arrivals: tuple[float, ...] = ()
    """Moments at which a scrape's samples became readable. They recur each period."""
    greatest_age: float = 0.0
    """While the period is unknown, it is at least about this."""
    unseen_for: float = 0.0
    """How long the selector has been watched without ever matching a series."""
    _first_look: float = inf
    _newest: float | None = None
    _advanced_at: float = -inf
    _margin: float = 0.0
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
        self._newest = newest
        self.stale = min(self.age, now - self._advanced_at) > stale_after(self.period)
        self._adjust_margin(self.age)
        self.arrivals = tuple(now - (server_now - stamp) + self._margin for stamp in {newest, oldest})

    def see_nothing(self, now: float) -> None:
        self._first_look = min(self._first_look, now)
        self.unseen_for = now - self._first_look
        self.age, self.stale, self.arrivals = None, False, ()

    def _adjust_margin(self, age: float) -> None:
        """A sample bears the time at which its scrape began, but can be read only once that has ended."""
        period = self.period or 1.0
        least = min(1.0, period / 4)
        overdue = age - period if self.period and age < 2 * period else -inf
        self._margin = min(period, max(least, self._margin * 0.97, overdue + least / 2))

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

    @property
    def problem(self) -> str:
        """Why the samples are no data, if they are `stale`, or else doubtful."""
        if self.age is None or not (self.stale or self.age > max(_OLD, stale_after(self.period))):
            return ""
        age = format_duration(round(self.age))
        return f"stale: the newest sample is {age} old" if self.stale else f"samples arrive {age} late"


class Rhythm:
    """When to ask a query, given the cadences of what it reads."""

    def __init__(self, cadences: Iterable[Cadence]) -> None:
        scrapes: set[tuple[float, float]] = set()
        guesses, periods, unseen_for = [], [], []
        for cadence in cadences:
            if cadence.period:
                periods.append(cadence.period)
                scrapes.update((round(moment % cadence.period, 1), cadence.period) for moment in cadence.arrivals)
            elif cadence.age is not None:
                guesses.append(cadence.greatest_age / 3)
            else:
                unseen_for.append(cadence.unseen_for)
        self._scrapes = scrapes
        self.period = min(periods, default=0.0)
        if len(scrapes) == 1:
            shortest, longest = 0.5, self.period
        else:
            # Targets are scraped at moments spread over the period, so some sample is new at almost any time.
            shortest, longest = max(1.0, self.period / 6), self.period / 3 if periods else inf
        if not periods and not guesses:
            # A new workload's series soon appear. One that has long had none is still asked, as it may have to wake.
            longest = min(_LONGEST_GAP_WITHOUT_SERIES, min(unseen_for, default=0.0) / 10)
        longest = min([longest, *guesses])
        self._longest = min(_LONGEST_GAP, max(1.0, longest))
        self._shortest = min(shortest, self._longest)

    def after(self, asked: float) -> float:
        """When to ask next, having last asked at this time."""
        seen_until = asked + 0.12  # The moments are rounded, and a scrape that was just read must not seem still due.
        waits = (seen_until - asked + (phase - seen_until) % period for phase, period in self._scrapes)
        return asked + max(self._shortest, min(self._longest, min(waits, default=inf)))
