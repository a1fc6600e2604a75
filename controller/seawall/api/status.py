"""What the controller reports on a policy, and the conditions that every kind has."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from seawall.api.base import Model, keyed_by
from seawall.api.breakers import StateName

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class Report(Model):
    """Part of a status. Fields from a later release are passed over, so that an older CLI can still read it."""

    model_config = ConfigDict(extra="ignore", validate_by_name=True)


class Condition(Report):
    """One aspect of the resource's health."""

    type: str
    """Which aspect."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one word."""
    message: str = ""
    """Why, in full."""
    last_transition_time: Time
    """When status last changed."""
    observed_generation: int | None = None
    """The generation of the spec that this describes."""


Conditions = Annotated[list[Condition], Field(json_schema_extra=keyed_by("type"))]


class CapacityStatus(Report):
    """What one replica can serve."""

    per_replica: float
    """The most load that one replica can serve."""
    source: str
    """Where the figure came from: Policy, Utilization, Saturation or Backlog."""
    target: float
    """The load that each replica is sized for."""
    drift: float | None = None
    """How far the figure is from the policy's own: -0.5 is half as much. Absent if the policy has no figure."""


class SignalStatus(Report):
    """A signal's latest reading."""

    name: str
    """The signal's name."""
    value: float | None = None
    """What its query gave. Absent when there is no data."""
    replicas: int | None = None
    """The replicas that it asks for."""
    message: str = ""
    """The arithmetic, or why there is no data."""
    capacity: CapacityStatus | None = None


class BreakerStatus(Report):
    """A breaker's state over the workload's pods."""

    name: str
    """The breaker's name."""
    state: StateName
    """Its state now."""
    incident: bool = False
    """It has opened and the workload has not yet recovered."""
    message: str = ""
    """The pods behind the state, and what happens next."""


class NextScaleIn(Report):
    """When and to what the count will next fall, if load stays as it is."""

    time: Time
    """When."""
    replicas: int
    """To how many."""


class PinStatus(Report):
    """The pin in force."""

    replicas: int
    """The pinned count."""
    until: Time
    """When it expires."""


class Change(Report):
    """A change of the replica count that Seawall made, or in Observe mode would have made."""

    time: Time
    """When."""
    from_replicas: int
    """The count before."""
    to_replicas: int
    """The count after."""
    reason: str
    """Why."""


class PolicyStatus(Report):
    """What Seawall sees, what it has decided and why."""

    observed_generation: int = -1
    """The generation of the spec that this describes; -1 until the controller has seen it."""
    read_at: Time | None = None
    """When the readings and the reason in this status were taken."""
    current_replicas: int | None = None
    """The workload's replica count."""
    ready_replicas: int | None = None
    """How many of them are ready."""
    desired_replicas: int | None = None
    """The count that Seawall wants. In Observe mode, the count that it would have set."""
    reason: str | None = None
    """Why the count is what it is."""
    limit: str | None = None
    """The limit that binds, if any."""
    next_scale_in: NextScaleIn | None = None
    signals: list[SignalStatus] | None = None
    """Each signal's value and what it asks for."""
    breakers: list[BreakerStatus] | None = None
    """Each breaker's state."""
    flags: dict[str, str] | None = None
    """Each flag's value, as its ConfigMap key holds it."""
    pin: PinStatus | None = None
    rival: str | None = None
    """The other autoscaler that has the target. currentReplicas is then its count."""
    recent_changes: list[Change] | None = None
    """The last few changes, newest first."""
    conditions: Conditions | None = None
    """Ready (configuration only), MetricsAvailable, Limited, Saturated and BreakerOpen. Others only while true."""
    controller: str | None = None
    """The Lease of the controller that wrote this status, as namespace/name."""
    last_valid_spec: str | None = None
    """Only while the spec is invalid: the last valid one, as JSON. Seawall goes on with it, also after a restart."""
    state: str | None = None
    """What a restart must remember. Opaque and versioned."""
