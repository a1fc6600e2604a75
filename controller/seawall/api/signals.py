"""The load that a policy scales on."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from seawall.api.base import (
    Duration,
    Model,
    Name,
    Percent,
    Positive,
    PositiveDuration,
    Query,
    Replicas,
    cel,
    default_as_written,
    default_of_new_field,
    exactly_one_rule,
    require_exactly_one,
)
from seawall.promql.syntax import longest_range


class SignalKind(StrEnum):
    """The kinds of signal. The values are the units of their load."""

    REQUESTS = "requests/s"
    QUEUE = "messages/s"
    CONNECTIONS = "connections"

    @property
    def reading_unit(self) -> str:
        """The unit of the signal's own query. A queue's is its depth."""
        return "messages" if self is SignalKind.QUEUE else self.value


USUAL_UTILIZATION = 0.8
"""A target is taken to be this share of what a replica can serve, where nothing else is known."""

_NO_SIZE = "give at least one of targetPerReplica, capacityPerReplica, utilizationQuery"
_ASLEEP_PODS = "wakesFromZero needs a rate that is counted at a gateway, so countedAt must not be Pods"


class RequestRate(Model):
    """Scale on requests a second."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            ("has(self.targetPerReplica) || has(self.capacityPerReplica) || has(self.utilizationQuery)", _NO_SIZE),
            ("!self.wakesFromZero || !has(self.countedAt) || self.countedAt == 'Gateway'", _ASLEEP_PODS),
        )
    )

    query: Query
    """PromQL that gives one number: requests a second over all replicas."""
    counted_at: Literal["Pods", "Gateway"] | None = None
    """Pods (the default) count only what they serve. A Gateway also counts what they cannot take."""
    target_per_replica: Positive | None = None
    """Requests a second to aim for on each replica. Seawall lowers it only if it sees that a replica serves less."""
    capacity_per_replica: Positive | None = None
    """The most requests a second that one replica can serve. Without a target, Seawall chooses the headroom."""
    utilization_query: Query | None = None
    """PromQL that gives one number: how full the replicas are, where 1 is full. Seawall learns the capacity from it."""
    max_unserved: Percent = default_of_new_field("0.1%")
    """The share of requests that may find no free replica. Without a target, the headroom is chosen to meet it."""
    max_utilization: Percent = default_of_new_field("90%")
    """The fullest that Seawall plans to run a replica, when it chooses the headroom or has learnt the capacity."""
    wakes_from_zero: bool = False
    """The rate is measured in front of the workload, at a gateway, so it is seen with no replica running."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.target_per_replica or self.capacity_per_replica or self.utilization_query):
            raise ValueError(_NO_SIZE)
        if self.wakes_from_zero and self.counted_at == "Pods":
            raise ValueError(_ASLEEP_PODS)
        return self

    @property
    def at_pods(self) -> bool:
        """Whether the rate shows only what the pods served."""
        return self.counted_at != "Gateway" and not self.wakes_from_zero


class ActiveConnections(Model):
    """Scale on open connections or requests in flight."""

    query: Query
    """PromQL that gives one number: connections over all replicas."""
    target_per_replica: Positive
    """Connections to aim for on each replica."""


_NO_QUEUE_SIZE = "give throughputPerReplica, arrivalRateQuery or both, or else targetPerReplica alone"


class QueueDepth(Model):
    """Scale on a queue: enough replicas for its arrivals, plus enough to drain its backlog in time."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                "has(self.targetPerReplica) != (has(self.throughputPerReplica) || has(self.arrivalRateQuery))",
                _NO_QUEUE_SIZE,
            ),
        )
    )

    query: Query
    """PromQL that gives one number: messages in the queue."""
    throughput_per_replica: Positive | None = None
    """Messages a second that one busy replica completes. With arrivalRateQuery it is optional, and is corrected."""
    target_per_replica: Positive | None = None
    """Messages to hold for each replica, in place of throughputPerReplica. Suits long jobs; swings on steady flows."""
    drain_within: PositiveDuration = default_as_written("2m")
    """How soon a backlog should be gone."""
    arrival_rate_query: Query | None = None
    """PromQL that gives messages arriving a second. Without it, arrivals are inferred from the depth."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.target_per_replica) == bool(self.throughput_per_replica or self.arrival_rate_query):
            raise ValueError(_NO_QUEUE_SIZE)
        return self


class WhenBlind(Model):
    """A count to rise to while a signal has no data. It never lowers the count."""

    replicas: Replicas
    """The count to rise to."""
    after: Duration = default_as_written("1m")
    """How long the signal must have had no data."""


_SOURCES = ("request_rate", "active_connections", "queue_depth")


class Signal(Model):
    """One measure of load."""

    model_config = ConfigDict(json_schema_extra=cel(exactly_one_rule(*_SOURCES)))

    name: Name
    """What status, Events and metrics call this signal."""
    request_rate: RequestRate | None = None
    active_connections: ActiveConnections | None = None
    queue_depth: QueueDepth | None = None
    prometheus: Name | None = None
    """A server from the controller's --prometheus-servers. Default: the server of the policy's namespace."""
    absent_means_zero: bool = False
    """Read an empty result as 0, for exporters that drop idle series. A lost exporter then looks idle too."""
    when_blind: WhenBlind | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_exactly_one(self, *_SOURCES)
        return self

    @property
    def source(self) -> RequestRate | ActiveConnections | QueueDepth:
        source = self.request_rate or self.active_connections or self.queue_depth
        assert source is not None
        return source

    @property
    def kind(self) -> SignalKind:
        if self.request_rate:
            return SignalKind.REQUESTS
        return SignalKind.QUEUE if self.queue_depth else SignalKind.CONNECTIONS

    @property
    def range(self) -> float:
        """Seconds in the longest range of the signal's own query; 0 if it has none."""
        return longest_range(self.source.query)

    @property
    def stated_capacity(self) -> float | None:
        """The most load that one replica can serve, if the policy says so."""
        if self.request_rate:
            return self.request_rate.capacity_per_replica
        return self.queue_depth.throughput_per_replica if self.queue_depth else None

    @property
    def utilization_query(self) -> str | None:
        return self.request_rate.utilization_query if self.request_rate else None

    @property
    def arrival_rate_query(self) -> str | None:
        return self.queue_depth.arrival_rate_query if self.queue_depth else None

    @property
    def forecast_query(self) -> str | None:
        """The query that measures demand whatever the replicas do. Only such a one can teach a forecast."""
        return self.request_rate.query if self.request_rate else self.arrival_rate_query

    @property
    def can_wake(self) -> bool:
        return bool(self.queue_depth or (self.request_rate and self.request_rate.wakes_from_zero))
