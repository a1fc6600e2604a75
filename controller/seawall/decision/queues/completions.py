"""What the replicas completed over a run of samples: the arrivals, less the growth of the depth."""

from math import inf, sqrt
from statistics import median

from seawall.decision.queues.backlog import Backlog

_STANDARD_DEVIATIONS = 3.0
"""Messages differ in cost, so a count of N of them is off by about its square root, and seldom by 3 times that."""
_KEPT_CHANGES = 20
"""A step in the arrivals changes their rate at only a few of so many samples, so it does not move the median."""
_MEDIAN_IN_DEVIATIONS = 0.674


class Wavering:
    """How much the arrivals vary within the range of their rate. The depth shows a burst at once, and the rate late."""

    __slots__ = ("_changes", "_last")

    def __init__(self) -> None:
        self._last: float | None = None
        self._changes: list[float] = []

    def see(self, arrivals: float, elapsed: float) -> None:
        if self._last is not None:
            self._changes.append(abs(arrivals - self._last) / sqrt(elapsed))
            del self._changes[:-_KEPT_CHANGES]
        self._last = arrivals

    def error(self, lag: float) -> float:
        """The most messages that a rate over `lag` seconds may count too early or too late, by chance alone."""
        # For bursts at random, this is how the error of a moving mean follows from the size of its changes.
        deviation = median(self._changes or [0.0]) / _MEDIAN_IN_DEVIATIONS * lag * sqrt(lag / 3)
        return _STANDARD_DEVIATIONS * deviation


class Completions:
    """Adds up samples, with a bound on the error."""

    __slots__ = ("_highest", "_lowest", "_unsettled", "busy_seconds", "messages", "pod_seconds", "seconds")

    def __init__(self, arrivals: float) -> None:
        """`arrivals` is the rate at the start of the run."""
        self.seconds = self.messages = 0.0
        self.busy_seconds = 0.0
        """Of the replicas that surely were at work."""
        self.pod_seconds = 0.0
        """Of those that may have been. A consumer often starts work before it is Ready."""
        self._lowest = self._highest = arrivals
        self._unsettled = 0.0

    def add(self, backlog: Backlog, arrivals: float, *, busy: float, starting: float) -> None:
        self.seconds += backlog.elapsed
        self.messages += (arrivals - backlog.growth) * backlog.elapsed
        self.busy_seconds += busy * backlog.elapsed
        self.pod_seconds += (busy + starting) * backlog.elapsed
        self._lowest, self._highest = min(self._lowest, arrivals), max(self._highest, arrivals)
        wobble = abs(backlog.growth - backlog.earlier_growth) * backlog.elapsed
        # Each replica may be part of the way through a message, and offsets are committed only now and then.
        self._unsettled = max(self._unsettled, busy, min(backlog.resting, wobble))

    def lag_error(self, lag: float) -> float:
        """The most that `messages` may be off by, as a rate that changes trails the depth by up to `lag` seconds."""
        return (self._highest - self._lowest) * lag

    def error(self, lag: float, throughput: float) -> float:
        """The most that `messages` may differ from what replicas of this throughput complete on average."""
        expected = self.messages if throughput == inf else throughput * self.busy_seconds
        chance = _STANDARD_DEVIATIONS * sqrt(max(1.0, expected))
        return self.lag_error(lag) + self._unsettled + chance
