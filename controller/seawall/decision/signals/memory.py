"""What a restart must not forget of a signal. It is part of `status.state`."""

from typing import Annotated
from zlib import crc32

from pydantic import BaseModel, Field

from seawall.api.signals import Signal
from seawall.decision.outcome import CapacitySource
from seawall.decision.signals.capacity import FIRST_PATIENCE

_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class SignalMemory(BaseModel, frozen=True):
    queries: int
    """A checksum. What was learnt from other queries may be in other units."""
    capacity: _Positive | None = None
    source: CapacitySource = CapacitySource.POLICY
    patience: _Positive = FIRST_PATIENCE
    utilization: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of the capacity that Seawall had chosen to use."""
    per_pod: bool = False
    rate_before_rollout: _Positive | None = None


def checksum(signal: Signal) -> int:
    return crc32(f"{signal.kind} {signal.source.query} {signal.utilization_query} {signal.arrival_rate_query}".encode())
