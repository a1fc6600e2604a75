"""How a query's value has been changing, which decides how closely it is watched. Times are `time.monotonic`'s."""

from math import inf

_JUMP = 1.2
_FALL = 0.95
# A value is moving if it changes within one scrape interval by this share, and by this many times its usual change.
_LEAST_MOVE = 0.04
_TIMES_USUAL = 3.0
_WEIGHT_OF_LATEST = 0.1
# A step shows in each pod's samples for two intervals before its size is plain.
_PERIODS_WATCHED = 1.5
# A range query has no step under a second.
_SHORTEST_UNWATCHED = 3.0


class Movement:
    __slots__ = ("_anchor", "_anchor_at", "_last", "_peak", "_seen_at", "_usual", "moving_until")

    def __init__(self) -> None:
        self.moving_until = self._seen_at = -inf
        self._last: float | None = None
        self._peak = 0.0
        self._anchor, self._anchor_at = 0.0, -inf
        """The value about one scrape interval ago."""
        self._usual = 0.0

    def has_jumped(self, value: float) -> bool:
        """With nothing to compare it to, any value may be the top of a jump."""
        return value > _JUMP * (self._last or 0.0)

    def rose_unwatched(self, now: float, value: float, period: float) -> bool:
        """Whether it has begun to move up, with much of a scrape interval gone since it was last seen."""
        unwatched = self._last is not None and now - self._seen_at > max(period / 2, _SHORTEST_UNWATCHED)
        return unwatched and value > self._anchor and self._change(value) > self._bar

    def has_fallen(self, value: float) -> bool:
        """Whether it has, at once or bit by bit, since the last fall was looked into."""
        return value < _FALL * self._peak

    def fall_explained(self) -> None:
        self._peak = 0.0

    def see(self, now: float, value: float | None, period: float) -> None:
        self._last, self._seen_at = value, now
        if value is None:
            return
        self._peak = max(self._peak, value)
        if self._anchor_at == -inf:
            self._anchor, self._anchor_at = value, now
        change, bar = self._change(value), self._bar
        if change > bar:
            self.watch(now, period)
        if now - self._anchor_at > 0.9 * period:
            # One step must not pass for noise, so it counts only as far as the bar.
            self._usual += _WEIGHT_OF_LATEST * (min(change, bar) - self._usual)
            self._anchor, self._anchor_at = value, now

    def watch(self, now: float, period: float) -> None:
        self.moving_until = now + _PERIODS_WATCHED * period

    def _change(self, value: float) -> float:
        return abs(value - self._anchor) / (max(value, self._anchor) or 1.0)

    @property
    def _bar(self) -> float:
        return max(_LEAST_MOVE, _TIMES_USUAL * self._usual)
