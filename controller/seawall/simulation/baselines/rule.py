"""What the baselines share: each workload is scaled alone, on a total over a target."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple, Protocol

from seawall.api.signals import Signal
from seawall.decision.inputs import Key, Observation, SignalReading, Workload
from seawall.decision.outcome import Cause, Decision
from seawall.decision.phrase import Phrase
from seawall.simulation.world import QUEUE_TARGET_SECONDS, Demand, Service

STOCK_UTILIZATION = 0.7
"""The share of a replica's capacity that a baseline aims for when the policy has no target: the usual HPA setting."""

_MOST_WANTED = 1e7
"""Far above any maxReplicas, and small enough to keep sums finite and precise."""


class Rule(Protocol):
    """One workload's autoscaler."""

    wake: float

    def observe(self, now: float, observation: Observation) -> None: ...

    def decide(self, now: float) -> Decision | None:
        """Called at `wake`, which it moves on. None leaves the count as it is."""


class Separately:
    """Runs a rule for each workload. None knows of the others, nor of Bulkheads."""

    def __init__(self, rules: Mapping[Key, Rule]) -> None:
        self._rules = rules
        self.wake = -inf
        self.faults: dict[Key, str] = {}

    def step(self, now: float, observations: Mapping[Key, Observation], /) -> Mapping[Key, Decision]:
        decisions, wake = {}, inf
        for key, observation in observations.items():
            self._rules[key].observe(now, observation)
        for key, rule in self._rules.items():
            if rule.wake <= now and (decision := rule.decide(now)):
                decisions[key] = decision
            if rule.wake < wake:
                wake = rule.wake
        self.wake = wake
        return decisions


class _Target(NamedTuple):
    """How much of each of a signal's queries calls for one replica."""

    total: float
    arrivals: float | None = None
    utilization: float | None = None
    """If given, the rule follows the utilization alone, as an HPA on CPU does."""


class Metric:
    """Turns readings into a fractional count of replicas: the highest total over its target."""

    def __init__(self, service: Service, queue_utilisation: float | None = None) -> None:
        self._targets = [
            _target(signal, service.demands[signal.name], queue_utilisation) for signal in service.spec.signals
        ]

    def replicas(self, observation: Observation) -> tuple[float | None, bool]:
        """The count, None if no signal has data, and whether all of them have."""
        highest, complete = None, True
        for reading, target in zip(observation.signals, self._targets, strict=False):
            replicas = _replicas(reading, target, observation.workload)
            if replicas is None:
                complete = False
            elif highest is None or replicas > highest:
                highest = min(replicas, _MOST_WANTED)
        return highest, complete


def _replicas(reading: SignalReading, target: _Target, workload: Workload) -> float | None:
    if target.utilization:
        utilization = reading.utilization.value if reading.utilization else None
        if utilization is None:
            return None
        replicas = (workload.ready or 0) * utilization / target.utilization
        # Pods that are starting count as idle, but may not turn a scale-out into a scale-in.
        return max(replicas, workload.replicas) if utilization > target.utilization else replicas
    if (total := reading.load.value) is None:
        return None
    if target.arrivals is None:
        return total / target.total
    arrivals = reading.arrivals.value if reading.arrivals else None
    return None if arrivals is None else total / target.total + arrivals / target.arrivals


def _target(signal: Signal, demand: Demand, queue_utilisation: float | None) -> _Target:
    """What a replica really serves is used only where the policy gives no number to aim for."""
    if signal.source.target_per_replica:
        return _Target(signal.source.target_per_replica)
    if not (queue := signal.queue_depth):
        return _Target(
            STOCK_UTILIZATION * demand.capacity, utilization=STOCK_UTILIZATION if signal.utilization_query else None
        )
    throughput = queue.throughput_per_replica or demand.capacity
    if queue_utilisation is None or not queue.arrival_rate_query:
        # Nobody asks for more than one worker for each job.
        return _Target(max(throughput * QUEUE_TARGET_SECONDS, 1.0 if demand.jobs else 0.0))
    return _Target(throughput * queue.drain_within, arrivals=throughput * queue_utilisation)


def change(current: int, replicas: int, why: Phrase) -> Decision:
    return Decision(
        current=current,
        replicas=replicas,
        cause=Cause.DEMAND,
        why=why,
        acts=True,
        need=replicas,
        serving=replicas,
        signals=(),
        breakers=(),
        flags={},
        degraded=False,
        wake=inf,
    )
