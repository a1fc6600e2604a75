"""How a queue's depth is moving."""

from collections import deque

from seawall.decision.inputs import Reading, Situation

_SHORTEST_SPAN = 5.0
"""Brokers refresh their statistics about this often, so growth over a shorter time is noise."""
_NOISY_SPAN = 40.0
"""A change no larger than the resting depth may be noise too, until it has been measured over this long."""
SOON_AFTER_A_CHANGE = 120.0
"""Seconds. Work that stops with a change of size, and for longer than this, is a stall and not a pause."""
_JITTER = 0.5
"""Seconds by which an answer may come early."""
_UNCHANGED_SPANS = 1.5
"""The same depth again may be the same scrape again, until the next one is well overdue."""
_RESTING_SAMPLES = 41
"""The usual depth is the median of this many samples: about 10 minutes, which outlasts most real backlogs."""
_FEW_SAMPLES = 5
"""So many of those may be exceptions."""
_RESTING_SWING = 3
"""Uncommitted offsets rise and fall with each commit, up to about this many times their usual depth."""
_MOST_RESTING_SECONDS = 10.0
"""More than this much of the ready replicas' work is a backlog, however long it has been there."""


class Backlog:
    """Samples the depth, passing over rereads of one scrape. The attributes are as of the last sample."""

    def __init__(self) -> None:
        self.depth = self.mean_depth = 0.0
        self.elapsed = 0.0
        """Seconds between the last two samples."""
        self.growth = self.earlier_growth = 0.0
        """Messages a second between them, and between the two before."""
        self.serving = 0.0
        """The mean ready count between them."""
        self.most_pods = 0
        """The most pods between them, ready or not."""
        self.measured = False
        """There have been two samples since the last gap."""
        self.resting = 0.0
        """Up to this depth the queue counts as empty: messages in flight and uncommitted offsets never go."""
        self.empty = True
        self.age = 0.0
        """Seconds since the queue was last empty."""
        self.coming = 0.0
        """Messages that will pile up before new replicas are ready."""
        self.ready = 0
        self.changed_at = 0.0
        """When the ready count last changed."""
        self._reading: Reading | None = None
        self._sampled_at: float | None = None
        self._growing_since: float | None = None
        self._depths: deque[float] = deque(maxlen=_RESTING_SAMPLES)
        self._ready_since = self._ready_seconds = 0.0
        self._pods = 0

    @property
    def keeps_growing(self) -> bool:
        return not self.empty and self.growth > 0 and self.earlier_growth > 0

    @property
    def one_for_each_worker(self) -> bool:
        """The depth is hardly ever 0 and mostly under the ready count, so it seems to be the running jobs."""
        depths = sorted(self._depths)
        return len(depths) == _RESTING_SAMPLES and depths[_FEW_SAMPLES] > 0 and depths[-_FEW_SAMPLES] <= self.ready + 1

    def outlasts(self, seconds: float) -> bool:
        """Whether, at its present pace, the backlog would still be there after this long."""
        return self.depth + self.growth * seconds > 0

    def lose_sight(self) -> None:
        self._sampled_at, self.growth, self.measured = None, 0.0, False

    def see(
        self, situation: Situation, depth: float, reading: Reading, *, ready: int, work: float, closely: bool
    ) -> bool:
        """True if this is a new sample. `work` is the messages a second that the ready replicas can complete.

        With `closely`, every scrape soon after a change of the ready count is a sample, noisy or not.
        """
        now = situation.now
        if ready != self.ready:
            self._ready_seconds += self.ready * (now - self._ready_since)
            self.ready, self._ready_since = ready, now
            self.changed_at = now if self._depths else 0.0
        pods = max(ready, situation.workload.replicas)
        if pods > self._pods:
            self._pods = pods
        if reading is self._reading:
            return False
        self._reading = reading
        if self._sampled_at is None:
            self.serving, self.mean_depth, self.elapsed = ready, depth, max(reading.period, _SHORTEST_SPAN)
            self.earlier_growth = 0.0
        else:
            elapsed, change = now - self._sampled_at, depth - self.depth
            span = max(reading.period, _SHORTEST_SPAN)
            if elapsed < (_SHORTEST_SPAN - _JITTER if change else span if depth == 0 else _UNCHANGED_SPANS * span):
                return False
            noise = 0 < abs(change) <= self.resting and elapsed < _NOISY_SPAN
            if noise and not (closely and now < self.changed_at + SOON_AFTER_A_CHANGE):
                return False
            self.serving = (self._ready_seconds + ready * (now - self._ready_since)) / elapsed
            self.earlier_growth, self.growth = self.growth, change / max(elapsed, reading.period)
            self.mean_depth, self.elapsed, self.measured = depth - change / 2, elapsed, True
        self.depth, self.most_pods, self._pods = depth, self._pods, pods
        self._sampled_at, self._ready_since, self._ready_seconds = now, now, 0.0
        self._depths.append(depth)
        usual = sorted(self._depths)[(len(self._depths) - 1) // 2]
        self.resting = min(_RESTING_SWING * usual, max(ready, work * _MOST_RESTING_SECONDS))
        self.empty = depth <= self.resting
        self.age = 0.0 if self.empty else self.age + self.elapsed
        self._foresee(now, situation.startup)
        return True

    def _foresee(self, now: float, startup: float) -> None:
        if self.growth <= 0:
            self._growing_since, self.coming = None, 0.0
            return
        if self._growing_since is None:
            self._growing_since = now
        lasting = max(0.0, min(self.earlier_growth, self.growth))
        self.coming = lasting * max(0.0, self._growing_since + startup - now)
