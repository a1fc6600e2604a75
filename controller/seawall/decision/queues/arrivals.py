"""A queue's arrivals, inferred from its depth alone. They are in replicas' worth of work."""

BELIEVED_RISE = 2
"""One jump may be a batch that was dumped, not a rate. A sample counts for at most this many times the one before."""
_MOST_PATIENCE = 4.0
"""Scale-in windows between tries at fewer replicas. Longer would leave a queue that fell quiet too large too long."""
_HEADROOM = 1.1
"""For arrivals that have proved to vary. A rise shows only as a backlog, by when messages are already waiting."""
_SAME_REPLICAS, _SAME_SHARE = 0.5, 0.02
"""Two measurements within half a replica, or this share, of each other show steady arrivals."""
_FIRST_STEP = 1 / 40
"""The share by which the estimate is first lowered, so that a wrong guess makes only a small backlog."""
_DOUBLINGS_PER_WINDOW, _SAMPLES_PER_DOUBLING = 3, 3
"""The steps grow slowly enough that a backlog shows, and stops them, before they have gone far."""
_MOST_DOUBLINGS = 30.0
"""More than any count needs. It keeps the power from overflowing."""


class InferredArrivals:
    """While there is a backlog every ready replica is busy, so arrivals are its growth plus their throughput.

    An empty queue shows only that there are enough replicas, so the estimate is then lowered in growing steps until a
    backlog measures it again.
    """

    def __init__(self, *, patience: float, varies: bool) -> None:
        self.measured: float | None = None
        """What the last backlog showed; before any, the replicas that were keeping up."""
        self._lowered_by = 0.0
        self._last_sample = 0.0
        self._empty_since: float | None = None
        self.varies = varies
        self.patience = patience
        """Scale-in windows to wait before lowering the estimate."""

    def estimate(self, least_headroom: float) -> float:
        return max(0.0, (self.measured or 0.0) - self._lowered_by) * (_HEADROOM if self.varies else least_headroom)

    @property
    def highest(self) -> float:
        """What the last backlog showed, even if that has not been believed in full."""
        return max(self.measured or 0.0, self._last_sample)

    @property
    def basis(self) -> str:
        """Words to follow the estimate in a reason."""
        if self._lowered_by:
            return " (a guess, lowered step by step while the queue stays empty)"
        return " (estimated from the depth, plus 10% as they vary)" if self.varies else " (estimated from the depth)"

    def see_backlog(self, *, busy: float, growth: float) -> None:
        sample = max(0.0, busy + growth)
        if self._empty_since is not None:
            self.varies = abs(sample - (self.measured or 0.0)) > max(_SAME_REPLICAS, _SAME_SHARE * sample)
            self.patience = 1.0 if self.varies else min(2 * self.patience or 1.0, _MOST_PATIENCE)
        self.measured = min(sample, BELIEVED_RISE * max(self._last_sample, busy))
        self._last_sample, self._empty_since, self._lowered_by = sample, None, 0.0

    def see_empty(self, now: float, *, ready: int, window: float, period: float) -> None:
        if self._empty_since is None:
            self._empty_since, self._last_sample = now, 0.0
        if self.measured is None:
            self.measured = ready
        doubles_every = max(window / _DOUBLINGS_PER_WINDOW, _SAMPLES_PER_DOUBLING * period)
        doublings = (now - self._empty_since - self.patience * window) / doubles_every
        first_step = max(1.0, _FIRST_STEP * self.measured)
        self._lowered_by = 0.0 if doublings < 0 else first_step * 2 ** min(doublings, _MOST_DOUBLINGS)
