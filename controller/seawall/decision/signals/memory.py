"""What a restart must not forget of a signal. It is part of `status.state`."""

from dataclasses import dataclass
from typing import Annotated
from zlib import crc32

from pydantic import BaseModel, Field, NonNegativeInt

from seawall.api.signals import Signal
from seawall.decision.outcome import CapacitySource
from seawall.decision.signals.capacity import FIRST_PATIENCE

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_NotNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueMemory:
    """Without it, a restart would try fewer replicas sooner, and take the next pause for load."""

    windows_to_wait: _NotNegative = 0.0
    """Before arrivals that are inferred from the depth are guessed to be lower."""
    arrivals_vary: bool = False
    seconds_to_trial: _Positive | None = None
    """The quiet time before a higher throughput is tried, if that is longer than at first."""
    pause: _Positive | None = None
    """Seconds for which a change of size stops the work."""
    waiting_only: bool = False
    """The depth leaves out the running jobs."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StepMemory:
    """A step for pods that may be full, whose effect on the rate has not been judged yet."""

    is_test: bool
    replicas: NonNegativeInt
    from_ready: NonNegativeInt
    from_rate: _NotNegative
    per_replica: _Positive


class SignalMemory(BaseModel, frozen=True):
    queries: int
    """A checksum. What was learnt from other queries may be in other units."""
    capacity: _Positive | None = None
    source: CapacitySource = CapacitySource.POLICY
    patience: _Positive = FIRST_PATIENCE
    utilization: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of the capacity that Seawall had chosen to use."""
    per_pod: bool = False
    rate_before_change: _Positive | None = None
    """From before a rollout or a scale-in that has not been judged yet."""
    step: StepMemory | None = None
    queue: QueueMemory | None = None


def checksum(signal: Signal) -> int:
    return crc32(f"{signal.kind} {signal.source.query} {signal.utilization_query} {signal.arrival_rate_query}".encode())
