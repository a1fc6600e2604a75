"""A circuit breaker around retries around a rate limit."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

import tenacity
from prometheus_client import Counter, Gauge, Histogram

from seawall.decision.circuit import BreakerState, Circuit
from seawall.resilience.backoff import backoff
from seawall.resilience.rate import RateLimit

T = TypeVar("T")

# A worker waits this long at most. If the server asks for more, the call fails and its caller tries again later.
LONGEST_RETRY_WAIT = 5.0

_CALLS = Counter(
    "seawall_calls",
    "Calls to a dependency, by outcome: ok, error (it refused this call), unavailable, or rejected (by the circuit).",
    ["dependency", "outcome"],
)
_RETRIES = Counter("seawall_call_retries", "Further attempts after a transient failure.", ["dependency"])
_DURATION = Histogram(
    "seawall_call_duration_seconds",
    "How long each attempt took.",
    ["dependency"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10),
)
_OPEN = Gauge("seawall_circuit_open", "1 while Seawall's own circuit to a dependency is not closed.", ["dependency"])


class CallError(Exception):
    """A call failed. It is transient if the dependency as a whole is in trouble, so that another try may work."""

    conclusive = True
    """False for a failure that says nothing of the dependency's health, which the circuit then leaves out."""

    def __init__(self, message: str, *, transient: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.transient, self.retry_after = transient, retry_after


class CircuitOpenError(CallError):
    """The call was not made. The message is that of the last one that failed."""


class Guard:
    """Guards the calls to one dependency. Thread-safe. Each call brings its own timeout."""

    def __init__(
        self,
        name: str,
        *,
        rate: float | None = None,
        attempts: int = 3,
        break_duration: float = 2.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._attempts, self._clock = attempts, clock
        self._limit = RateLimit(name, rate) if rate else None
        # The threshold is high, so that a few callers whose own requests always fail do not shut out the rest.
        self._circuit = Circuit(
            threshold=0.9, minimum_throughput=5, sampling_window=10, break_duration=break_duration, half_open_trials=1
        )
        self._lock = threading.Lock()
        self._trial_every, self._next_trial = break_duration / 4, 0.0
        self._last_failure = ""
        self._calls = {outcome: _CALLS.labels(name, outcome) for outcome in ("ok", "error", "unavailable", "rejected")}
        self._retries, self._duration, self._open = _RETRIES.labels(name), _DURATION.labels(name), _OPEN.labels(name)

    @property
    def state(self) -> BreakerState:
        return self._circuit.state(self._clock())

    def call(self, function: Callable[[], T], *, attempts: int | None = None) -> T:
        """The function's result. Raises its last CallError, or CircuitOpenError without calling it."""
        on_trial = self._admit()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(1 if on_trial else attempts or self._attempts),
            wait=_wait,
            before_sleep=lambda _: self._retries.inc(),
            reraise=True,
        )
        try:
            result: T = retrying(self._attempt, function)
        except CallError as error:
            if error.transient:
                self._last_failure = str(error)
            self._record("unavailable" if error.transient else "error", error.conclusive)
            raise
        self._record("ok")
        return result

    def _admit(self) -> bool:
        """Whether the call is a trial. Trials are spaced and not exclusive, so one that hangs blocks no other."""
        with self._lock:
            state, now = self.state, self._clock()
            if state is BreakerState.CLOSED:
                return False
            if state is BreakerState.HALF_OPEN and now >= self._next_trial:
                self._next_trial = now + self._trial_every
                return True
        self._calls["rejected"].inc()
        raise CircuitOpenError(self._last_failure, transient=True)

    def _attempt(self, function: Callable[[], T]) -> T:
        if self._limit:
            self._limit.take()
        with self._duration.time():
            return function()

    def _record(self, outcome: str, conclusive: bool = True) -> None:
        self._calls[outcome].inc()
        if not conclusive:
            return
        with self._lock:
            self._circuit.record(self._clock(), calls=1, failures=outcome == "unavailable")
            self._open.set(self.state is not BreakerState.CLOSED)


def _worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.transient and (error.retry_after or 0) <= LONGEST_RETRY_WAIT


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, CallError) else None
    return (asked or 0) + backoff(state.attempt_number, first=0.1, longest=LONGEST_RETRY_WAIT)
