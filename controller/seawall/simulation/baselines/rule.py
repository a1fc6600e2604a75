"""What the baselines share: each workload is scaled alone, on a total over a target."""

from collections.abc import Mapping
from math import inf
from typing import Protocol

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.inputs import Key, Observation
from seawall.decision.outcome import Cause, Decision
from seawall.decision.phrase import Phrase
from seawall.simulation.world import QUEUE_TARGET_SECONDS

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


class Metric:
    """Turns readings into a fractional count of replicas: the highest total over its target."""

    def __init__(self, spec: PolicySpec, queue_utilisation: float | None = None) -> None:
        self._targets = [_targets(signal, queue_utilisation) for signal in spec.signals]

    def replicas(self, observation: Observation) -> tuple[float | None, bool]:
        """The count, None if no signal has data, and whether all of them have."""
        highest, complete = None, True
        for reading, (target, arrivals_target) in zip(observation.signals, self._targets, strict=False):
            total = reading.load.value
            arrivals = reading.arrivals.value if reading.arrivals else None
            if total is None or (arrivals_target and arrivals is None):
                complete = False
                continue
            replicas = total / target + (arrivals / arrivals_target if arrivals and arrivals_target else 0.0)
            if highest is None or replicas > highest:
                highest = min(replicas, _MOST_WANTED)
        return highest, complete


def _targets(signal: Signal, queue_utilisation: float | None) -> tuple[float, float | None]:
    """How much of the signal, and of its arrivals, calls for one replica."""
    queue = signal.queue_depth
    if queue and queue.throughput_per_replica:
        if queue_utilisation is None or not queue.arrival_rate_query:
            return queue.throughput_per_replica * QUEUE_TARGET_SECONDS, None
        return queue.throughput_per_replica * queue.drain_within, queue.throughput_per_replica * queue_utilisation
    assert signal.source.target_per_replica is not None
    return signal.source.target_per_replica, None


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
