"""The load that a policy scales on."""

from typing import Self

from pydantic import ConfigDict, model_validator

from seawall.api.base import (
    Duration,
    Model,
    Name,
    Positive,
    PositiveDuration,
    Query,
    Replicas,
    cel,
    default_duration,
    exactly_one_rule,
    require_exactly_one,
)


class RequestRate(Model):
    """Scale on requests a second."""

    query: Query
    """PromQL that gives one number: requests a second over all replicas."""
    target_per_replica: Positive
    """Requests a second to aim for on each replica. About 80% of what one can serve is a good start."""
    wakes_from_zero: bool = False
    """The rate is measured in front of the workload, at a gateway, so it is seen with no replica running."""


class ActiveConnections(Model):
    """Scale on open connections or requests in flight."""

    query: Query
    """PromQL that gives one number: connections over all replicas."""
    target_per_replica: Positive
    """Connections to aim for on each replica."""


_QUEUE_SIZES = ("throughput_per_replica", "target_per_replica")
_ARRIVALS_NEED_THROUGHPUT = "arrivalRateQuery needs throughputPerReplica"


class QueueDepth(Model):
    """Scale on a queue: enough replicas for its arrivals, plus enough to drain its backlog in time."""

    model_config = ConfigDict(
        json_schema_extra=cel(
            exactly_one_rule(*_QUEUE_SIZES),
            ("!has(self.arrivalRateQuery) || has(self.throughputPerReplica)", _ARRIVALS_NEED_THROUGHPUT),
        )
    )

    query: Query
    """PromQL that gives one number: messages in the queue."""
    throughput_per_replica: Positive | None = None
    """Messages a second that one busy replica completes."""
    target_per_replica: Positive | None = None
    """Messages to hold for each replica, in place of throughputPerReplica. Suits long jobs; swings on steady flows."""
    drain_within: PositiveDuration = default_duration("2m")
    """How soon a backlog should be gone."""
    arrival_rate_query: Query | None = None
    """PromQL that gives messages arriving a second. Without it, arrivals are inferred from the depth."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_exactly_one(self, *_QUEUE_SIZES)
        if self.arrival_rate_query and self.throughput_per_replica is None:
            raise ValueError(_ARRIVALS_NEED_THROUGHPUT)
        return self


class WhenBlind(Model):
    """A count to rise to while a signal has no data. It never lowers the count."""

    replicas: Replicas
    """The count to rise to."""
    after: Duration = default_duration("1m")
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
    def arrival_rate_query(self) -> str | None:
        return self.queue_depth.arrival_rate_query if self.queue_depth else None

    @property
    def forecast_query(self) -> str | None:
        """The query that measures demand whatever the replicas do. Only such a one can teach a forecast."""
        return self.request_rate.query if self.request_rate else self.arrival_rate_query

    @property
    def can_wake(self) -> bool:
        return bool(self.queue_depth or (self.request_rate and self.request_rate.wakes_from_zero))
