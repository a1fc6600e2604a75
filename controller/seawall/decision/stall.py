"""Notices when more consumers do not help, as when they all wait on one lock or on a dependency that is down."""

from math import ceil

_TELLING_RISE = 1.5
"""A smaller rise in ready replicas is lost in the noise of the arrivals."""
_TRY_RISE, _TRY_AFTER, _TRY_FOR, _TRY_EVERY = 1.125, 60.0, 180.0, 900.0


class Stall:
    """Compares the backlog's growth before and after replicas became ready. Growth is in replicas' worth of work.

    Arrivals that rise just as the replicas come look like a stall too. So a few more replicas are tried now and then,
    and while those help, the count may grow by half at a time. Only a backlog that drains ends the watch.
    """

    def __init__(self) -> None:
        self.useful: float | None = None
        """While stalled, the ready count beyond which replicas made no difference."""
        self._ceiling: int | None = None
        self._before: tuple[float, float] | None = None
        """A ready count, and the growth that went with it."""
        self._serving = self._stalled_at = self._stalled_growth = 0.0
        self._extra = 0

    @property
    def ceiling(self) -> int | None:
        return None if self._ceiling is None else self._ceiling + self._extra

    def clear(self) -> None:
        self.useful = self._before = self._ceiling = None

    def see(self, now: float, *, serving: float, growth: float, count: int) -> None:
        """Take in a sample of the backlog."""
        level, self._serving = abs(serving - self._serving) < 1e-6, serving
        before = self._before or (serving, growth)
        added, slowed = serving - before[0], before[1] - growth
        if self._ceiling is None:
            judged = added >= 2 and serving >= _TELLING_RISE * before[0]
            helped = slowed >= added / 10
        else:
            resumed = slowed >= max(1.0, serving / 2)
            judged = resumed or added >= max(1.0, serving / 12)
            helped = resumed or slowed >= added / 2
        if judged and helped and self._ceiling is not None:
            self.useful, self._ceiling = None, ceil(_TELLING_RISE * max(serving, count))
        elif judged and not helped and self.useful is None:
            self.useful, self._ceiling, self._stalled_at, self._stalled_growth = before[0], count, now, growth
        if judged or added <= 0 or (level and self._ceiling is not None):
            self._before = serving, growth
        self._extra = 0
        if self.useful is not None and self._ceiling is not None:
            trying = (now - self._stalled_at - _TRY_AFTER) % _TRY_EVERY < _TRY_FOR
            # Faster growth than at the verdict is new arrivals, and those may still add replicas.
            self._extra = int(min(1e9, max(0.0, growth - self._stalled_growth)))
            self._extra += ceil((self._ceiling + self._extra) * (_TRY_RISE - 1)) if trying else 0
