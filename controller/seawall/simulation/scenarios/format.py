"""The scenario file."""

import re
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from seawall.api.base import Duration, Model, Name, Positive, PositiveDuration, Replicas, default_as_written
from seawall.api.breakers import FlagValue, StateName
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec

MAX_ITEMS = 1000
MAX_POINTS = 10_000
MAX_LOAD = 1e15
MIN_CAPACITY = 1e-9

T = TypeVar("T")


def parse_percent(text: object) -> float:
    """A share from 0 to 1. A bare number is refused, since 1 could be 1% or all."""
    if text in (0, "0"):
        return 0.0
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?%", text.strip()) if isinstance(text, str) else None
    if not match or float(match[1]) > 100:
        raise ValueError(f"{text!r} is not a percentage: write one from 0% to 100% with its sign, such as 0.1%")
    return float(match[1]) / 100


def format_percent(share: float) -> str:
    return f"{share * 100:.8f}".rstrip("0").removesuffix(".") + "%"


def _parse_time(text: object) -> int:
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        time = None
    if time is None or time.tzinfo is None or not 1971 <= time.year < 3000:
        raise ValueError(f"{text!r} is not a time with a zone, such as 2026-11-27T09:00:00Z")
    return int(time.timestamp())


def _check_flag(value: Any) -> FlagValue:
    if not isinstance(value, FlagValue):
        raise ValueError("must be true, false, a number or a string")
    return value


def _check_whole(seconds: float) -> float:
    if seconds != int(seconds):
        raise ValueError("must be a whole number of seconds")
    return seconds


Percent = Annotated[float, BeforeValidator(parse_percent)]
Seconds = Annotated[Duration, AfterValidator(_check_whole)]
PositiveSeconds = Annotated[PositiveDuration, AfterValidator(_check_whole)]
PolicyName = Annotated[str, Field(min_length=1, max_length=320)]
"""A policy's name, or namespace/name."""
_Some = Annotated[list[T], Field(max_length=MAX_ITEMS)]
_OneOrMore = Annotated[list[T], Field(min_length=1, max_length=MAX_ITEMS)]
_Factor = Annotated[float, Field(ge=1e-6, le=1e6)]
_Time = Annotated[int, BeforeValidator(_parse_time)]


class Point(Model):
    """From `at`, the load moves to `value` in a straight line that takes `over`, and stays there."""

    at: Seconds
    value: Annotated[float, Field(ge=0, le=MAX_LOAD)]
    over: Seconds = default_as_written("0s")


def _constant_as_point(load: Any) -> Any:
    if not isinstance(load, list | int | float):
        raise ValueError("must be a number, or a list of points such as {at: 5m, value: 800}")
    return load if isinstance(load, list) else [{"at": "0s", "value": load}]


def _check_points(points: list[Point]) -> list[Point]:
    if points[0].at or points[0].over:
        raise ValueError("the first point gives the load at the start, so it must have at: 0s and no over")
    for before, after in pairwise(points):
        if after.at <= before.at:
            raise ValueError(f"the point at {format_duration(after.at)} is not later than the one above it")
        if after.at < before.at + before.over:
            raise ValueError(f"the point at {format_duration(after.at)} comes before the ramp above it has ended")
    return points


_Points = Annotated[
    list[Point],
    Field(min_length=1, max_length=MAX_POINTS),
    BeforeValidator(_constant_as_point),
    AfterValidator(_check_points),
]


class Period(Model):
    """A stretch of the scenario's time."""

    at: Seconds
    length: Annotated[PositiveSeconds, Field(alias="for")]

    @property
    def span(self) -> tuple[int, int]:
        return int(self.at), int(self.at + self.length)


class MetricGap(Period):
    signals: list[Name] = Field(default_factory=list)


class BreakerPeriod(Period):
    name: Name
    state: StateName = "open"


class CapacityChange(Model):
    at: Seconds
    factor: _Factor
    rollout: bool = True


class Crash(Period):
    share: Percent = Field(default="100%")  # type: ignore[assignment]


class LostScrapes(Period):
    share: Percent = Field(default="50%")  # type: ignore[assignment]


class BadSample(Model):
    at: Seconds
    factor: _Factor = 100
    signal: Name | None = None


class WarmUp(Model):
    length: Annotated[PositiveSeconds, Field(alias="for")]
    factor: Annotated[_Factor, Field(le=1)]


class Jobs(Model):
    spread: Annotated[float, Field(ge=0, le=10)] = 0.5
    grace_period: Seconds = default_as_written("30s")
    pause: Seconds = default_as_written("0s")
    seed: int = 0


class Workload(Model):
    policy: PolicyName | None = None
    spec: PolicySpec | None = None
    capacity_per_replica: Annotated[float, Field(ge=MIN_CAPACITY, le=MAX_LOAD)] | None = None
    signal: Name | None = None
    load: _Points
    other_signals: dict[Name, _Points] = Field(default_factory=dict)
    repeat_every: PositiveSeconds | None = None
    noise: Percent = Field(default=0)
    metric_gaps: _Some[MetricGap] = Field(default_factory=list)
    breakers: _Some[BreakerPeriod] = Field(default_factory=list)
    shed_when_degraded: Percent = Field(default=0)
    speedup_when_degraded: Annotated[_Factor, Field(ge=1)] = 1
    capacity_changes: _Some[CapacityChange] = Field(default_factory=list)
    overload_goodput: Percent = Field(default="100%")  # type: ignore[assignment]
    jobs: Jobs | None = None
    warm_up: WarmUp | None = None
    crashes: _Some[Crash] = Field(default_factory=list)
    lost_scrapes: _Some[LostScrapes] = Field(default_factory=list)
    bad_samples: _Some[BadSample] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.spec and not self.policy:
            raise ValueError("a workload with its own spec needs a name: give policy")
        last = max(points[-1].at + points[-1].over for points in (self.load, *self.other_signals.values()))
        if self.repeat_every and last > self.repeat_every:
            raise ValueError(f"the load changes until {format_duration(last)}, which is longer than repeatEvery")
        return self


class Outage(Period):
    failing: Percent = Field(default="100%")  # type: ignore[assignment]
    slowdown: Annotated[float, Field(ge=1, le=1000)] = 1


class User(Model):
    """A workload's use of something limited."""

    policy: PolicyName | None = None
    cost_per_replica: Annotated[float, Field(ge=1e-6)] = 1


class Caller(User):
    breaker: Name | None = None


class Dependency(Model):
    name: Name
    callers: _OneOrMore[Caller]
    limit: Annotated[Positive, Field(le=MAX_LOAD)] | None = None
    outages: _Some[Outage] = Field(default_factory=list)
    breaker_delay: Seconds = default_as_written("20s")


class Quota(Model):
    limit: Annotated[Positive, Field(le=MAX_LOAD)]
    members: _OneOrMore[User]


class Expectation(Model):
    """Limits on one workload, or with no policy on all of them together. With `at`, on one moment."""

    policy: PolicyName | None = None
    at: Seconds | None = None
    max_unserved: Percent | None = None
    max_wait: Duration | None = None
    max_replica_hours: Positive | None = None
    min_replicas: Replicas | None = None
    max_replicas: Replicas | None = None
    flags: dict[Name, Annotated[FlagValue, PlainValidator(_check_flag)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        totals = (self.max_unserved, self.max_wait, self.max_replica_hours)
        if not self.flags and all(limit is None for limit in (*totals, self.min_replicas, self.max_replicas)):
            raise ValueError("give maxUnserved, maxWait, maxReplicaHours, minReplicas, maxReplicas or flags")
        if self.at is not None and any(limit is not None for limit in totals):
            raise ValueError("maxUnserved, maxWait and maxReplicaHours are over the whole run, and cannot have at")
        if self.flags and self.at is None:
            raise ValueError("flags need at: the time at which to look at them")
        return self


class Scenario(Model):
    """What happens to some workloads, and how their policies must cope."""

    description: Annotated[str, Field(max_length=2000)] = ""
    duration: PositiveSeconds
    start: _Time = Field(default="2026-01-05T00:00:00Z")  # type: ignore[assignment]
    startup: Seconds | None = None
    scrape_interval: PositiveSeconds | None = None
    workloads: _OneOrMore[Workload]
    dependencies: _Some[Dependency] = Field(default_factory=list)
    quotas: _Some[Quota] = Field(default_factory=list)
    expect: _Some[Expectation] = Field(default_factory=list)
