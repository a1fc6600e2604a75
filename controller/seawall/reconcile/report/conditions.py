"""The conditions of a policy or a Bulkhead, and the news in a change of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from seawall.api.status import Condition
from seawall.decision.circuit import BreakerState
from seawall.decision.outcome import Decision
from seawall.kube.records import Resource
from seawall.reconcile.problem import INVALID_SPEC, Problem

MAX_MESSAGE_LENGTH = 1024
LAST_VALID_SPEC = "still running on the last valid spec, because this one is invalid"


class Finding(NamedTuple):
    """A condition, before it is given its times."""

    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str = ""


def ready(problem: Problem | None, message: str) -> Iterator[Finding]:
    yield Finding("Ready", "False", *problem) if problem else Finding("Ready", "True", "Configured", message)
    if problem and problem.reason == INVALID_SPEC:
        # GitOps tools wait on Ready=False, but fail at once on this. Only an edit can help.
        yield Finding("Stalled", "True", *problem)


def invalid_spec(resource: Resource[Any]) -> Problem | None:
    if not resource.invalid:
        return None
    return Problem(INVALID_SPEC, (f"{LAST_VALID_SPEC}: " if resource.spec else "") + resource.invalid.message)


def metrics_available(decision: Decision) -> Finding:
    if blind := [str(need.why) for need in decision.signals if need.blind]:
        return Finding("MetricsAvailable", "False", "NoData", f"scale-in is blocked; {'; '.join(blind)}")
    if missing := [
        f"{need.name}: {_pods(need.missing_pods)} not scraped" for need in decision.signals if need.missing_pods
    ]:
        message = f"replicas are kept for the load of the missing pods; {'; '.join(missing)}"
        return Finding("MetricsAvailable", "False", "PodsNotScraped", message)
    return Finding("MetricsAvailable", "True", "AllSignalsRead", "every signal has data")


def _pods(count: int) -> str:
    return "1 ready pod is" if count == 1 else f"{count} ready pods are"


def saturated(decision: Decision) -> Finding:
    if full := [str(need.why) for need in decision.signals if need.saturated]:
        message = f"the pods are full, so the demand may be far above the reading; {'; '.join(full)}"
        return Finding("Saturated", "True", "PodsSaturated", message)
    return Finding("Saturated", "False", "NotSaturated", "nothing shows that the pods are full")


def objective_missed(decision: Decision) -> Iterator[Finding]:
    if names := [need.name for need in decision.signals if need.objective_missed]:
        message = (
            f"{', '.join(names)}: the load rises too suddenly for headroom alone to meet maxUnserved; "
            "raise minReplicas, make the pods start sooner, or allow a higher maxUnserved"
        )
        yield Finding("ObjectiveMissed", "True", "ObjectiveOutOfReach", message)


def limit(decision: Decision, obstacle: Problem | None) -> str | None:
    """What keeps the workload under what its load asks for."""
    return obstacle.reason if obstacle else decision.cause.value if decision.limited else None


def limited(decision: Decision, obstacle: Problem | None) -> Finding:
    if reason := limit(decision, obstacle):
        return Finding("Limited", "True", reason, obstacle.message if obstacle else decision.reason)
    return Finding("Limited", "False", "NotLimited", "nothing keeps the count under what load asks for")


def breaker_open(decision: Decision) -> Finding:
    if incidents := [f"{breaker.name}: {breaker.detail}" for breaker in decision.breakers if breaker.incident]:
        return Finding("BreakerOpen", "True", "BreakerOpened", "; ".join(incidents))
    if unknown := [b for b in decision.breakers if b.state is BreakerState.UNKNOWN]:
        message = "; ".join(f"{breaker.name}: {breaker.warning or breaker.detail}" for breaker in unknown)
        return Finding("BreakerOpen", "Unknown", "BreakerUnknown", message)
    if warnings := [f"{breaker.name}: {breaker.warning}" for breaker in decision.breakers if breaker.warning]:
        return Finding("BreakerOpen", "False", "IncidentAbandoned", "; ".join(warnings))
    if decision.breakers:
        return Finding("BreakerOpen", "False", "BreakersClosed", "every breaker is closed")
    return Finding("BreakerOpen", "False", "NoBreakers", "the policy has no breakers")


def undecided(problem: Problem) -> Iterator[Finding]:
    for kind in ("MetricsAvailable", "Limited", "Saturated", "BreakerOpen"):
        yield Finding(kind, "Unknown", problem.reason)


def stamp(
    findings: Iterable[Finding], before: Sequence[Condition] | None, generation: int, time: str
) -> list[Condition]:
    since = {(condition.type, condition.status): condition.last_transition_time for condition in before or ()}
    return [
        Condition(
            type=finding.type,
            status=finding.status,
            reason=finding.reason,
            message=finding.message[:MAX_MESSAGE_LENGTH],
            last_transition_time=since.get(finding[:2], time),
            observed_generation=generation,
        )
        for finding in findings
    ]


def have_news(before: Sequence[Condition] | None, after: Sequence[Condition] | None) -> bool:
    """Whether more than a message has changed.

    The end of a limit or of saturation can wait, or load that wavers around one would cause a write every second.
    """
    was, now = ({c.type: (c.status, c.reason) for c in conditions or ()} for conditions in (before, after))
    for kind in ("Limited", "Saturated"):
        if was.get(kind, ("",))[0] == "True" and now.get(kind, ("",))[0] == "False":
            del was[kind], now[kind]
    return was != now
