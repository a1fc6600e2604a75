"""The metrics of each policy, in Prometheus's text format.

They are written directly, since a large fleet has tens of thousands and the client library takes several times as long.
A state that is rare has a series only while it lasts, which keeps a healthy policy's series few.
"""

from collections.abc import Iterable, Iterator

from seawall.api.signals import USUAL_UTILIZATION, Signal
from seawall.decision.outcome import CapacitySource, Cause, Decision, SignalNeed
from seawall.reconcile.policy_record import PolicyRecord
from seawall.reconcile.report import conditions
from seawall.reconcile.report.policy_status import configuration_problem

Sample = tuple[str, str, float | None]
"""A metric, its labels after `namespace` and `policy`, and its value. With no value there is no series."""

_LAST_CHANGE_SECONDS = 300
"""How long a change stays among the metrics: several scrapes, at any usual interval."""
MEANINGS = {
    "policy_ready": "Whether the policy's configuration works.",
    "policy_current_replicas": "The workload's count, whoever set it.",
    "policy_ready_replicas": "How many replicas are ready.",
    "policy_desired_replicas": "The count that Seawall wants, or would have set.",
    "policy_needed_replicas": "What load asks for, before any limit or hold.",
    "policy_filled_replicas": "How many replicas the present load would fill, with no headroom.",
    "policy_cause": "What sets the count.",
    "policy_last_change_timestamp_seconds": "When Seawall last changed the count, or would have, if that is recent.",
    "policy_observing": "Seawall only observes the workload, or stands down.",
    "policy_rival": "Another autoscaler has the workload.",
    "policy_limited": "Something keeps the workload under its need.",
    "policy_overloaded": "Demand is above what the ready replicas can serve.",
    "policy_degraded": "Whether a flag is at its degraded value.",
    "signal_value": "The signal's latest reading.",
    "signal_replicas": "The replicas that the signal asks for.",
    "signal_blind": "Whether the signal has no data.",
    "signal_missing_pods": "Ready pods that are not being scraped.",
    "signal_implausible": "The reading is implausible, and is followed only in part.",
    "signal_saturated": "The pods are full, so the demand may be far above the reading.",
    "signal_objective_missed": "No headroom that Seawall may choose meets maxUnserved.",
    "signal_capacity": "The most load that one replica can serve.",
    "signal_capacity_drift": "A learnt capacity over the policy's own figure, less 1.",
    "breaker_open": "Whether the breaker opened and has not recovered.",
}


def exposition(policies: Iterable[PolicyRecord], wall: float) -> str:
    families = {
        name: [f"# HELP seawall_{name} {meaning}\n# TYPE seawall_{name} gauge\n"] for name, meaning in MEANINGS.items()
    }
    for policy in policies:
        namespace, name = policy.key
        whose = f'{{namespace="{namespace}"{_label("policy", name)}'
        for metric, labels, value in _samples(policy, wall):
            if value is not None:
                families[metric].append(f"seawall_{metric}{whose}{labels}}} {value + 0}\n")  # True + 0 is 1.
    return "".join("".join(lines) for lines in families.values())


def _label(name: str, value: str) -> str:
    escaped = value.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f',{name}="{escaped}"'


def _samples(policy: PolicyRecord, wall: float) -> Iterator[Sample]:
    # The pass thread may replace these at any moment, so each is read once.
    seen, decision, change = policy.observation, policy.decision, policy.last_change
    if decision or policy.problem:
        yield "policy_ready", "", not configuration_problem(policy)
    if seen:
        yield "policy_current_replicas", "", seen.workload.replicas
        yield "policy_ready_replicas", "", seen.workload.ready
        if seen.rival:
            yield "policy_rival", _label("rival", seen.rival), 1
    if change and wall - change.wall < _LAST_CHANGE_SECONDS:
        yield "policy_last_change_timestamp_seconds", _label("cause", change.cause), round(change.wall, 3)
    if decision:
        # Not `decision.acts`: a parked workload is still Seawall's, and its time counts as limited.
        if not policy.active or (seen and seen.rival):
            yield "policy_observing", "", 1
        yield from _decided(policy, decision)


def _decided(policy: PolicyRecord, decision: Decision) -> Iterator[Sample]:
    yield "policy_desired_replicas", "", decision.replicas
    yield "policy_needed_replicas", "", decision.need
    yield "policy_cause", _label("cause", decision.cause), 1
    yield "policy_degraded", "", decision.degraded
    if decision.overloaded:
        yield "policy_overloaded", "", 1
    if limit := conditions.limit(decision, policy.obstacle):
        yield "policy_limited", _label("reason", limit), 1
    if spec := policy.spec:
        filled = [_filled(signal, need) for signal, need in zip(spec.signals, decision.signals, strict=False)]
        yield "policy_filled_replicas", "", max((each for each in filled if each is not None), default=None)
    for need in decision.signals:
        yield from _signal(need)
    for breaker in decision.breakers:
        yield "breaker_open", _label("breaker", breaker.name), breaker.incident


def _filled(signal: Signal, need: SignalNeed) -> float | None:
    """A queue is never full, so there it is the replicas that drain it in time."""
    if need.value is None:
        return None
    if signal.queue_depth:
        return need.replicas
    if need.capacity and need.capacity.per_replica:
        return round(need.value / need.capacity.per_replica, 3)
    target = signal.source.target_per_replica
    return round(need.value * USUAL_UTILIZATION / target, 3) if target else None


def _signal(need: SignalNeed) -> Iterator[Sample]:
    signal = _label("signal", need.name)
    yield "signal_value", signal, need.value
    yield "signal_replicas", signal, need.replicas
    yield "signal_blind", signal, need.blind
    if need.missing_pods:
        yield "signal_missing_pods", signal, need.missing_pods
    if need.cause is Cause.IMPLAUSIBLE:
        yield "signal_implausible", signal, 1
    if need.saturated:
        yield "signal_saturated", signal, 1
    if need.objective_missed:
        yield "signal_objective_missed", signal, 1
    if capacity := need.capacity:
        yield "signal_capacity", signal + _label("source", capacity.source), capacity.per_replica
        if capacity.source is not CapacitySource.POLICY:
            yield "signal_capacity_drift", signal, capacity.drift
