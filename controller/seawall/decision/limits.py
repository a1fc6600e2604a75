"""What has the last word over demand and the holds, each overruling the one before."""

from seawall.api.pin import Pin, timestamp
from seawall.api.policy import PolicySpec
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase

PARKED: Choice = 0, Cause.PARKED, Phrase("parked: someone set it to 0 replicas, and it stays there until they raise it")


def within_limits(choice: Choice, spec: PolicySpec, quota: tuple[int, str] | None, pin: Pin | None) -> Choice:
    """`quota` is the whenOpen.maxReplicas in force, with its breaker's name."""
    replicas, cause, why = choice
    if replicas > spec.max_replicas:
        replicas, cause = spec.max_replicas, Cause.MAX_REPLICAS
        why = Phrase("{}, but maxReplicas is {}", why, replicas)
    if quota and replicas >= quota[0]:
        replicas, cause = quota[0], Cause.OPEN_QUOTA
        why = Phrase("breaker {} is open, and its whenOpen.maxReplicas is {} ({})", quota[1], replicas, choice[2])
    if pin:
        why = Phrase("pinned at {} until {} (otherwise {}: {})", pin.replicas, timestamp(pin.until), replicas, why)
        replicas, cause = pin.replicas, Cause.PIN
    if replicas < spec.min_replicas:
        replicas, cause = spec.min_replicas, Cause.MIN_REPLICAS
        why = Phrase("minReplicas is {} ({})", replicas, why)
    return replicas, cause, why


def standing_down(choice: Choice, rival: str) -> Choice:
    template = "standing down: {} also scales this workload (Seawall would have {}: {})"
    return choice[0], Cause.RIVAL, Phrase(template, rival, choice[0], choice[2])


def paused(choice: Choice, count: int, why: str) -> Choice:
    return count, Cause.PAUSED, Phrase("paused: {} (otherwise {}: {})", why, choice[0], choice[2])
