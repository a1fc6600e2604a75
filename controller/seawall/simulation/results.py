"""What a run recorded, and the figures that contenders are compared by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from seawall.api.breakers import FlagValue
from seawall.decision.outcome import Cause
from seawall.decision.phrase import Phrase
from seawall.simulation.steps import Steps, added
from seawall.simulation.world import Service, World


class Moment(NamedTuple):
    """A change of the count, or the start of a hold or a limit."""

    second: float
    before: int
    replicas: int
    cause: Cause
    why: Phrase


@dataclass
class History:
    """One workload through one run."""

    replicas: Steps[int]
    pods: Steps[int]
    """Ready or starting. Fewer than `replicas` under a ResourceQuota, and more during a rollout."""
    ready: Steps[int]
    flags: Steps[Mapping[str, FlagValue]]
    capacity: Steps[float] = field(default_factory=lambda: Steps(0.0))
    """What the ready pods can serve together, in the unit of the lead signal's load."""
    degraded: Steps[bool] = field(default_factory=lambda: Steps(False))
    open_breakers: Steps[tuple[str, ...]] = field(default_factory=lambda: Steps(()))
    causes: Steps[Cause] = field(default_factory=lambda: Steps(Cause.DEMAND))
    unserved: Steps[float] = field(default_factory=lambda: Steps(0.0))
    """Requests lost each second."""
    moments: list[Moment] = field(default_factory=list)
    backlog: Steps[float] | None = None
    """As of each scrape, if there is a queue."""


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
    jobs: int = 0
    """Separate jobs that arrived. They count as messages too."""
    jobs_killed: int = 0
    """Jobs whose pod was removed, and that did not end within its grace period. Each goes back on the queue."""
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
