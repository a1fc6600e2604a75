"""How a queue's depth is moving, and what that says about its arrivals."""

from collections import deque

from seawall.decision.inputs import Reading
from seawall.decision.signals.capacity import Capacity

_SHORTEST_SPAN = 5.0
"""Brokers refresh their statistics about this often, so growth over a shorter time is noise."""
_NOISY_SPAN = 40.0
"""A change no larger than the resting depth may be noise too, until it has been measured over this long."""
_JITTER = 0.5
"""Seconds by which an answer may come early."""
_UNCHANGED_SPANS = 1.5
"""The same depth again may be the same scrape again, until the next one is well overdue."""
_RESTING_SAMPLES = 41
"""The usual depth is the median of this many samples: about 10 minutes, which outlasts most real backlogs."""
_RESTING_SWING = 3
"""Uncommitted offsets rise and fall with each commit, up to about this many times their usual depth."""
_MOST_RESTING_SECONDS = 10.0
"""More than this much of the ready replicas' work is a backlog, however long it has been there."""


class Backlog:
    """Samples the depth, passing over rereads of one scrape."""

    def __init__(self, capacity: Capacity) -> None:
        self.growth = 0.0
        """Messages a second between the last two samples."""
        self.serving = 0.0
        """The mean ready count between them."""
        self.measured = False
        """There have been two samples since the last gap."""
        self.resting = 0.0
        """Up to this depth the queue counts as empty: messages in flight and uncommitted offsets never go."""
        self._capacity = capacity
        self._reading: Reading | None = None
        self._last: tuple[float, float] | None = None
        self._depths: deque[float] = deque(maxlen=_RESTING_SAMPLES)
        self._ready, self._ready_since, self._ready_seconds = 0, 0.0, 0.0

    def lose_sight(self) -> None:
        self._last, self.growth, self.measured = None, 0.0, False

    def see(self, now: float, depth: float, reading: Reading, ready: int) -> bool:
        """True if this is a new sample."""
        if ready != self._ready:
            self._ready_seconds += self._ready * (now - self._ready_since)
            self._ready, self._ready_since = ready, now
        if reading is self._reading:
            return False
        self._reading = reading
        self.serving = self.serving if self._last else ready
        if self._last:
            elapsed, change = now - self._last[0], depth - self._last[1]
            span = max(reading.period, _SHORTEST_SPAN)
            if elapsed < (_SHORTEST_SPAN - _JITTER if change else span if depth == 0 else _UNCHANGED_SPANS * span):
                return False
            if 0 < abs(change) <= self.resting and elapsed < _NOISY_SPAN:
                return False
            self.serving = (self._ready_seconds + ready * (now - self._ready_since)) / elapsed
            self.growth, self.measured = change / max(elapsed, reading.period), True
        self._last, self._ready_since, self._ready_seconds = (now, depth), now, 0.0
        self._depths.append(depth)
        usual = sorted(self._depths)[(len(self._depths) - 1) // 2]
        self.resting = min(_RESTING_SWING * usual, ready * max(1.0, self._capacity.target * _MOST_RESTING_SECONDS))
        return True
