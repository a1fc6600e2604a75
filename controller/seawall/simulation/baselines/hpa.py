"""Kubernetes' HorizontalPodAutoscaler, stock or tuned. From one replica up, KEDA is the same."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf

from seawall.api.durations import format_duration
from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import BreakerReading, Observation
from seawall.decision.outcome import Decision
from seawall.decision.phrase import Phrase
from seawall.simulation.baselines.rule import Metric, Separately, change
from seawall.simulation.wording import listed
from seawall.simulation.world import Service, World

_SYNC_SECONDS = 15
_STOCK_WINDOW = 300
_TOLERANCE = 0.1


@dataclass(frozen=True)
class Hpa:
    """With no scale-in window this is the stock HPA, which has no `behavior` and at most doubles each time."""

    name: str = "hpa"
    scale_in_window: float | None = None
    """Giving one makes it a tuned HPA, whose scale-out is unlimited."""
    scale_out_window: float = 0
    holds_while_open: bool = False
    """Its query is written to keep the count while a breaker is open."""
    queue_utilisation: float | None = None
    """Where arrivals are measured, size a queue for them at this utilisation, plus its depth over drainWithin."""

    @property
    def settings(self) -> str:
        if self.scale_in_window is None:
            return ""
        parts = ["unlimited scale-out", f"a scale-in window of {format_duration(self.scale_in_window)}"]
        if self.scale_out_window:
            parts.append(f"a scale-out window of {format_duration(self.scale_out_window)}")
        if self.holds_while_open:
            parts.append("a query that holds the count while a breaker is open")
        if self.queue_utilisation:
            parts.append("queues sized on arrivals plus depth over drainWithin")
        return listed(parts, len(parts))

    def scaler(self, world: World) -> Separately:
        return Separately({service.key: _Loop(self, service) for service in world.services})


class _Highest:
    """The highest value of the last `window` seconds."""

    def __init__(self, window: float) -> None:
        self._window = window
        self._falling: deque[tuple[float, int]] = deque()

    def after_adding(self, now: float, value: int) -> int:
        falling = self._falling
        while falling and falling[-1][1] <= value:
            falling.pop()
        while falling and falling[0][0] < now - self._window:
            falling.popleft()
        falling.append((now, value))
        return falling[0][1]


class _Loop:
    _observation: Observation

    def __init__(self, settings: Hpa, service: Service) -> None:
        self.wake = -inf
        self._settings = settings
        self._floor, self._ceiling = service.spec.min_replicas, service.spec.max_replicas
        self._metric = Metric(service, settings.queue_utilisation)
        self._highest = _Highest(_STOCK_WINDOW if settings.scale_in_window is None else settings.scale_in_window)
        self._negated_lowest = _Highest(settings.scale_out_window)

    def observe(self, now: float, observation: Observation) -> None:
        self._observation = observation

    def decide(self, now: float) -> Decision | None:
        settings, observation = self._settings, self._observation
        current = observation.workload.replicas
        if self.wake == -inf:
            # The real one starts its windows with the count that it finds, so it cannot scale in at once.
            self._highest.after_adding(now, current)
            self._negated_lowest.after_adding(now, -current)
        self.wake = now + _SYNC_SECONDS
        exact, complete = self._metric.replicas(observation)
        if exact is None:
            return None
        held = settings.holds_while_open and _any_open(observation.breakers)
        want = current if held or abs(exact - current) <= current * _TOLERANCE else ceil(exact - 1e-9)
        if want < current and not complete:
            return None
        highest = self._highest.after_adding(now, want)
        if settings.scale_in_window is None:
            replicas = highest if highest <= current else min(highest, max(2 * current, 4))
        else:
            lowest = -self._negated_lowest.after_adding(now, -want) if settings.scale_out_window else want
            replicas = lowest if lowest > current else min(current, highest)
        if replicas == current or (replicas := max(self._floor, min(replicas, self._ceiling))) == current:
            return None
        return change(current, replicas, Phrase("load over target is {}; the window's highest is {}", exact, highest))


def _any_open(breakers: Sequence[BreakerReading]) -> bool:
    by_state = any(state is not BreakerState.CLOSED for breaker in breakers for state in (breaker.pods or {}).values())
    return by_state or any(b.failures and b.calls and b.failures >= b.calls / 2 for b in breakers)
