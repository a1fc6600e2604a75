"""A policy's state in plain words: first the count and its reason, then what needs attention, then the evidence."""

import json
import textwrap
from collections.abc import Iterable, Iterator

from seawall.api.status import BulkheadStatus, Condition, PolicyStatus
from seawall.decision.outcome import Cause
from seawall.decision.phrase import number
from seawall.errors import printable
from seawall.kube.client import Json
from seawall.oncall.situation import Situation
from seawall.oncall.wording import epoch, replicas, when

_INDENT = 15
_BREAKER_STATES = {"open": "OPEN", "halfOpen": "HALF-OPEN"}
# These have sections of their own. Any other condition is a fault, and is there only while it is true.
_SHOWN_ELSEWHERE = ("Ready", "Stalled", "MetricsAvailable", "Limited", "BreakerOpen")


def explain(situation: Situation, now: float, width: int) -> str:
    metadata, spec = situation.policy["metadata"], situation.policy["spec"]
    status = PolicyStatus.model_validate(situation.policy.get("status", {}))
    conditions = {condition.type: condition for condition in status.conditions or []}
    target = spec["scaleTargetRef"]
    sections = {
        "Warning": _warnings(situation, status, conditions, now),
        "Now": _counts(spec, status),
        "Why": filter(None, [status.reason]),
        "Pin": _pin(metadata, status, now),
        "Limits": _limits(spec, conditions.get("Limited"), now),
        "Signals": _signals(status),
        "Breakers": _breakers(status),
        "Flags": _flags(spec, status),
        "Quota": (line for bulkhead in situation.bulkheads for line in _quota(bulkhead, metadata["name"])),
        "Next scale-in": _next_scale_in(status, now),
        "Changes": _changes(status, now),
    }
    verb = "observes" if spec["mode"] == "Observe" else "scales"
    heading = f"Policy {metadata['namespace']}/{metadata['name']} {verb} {target['kind']} {target['name']}"
    return "\n".join(
        [heading, "", *(line for title, items in sections.items() for line in _section(title, items, width))]
    )


def _section(title: str, items: Iterable[str], width: int) -> Iterator[str]:
    for item in items:
        yield from textwrap.wrap(
            printable(item),
            width,
            initial_indent=title.ljust(_INDENT),
            subsequent_indent=" " * (_INDENT + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )
        title = ""


def _warnings(
    situation: Situation, status: PolicyStatus, conditions: dict[str, Condition], now: float
) -> Iterator[str]:
    controller = situation.controller
    if controller and not controller.is_alive(now):
        yield (
            f"No controller has led since {when(controller.renewed, now)}, so nothing is scaled and what follows may "
            f"be out of date. See: kubectl get pods -n {controller.home}"
        )
    elif status.observed_generation < 0:
        yield "No controller has seen this policy. Check that Seawall is running and watches this namespace."
    elif status.observed_generation != situation.policy["metadata"]["generation"]:
        yield "The controller has not yet seen the last edit. What follows is from before it."
    if status.limit == Cause.PAUSED:
        yield "All scaling is paused."
    if (ready := conditions.get("Ready")) and ready.status != "True":
        yield f"Not scaling since {when(epoch(ready.last_transition_time), now)}: {ready.message}"
    for condition in conditions.values():
        if condition.type not in _SHOWN_ELSEWHERE and condition.status == "True":
            yield condition.message


def _counts(spec: Json, status: PolicyStatus) -> Iterator[str]:
    current, desired = status.current_replicas, status.desired_replicas
    if current is None:
        return
    ready = "" if status.ready_replicas is None else f", {status.ready_replicas} ready"
    yield replicas(current) + ready + (f", set by {status.rival}" if status.rival else "")
    if desired is not None and (status.rival or spec["mode"] == "Observe"):
        yield f"Seawall would run {desired}, and changes nothing"
    elif desired not in (None, current):
        yield f"Seawall is setting {desired}"


def _pin(metadata: Json, status: PolicyStatus, now: float) -> Iterator[str]:
    if status.pin:
        yield f"{replicas(status.pin.replicas)} until {when(epoch(status.pin.until), now)}"
        yield f"To end it sooner: seawall pin {metadata['name']} --release -n {metadata['namespace']}"


def _limits(spec: Json, limited: Condition | None, now: float) -> Iterator[str]:
    if limited and limited.status == "True":
        # Its message is part of the reason, which is shown just above.
        yield f"HELD BACK ({limited.reason}) since {when(epoch(limited.last_transition_time), now)}"
    yield f"minReplicas {spec['minReplicas']}, maxReplicas {spec['maxReplicas']}"


def _signals(status: PolicyStatus) -> Iterator[str]:
    for signal in status.signals or []:
        reading = "NO DATA" if signal.value is None else f"reads {number(signal.value)}"
        asks = "" if signal.replicas is None else f", asks for {signal.replicas}"
        working = signal.message.removeprefix(f"{signal.name}: ")
        yield f"{signal.name}: {reading}{asks} ({working})"


def _breakers(status: PolicyStatus) -> Iterator[str]:
    for breaker in status.breakers or []:
        recovering = ", not yet recovered" if breaker.incident and breaker.state not in _BREAKER_STATES else ""
        yield f"{breaker.name}: {_BREAKER_STATES.get(breaker.state, breaker.state)}{recovering} ({breaker.message})"


def _flags(spec: Json, status: PolicyStatus) -> Iterator[str]:
    normal = {
        name: flag["normal"] if isinstance(flag["normal"], str) else json.dumps(flag["normal"])
        for breaker in spec.get("breakers", [])
        for name, flag in breaker.get("whenOpen", {}).get("flags", {}).items()
    }
    for name, value in (status.flags or {}).items():
        yield f"{name} = {value}" + (
            "" if normal.get(name, value) == value else f" (DEGRADED; normally {normal[name]})"
        )


def _quota(bulkhead: Json, policy: str) -> Iterator[str]:
    status = BulkheadStatus.model_validate(bulkhead.get("status", {}))
    name, capacity = bulkhead["metadata"]["name"], bulkhead["spec"]["capacity"]
    if status.used is None or status.wanted is None:
        yield f"Bulkhead {name}: capacity {capacity:g}, no status yet"
        return
    yield f"Bulkhead {name}: {status.used:g} of {capacity:g} units in use, {status.wanted:g} wanted"
    members = sorted(status.members or [], key=lambda member: (member.policy != policy, -member.holds))
    for member in members[:5]:
        borrowed = f" ({member.borrowed:g} borrowed)" if member.borrowed else ""
        yield f"{member.policy} holds {member.holds:g}{borrowed} and wants {member.wants:g}"


def _next_scale_in(status: PolicyStatus, now: float) -> Iterator[str]:
    if due := status.next_scale_in:
        yield f"to {due.replicas} at {when(epoch(due.time), now)}, if load stays as it is"
    elif status.desired_replicas is not None:
        yield "none is due"


def _changes(status: PolicyStatus, now: float) -> Iterator[str]:
    for change in status.recent_changes or []:
        yield f"{when(epoch(change.time), now)}  {change.from_replicas} to {change.to_replicas}: {change.reason}"
