"""A circuit breaker's state machine. It serves `failureRatio` and guards Seawall's own calls."""

from collections import deque
from enum import StrEnum
from math import inf
from typing import NamedTuple


class BreakerState(StrEnum):
    CLOSED = "closed"
    OPEN = "open"
    HALF_OPEN = "halfOpen"
    UNKNOWN = "unknown"


CLOSED, OPEN, HALF_OPEN, UNKNOWN = BreakerState.CLOSED, BreakerState.OPEN, BreakerState.HALF_OPEN, BreakerState.UNKNOWN


class _Tally(NamedTuple):
    at: float
    calls: float
    failures: float


class Circuit:
    """Opens when too many recent calls fail, waits, then judges a few trial calls. Not thread-safe."""

    def __init__(
        self,
        *,
        threshold: float,
        minimum_throughput: float,
        sampling_window: float,
        break_duration: float,
        half_open_trials: float,
    ) -> None:
        self._threshold = threshold
        self._minimum_throughput = minimum_throughput
        self._sampling_window = sampling_window
        self._break_duration = break_duration
        self._half_open_trials = half_open_trials
        self._opened_at: float | None = None
        self._recent: deque[_Tally] = deque()
        self._calls = self._failures = 0.0

    @property
    def half_opens_at(self) -> float:
        return inf if self._opened_at is None else self._opened_at + self._break_duration

    def state(self, now: float) -> BreakerState:
        if self._opened_at is None:
            return BreakerState.CLOSED
        return BreakerState.OPEN if now < self.half_opens_at else BreakerState.HALF_OPEN

    def record(self, now: float, *, calls: float, failures: float) -> None:
        """Count calls that have just ended. They may be fractions, when they come from a rate."""
        state = self.state(now)
        if state is BreakerState.OPEN:
            # Late results of calls from before the break say nothing new.
            return
        self._calls += calls
        self._failures += failures
        if state is BreakerState.HALF_OPEN:
            if self._calls >= self._half_open_trials:
                self._restart(opened_at=now if self._failing() else None)
            return
        self._recent.append(_Tally(at=now, calls=calls, failures=failures))
        while self._recent[0].at <= now - self._sampling_window:
            old = self._recent.popleft()
            self._calls -= old.calls
            self._failures -= old.failures
        if self._calls >= self._minimum_throughput and self._failing():
            self.trip(now)

    def trip(self, now: float) -> None:
        self._restart(opened_at=now)

    def _failing(self) -> bool:
        # The running sums carry rounding errors, and "every call failed" must still reach a threshold of 1.
        return self._failures >= self._threshold * self._calls * (1 - 1e-9)

    def _restart(self, *, opened_at: float | None) -> None:
        self._opened_at = opened_at
        self._recent.clear()
        self._calls = self._failures = 0.0
