"""A policy's status, from what is known of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from seawall.api.pin import timestamp
from seawall.api.status import BreakerStatus, CapacityStatus, NextScaleIn, PinStatus, PolicyStatus, SignalStatus
from seawall.decision import outcome
from seawall.decision.outcome import DEMANDS, CapacityReport, Decision, SignalNeed
from seawall.reconcile.apply.flag_data import plain
from seawall.reconcile.policy_record import PolicyRecord
from seawall.reconcile.problem import Problem
from seawall.reconcile.report import conditions
from seawall.reconcile.report.conditions import Finding

RECENT_CHANGES = 5
OBSERVING = "only observing: "
_OVERWRITES_WORTH_REPORTING = 2
_READ_AT_LASTS_SECONDS = 60.0  # Until then, a status that is otherwise the same is not worth a write.
_LAST_TIME = 2.5e11  # A timestamp's year has four digits.


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a status says that the policy's own record does not hold."""

    wall: float
    wall_offset: float
    controller: str
    next_scale_in: outcome.NextScaleIn | None
    flags_problem: Problem | None
    rights_missing: list[str]


def summary(policy: PolicyRecord, decision: Decision) -> tuple[object, ...]:
    """Differs from the last decision's whenever the status may have news. It runs for every decision."""
    return (
        decision.replicas,
        decision.limited and decision.cause,
        decision.flags,
        policy.state,
        [(need.blind, need.missing_pods > 0, need.saturated, need.objective_missed) for need in decision.signals],
        [(breaker.state, breaker.incident, breaker.warning) for breaker in decision.breakers],
    )


def is_news(before: PolicyStatus, after: PolicyStatus) -> bool:
    def facts(status: PolicyStatus) -> tuple[object, ...]:
        return (
            (status.observed_generation, status.current_replicas, status.desired_replicas, status.recent_changes),
            (status.flags, status.pin, status.rival, status.state, status.last_valid_spec),
            [(breaker.state, breaker.incident) for breaker in status.breakers or ()],
        )

    return facts(before) != facts(after) or conditions.have_news(before.conditions, after.conditions)


def draft(policy: PolicyRecord, context: Context, before: PolicyStatus) -> PolicyStatus:
    findings = [*_findings(policy), *_warnings(policy, context)]
    status = PolicyStatus(
        observed_generation=policy.generation,
        reason=policy.problem.message if policy.problem else None,
        recent_changes=[*policy.unreported, *(before.recent_changes or ())][:RECENT_CHANGES] or None,
        conditions=conditions.stamp(findings, before.conditions, policy.generation, timestamp(context.wall)),
        controller=context.controller,
        last_valid_spec=policy.spec.model_dump_json(exclude_unset=True) if policy.spec and policy.invalid else None,
        state=before.state if policy.state is None else policy.state or None,
    )
    decision, seen = policy.decision, policy.observation
    if not decision or not seen:
        return status
    limit = policy.obstacle.reason if policy.obstacle else None if decision.cause in DEMANDS else decision.cause.value
    pin = seen.pin if seen.pin and seen.pin.until > context.wall else None
    decided = {
        "current_replicas": seen.workload.replicas,
        "ready_replicas": seen.workload.ready,
        "desired_replicas": decision.replicas,
        "reason": _reason(policy, decision),
        "limit": limit,
        "next_scale_in": _next_scale_in(context),
        "signals": [_signal(need) for need in decision.signals],
        "breakers": [
            BreakerStatus(name=b.name, state=b.state.value, incident=b.incident, message=str(b.detail))
            for b in decision.breakers
        ]
        or None,
        "flags": {name: plain(value) for name, value in decision.flags.items()} or None,
        "pin": PinStatus(replicas=pin.replicas, until=timestamp(pin.until)) if pin else None,
        "rival": seen.rival,
    }
    status = status.model_copy(update=decided | {"read_at": before.read_at})
    # Times in this format sort as text.
    if status == before and (before.read_at or "") > timestamp(context.wall - _READ_AT_LASTS_SECONDS):
        return status
    return status.model_copy(update={"read_at": timestamp(context.wall)})


def configuration_problem(policy: PolicyRecord) -> Problem | None:
    """Why the policy is not Ready."""
    if policy.invalid:
        return policy.invalid
    if policy.active and policy.observation and (rival := policy.observation.rival):
        return Problem("StandingDown", f"{rival} already scales {policy.target}; delete it and Seawall takes over")
    return policy.problem or policy.write_problem


def _findings(policy: PolicyRecord) -> Iterator[Finding]:
    doing = "scaling" if policy.active else "observing"
    yield from conditions.ready(configuration_problem(policy), f"{doing} {policy.target}")
    if policy.problem:
        yield from conditions.undecided(policy.problem)
    elif policy.decision:
        yield conditions.metrics_available(policy.decision)
        yield conditions.limited(policy.decision, policy.obstacle)
        yield conditions.saturated(policy.decision)
        yield conditions.breaker_open(policy.decision)
        yield from conditions.objective_missed(policy.decision)


def _warnings(policy: PolicyRecord, context: Context) -> Iterator[Finding]:
    if context.flags_problem:
        yield Finding("FlagsBlocked", "True", *context.flags_problem)
    if policy.pin_problem:
        yield Finding("PinIgnored", "True", *policy.pin_problem)
    if policy.choice_problem:
        reason, cause = policy.choice_problem
        message = f"Seawall cannot tell Kubernetes which pods to remove, so a scale-in may remove a busy one: {cause}"
        yield Finding("BusyPodsUnprotected", "True", reason, message)
    if context.rights_missing:
        yield Finding("RightsMissing", "True", "RightsMissing", "; ".join(context.rights_missing))
    if (run := policy.overwrites) and run.times >= _OVERWRITES_WORTH_REPORTING:
        message = (
            f"{run.manager} keeps setting the replicas of {policy.target} ({run.times} times so far); "
            "take `replicas` out of its manifest, or have it ignore that field"
        )
        yield Finding("ReplicasOverwritten", "True", "ReplicasOverwritten", message)


def _reason(policy: PolicyRecord, decision: Decision) -> str:
    parts = [decision.reason, *(problem.message for problem in (policy.obstacle, policy.write_problem) if problem)]
    if policy.invalid:
        parts.append(conditions.LAST_VALID_SPEC)
    return ("" if policy.active else OBSERVING) + "; ".join(parts)[: conditions.MAX_MESSAGE_LENGTH]


def _next_scale_in(context: Context) -> NextScaleIn | None:
    due = context.next_scale_in
    if not due or due.time > _LAST_TIME:
        return None
    return NextScaleIn(time=timestamp(due.time + context.wall_offset), replicas=due.replicas)


def _signal(need: SignalNeed) -> SignalStatus:
    return SignalStatus(
        name=need.name,
        value=None if need.value is None else _rounded(need.value, digits=6),
        replicas=need.replicas,
        message=str(need.why)[: conditions.MAX_MESSAGE_LENGTH],
        capacity=_capacity(need.capacity) if need.capacity else None,
    )


def _capacity(report: CapacityReport) -> CapacityStatus:
    return CapacityStatus(
        per_replica=_rounded(report.per_replica, digits=3),
        source=report.source.value,
        target=_rounded(report.target, digits=3),
        drift=None if report.drift is None else round(report.drift, 2),
    )


def _rounded(number: float, *, digits: int) -> float:
    """More digits would only make a steady figure look changed."""
    return float(f"{number:.{digits}g}")
