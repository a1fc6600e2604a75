"""How far one query's answers can be believed. Unknown is never low."""

from math import inf

from seawall.decision.inputs import Reading
from seawall.decision.phrase import Phrase, Span
from seawall.promql.syntax import longest_range

_LONGEST_REFILL = 3600.0
"""A longer range is a baseline or a share, not the load, and must not hold scale-in for days."""
_UNHARMED = 0.9
"""After a dropped query, a value this near the one before shows that no samples were lost."""


def dropped_query_seconds(period: float, query_range: float = 0.0) -> float:
    """The longest gap that is a dropped query or two, and not an outage of the metrics."""
    return max(10.0, 2 * period, query_range / 8)


class Evidence:
    """The value of one query, and whether it may count as low."""

    __slots__ = (
        "_absent_means_zero",
        "_before_gap",
        "_last_value",
        "_refilled_at",
        "_refilled_by",
        "blind_since",
        "doubt",
        "period",
        "range",
        "value",
        "wake",
    )

    def __init__(self, query: str, *, absent_means_zero: bool, restarted: bool) -> None:
        self.range = min(longest_range(query), _LONGEST_REFILL)
        self.period = 0.0
        self.value: float | None = None
        """Good enough to add replicas. None is no data."""
        self.doubt: Phrase | None = None
        """Why the value, if there is one, must not remove replicas."""
        self.blind_since: float | None = None
        self.wake = inf
        self._absent_means_zero = absent_means_zero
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
            return self._lose(now, problem or "the last answer is too old")
        if value is None:
            return self._lose(now, problem or "the result is empty")
        if not 0 <= value < inf:
            return self._lose(now, f"the result is {value}")
        if self._before_gap is not None:
            self._end_gap(now, value, self._before_gap, reading.period)
        self.value = self._last_value = value
        self.blind_since = self.doubt = None
        self.wake, self.period = reading.fresh_until, reading.period
        if now < self._refilled_at:
            if value >= self._refilled_by:
                self._refilled_at = 0.0
            else:
                self.doubt = Phrase("its {} range is still refilling after a gap", Span(self.range))
                self.wake = min(self.wake, self._refilled_at)
        if problem:
            self.doubt = Phrase("{}", problem)
        return value

    def _lose(self, now: float, problem: str) -> float | None:
        if self.blind_since is None:
            self.blind_since, self._before_gap = now, self._last_value
        self.value, self.doubt, self.wake = None, Phrase("no data: {}", problem), inf
        return None

    def _end_gap(self, now: float, value: float, before: float, period: float) -> None:
        gap = 0.0 if self.blind_since is None else now - self.blind_since
        self._before_gap = None
        if gap > dropped_query_seconds(period, self.range):
            self._refilled_at, self._refilled_by = now + self.range, inf
        elif value < _UNHARMED * before:
            earlier = self._refilled_by if now < self._refilled_at else 0.0
            self._refilled_at, self._refilled_by = now + self.range, max(earlier, _UNHARMED * before)
