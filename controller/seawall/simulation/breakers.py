"""An app's circuit breaker, as Prometheus shows it."""

from collections.abc import Sequence
from math import inf

from seawall.api.breakers import Breaker
from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import BreakerReading
from seawall.simulation.world import ScriptedState

_OPENS_AT = 0.5
_HALF_OPEN_SECONDS = 10


class AppBreaker:
    """Opens some time after half of the calls start to fail. It only reports: it does not change what fails."""

    def __init__(self, breaker: Breaker, script: Sequence[ScriptedState]) -> None:
        self.name = breaker.name
        self._script = [scripted for scripted in script if scripted.breaker == breaker.name]
        self._gives_rates = breaker.failure_ratio is not None
        # Health checks and Envoy probe on a timer; a library's breaker learns nothing while no calls are made.
        self._needs_calls = bool(breaker.resilience4j or breaker.custom)
        self._failing = 0.0
        self._opens = self._half_opens = inf

    def change(self, second: int, *, failing: float, delay: float, calling: bool) -> None:
        """From `second`, this share of the dependency's calls fail."""
        self._failing = failing
        state = self._state(second)
        if state is BreakerState.CLOSED and self._half_opens < inf:
            self._opens = self._half_opens = inf
        learning = calling or not self._needs_calls
        if state is BreakerState.CLOSED:
            self._opens = min(self._opens, second + delay) if failing >= _OPENS_AT and learning else inf
        else:
            self._half_opens = min(self._half_opens, second) if failing < _OPENS_AT and learning else inf

    def read(self, second: int, calls: float) -> BreakerReading:
        state, failing = self._state(second), self._failing
        for scripted in self._script:
            if scripted.start <= second < scripted.end:
                state, failing = scripted.state, float(scripted.state is BreakerState.OPEN)
        if state is BreakerState.UNKNOWN:
            return BreakerReading(problem="its series are missing")
        if self._gives_rates:
            return BreakerReading(calls=calls, failures=calls * failing)
        return BreakerReading(pods={"all": state}, calls=calls)

    def _state(self, second: int) -> BreakerState:
        if not self._opens <= second < self._half_opens + _HALF_OPEN_SECONDS:
            return BreakerState.CLOSED
        return BreakerState.OPEN if second < self._half_opens else BreakerState.HALF_OPEN
