"""How far one query's answers can be believed. Unknown is never low."""

from enum import Enum, auto
from math import inf

from seawall.decision.inputs import Reading
from seawall.decision.phrase import Phrase, Span
from seawall.promql.syntax import longest_range

_LONGEST_REFILL = 3600.0
"""A longer range is a baseline or a share, not the load, and must not hold scale-in for days."""
_UNHARMED = 0.9
"""After a dropped query, a value this near the one before shows that no samples were lost."""


class Quality(Enum):
    EXACT = auto()
    LOWER_BOUND = auto()
    """The demand is at least this much. The value may add replicas, but not remove any."""
    IMPLAUSIBLE = auto()
    """The value is probably far too high. It may add a few replicas, and teaches nothing."""
    ABSENT = auto()


def dropped_query_seconds(period: float, query_range: float = 0.0) -> float:
    """The longest gap that is a dropped query or two, and not an outage of the metrics."""
    return max(10.0, 2 * period, query_range / 8)


class Evidence:
    """The value of one query, with its quality and the cause. Each attribute is as of the last `see`."""

    def __init__(self, query: str, *, absent_means_zero: bool, restarted: bool) -> None:
        self.range = min(longest_range(query), _LONGEST_REFILL)
        self.period = 0.0
        self.value: float | None = None
        """None is no data."""
        self.quality = Quality.ABSENT
        self.doubt: Phrase | None = None
        """Why the value is not exact."""
        self.blind_since: float | None = None
        self.wake = inf
        self._absent_means_zero = absent_means_zero
        self._gap_since: float | None = None
        # What went on during a restart is not known, so the first answer after one is taken to end a gap.
        self._last_value = inf if restarted else None
        self._before_gap = inf if restarted else None
        self._refilled_at = 0.0
        self._refilled_by = inf

    def see(self, now: float, reading: Reading) -> float | None:
        value, problem = reading.value, reading.problem
        if reading.absent and self._absent_means_zero:
            value, problem = 0.0, ""
        if now >= reading.fresh_until:
            self.lose(now, problem or "the last answer is too old")
        elif value is None:
            self.lose(now, problem or "the result is empty")
        elif not 0 <= value < inf:
            self.lose(now, f"the result is {value}")
        else:
            self.value, self.quality, self.blind_since, self.doubt = value, Quality.EXACT, None, None
            self.wake, self.period = reading.fresh_until, reading.period
            if reading.unscraped:
                self._begin_gap(now)
            elif self._gap_since is not None or self._before_gap is not None:
                self._end_gap(now, value, reading.period)
            self._last_value = value
            if problem:
                self.mark(Quality.LOWER_BOUND, Phrase("{}", problem))
            if now < self._refilled_at:
                self._follow_refill(value)
        return self.value

    def mark(self, quality: Quality, cause: Phrase) -> None:
        """Another rule has found that the value is not exact. The first cause of a lower bound is the one reported."""
        if self.doubt is None or quality is Quality.IMPLAUSIBLE:
            self.quality, self.doubt = quality, cause

    def lose(self, now: float, problem: str) -> None:
        if self.blind_since is None:
            self.blind_since = now
        self._begin_gap(now)
        self.value, self.quality, self.doubt, self.wake = None, Quality.ABSENT, Phrase("no data: {}", problem), inf

    def _begin_gap(self, now: float) -> None:
        if self._gap_since is None:
            self._gap_since, self._before_gap = now, self._last_value

    def _end_gap(self, now: float, value: float, period: float) -> None:
        gap, before = 0.0 if self._gap_since is None else now - self._gap_since, self._before_gap
        self._gap_since = self._before_gap = None
        if before is None:
            return
        if gap > dropped_query_seconds(period, self.range):
            self._refilled_at, self._refilled_by = now + self.range, inf
        elif value < _UNHARMED * before:
            earlier = self._refilled_by if now < self._refilled_at else 0.0
            self._refilled_at, self._refilled_by = now + self.range, max(earlier, _UNHARMED * before)

    def _follow_refill(self, value: float) -> None:
        if value >= self._refilled_by:
            self._refilled_at = 0.0
        else:
            self.mark(Quality.LOWER_BOUND, Phrase("its {} range is still refilling after a gap", Span(self.range)))
            self.wake = min(self.wake, self._refilled_at)
