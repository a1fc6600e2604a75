"""The Bulkhead resource."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from seawall.api.base import Metadata, Model, ObjectName, Positive, cel, keyed_by, require_unique

# Costs may be fractions, and 3 x 0.1 must fit in 0.3.
ROUNDING = 1e-9


class Member(Model):
    """A policy's place in the Bulkhead."""

    policy: ObjectName
    """A ScalingPolicy in the same namespace."""
    cost_per_replica: Positive = 1
    """The units of capacity that each replica uses."""
    guaranteed: Annotated[float, Field(ge=0)] = 0
    """Units of capacity that this member can always have. While it does not want them, they are lent."""
    weight: Positive = 1
    """This member's share of what is left after floors and guarantees."""


_OVER_GUARANTEED = "the members' guarantees add up to more than the capacity"


class BulkheadSpec(Model):
    """A limited resource and the workloads that share it."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            (f"self.members.map(m, double(m.guaranteed)).sum() <= double(self.capacity) + {ROUNDING}", _OVER_GUARANTEED)
        )
    )

    capacity: Positive
    """How much there is, in any unit: database connections, licences, GPUs, replicas."""
    members: Annotated[list[Member], Field(min_length=1, max_length=256, json_schema_extra=keyed_by("policy"))]
    """The policies that share it."""

    @field_validator("members")
    @classmethod
    def _check_members(cls, members: list[Member]) -> list[Member]:
        require_unique(member.policy for member in members)
        return members

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(member.guaranteed for member in self.members) > self.capacity + ROUNDING:
            raise ValueError(_OVER_GUARANTEED)
        return self

    def member_keys(self, bulkhead: tuple[str, str]) -> dict[tuple[str, str], Member]:
        """The members by their policies' namespace and name. `bulkhead` is this Bulkhead's own."""
        namespace, _ = bulkhead
        return {(namespace, member.policy): member for member in self.members}

    def floors_problem(self, floors: Mapping[str, int]) -> str | None:
        """What is wrong, if the members' floors (minReplicas by policy name) do not fit."""
        needed = sum(member.cost_per_replica * floors.get(member.policy, 0) for member in self.members)
        if needed > self.capacity + ROUNDING:
            return f"the members' minReplicas need {needed:g} units, more than the capacity of {self.capacity:g}"
        return None


class Bulkhead(Model):
    """Shares a limited resource, such as a database's connections, between the workloads of several policies."""

    api_version: Literal["seawall.dev/v1alpha1"]
    kind: Literal["Bulkhead"]
    metadata: Metadata
    spec: BulkheadSpec
    status: dict[str, Any] | None = None
    """Written by the controller, as `BulkheadStatus`. In a file it is passed over."""
