"""A breaker that flaps. Each time it closes replicas are started, and each time it opens they are removed again."""

from math import inf

QUICK = 120.0
"""Replicas that are removed again within this many seconds had hardly started, and did no useful work."""
_FIRST_PROBATION = QUICK
_LONGEST_PROBATION = 900.0
_MOST_COUNTED = 4
"""Enough to reach the longest probation."""
_FORGOTTEN_AFTER = 1200.0
"""Longer than any probation, so that a relapse just after one still counts."""


class Relapses:
    """Counts the incidents that removed replicas soon after an earlier incident.

    Those that removed none do not count, or a harmless blip now and then would slow every scale-out.
    """

    __slots__ = ("_costly", "_counted_until", "_last_end", "count")

    def __init__(self, count: int) -> None:
        self.count = count
        self._costly = False
        self._last_end = -inf
        self._counted_until: float | None = None

    @property
    def probation(self) -> float:
        """For how long after an incident pressure is still limited."""
        return min(_LONGEST_PROBATION, _FIRST_PROBATION * 2.0 ** (self.count - 1)) if self.count else 0.0

    def is_quick(self, now: float) -> bool:
        """Whether an incident that begins now is a quick relapse."""
        return now < self._last_end + QUICK

    def forget_old(self, now: float) -> None:
        """Call it between incidents. After a restart, the last relapse counts as just over."""
        if self._counted_until is None:
            self._counted_until = now + _FORGOTTEN_AFTER
        if now >= self._counted_until:
            self.count = 0

    def incident_began(self, now: float, *, costly: bool) -> None:
        """It is `costly` if it removes replicas, or would have but for the probation."""
        self.forget_old(now)
        self._costly = costly and (self.count > 0 or now < self._last_end + _FORGOTTEN_AFTER)
        if self._costly:
            self.count = min(self.count + 1, _MOST_COUNTED)

    def incident_ended(self, now: float) -> None:
        self._last_end = now
        if self._costly:
            self._counted_until = now + _FORGOTTEN_AFTER
