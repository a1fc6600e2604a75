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
    SUSTAINED_LOW = "SustainedLow"

    WINDOW = "ScaleInWindow"
    STEP = "ScaleInStep"
    NO_DATA = "NoData"
    ROLLOUT = "Rollout"
    UNREADY = "PodsUnready"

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
    {Cause.DEMAND, Cause.FORECAST, Cause.SCHEDULE, Cause.BLIND_FALLBACK, Cause.RESTORED, Cause.SUSTAINED_LOW}
)
"""Causes under which no limit or hold binds."""

Choice = tuple[int, Cause, Phrase]
"""A count, with what set it and why, as it passes from one rule to the next."""


@dataclass(slots=True)
class Ask:
    """What one signal asks for."""

    name: str
    value: float | None
    """None is no data."""
    replicas: int | None
    working: Phrase
    """The arithmetic, or why there is no data."""
    cause: Cause = Cause.DEMAND
    """NO_DATA, BLIND_FALLBACK or STALLED where this is not plain demand."""
    blind: bool = False
    """One of its queries has no data."""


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
    asks: Sequence[Ask]
    breakers: Sequence[BreakerReport]
    flags: Mapping[str, FlagValue]
    """Every flag's value. The same object for as long as nothing in it changes. Normal when Seawall does not act."""
    degraded: bool
    """Some flag is, or when observing would be, at its degraded value."""
    wake: float
    """When to decide again if no input changes; inf for never."""

    @property
    def reason(self) -> str:
        return str(self.why)

    @property
    def limited(self) -> bool:
        """A ceiling keeps the count under what load asks for."""
        standing_aside = self.cause in (Cause.PARKED, Cause.RIVAL)
        return self.cause is Cause.STALLED or (self.replicas < self.need and not standing_aside)

    @property
    def incident(self) -> bool:
        return any(breaker.incident for breaker in self.breakers)


@dataclass(frozen=True, slots=True)
class Share:
    """A member's part of a Bulkhead, in units of its capacity."""

    policy: str
    wants: float
    holds: float
    borrowed: float


@dataclass(frozen=True, slots=True)
class BulkheadReport:
    """A Bulkhead after its latest allocation."""

    shares: tuple[Share, ...]
    missing: tuple[str, ...]
    """Members whose policy or workload is not known. They count as holding nothing."""
    floors_problem: str | None
