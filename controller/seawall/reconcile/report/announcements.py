"""The Events and log lines that a change of status calls for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seawall.api.status import Condition, PolicyStatus

_HEALTHY = {"Ready": "True", "MetricsAvailable": "True"}
_TOLD_ANOTHER_WAY = ("BreakerOpen", "Stalled")
_RECOVERIES = {"Ready": "Ready", "MetricsAvailable": "MetricsRestored"}


class Announcement(NamedTuple):
    reason: str
    message: str
    warning: bool


def of_conditions(before: Sequence[Condition] | None, after: Sequence[Condition] | None) -> Iterator[Announcement]:
    earlier = {condition.type: condition for condition in before or ()}
    for now in after or ():
        was = earlier.get(now.type)
        if now.type in _TOLD_ANOTHER_WAY or now.status == "Unknown" or (was and was.reason == now.reason):
            continue
        if now.status != _HEALTHY.get(now.type, "False"):
            yield Announcement(now.reason, now.message, warning=True)
        elif was and was.status == "False" and now.type in _RECOVERIES:
            yield Announcement(_RECOVERIES[now.type], now.message, warning=False)


def of_policy(before: PolicyStatus, after: PolicyStatus, normal_flags: dict[str, str]) -> Iterator[Announcement]:
    yield from of_conditions(before.conditions, after.conditions)
    if after.desired_replicas is None:
        return
    in_incident = {breaker.name for breaker in before.breakers or () if breaker.incident}
    for breaker in after.breakers or ():
        if breaker.incident != (breaker.name in in_incident):
            reason = "BreakerOpened" if breaker.incident else "BreakerRecovered"
            yield Announcement(reason, f"{breaker.name}: {breaker.message}", warning=breaker.incident)
    switched = {
        name: value for name, value in (after.flags or {}).items() if value != (before.flags or {}).get(name, value)
    }
    if switched:
        degraded = not switched.items() <= normal_flags.items()
        message = ", ".join(f"{name}={value}" for name, value in switched.items())
        yield Announcement("FlagsDegraded" if degraded else "FlagsRestored", message, warning=degraded)
    if after.pin and after.pin != before.pin:
        yield Announcement("Pinned", f"pinned at {after.pin.replicas} until {after.pin.until}", warning=False)
    elif before.pin and not after.pin:
        yield Announcement("Unpinned", f"no longer pinned at {before.pin.replicas}", warning=False)
