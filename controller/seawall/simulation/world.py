"""What happens in a simulation, whoever does the scaling: workloads, their load and what they depend on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import USUAL_UTILIZATION, Signal, SignalKind
from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.simulation.jobs import Job, JobModel
from seawall.simulation.load import Gap, Load
from seawall.simulation.troubles import NO_TROUBLES, Troubles

MAX_DAYS = 92
MAX_SCRAPES = 10_000_000
MAX_SCRAPES_EACH = 1_000_000
DEFAULT_STARTUP = 60
DEFAULT_SCRAPE_INTERVAL = 15

QUEUE_TARGET_SECONDS = 5.0
"""A target for a queue's depth is taken to be this many seconds of one replica's work."""
FOLLOWER_SHARE = 0.5
"""A signal with no load of its own follows the lead signal, and keeps this share as many replicas busy."""
NOMINAL_CAPACITY = 100.0
"""What a replica serves where the policy has no number, and the load is made up to suit the capacity."""
PEAK_SHARE_OF_MAX = 0.5
"""Where the policy has no number and the load is given, its peak is taken to fill this share of maxReplicas."""


def lead_signal(spec: PolicySpec, name: str | None = None) -> Signal:
    """The signal in whose unit a single series of load is given."""
    if name is None:
        return min(spec.signals, key=lambda signal: list(SignalKind).index(signal.kind))
    signals = {signal.name: signal for signal in spec.signals}
    if name not in signals:
        raise InputError(
            f"{spec.scale_target_ref.name} has no signal {name!r}; it has {', '.join(signals)}", field="--signal"
        )
    return signals[name]


def policy_capacity(signal: Signal) -> float | None:
    """What one replica can serve, as the policy states it or its target suggests. None if it has no number."""
    target = signal.source.target_per_replica
    if signal.stated_capacity or not target:
        return signal.stated_capacity
    return target / QUEUE_TARGET_SECONDS if signal.queue_depth else target / USUAL_UTILIZATION


def default_capacity(signal: Signal) -> float:
    return policy_capacity(signal) or NOMINAL_CAPACITY


@dataclass(frozen=True)
class SeparateJobs:
    """A queue's load as jobs. They are drawn once, so that every contender meets the same."""

    model: JobModel
    drawn: Sequence[Job]


@dataclass(frozen=True)
class Demand:
    """The work behind one signal: `scale` times `load`, of which a ready replica serves `capacity`."""

    kind: SignalKind
    load: Load
    capacity: float
    scale: float = 1.0
    follows: bool = False
    """It has no load of its own, and follows the lead signal's."""
    jobs: SeparateJobs | None = None


@dataclass(frozen=True)
class MetricGap:
    """A time in which some signals have no data. With none named, all do, and the breakers too."""

    span: Gap
    signals: Sequence[str] = ()


@dataclass(frozen=True)
class ScriptedState:
    """A time in which a breaker reports a given state, whatever its dependency does."""

    breaker: str
    start: float
    end: float
    state: BreakerState


@dataclass(frozen=True)
class Service:
    """A workload with its policy and its load."""

    key: Key
    spec: PolicySpec
    demands: Mapping[str, Demand]
    """By signal name, one for each signal. The first is the lead."""
    gaps: Sequence[MetricGap] = ()
    script: Sequence[ScriptedState] = ()
    flags_shed: float = 0.0
    """The share of requests that skip their dependencies while flags are degraded."""
    degraded_speedup: float = 1.0
    """How many times as much a replica serves while flags are degraded."""
    troubles: Troubles = NO_TROUBLES
    capacity_given: bool = False
    """What a replica can serve was stated, and not guessed from the policy."""

    @property
    def lead(self) -> Demand:
        return next(iter(self.demands.values()))

    @property
    def lead_signal(self) -> Signal:
        return lead_signal(self.spec, next(iter(self.demands)))

    def with_capacity(self, capacity: float) -> "Service":
        """The same work, on replicas that each serve this much of the lead signal."""
        demands = {name: demand for name, demand in self.demands.items() if not demand.follows}
        demands[self.lead_signal.name] = replace(self.lead, capacity=capacity)
        return replace(self, demands=_with_followers(self.spec, demands), capacity_given=True)

    def with_jobs(self, jobs: SeparateJobs) -> "Service":
        return replace(self, demands={**self.demands, self.lead_signal.name: replace(self.lead, jobs=jobs)})

    def under(self, spec: PolicySpec) -> "Service":
        """The same work under another policy. Its signals take over the demands of their name, or else their kind."""
        demands: dict[str, Demand] = {}
        spare = dict(self.demands)
        for signal in spec.signals:
            if signal.name in spare and spare[signal.name].kind is signal.kind:
                demands[signal.name] = spare.pop(signal.name)
        for signal in spec.signals:
            alike = [name for name, demand in spare.items() if demand.kind is signal.kind]
            if signal.name not in demands and alike:
                demands[signal.name] = spare.pop(alike[0])
        lead = next((name for name, demand in demands.items() if demand is self.lead), None)
        if lead is None:
            signal = lead_signal(spec)
            lead, demands[signal.name] = signal.name, replace(_follower(signal, self.lead, share=1.0), follows=False)
        return replace(self, spec=spec, demands=_with_followers(spec, {lead: demands[lead]} | demands))


def service(key: Key, spec: PolicySpec, loads: Mapping[str, Load], *, capacity: float | None = None) -> Service:
    """A workload given load for some signals, by name. `capacity` is for the first, which the rest follow."""
    demands = {}
    for name, load in loads.items():
        signal = lead_signal(spec, name)
        each = policy_capacity(signal) or max(load.values) / (spec.max_replicas * PEAK_SHARE_OF_MAX)
        demands[name] = Demand(signal.kind, load, each or NOMINAL_CAPACITY)
    guessed = Service(key, spec, _with_followers(spec, demands))
    return guessed if capacity is None else guessed.with_capacity(capacity)


def _with_followers(spec: PolicySpec, demands: dict[str, Demand]) -> dict[str, Demand]:
    lead = next(iter(demands.values()))
    return demands | {s.name: _follower(s, lead, FOLLOWER_SHARE) for s in spec.signals if s.name not in demands}


def _follower(signal: Signal, lead: Demand, share: float) -> Demand:
    capacity = default_capacity(signal)
    return Demand(signal.kind, lead.load, capacity, lead.scale * share * capacity / lead.capacity, follows=True)


@dataclass(frozen=True)
class Outage:
    """A time in which the share `failing` of calls hang for `slowdown` times as long as usual, and then fail."""

    start: int
    end: int
    failing: float
    slowdown: float


@dataclass(frozen=True)
class Caller:
    """A workload's use of a dependency."""

    cost_per_replica: float = 1.0
    breaker: str | None = None


@dataclass(frozen=True)
class Dependency:
    """Something that workloads call. Ready replicas that do not fit in its limit are refused, and fail."""

    name: str
    callers: Mapping[Key, Caller]
    limit: float | None = None
    outages: Sequence[Outage] = ()
    breaker_delay: float = 20.0


@dataclass(frozen=True)
class Quota:
    """A ResourceQuota: pods beyond it are not created, and room goes to whoever asks first."""

    limit: float
    costs: Mapping[Key, float]
    """What a pod of each member takes of the limit."""


@dataclass(frozen=True)
class World:
    """Everything that a run is made from. The same world always gives the same results."""

    services: Sequence[Service]
    start: int
    """Epoch seconds at second 0."""
    duration: float
    bulkheads: Mapping[Key, BulkheadSpec] = field(default_factory=dict)
    dependencies: Sequence[Dependency] = ()
    quotas: Sequence[Quota] = ()
    startup: int = DEFAULT_STARTUP
    scrape_interval: int = DEFAULT_SCRAPE_INTERVAL
    notes: Sequence[str] = ()
    """Sentences for the user: what was assumed, repaired or left out in making this world."""
    contradictions: Sequence[str] = ()
    """Sentences on where a replay's record does not fit this world. With any, no goal counts as met."""

    def under(self, policies: Mapping[Key, PolicySpec]) -> "World":
        """The same events, with other policies for some workloads."""
        was = {service.key: service.spec for service in self.services}

        def guarded(key: Key, caller: Caller) -> Caller:
            # A breaker that only the other policy has takes over a dependency that would be left without one.
            names = [breaker.name for breaker in policies.get(key, was[key]).breakers]
            added = [name for name in names if all(name != breaker.name for breaker in was[key].breakers)]
            return replace(caller, breaker=added[0]) if added and caller.breaker not in names else caller

        return replace(
            self,
            services=[each.under(policies[each.key]) if each.key in policies else each for each in self.services],
            dependencies=[
                replace(each, callers={key: guarded(key, caller) for key, caller in each.callers.items()})
                for each in self.dependencies
            ],
        )

    def name_of(self, key: Key) -> str:
        """A policy's name, with its namespace where that is needed to tell it from another."""
        return "/".join(key) if self._namesakes[key[1]] > 1 else key[1]

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(service.key[1] for service in self.services)


def check_length(duration: float, scrape_interval: int, workloads: int, *, source: str = "") -> None:
    """Refuse a simulation that would not end in reasonable time."""
    if duration > MAX_DAYS * 86400:
        raise InputError(
            f"{format_duration(duration)} is too long to simulate; the limit is {MAX_DAYS}d", source=source
        )
    each = ceil(duration / scrape_interval)
    for scrapes, limit, what in (
        (each, MAX_SCRAPES_EACH, "one workload"),
        (each * workloads, MAX_SCRAPES, "all workloads"),
    ):
        if scrapes > limit:
            cause = f"{format_duration(duration)} makes {scrapes:,} scrapes of {what}, and the limit is {limit:,}"
            raise InputError(f"{cause}; simulate less, or raise --scrape-interval", source=source)
