"""Notices when more consumers do not help, as when they all wait on one lock or on a dependency that is down."""

from math import ceil

_TELLING_RISE = 1.5
"""A smaller rise in ready replicas is lost in the noise of the arrivals."""
_FIRST_PROBE_AFTER = 120.0
_PROBE_RISE = 1.25


class Stall:
    """Compares the backlog's growth before and after replicas became ready. Growth is in replicas' worth of work."""

    def __init__(self) -> None:
        self.useful: float | None = None
        """While stalled, the ready count beyond which replicas made no difference."""
        self._before: tuple[float, float] | None = None
        """A ready count, and the growth that went with it."""
        self._ceiling = 0
        self._probe_at = self._probe_wait = 0.0

    def clear(self) -> None:
        self.useful = self._before = None

    def see(self, now: float, *, serving: float, growth: float, draining: bool, count: int) -> None:
        if self._before is None or draining or (serving <= self._before[0] and self.useful is None):
            self.useful, self._before = None, (serving, growth)
            return
        added, slowed = serving - self._before[0], self._before[1] - growth
        if self.useful is not None:
            if added >= 1 and slowed >= added / 2:
                self.useful, self._before = None, (serving, growth)
            elif now >= self._probe_at:
                self._ceiling = ceil(self._ceiling * _PROBE_RISE)
                self._probe_wait *= 2
                self._probe_at = now + self._probe_wait
        elif added >= 2 and serving >= _TELLING_RISE * self._before[0]:
            if slowed < added / 10:
                self.useful, self._ceiling = self._before[0], count
                self._probe_wait, self._probe_at = _FIRST_PROBE_AFTER, now + _FIRST_PROBE_AFTER
            self._before = serving, growth

    def ceiling(self, growth: float) -> int:
        """Faster growth than at the verdict is new arrivals, and those may still add replicas."""
        return self._ceiling + int(max(0.0, growth - self._before[1])) if self._before else self._ceiling
