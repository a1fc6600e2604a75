"""What a decision is made from. Times are steady epoch seconds, on the same clock as `now`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

from seawall.api.pin import Pin
from seawall.decision.circuit import BreakerState

Key = tuple[str, str]
"""An object's namespace and name."""


@dataclass(slots=True)
class Reading:
    """One answer to a query. It stands, and may be passed again and again, until another replaces it."""

    value: float | None
    """None is no data. The core also takes NaN, infinite and negative values as no data."""
    at: float = 0.0
    """When the answer came."""
    fresh_until: float = inf
    """From then on this is no data, so that a hung query cannot leave a low value standing."""
    problem: str = ""
    """Why there is no data. Beside a value, why it is doubtful: it may then add replicas, but not remove any."""
    absent: bool = False
    """The query worked and its result was empty."""
    period: float = 15.0
    """Seconds between the samples behind the query (the scrape interval), as far as is known."""


NOT_READ = Reading(None, problem="not read yet")


@dataclass(slots=True)
class SignalReading:
    """The answers to one signal's queries."""

    load: Reading
    arrivals: Reading | None = None
    """A queue's arrivalRateQuery."""


@dataclass(slots=True)
class BreakerReading:
    """The answers to one breaker's queries. With nothing in it, the breaker's state is unknown."""

    pods: Mapping[str, BreakerState] | None = None
    """The state of each pod that counts, by name; series with no pod label go under any stable name.

    A pod of the target that has no series is listed as UNKNOWN; a pod that is gone is not listed.
    """
    calls: float | None = None
    """Calls a second that reach the dependency, where known. For failureRatio, its totalQuery."""
    failures: float | None = None
    """For failureRatio, its failureQuery (0 when that is empty)."""
    fresh_until: float = inf
    problem: str = ""


@dataclass(slots=True)
class Workload:
    """What the cluster says of a policy's target."""

    replicas: int
    """spec.replicas, including any write of Seawall's that has succeeded."""
    ready: int | None
    """None where the target does not say."""
    pods: int = 0
    """Pods that use a Bulkhead's room, if more than `replicas`: surging, terminating, or in a write under way."""
    rollout: int | None = None
    """While a rollout is under way, any number that changes as it progresses, such as the updated pods."""
    disruption_floor: int = 0
    """The highest integer minAvailable among the PodDisruptionBudgets that match."""
    disruption_budget: str = ""
    """That budget's name."""


@dataclass(slots=True)
class Observation:
    """Everything outside the policy that its decision depends on."""

    workload: Workload
    signals: Sequence[SignalReading]
    """In the order of spec.signals."""
    breakers: Sequence[BreakerReading] = ()
    """In the order of spec.breakers."""
    rival: str | None = None
    """Another autoscaler that has the target, such as "HorizontalPodAutoscaler checkout"."""
    pin: Pin | None = None
    """The core checks its expiry."""
    paused: str | None = None
    """Why all scaling is stopped for now. The count is held; flags go on working."""
