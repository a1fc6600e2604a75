"""Tells a bad sample from a crowd."""

from seawall.decision.inputs import Reading
from seawall.decision.phrase import Phrase

_BEYOND_ANY_CROWD = 100
"""A reading that needs this many times the replicas is doubted until it is borne out."""
_STILL_RISING = 1.1
"""A crowd goes on raising a rate until it fills the range. A bad sample raises it once."""
_SMALLEST_COUNT = 2
"""Counts are compared with at least this many replicas."""

_COUNTER_RESET = Phrase("a counter stepped back, which Prometheus takes for a restart")
_TOO_HIGH = Phrase("it is over {} times what the replicas are sized for", _BEYOND_ANY_CROWD)


class Spikes:
    def __init__(self) -> None:
        self.count_before = 0
        """The count from before the implausible readings began."""
        self._doubted: tuple[float, float] | None = None
        """When a reading that is too high was first seen, and its value."""
        self._active = self._was_idle = False

    def see(
        self, now: float, reading: Reading, value: float, *, needed: float, count: int, span: float
    ) -> Phrase | None:
        """Why the value is implausible, if it is. `span` is the query's range."""
        if not self._active:
            self.count_before = count
        cause = _COUNTER_RESET if reading.counter_reset else None
        # With no load before it, there is nothing to say how large a first batch of requests may be.
        was_idle, self._was_idle = self._was_idle, not value
        if was_idle or needed <= _BEYOND_ANY_CROWD * max(_SMALLEST_COUNT, self.count_before):
            self._doubted = None
        elif not cause:
            since, first = self._doubted = self._doubted or (now, value)
            if value < _STILL_RISING * first and now <= since + span + reading.period:
                cause = _TOO_HIGH
        self._active = cause is not None
        return cause

    @property
    def ceiling(self) -> int:
        """The most replicas that an implausible reading may ask for. There may be a real crowd behind it."""
        return 2 * max(1, self.count_before)
