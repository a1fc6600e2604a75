"""A policy's state in plain words: first the count and its reason, then what needs attention, then the evidence."""

from collections.abc import Iterator

from seawall.api.bulkhead import title_of
from seawall.api.status import PolicyStatus
from seawall.decision.inputs import Key
from seawall.decision.outcome import Cause
from seawall.decision.phrase import number
from seawall.oncall.layout import page
from seawall.oncall.objects import OLD_AFTER_SECONDS, Policy, Quota
from seawall.oncall.situation import Situation
from seawall.oncall.wording import describe_capacity, epoch, held_back, replicas, when

_BREAKER_STATES = {"open": "OPEN", "halfOpen": "HALF-OPEN"}
_MOST_MEMBERS = 5


def explain(situation: Situation, now: float, width: int) -> str:
    policy, status = situation.policy, situation.policy.status
    sections = {
        "Warning": _warnings(situation, now),
        "Now": _counts(policy),
        "Why": filter(None, [status.reason]),
        "Pin": _pin(policy, now),
        "Limits": _limits(policy, now),
        "Signals": _signals(status),
        "Capacity": _capacities(status),
        "Breakers": _breakers(status),
        "Flags": _flags(policy),
        "Quota": (line for quota in situation.quotas for line in _quota(quota, policy.key)),
        "Next scale-in": _next_scale_in(status, now),
        "Changes": _changes(status, now),
    }
    verb, target = "observes" if policy.observes else "scales", policy.spec["scaleTargetRef"]
    return page(f"Policy {'/'.join(policy.key)} {verb} {target['kind']} {target['name']}", sections, width)


def _warnings(situation: Situation, now: float) -> Iterator[str]:
    policy, controller = situation.policy, situation.controller
    if controller and not controller.is_alive(now):
        yield controller.silence(now)
    elif policy.unseen:
        yield policy.unseen
    elif policy.read_at and now - policy.read_at > OLD_AFTER_SECONDS:
        yield (
            f"The readings and the reason are from {when(policy.read_at, now)}. "
            "For newer ones, add: --at now --prometheus-url URL"
        )
    if policy.status.limit == Cause.PAUSED:
        yield "All scaling is paused."
    if ready := policy.condition("Ready", "False"):
        yield f"Not ready since {when(epoch(ready.last_transition_time), now)}: {ready.message}"
    if full := policy.condition("Saturated", "True"):
        yield f"SATURATED since {when(epoch(full.last_transition_time), now)}: {full.message}"
    if policy.overload:
        yield f"OVERLOADED: {policy.overload}"
    # A signal with no data at all says so itself, under Signals.
    if (unread := policy.condition("MetricsAvailable", "False")) and unread.reason != Cause.NO_DATA:
        yield f"A reading is incomplete: {unread.message}"
    for fault in policy.faults:
        yield fault.message


def _counts(policy: Policy) -> Iterator[str]:
    status = policy.status
    current, desired = status.current_replicas, status.desired_replicas
    if current is None:
        return
    ready = "" if status.ready_replicas is None else f", {status.ready_replicas} ready"
    yield replicas(current) + ready + (f", set by {status.rival}" if status.rival else "")
    if desired is not None and (status.rival or policy.observes):
        yield f"Seawall would run {desired}, and changes nothing"
    elif desired not in (None, current):
        yield f"Seawall is setting {desired}"


def _pin(policy: Policy, now: float) -> Iterator[str]:
    if pin := policy.status.pin:
        namespace, name = policy.key
        yield f"{replicas(pin.replicas)} until {when(epoch(pin.until), now)}"
        yield f"To end it sooner: seawall pin {name} --release -n {namespace}"


def _limits(policy: Policy, now: float) -> Iterator[str]:
    if limited := policy.condition("Limited", "True"):
        # Its message is part of the reason, which is shown just above.
        yield held_back(limited.reason, since=when(epoch(limited.last_transition_time), now))
    yield f"minReplicas {policy.spec['minReplicas']}, maxReplicas {policy.spec['maxReplicas']}"


def _signals(status: PolicyStatus) -> Iterator[str]:
    for signal in status.signals or []:
        reading = "NO DATA" if signal.value is None else f"reads {number(signal.value)}"
        asks = "" if signal.replicas is None else f", asks for {signal.replicas}"
        working = signal.message.removeprefix(f"{signal.name}: ")
        yield f"{signal.name}: {reading}{asks} ({working})"


def _capacities(status: PolicyStatus) -> Iterator[str]:
    for signal in status.signals or []:
        if capacity := signal.capacity:
            words = describe_capacity(capacity.per_replica, capacity.source, capacity.drift)
            share = capacity.target / capacity.per_replica if capacity.per_replica else 1
            sized = f"; each is sized for {number(capacity.target)}, which is {share:.0%} of it" if share != 1 else ""
            yield f"{signal.name}: {words}{sized}"


def _breakers(status: PolicyStatus) -> Iterator[str]:
    for breaker in status.breakers or []:
        recovering = ", not yet recovered" if breaker.incident and breaker.state not in _BREAKER_STATES else ""
        yield f"{breaker.name}: {_BREAKER_STATES.get(breaker.state, breaker.state)}{recovering} ({breaker.message})"


def _flags(policy: Policy) -> Iterator[str]:
    normal = policy.degraded_flags
    for name, value in (policy.status.flags or {}).items():
        yield f"{name} = {value}" + (f" (DEGRADED; normally {normal[name]})" if name in normal else "")


def _quota(quota: Quota, policy: Key) -> Iterator[str]:
    yield f"{title_of(quota.key)}: {quota.usage}"
    yield from quota.problems
    members = sorted(
        quota.status.members or [],
        key=lambda member: ((member.namespace or quota.key[0], member.policy) != policy, -member.holds),
    )
    for member in members[:_MOST_MEMBERS]:
        borrowed = f" ({member.borrowed:g} borrowed)" if member.borrowed else ""
        yield f"{member.label} holds {member.holds:g}{borrowed} and wants {member.wants:g}"


def _next_scale_in(status: PolicyStatus, now: float) -> Iterator[str]:
    if due := status.next_scale_in:
        yield f"to {due.replicas} at {when(epoch(due.time), now)}, if load stays as it is"
    elif status.desired_replicas is not None:
        yield "none is due"


def _changes(status: PolicyStatus, now: float) -> Iterator[str]:
    for change in status.recent_changes or []:
        yield f"{when(epoch(change.time), now)}  {change.from_replicas} to {change.to_replicas}: {change.reason}"
