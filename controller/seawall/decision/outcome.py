"""What a decision says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from seawall.api.breakers import FlagValue
from seawall.decision.circuit import BreakerState
from seawall.decision.phrase import Phrase


class Cause(StrEnum):
    """What set the count. The values suit a condition's or an Event's reason."""

    DEMAND = "Demand"
    FORECAST = "Forecast"
    SCHEDULE = "Schedule"
    BLIND_FALLBACK = "BlindFallback"
    RESTORED = "Restored"
    SATURATED = "Saturated"
    SUSTAINED_LOW = "SustainedLow"

    WINDOW = "ScaleInWindow"
    STEP = "ScaleInStep"
    NO_DATA = "NoData"
    ROLLOUT = "Rollout"
    UNREADY = "PodsUnready"
    BUSY = "PodsBusy"
    OVERLOADED = "FlagsDegraded"
    LEARNING = "LearningCapacity"

    IMPLAUSIBLE = "ImplausibleReading"
    NOT_STARTING = "PodsNotReady"
    NOT_HELPING = "ReplicasDoNotHelp"
    WARMING_UP = "PodsWarmingUp"
    SCALE_OUT_STEP = "ScaleOutStep"
    STALLED = "ConsumersStalled"
    DISRUPTION_BUDGET = "PodDisruptionBudget"
    OUTAGE = "Outage"
    RECOVERY = "RecoveryRamp"
    OPEN_QUOTA = "WhenOpenMaxReplicas"
    MAX_REPLICAS = "MaxReplicas"
    PIN = "Pinned"
    BULKHEAD = "Bulkhead"
    MIN_REPLICAS = "MinReplicas"

    PAUSED = "Paused"
    PARKED = "Parked"
    RIVAL = "StandingDown"


DEMANDS = frozenset(
    {
        Cause.DEMAND,
        Cause.FORECAST,
        Cause.SCHEDULE,
        Cause.BLIND_FALLBACK,
        Cause.RESTORED,
        Cause.SATURATED,
        Cause.SUSTAINED_LOW,
    }
)
"""Causes under which no limit or hold binds."""
_NO_USE_ADDING = frozenset({Cause.STALLED, Cause.NOT_STARTING, Cause.NOT_HELPING})


@dataclass(slots=True)
class Choice:
    """A count, with what set it and why, as it passes from one rule to the next."""

    replicas: int
    cause: Cause
    why: Phrase


def higher(choice: Choice, other: Choice) -> Choice:
    """The one with more replicas, or the first if they are equal."""
    return other if other.replicas > choice.replicas else choice


class Hold(NamedTuple):
    """Why no replica may go now."""

    cause: Cause
    why: Phrase


class OpenQuota(NamedTuple):
    """A whenOpen.maxReplicas that is in force."""

    replicas: int
    breaker: str


class CapacitySource(StrEnum):
    """Where the figure for what one replica can serve came from."""

    POLICY = "Policy"
    UTILIZATION = "Utilization"
    SATURATION = "Saturation"
    """The rate followed the ready count."""
    BACKLOG = "Backlog"
    """What the replicas completed while messages waited."""


class CapacityReport(NamedTuple):
    """What one replica can serve, in the unit of the signal's load."""

    per_replica: float
    source: CapacitySource
    target: float
    """The load that each replica is sized for."""
    drift: float | None
    """The figure over what the policy states or implies, less 1: -0.5 is half as fast. None if the policy has none."""


@dataclass(slots=True)
class SignalNeed:
    """What one signal asks for."""

    name: str
    value: float | None
    """None is no data."""
    replicas: int | None
    why: Phrase
    """The arithmetic, or why there is no data."""
    cause: Cause = Cause.DEMAND
    """What set `replicas`, where that is not plain demand."""
    blind: bool = False
    """One of its queries has no data."""
    missing_pods: int = 0
    """Ready pods that are not being scraped, so that the value is too low."""
    saturated: bool = False
    """The pods are full, so the demand may be far above the value."""
    capacity: CapacityReport | None = None
    objective_missed: bool = False
    """No headroom that Seawall may choose meets maxUnserved."""


@dataclass(slots=True)
class BreakerReport:
    """One breaker over the whole workload."""

    name: str
    state: BreakerState
    incident: bool
    detail: Phrase
    on_trial: bool = False
    """Its flags are at their normal values for a short trial."""
    warning: str | None = None
    """Set while the last incident was ended for want of evidence, and not by a recovery."""


class NextScaleIn(NamedTuple):
    time: float
    replicas: int


@dataclass(slots=True)
class Decision:
    """The count that a workload should have, and why. Never changed once returned."""

    current: int
    """The count that it started from: the workload's, or when only observing, the one it would have by now."""
    replicas: int
    cause: Cause
    why: Phrase
    acts: bool
    """Seawall has the workload, so `replicas` is to be written if it differs. False when observing or standing down."""
    need: int
    """What load alone asks for, before any limit or hold."""
    serving: int
    """The replicas for load that is there now. The rest are for a hold, a forecast or a doubtful reading."""
    signals: Sequence[SignalNeed]
    breakers: Sequence[BreakerReport]
    flags: Mapping[str, FlagValue]
    """Every flag's value. The same object for as long as nothing in it changes. Normal when Seawall does not act."""
    degraded: bool
    """Some flag is, or when observing would be, at its degraded value."""
    wake: float
    """When to decide again if no input changes; inf for never."""
    overloaded: bool = False
    """Demand is above what the ready replicas can serve, so whenOverloaded's flags are degraded."""
    remove_first: Sequence[str] = ()
    """With a scale-in, the pods that should go, least busy first. Empty without a busyPodsQuery."""

    @property
    def reason(self) -> str:
        return str(self.why)

    @property
    def limited(self) -> bool:
        """The workload has fewer working replicas than its load asks for."""
        if self.cause is Cause.PARKED:
            return any(signal.value for signal in self.signals)
        return self.cause in _NO_USE_ADDING or (self.replicas < self.need and self.cause is not Cause.RIVAL)

    @property
    def incident(self) -> bool:
        return any(breaker.incident for breaker in self.breakers)
