"""What has the last word over demand and the holds, each overruling the one before."""

from seawall.api.pin import Pin, timestamp
from seawall.api.policy import PolicySpec
from seawall.decision.outcome import Cause, Choice, OpenQuota
from seawall.decision.phrase import Phrase

PARKED = Choice(0, Cause.PARKED, Phrase("parked: someone set it to 0 replicas, and it stays there until they raise it"))


def under_ceilings(choice: Choice, spec: PolicySpec, quota: OpenQuota | None) -> Choice:
    if quota and quota.replicas <= min(choice.replicas, spec.max_replicas):
        template = "breaker {} is open, and its whenOpen.maxReplicas is {} ({})"
        return Choice(quota.replicas, Cause.OPEN_QUOTA, Phrase(template, quota.breaker, quota.replicas, choice.why))
    if choice.replicas > spec.max_replicas:
        why = Phrase("{}, but maxReplicas is {}", choice.why, spec.max_replicas)
        return Choice(spec.max_replicas, Cause.MAX_REPLICAS, why)
    return choice


def pinned(choice: Choice, pin: Pin | None) -> Choice:
    if not pin:
        return choice
    template = "pinned at {} until {} (otherwise {}: {})"
    why = Phrase(template, pin.replicas, timestamp(pin.until), choice.replicas, choice.why)
    return Choice(pin.replicas, Cause.PIN, why)


def above_floor(choice: Choice, spec: PolicySpec) -> Choice:
    if choice.replicas >= spec.min_replicas:
        return choice
    return Choice(
        spec.min_replicas, Cause.MIN_REPLICAS, Phrase("minReplicas is {} ({})", spec.min_replicas, choice.why)
    )


def standing_down(choice: Choice, rival: str) -> Choice:
    template = "standing down: {} also scales this workload (Seawall would have {}: {})"
    return Choice(choice.replicas, Cause.RIVAL, Phrase(template, rival, choice.replicas, choice.why))


def paused(choice: Choice, count: int, why: str) -> Choice:
    return Choice(count, Cause.PAUSED, Phrase("paused: {} (otherwise {}: {})", why, choice.replicas, choice.why))
