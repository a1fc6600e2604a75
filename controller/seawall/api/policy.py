"""The ScalingPolicy resource."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from seawall.api.base import (
    MAX_REPLICAS,
    Duration,
    Metadata,
    Model,
    ObjectName,
    PositiveDuration,
    Query,
    Replicas,
    cel,
    default_as_written,
    keyed_by,
    require_unique,
)
from seawall.api.breakers import Breaker, Flag, Flags, FlagValue
from seawall.api.schedules import Schedule
from seawall.api.signals import Signal

MAX_STEP_PERCENT = 100_000


class ScaleTargetRef(Model):
    """The workload to scale: anything in the policy's namespace that has the /scale subresource."""

    api_version: Annotated[str, Field(max_length=253, pattern=r"^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$")] = "apps/v1"
    """The workload's API group and version."""
    kind: Annotated[str, Field(max_length=63, pattern=r"^[A-Za-z][A-Za-z0-9]*$")] = "Deployment"
    """The workload's kind."""
    name: ObjectName
    """The workload's name."""

    @property
    def identity(self) -> tuple[str, str, str]:
        """Group, kind and name: the same object, whichever version it is reached by."""
        return self.api_version.rpartition("/")[0], self.kind, self.name


class ScaleIn(Model):
    """When and how fast low load removes replicas."""

    sustained_for: Duration = default_as_written("5m")
    """How long every signal must have been seen, fresh and low."""
    step_percent: Annotated[int, Field(ge=1, le=100)] = 25
    """The most replicas to remove within stepEvery, as a percentage. One may always go."""
    step_every: PositiveDuration = default_as_written("1m")
    """The period that stepPercent applies to."""
    busy_pods_query: Query | None = None
    """PromQL that gives a series for each pod, with the label `pod`: the work that it has. Idle pods (0) go first."""


class ScaleOut(Model):
    """A limit on how fast load adds replicas. Without it, there is none."""

    step_percent: Annotated[int, Field(ge=1, le=MAX_STEP_PERCENT)] = 100
    """The most replicas to add within stepEvery, as a percentage. One may always be added."""
    step_every: PositiveDuration = default_as_written("1m")
    """The period that stepPercent applies to."""


class WhenOverloaded(Model):
    """What holds while requests need more than the ready replicas can serve."""

    flags: Flags
    """Flags, by name, in the ConfigMap `<policy>-flags`. An open breaker's value wins where both name a flag."""


_FLOOR_OVER_MAX = "minReplicas (2 unless given) must not be above maxReplicas"
_CANNOT_WAKE = "minReplicas: 0 needs a signal that can wake the workload: queueDepth, or requestRate with wakesFromZero"
_OVERLOAD_NEEDS_RATE = "whenOverloaded needs a requestRate signal"


class PolicySpec(Model):
    """What to scale, on which load, and within which limits."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            ("self.minReplicas <= self.maxReplicas", _FLOOR_OVER_MAX),
            (
                "self.minReplicas > 0 || self.signals.exists(s, "
                "has(s.queueDepth) || (has(s.requestRate) && s.requestRate.wakesFromZero))",
                _CANNOT_WAKE,
            ),
            ("!has(self.whenOverloaded) || self.signals.exists(s, has(s.requestRate))", _OVERLOAD_NEEDS_RATE),
        )
    )

    scale_target_ref: ScaleTargetRef
    min_replicas: Replicas = 2
    """The floor. It holds with or without metrics, and against every quota and pin."""
    max_replicas: Annotated[int, Field(ge=1, le=MAX_REPLICAS)]
    """The most replicas that load, a forecast or a schedule may ask for."""
    mode: Literal["Active", "Observe"] = "Active"
    """Observe decides and reports, but touches only this object's status."""
    signals: Annotated[list[Signal], Field(min_length=1, max_length=16, json_schema_extra=keyed_by("name"))]
    """Measures of load. The one that needs most replicas wins."""
    scale_in: ScaleIn = Field(default_factory=ScaleIn)
    scale_out: ScaleOut | None = None
    forecast: bool = True
    """Add replicas ahead of rises that recur, and keep spare ones for load that has proved bursty."""
    schedules: Annotated[list[Schedule], Field(max_length=32, json_schema_extra=keyed_by("name"))] = []
    """Floors for known events."""
    breakers: Annotated[list[Breaker], Field(max_length=16, json_schema_extra=keyed_by("name"))] = []
    """Circuit breakers whose opening means an outage, not demand."""
    when_overloaded: WhenOverloaded | None = None

    @field_validator("signals", "schedules", "breakers")
    @classmethod
    def _check_names(cls, items: list[Any]) -> list[Any]:
        require_unique(item.name for item in items)
        return items

    @field_validator("breakers")
    @classmethod
    def _check_breakers(cls, breakers: list[Breaker]) -> list[Breaker]:
        _check_shared_flags((each for breaker in breakers for each in breaker.when_open.flags.items()), "breakers")
        return breakers

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_replicas > self.max_replicas:
            raise ValueError(_FLOOR_OVER_MAX)
        if self.min_replicas == 0 and not any(signal.can_wake for signal in self.signals):
            raise ValueError(_CANNOT_WAKE)
        if self.when_overloaded and not any(signal.request_rate for signal in self.signals):
            raise ValueError(_OVERLOAD_NEEDS_RATE)
        _check_shared_flags(self.all_flags, "whenOverloaded and the breakers")
        return self

    @property
    def all_flags(self) -> list[tuple[str, Flag]]:
        """Each place that names a flag, with the flag's name. Where several name the same one, the earlier wins."""
        flags = [each for breaker in self.breakers for each in breaker.when_open.flags.items()]
        return [*flags, *self.when_overloaded.flags.items()] if self.when_overloaded else flags

    @property
    def normal_flags(self) -> dict[str, FlagValue]:
        return {name: flag.normal for name, flag in self.all_flags}


def _check_shared_flags(flags: Iterable[tuple[str, Flag]], owners: str) -> None:
    normal: dict[str, FlagValue] = {}
    for name, flag in flags:
        first = normal.setdefault(name, flag.normal)
        if first != flag.normal or isinstance(first, bool) != isinstance(flag.normal, bool):
            raise ValueError(f"{owners} that share the flag {name} must agree on its normal value")


class ScalingPolicy(Model):
    """Scales one workload on its queue depth, request rate and connections, and guards it in an outage."""

    api_version: Literal["seawall.dev/v1alpha1"]
    kind: Literal["ScalingPolicy"]
    metadata: Metadata
    spec: PolicySpec
    status: dict[str, Any] | None = None
    """Written by the controller, as `PolicyStatus`. In a file it is passed over."""
