"""How often a selector's samples come, and whether they have stopped. Times are `time.monotonic`'s."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from seawall.api.durations import format_duration

# Longer than Prometheus's default scrape interval, and than the delay of a healthy remote write.
_OLD = 90.0
# A pod whose last sample is this far behind the others' has missed a scrape, even if that sample lingers.
_PERIODS_BEHIND, _SECONDS_BEHIND = 1.5, 2.0
# Measuring a period costs as much as four polls. It is settled once two measurements agree.
_MEASURE_AGAIN_AFTER, _MEASURE_SETTLED_EVERY = 10.0, 600.0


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
    pods: int | None = None
    """How many pods or other targets had current series at the last look. None if the series do not say."""
    fell_at: float = -inf
    """When the value of its query last fell, which lost pods may have caused."""
    scrapes: tuple[float, ...] = ()
    """Moments at which its series were last scraped. They recur each period."""
    greatest_age: float = 0.0
    """While the period is unknown, it is at least about this."""
    unseen_for: float = 0.0
    """For how long the selector has matched no series."""
    _unseen_since: float = inf
    _newest: float | None = None
    _advanced_at: float = -inf
    _measured: float | None = None
    _measure_at: float = 0.0
    _measure_every: float = _MEASURE_AGAIN_AFTER

    def see(self, now: float, server_now: float, stamps: Mapping[str, float]) -> None:
        """Take the last timestamp of each target, by the server's clock. A target with no name is no pod."""
        newest, oldest = max(stamps.values()), min(stamps.values())
        self.pods = None if "" in stamps else sum(newest - stamp <= self._behind for stamp in stamps.values())
        self.age = server_now - newest
        self.greatest_age = max(self.greatest_age, self.age)
        if self._newest is not None and newest != self._newest:
            self._advanced_at = now
            if self.stale:
                self._measure_at = now  # The scrape interval may have been made longer.
        self._newest, self._unseen_since = newest, inf
        self.stale = min(self.age, now - self._advanced_at) > stale_after(self.period)
        self.scrapes = tuple(now - (server_now - stamp) for stamp in {newest, oldest})

    def may_count_lost_pods(self, now: float) -> bool:
        """Whether pods may have gone so lately that their timestamps alone do not show it."""
        return now < self.fell_at + self._behind

    @property
    def _behind(self) -> float:
        return _PERIODS_BEHIND * self.period + _SECONDS_BEHIND if self.period else _OLD

    def see_nothing(self, now: float) -> None:
        self._unseen_since = min(self._unseen_since, now)
        self.unseen_for = now - self._unseen_since
        self.age, self.stale, self.scrapes, self.pods = None, False, (), 0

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
        self._measure_every = _MEASURE_SETTLED_EVERY if seconds == self.period else _MEASURE_AGAIN_AFTER
        self._measure_at = now + self._measure_every
        # One long interval is more likely an outage than a new setting.
        if self.period is None or seconds < self.period or seconds == self._measured:
            self.period = seconds
        self._measured = seconds

    def has_gone(self, within: float, *, has_samples: bool) -> bool:
        """Whether its series vanished in this many seconds. `has_samples` shows some from before the first look."""
        return self._unseen_since < inf and self.unseen_for < within and (has_samples or self._newest is not None)

    @property
    def problem(self) -> str:
        """Why the samples are no data, if they are `stale`, or else doubtful."""
        if self.age is None or not (self.stale or self.age > max(_OLD, stale_after(self.period))):
            return ""
        age = format_duration(round(self.age))
        return f"stale: the newest sample is {age} old" if self.stale else f"samples arrive {age} late"
