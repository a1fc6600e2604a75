"""Circuit breakers: where their state is read, and what to do while one is open."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, PlainValidator, WithJsonSchema, model_validator

from seawall.api.base import (
    MAX_REPLICAS,
    Duration,
    LabelName,
    Model,
    Name,
    Positive,
    PositiveDuration,
    Query,
    Share,
    cel,
    default_as_written,
    exactly_one_rule,
    no_shorter_than,
    no_shorter_than_schema,
    require_exactly_one,
)
from seawall.api.names import FLAGD_KEY

FlagValue = bool | int | float | str
StateName = Literal["closed", "open", "halfOpen", "unknown"]


class PodScoped(Model):
    """A source whose series each belong to a pod."""

    scope: Literal["OwnPods", "AllSeries"] = "OwnPods"
    """OwnPods counts only series of the target's own pods. AllSeries counts every series that matches."""
    pod_label: LabelName = "pod"
    """The label that holds the pod's name."""
    namespace_label: LabelName = "namespace"
    """The label that holds the pod's namespace."""


class LabelledSource(PodScoped):
    """A well-known metric, narrowed by its labels."""

    metric_labels: Annotated[
        dict[LabelName, Annotated[str, Field(max_length=1024)]], Field(min_length=1, max_length=16)
    ]
    """Labels that pick out this breaker's series, such as `name: payments`."""


class Resilience4j(LabelledSource):
    """Resilience4j's state gauge. forced_open counts as open; disabled and metrics_only count as closed."""


class AspnetHealthCheck(LabelledSource):
    """An ASP.NET Core health check: unhealthy is open, degraded is half-open, healthy is closed."""


class Envoy(LabelledSource):
    """Envoy's or Istio's outlier ejection. A full concurrency cap is saturation, and does not count."""

    min_ejected_share: Share = 0.1
    """A pod counts as open once its proxy has ejected this share of the dependency's hosts, or has tried to."""


def _check_numbers(states: dict[str, StateName]) -> dict[str, StateName]:
    if "open" not in states.values():
        raise ValueError("no value means open")
    return states


class CustomBreaker(PodScoped):
    """Any PromQL, with a map from its values to states. Series with no pod label count as they are."""

    query: Query
    """PromQL that gives a series for each pod, or one for the whole workload."""
    states: Annotated[
        dict[Annotated[str, Field(max_length=32, pattern=r"^-?[0-9]+(\.[0-9]+)?$")], StateName],
        Field(
            min_length=1,
            max_length=16,
            json_schema_extra=cel(("self.exists(value, self[value] == 'open')", "no value means open")),
        ),
        AfterValidator(_check_numbers),
    ]
    """The state that each value means, such as `"0": closed`. Any other value is unknown."""
    calls_query: Query | None = None
    """PromQL that gives the calls a second that the app makes through the breaker. A failing trial then ends early."""


class FailureRatio(Model):
    """Seawall runs the breaker itself, from call rates, for apps that have no breaker library."""

    failure_query: Query
    """PromQL that gives one number: failed (or slow) calls a second. An empty result is no failures."""
    total_query: Query
    """PromQL that gives one number: all calls a second."""
    threshold: Share = 0.5
    """The share of failed calls at which the breaker opens."""
    minimum_throughput: Positive = 20
    """Calls that the sampling window must hold before the breaker may open."""
    sampling_window: PositiveDuration = default_as_written("30s")
    """How far back calls are counted."""
    break_duration: PositiveDuration = default_as_written("30s")
    """How long the breaker stays open before it judges trial calls."""
    half_open_trials: Positive = 10
    """Calls to see while half-open before closing or opening again."""


def _flag_type(value: object) -> str:
    return "boolean" if isinstance(value, bool) else "string" if isinstance(value, str) else "number"


def _check_flag_value(value: Any) -> FlagValue:
    if not isinstance(value, FlagValue) or (isinstance(value, float) and not abs(value) < float("inf")):
        raise ValueError("must be true, false, a number or a string")
    if isinstance(value, str) and len(value) > 1024:
        raise ValueError("must be at most 1024 characters")
    return value


_FlagField = Annotated[
    FlagValue, PlainValidator(_check_flag_value), WithJsonSchema({"type": ["boolean", "number", "string"]})
]


class Flag(Model):
    """A value that apps read, switched during an incident or an overload."""

    normal: _FlagField
    """The value while all is well: a boolean, a number or a string."""
    degraded: _FlagField
    """The value during the incident or the overload, of the same type."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if _flag_type(self.normal) != _flag_type(self.degraded):
            raise ValueError(f"normal is a {_flag_type(self.normal)} but degraded is a {_flag_type(self.degraded)}")
        return self


def _check_flag_name(name: str) -> str:
    if name == FLAGD_KEY:
        raise ValueError(f"{FLAGD_KEY} is the key that holds all flags; choose another name")
    return name


Flags = Annotated[dict[Annotated[Name, AfterValidator(_check_flag_name)], Flag], Field(max_length=32)]
_TrialWait = Annotated[Duration, no_shorter_than("60s"), no_shorter_than_schema("60s")]


class WhenOpen(Model):
    """What holds from the breaker's opening until the workload has recovered."""

    max_replicas: Annotated[int, Field(ge=1, le=MAX_REPLICAS)] | None = None
    """The bulkhead quota. A larger workload shrinks to it at once, though never under minReplicas."""
    flags: Flags = {}
    """Flags, by name, in the ConfigMap `<policy>-flags`."""
    trial_after: _TrialWait = default_as_written("1m")
    """With no sign of trial calls for this long (60s or more), flags are restored for a trial. It then doubles."""
    trial_for: PositiveDuration = default_as_written("30s")
    """The longest that a trial lasts. It must outlast the time that apps take to see a flag change."""


_SOURCES = ("resilience4j", "aspnet_health_check", "envoy", "custom", "failure_ratio")


class Breaker(Model):
    """A circuit breaker in the workload, which guards its calls to one dependency."""

    model_config = ConfigDict(json_schema_extra=cel(exactly_one_rule(*_SOURCES)))

    name: Name
    """What status, Events and metrics call this breaker."""
    resilience4j: Resilience4j | None = None
    aspnet_health_check: AspnetHealthCheck | None = None
    envoy: Envoy | None = None
    custom: CustomBreaker | None = None
    failure_ratio: FailureRatio | None = None
    open_pod_share: Share = 0.5
    """The workload counts as open once this share of its pods is. Pods too new to have tripped do not dilute it."""
    recover_after: Duration = default_as_written("30s")
    """How long the breaker must stay closed, once a call or a trial has shown that the dependency works."""
    when_open: WhenOpen = Field(default_factory=WhenOpen)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_exactly_one(self, *_SOURCES)
        return self

    @property
    def source(self) -> Resilience4j | AspnetHealthCheck | Envoy | CustomBreaker | FailureRatio:
        source = self.resilience4j or self.aspnet_health_check or self.envoy or self.custom or self.failure_ratio
        assert source is not None
        return source
