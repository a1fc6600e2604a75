"""Fixing one workload's count for a while, and seeing that the controller has done so."""

import time
from collections.abc import Callable, Iterator

from seawall.api.base import MAX_REPLICAS
from seawall.api.durations import parse_duration
from seawall.api.names import PIN_ANNOTATION
from seawall.api.pin import Pin, timestamp
from seawall.api.status import PinStatus, PolicyStatus
from seawall.errors import InputError
from seawall.kube.client import Client
from seawall.kube.kinds import POLICIES
from seawall.oncall.access import get_policy
from seawall.oncall.wording import replicas, when

_CONFIRM_SECONDS = 15
_LONGEST_DAYS = 365


class NotInForceError(Exception):
    """The annotation was written, but the count is not what was asked for."""


def pin(client: Client, namespace: str, name: str, count: int, duration: str) -> Iterator[str]:
    """Lines for the user, each as soon as it is true. Raises NotInForceError."""
    seconds = _seconds(duration)
    if count > MAX_REPLICAS:
        raise InputError(f"a pin is at most {MAX_REPLICAS} replicas")
    spec = get_policy(client, namespace, name)["spec"]
    if spec["mode"] == "Observe":
        raise InputError(f"{name} is in Observe mode and scales nothing, so a pin would have no effect")
    if count < spec["minReplicas"]:
        raise InputError(
            f"{name} has minReplicas: {spec['minReplicas']}, which holds against a pin. Lower it first or, to stop "
            "the workload, scale it to 0 with kubectl; Seawall then leaves it there"
        )
    now = time.time()
    wanted = Pin(count, now + seconds)
    _annotate(client, namespace, name, str(wanted))
    yield f"Pinned {namespace}/{name} at {replicas(count)} until {when(wanted.until, now)}."
    if count > spec["maxReplicas"]:
        yield f"That is above its maxReplicas of {spec['maxReplicas']}, which a pin overrides."
    yield f"To end it sooner: seawall pin {name} --release -n {namespace}"

    expected = PinStatus(replicas=count, until=timestamp(wanted.until))
    explain = f"See: seawall explain {name} -n {namespace}"

    def overruled(status: PolicyStatus) -> bool:
        return status.rival is not None or status.desired_replicas != count

    status = _wait(
        client, namespace, name, lambda s: s.pin == expected and (overruled(s) or s.current_replicas == count)
    )
    if status.pin != expected:
        raise NotInForceError(f"No controller took up the pin in {_CONFIRM_SECONDS}s. {explain}")
    if overruled(status) or status.current_replicas != count:
        raise NotInForceError(f"The pin is not in force: {status.reason}.\n{explain}")
    yield f"The workload is now set to {replicas(count)}."


def release(client: Client, namespace: str, name: str) -> str:
    if PIN_ANNOTATION not in get_policy(client, namespace, name)["metadata"].get("annotations", {}):
        return f"Nothing to release: {namespace}/{name} is not pinned."
    _annotate(client, namespace, name, None)
    return f"Released {namespace}/{name}. Its count follows load again."


def _seconds(duration: str) -> float:
    try:
        seconds = parse_duration(duration)
    except ValueError as error:
        raise InputError(str(error), field="--for") from None
    if not 1 <= seconds <= _LONGEST_DAYS * 86400:
        raise InputError(f"must be from 1s to {_LONGEST_DAYS}d; for longer, change the policy", field="--for")
    return seconds


def _annotate(client: Client, namespace: str, name: str, text: str | None) -> None:
    client.patch(POLICIES.path(namespace, name), {"metadata": {"annotations": {PIN_ANNOTATION: text}}})


def _wait(client: Client, namespace: str, name: str, settled: Callable[[PolicyStatus], bool]) -> PolicyStatus:
    """The first status that is settled, or else the last one."""
    deadline = time.monotonic() + _CONFIRM_SECONDS
    while True:
        status = PolicyStatus.model_validate(get_policy(client, namespace, name).get("status", {}))
        if settled(status) or time.monotonic() > deadline:
            return status
        time.sleep(0.25)
