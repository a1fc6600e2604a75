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
    """The moment that the answer is about. 0 where that is simply now."""
    fresh_until: float = inf
    """From then on this is no data, so that a hung query cannot leave a low value standing."""
    problem: str = ""
    """Why there is no data. Beside a value, why it is doubtful: it may then add replicas, but not remove any."""
    absent: bool = False
    """The query worked and its result was empty."""
    period: float = 15.0
    """Seconds between the samples behind the query (the scrape interval), as far as is known."""
    span: float | None = None
    """Seconds that a rate is really averaged over. None is Prometheus's way: the range less one period."""
    pods: int | None = None
    """How many pods, or other scrape targets, the series behind the query come from. None if that is not known."""
    counter_reset: bool = False
    """The value has jumped, and a counter behind it stepped back within the range, which inflates a rate."""
    unscraped: bool = False
    """The series behind a rate have gone, and the value is only what is left in its range."""
    earlier: Sequence[tuple[float, float]] = ()
    """Times and values since the last reading, oldest first, where the value began to rise between two polls."""


NOT_READ = Reading(None, problem="not read yet")


@dataclass(slots=True)
class SignalReading:
    """The answers to one signal's queries."""

    load: Reading
    arrivals: Reading | None = None
    """A queue's arrivalRateQuery."""
    utilization: Reading | None = None
    """A request rate's utilizationQuery."""


@dataclass(slots=True)
class PodWork:
    """The answer to scaleIn.busyPodsQuery, for the target's own pods."""

    by_pod: Mapping[str, float | None]
    """Every pod that is not terminating, by name. 0 is idle. None is no series, which counts as busy."""
    by_ordinal: bool = False
    """The target removes its last pod whatever it is told, as a StatefulSet does. `by_pod` is then in that order."""
    can_choose: bool = True
    """Seawall may tell the target which pods to remove. False with annotatePods: false."""
    fresh_until: float = inf
    problem: str = ""
    """Why there is no data. Every pod then counts as busy."""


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
    unread: bool = False
    """Some query has yet to get its first answer."""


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
    pod_work: PodWork | None = None
    """None without a busyPodsQuery."""


@dataclass(slots=True)
class Situation:
    """What a signal's rules need to know of the rest of the policy, for one decision."""

    now: float
    count: int
    """The count that the decision starts from."""
    workload: Workload
    startup: float
    """Seconds from a scale-out until its pods are ready."""
    incident: bool
    """A breaker's incident is under way."""
    degraded: bool = False
    """whenOverloaded's flags are degraded, or were so lately that apps may still be doing less work."""
    busy_pods: int | None = None
    """How many pods are seen to have work, where the policy has a busyPodsQuery with data."""
