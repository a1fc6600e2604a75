"""What a run recorded, and the figures that contenders are compared by."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from seawall.api.breakers import FlagValue
from seawall.decision.outcome import Cause
from seawall.decision.phrase import Phrase
from seawall.simulation.world import Service, World

T = TypeVar("T")


class Steps(Generic[T]):
    """A value over time, kept only where it changes."""

    def __init__(self, first: T) -> None:
        self.seconds = [0]
        self.values = [first]

    def set(self, second: int, value: T) -> None:
        if second == self.seconds[-1]:
            self.values[-1] = value
        elif value != self.values[-1]:
            self.seconds.append(second)
            self.values.append(value)

    def at(self, second: float) -> T:
        return self.values[bisect_right(self.seconds, second) - 1]

    def spans(self, end: float) -> Iterator[tuple[float, float, T]]:
        return zip(self.seconds, [*self.seconds[1:], end], self.values, strict=True)


class Moment(NamedTuple):
    """A change of the count, or the start of a hold or a limit."""

    second: int
    before: int
    replicas: int
    cause: Cause
    why: Phrase


@dataclass
class History:
    """One workload through one run."""

    replicas: Steps[int]
    pods: Steps[int]
    """Ready or starting. Fewer than `replicas` only under a ResourceQuota."""
    ready: Steps[int]
    flags: Steps[Mapping[str, FlagValue]]
    degraded: Steps[bool] = field(default_factory=lambda: Steps(False))
    open_breakers: Steps[tuple[str, ...]] = field(default_factory=lambda: Steps(()))
    moments: list[Moment] = field(default_factory=list)
    depths: Sequence[float] = ()
    """The backlog at each scrape, if there is a queue."""


@dataclass(frozen=True)
class Figures:
    """How a workload, or several together, fared. Connections count as requests of one second each."""

    requests: float = 0.0
    over_capacity: float = 0.0
    """Requests that found no ready replica with room."""
    failed: float = 0.0
    """Requests that a dependency failed or refused."""
    shed: float = 0.0
    """Requests answered without their dependency, because flags were degraded."""
    messages: float = 0.0
    waited: float = 0.0
    """Seconds that messages spent in the queue, in all."""
    peak_backlog: float = 0.0
    replica_hours: float = 0.0
    peak_replicas: int = 0
    pod_starts: int = 0
    degraded_seconds: float = 0.0

    @property
    def unserved(self) -> float:
        return self.over_capacity + self.failed

    @property
    def unserved_share(self) -> float:
        return self.unserved / self.requests if self.requests else 0.0

    @property
    def mean_wait(self) -> float:
        return self.waited / self.messages if self.messages else 0.0


@dataclass(frozen=True)
class Outcome:
    """One workload under one contender."""

    service: Service
    history: History
    figures: Figures


@dataclass(frozen=True)
class Run:
    """One contender through a world."""

    contender: str
    settings: str
    """What the contender's name leaves unsaid, such as the window that tuning chose."""
    world: World
    outcomes: Sequence[Outcome]
    """In the order of the world's services."""

    @cached_property
    def total(self) -> Figures:
        return total_of(self.outcomes)

    @property
    def mean_replicas(self) -> float:
        return self.total.replica_hours * 3600 / self.world.duration


def total_of(outcomes: Sequence[Outcome]) -> Figures:
    each = [vars(outcome.figures) for outcome in outcomes]
    sums = {name: sum(figures[name] for figures in each) for name in each[0]}
    sums["peak_replicas"] = int(max(added([(1, outcome.history.replicas) for outcome in outcomes]).values))
    for name in ("peak_backlog", "degraded_seconds"):
        sums[name] = max(figures[name] for figures in each)
    return Figures(**sums)


def added(weighted: Sequence[tuple[float, Steps[int]]]) -> Steps[float]:
    """The sum of several counts over time, each times its weight."""
    changes: dict[int, float] = {}
    for weight, steps in weighted:
        for second, before, after in zip(steps.seconds, [0, *steps.values], steps.values, strict=False):
            changes[second] = changes.get(second, 0) + weight * (after - before)
    total: Steps[float] = Steps(0)
    for second in sorted(changes):
        total.set(second, round(total.values[-1] + changes[second], 9))
    return total
