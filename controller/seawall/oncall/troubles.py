"""What is wrong with a policy, in a word each, worst first."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from seawall.decision.outcome import Cause
from seawall.oncall.objects import Policy
from seawall.oncall.wording import describe_capacity, epoch, replicas, when

LARGE_DRIFT = -0.3
"""As in the alert SeawallCapacityBelowPolicy."""


class State(StrEnum):
    """In the order of their urgency. The values are in `status -o json`."""

    PARKED_WITH_LOAD = "parked with load"
    SATURATED = "saturated"
    HELD_BACK = "held back"
    NOT_READY = "not ready"
    BLIND = "blind"
    PODS_NOT_SCRAPED = "pods not scraped"
    IMPLAUSIBLE = "implausible reading"
    BREAKER_OPEN = "breaker open"
    DEGRADED = "degraded"
    UNSEEN = "unseen"
    SLOWER = "slower"
    WARNING = "warning"
    PINNED = "pinned"
    PARKED = "parked"
    STANDING_DOWN = "standing down"


URGENCY = {state: rank for rank, state in enumerate(State)}


class Trouble(NamedTuple):
    state: State
    message: str


def troubles(policy: Policy, now: float) -> list[Trouble]:
    found = [*_of_the_count(policy, now), *_of_the_signals(policy), *_of_the_rest(policy)]
    return sorted(found, key=lambda trouble: URGENCY[trouble.state])


def _of_the_count(policy: Policy, now: float) -> Iterator[Trouble]:
    status, limited = policy.status, policy.condition("Limited", "True")
    if status.limit == Cause.PARKED:
        yield Trouble(State.PARKED_WITH_LOAD if limited else State.PARKED, status.reason or "")
    elif limited:
        yield Trouble(State.HELD_BACK, limited.message)
    if status.pin:
        yield Trouble(State.PINNED, f"{replicas(status.pin.replicas)} until {when(epoch(status.pin.until), now)}")


def _of_the_signals(policy: Policy) -> Iterator[Trouble]:
    if saturated := policy.condition("Saturated", "True"):
        yield Trouble(State.SATURATED, saturated.message)
    if unread := policy.condition("MetricsAvailable", "False"):
        yield Trouble(State.PODS_NOT_SCRAPED if unread.reason == "PodsNotScraped" else State.BLIND, unread.message)
    if policy.status.limit == Cause.IMPLAUSIBLE:
        yield Trouble(State.IMPLAUSIBLE, policy.status.reason or "")
    for signal in policy.status.signals or ():
        if (capacity := signal.capacity) and capacity.drift is not None and capacity.drift < LARGE_DRIFT:
            words = describe_capacity(capacity.per_replica, capacity.source, capacity.drift)
            yield Trouble(State.SLOWER, f"{signal.name}: {words}")


def _of_the_rest(policy: Policy) -> Iterator[Trouble]:
    if not_ready := policy.condition("Ready", "False"):
        yield Trouble(State.STANDING_DOWN if not_ready.reason == Cause.RIVAL else State.NOT_READY, not_ready.message)
    if incident := policy.condition("BreakerOpen", "True"):
        yield Trouble(State.BREAKER_OPEN, incident.message)
    if degraded := policy.degraded_flags:
        yield Trouble(State.DEGRADED, policy.overload or f"degraded flags: {', '.join(degraded)}")
    if policy.unseen:
        yield Trouble(State.UNSEEN, policy.unseen)
    for fault in policy.faults:
        yield Trouble(State.WARNING, fault.message)
