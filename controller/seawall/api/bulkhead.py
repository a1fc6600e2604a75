"""The Bulkhead and ClusterBulkhead resources, and their status."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from seawall.api.base import (
    Metadata,
    Model,
    NamespaceName,
    NotNegative,
    ObjectName,
    Positive,
    cel,
    keyed_by,
    require_unique,
)
from seawall.api.policy import ScaleTargetRef
from seawall.api.status import Conditions, Report

# Costs may be fractions, and 3 x 0.1 must fit in 0.3.
ROUNDING = 1e-9
MAX_MEMBERS = 256
CLUSTER_SCOPE = ""
"""The namespace in a ClusterBulkhead's key."""


def kind_of(bulkhead: tuple[str, str]) -> str:
    namespace, _ = bulkhead
    return "ClusterBulkhead" if namespace == CLUSTER_SCOPE else "Bulkhead"


def title_of(bulkhead: tuple[str, str]) -> str:
    """What messages call it, such as "ClusterBulkhead orders-db"."""
    _, name = bulkhead
    return f"{kind_of(bulkhead)} {name}"


class Member(Model):
    """A policy's place in the Bulkhead."""

    policy: ObjectName
    """A ScalingPolicy in the same namespace."""
    cost_per_replica: Positive = 1
    """The units of capacity that each replica uses."""
    guaranteed: NotNegative = 0
    """Units of capacity that this member can always have for its load. While it does not need them, they are lent."""
    weight: Positive = 1
    """This member's share of what is left after floors and guarantees."""

    @property
    def label(self) -> str:
        """What messages call it. No two members of a Bulkhead have the same."""
        return self.policy

    def key(self, bulkhead_namespace: str) -> tuple[str, str]:
        return bulkhead_namespace, self.policy


class ClusterMember(Member):
    """A policy's place in the ClusterBulkhead."""

    policy: ObjectName
    """A ScalingPolicy."""
    namespace: NamespaceName
    """The policy's namespace."""

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.policy}"

    def key(self, bulkhead_namespace: str) -> tuple[str, str]:
        return self.namespace, self.policy


_OVER_GUARANTEED = "the members' guarantees add up to more than the capacity"
_SOME_MEMBERS = Field(min_length=1, max_length=MAX_MEMBERS)


class BulkheadSpec(Model):
    """A limited resource and the workloads that share it."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            (f"self.members.map(m, double(m.guaranteed)).sum() <= double(self.capacity) + {ROUNDING}", _OVER_GUARANTEED)
        )
    )

    capacity: Positive
    """How much there is, in any unit: database connections, licences, GPUs, replicas."""
    members: Annotated[list[Member], _SOME_MEMBERS, Field(json_schema_extra=keyed_by("policy"))]
    """The policies that share it."""

    @field_validator("members")
    @classmethod
    def _check_members(cls, members: Sequence[Member]) -> Sequence[Member]:
        require_unique(member.label for member in members)
        return members

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(member.guaranteed for member in self.members) > self.capacity + ROUNDING:
            raise ValueError(_OVER_GUARANTEED)
        return self

    def member_keys(self, bulkhead: tuple[str, str]) -> dict[tuple[str, str], Member]:
        """The members by their policies' namespace and name. `bulkhead` is this Bulkhead's own."""
        namespace, _ = bulkhead
        return {member.key(namespace): member for member in self.members}

    def floors_problem(self, floors: Mapping[str, int]) -> str | None:
        """What is wrong, if the members' floors (minReplicas by each member's `label`) do not fit."""
        needed = sum(member.cost_per_replica * floors.get(member.label, 0) for member in self.members)
        if needed > self.capacity + ROUNDING:
            return f"the members' minReplicas need {needed:g} units, more than the capacity of {self.capacity:g}"
        return None


class ClusterBulkheadSpec(BulkheadSpec):
    """A limited resource and the workloads that share it, in any namespaces."""

    members: Annotated[  # type: ignore[assignment]  # The model is frozen, so a narrower list is safe.
        list[ClusterMember], _SOME_MEMBERS, Field(json_schema_extra=keyed_by("namespace", "policy"))
    ]
    """The policies that share it."""


class Bulkhead(Model):
    """Shares a limited resource, such as a database's connections, between the workloads of several policies."""

    api_version: Literal["seawall.dev/v1alpha1"]
    kind: Literal["Bulkhead"]
    metadata: Metadata
    spec: BulkheadSpec
    status: dict[str, Any] | None = None
    """Written by the controller, as `BulkheadStatus`. In a file it is passed over."""


class ClusterMetadata(Metadata):
    """The metadata of an object that is in no namespace. The server drops one that a tool such as kustomize adds."""

    @property
    def key(self) -> tuple[str, str]:
        return CLUSTER_SCOPE, self.name


class ClusterBulkhead(Model):
    """A Bulkhead whose members are in several namespaces. Only cluster administrators may write one."""

    api_version: Literal["seawall.dev/v1alpha1"]
    kind: Literal["ClusterBulkhead"]
    metadata: ClusterMetadata
    spec: ClusterBulkheadSpec
    status: dict[str, Any] | None = None
    """Written by the controller, as `BulkheadStatus`. In a file it is passed over."""


class MemberStatus(Report):
    """A member's share, in units of the capacity."""

    namespace: str | None = None
    """In a ClusterBulkhead, the policy's namespace."""
    policy: str
    """The member's policy."""
    wants: float
    """What it would use with no quota."""
    holds: float
    """What it uses now."""
    borrowed: float
    """What it holds beyond its floor and its guarantee."""
    target: ScaleTargetRef | None = None
    """Its workload. If the policy is deleted, the workload's replicas are still counted."""

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.policy}" if self.namespace else self.policy


class BulkheadStatus(Report):
    """Who uses the capacity."""

    observed_generation: int = -1
    """The generation of the spec that this describes; -1 until the controller has seen it."""
    used: float | None = None
    """Units that the members hold."""
    wanted: float | None = None
    """Units that the members want."""
    members: list[MemberStatus] | None = None
    """Each member's share."""
    conditions: Conditions | None = None
    """Ready (configuration only), Limited and MembersMissing."""
