"""Knative's pod autoscaler."""

from bisect import bisect_right
from dataclasses import dataclass
from math import ceil, inf

from seawall.decision.inputs import Observation
from seawall.decision.outcome import Decision
from seawall.decision.phrase import Phrase
from seawall.simulation.baselines.rule import Metric, Separately, change
from seawall.simulation.world import Service, World

_TICK_SECONDS = 2
_STABLE_SECONDS = 60
_PANIC_SECONDS = 6


@dataclass(frozen=True)
class Kpa:
    """Follows the 60 s mean, and panics when the 6 s mean wants twice the ready count."""

    name: str = "kpa"
    settings: str = ""

    def scaler(self, world: World) -> Separately:
        return Separately({service.key: _Loop(service, world.start) for service in world.services})


class _Samples:
    """Recent samples, each of which holds until the next."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.values: list[float] = []
        self._areas: list[float] = []

    def add(self, now: float, value: float) -> None:
        self._areas.append(self._area(now) if self.times else 0.0)
        self.times.append(now)
        self.values.append(value)
        if len(self.times) > 10 * _STABLE_SECONDS:
            for kept in (self.times, self.values, self._areas):
                del kept[: -2 * _STABLE_SECONDS]

    def oldest(self, now: float, window: int) -> int:
        return bisect_right(self.times, now + 1 - window, 1) - 1

    def wanted(self, now: float, window: int) -> int:
        """The mean of the `window` seconds that end with the one beginning `now`, rounded up."""
        total = self._areas[-1] + self.values[-1] * (now + 1 - self.times[-1]) - self._area(now + 1 - window)
        return ceil(total / window - 1e-6)

    def _area(self, until: float) -> float:
        index = bisect_right(self.times, until, 1) - 1
        return self._areas[index] + self.values[index] * (until - self.times[index])


class _Loop:
    _observation: Observation

    def __init__(self, service: Service, start: float) -> None:
        self.wake = -inf
        self._start = start
        self._floor, self._ceiling = service.spec.min_replicas, service.spec.max_replicas
        self._metric = Metric(service)
        self._samples = _Samples()
        self._complete = False
        self._read_at = self._panic_until = -inf

    def observe(self, now: float, observation: Observation) -> None:
        self._observation = observation
        self.wake = self._tick_from(now)
        if (read_at := observation.signals[0].load.at) != self._read_at:
            self._read_at = read_at
            exact, self._complete = self._metric.replicas(observation)
            if exact is not None:
                self._samples.add(now, exact)

    def decide(self, now: float) -> Decision | None:
        samples, workload = self._samples, self._observation.workload
        if not samples.times or samples.times[-1] < self._read_at:
            self.wake = inf
            return None
        current, ready = workload.replicas, workload.ready or 0
        stable, recent = samples.wanted(now, _STABLE_SECONDS), samples.wanted(now, _PANIC_SECONDS)
        if recent >= 2 * max(ready, 1):
            self._panic_until = now + _STABLE_SECONDS
        panicking = now < self._panic_until
        want = max(stable, recent, current) if panicking else max(stable, ready // 2 if self._complete else current)
        replicas = max(self._floor, min(want, self._ceiling))
        self.wake = now + _TICK_SECONDS
        if replicas != current:
            why = "panic: the 6s mean wants {1} with {2} ready" if panicking else "the 60s mean wants {0}"
            return change(current, replicas, Phrase(why, stable, recent, ready))
        if not panicking:
            self._sleep_if_steady(now, stable, ready)
        return None

    def _sleep_if_steady(self, now: float, stable: int, ready: int) -> None:
        """Until a sample comes or leaves the window, the mean moves in a straight line: its ends tell all."""
        samples = self._samples
        if ceil(max(samples.values[samples.oldest(now, _PANIC_SECONDS) :])) >= 2 * max(ready, 1):
            return
        until = self._read_at + self._observation.signals[0].load.period - 1
        if (second_oldest := samples.oldest(now, _STABLE_SECONDS) + 1) < len(samples.times):
            until = min(until, samples.times[second_oldest] + _STABLE_SECONDS - 1)
        if samples.wanted(until, _STABLE_SECONDS) == stable:
            self.wake = max(self.wake, self._tick_from(until + 1))

    def _tick_from(self, time: float) -> float:
        return time + (self._start - time) % _TICK_SECONDS
