"""The ScalingPolicy resource."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from seawall.api.base import (
    MAX_REPLICAS,
    Duration,
    Metadata,
    Model,
    ObjectName,
    PositiveDuration,
    Replicas,
    cel,
    default_duration,
    keyed_by,
    require_unique,
)
from seawall.api.breakers import Breaker, FlagValue
from seawall.api.schedules import Schedule
from seawall.api.signals import Signal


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

    sustained_for: Duration = default_duration("5m")
    """How long every signal must have been seen, fresh and low."""
    step_percent: Annotated[int, Field(ge=1, le=100)] = 25
    """The most replicas to remove within stepEvery, as a percentage. One may always go."""
    step_every: PositiveDuration = default_duration("1m")
    """The period that stepPercent applies to."""


_FLOOR_OVER_MAX = "minReplicas (2 unless given) must not be above maxReplicas"
_CANNOT_WAKE = "minReplicas: 0 needs a signal that can wake the workload: queueDepth, or requestRate with wakesFromZero"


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
    forecast: bool = True
    """Add replicas ahead of rises that recur, and keep spare ones for load that has proved bursty."""
    schedules: Annotated[list[Schedule], Field(max_length=32, json_schema_extra=keyed_by("name"))] = []
    """Floors for known events."""
    breakers: Annotated[list[Breaker], Field(max_length=16, json_schema_extra=keyed_by("name"))] = []
    """Circuit breakers whose opening means an outage, not demand."""

    @field_validator("signals", "schedules", "breakers")
    @classmethod
    def _check_names(cls, items: list[Any]) -> list[Any]:
        require_unique(item.name for item in items)
        return items

    @field_validator("breakers")
    @classmethod
    def _check_shared_flags(cls, breakers: list[Breaker]) -> list[Breaker]:
        normal: dict[str, FlagValue] = {}
        for breaker in breakers:
            for name, flag in breaker.when_open.flags.items():
                first = normal.setdefault(name, flag.normal)
                if first != flag.normal or isinstance(first, bool) != isinstance(flag.normal, bool):
                    raise ValueError(f"breakers that share the flag {name} must agree on its normal value")
        return breakers

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_replicas > self.max_replicas:
            raise ValueError(_FLOOR_OVER_MAX)
        if self.min_replicas == 0 and not any(signal.can_wake for signal in self.signals):
            raise ValueError(_CANNOT_WAKE)
        return self

    @property
    def normal_flags(self) -> dict[str, FlagValue]:
        return {name: flag.normal for breaker in self.breakers for name, flag in breaker.when_open.flags.items()}


class ScalingPolicy(Model):
    """Scales one workload on its queue depth, request rate and connections, and guards it in an outage."""

    api_version: Literal["seawall.dev/v1alpha1"]
    kind: Literal["ScalingPolicy"]
    metadata: Metadata
    spec: PolicySpec
    status: dict[str, Any] | None = None
    """Written by the controller, as `PolicyStatus`. In a file it is passed over."""
