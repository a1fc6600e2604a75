"""What is kept of each kind of object, other than workloads and pods."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from sys import intern
from typing import Generic, TypeVar

from kubernetes.utils import parse_quantity
from pydantic import BaseModel, ValidationError

from seawall.api import names
from seawall.api.bulkhead import BulkheadSpec, ClusterBulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import BULKHEADS, CLUSTER_BULKHEADS, POLICIES, Kind
from seawall.kube.selectors import Selector

Spec = TypeVar("Spec", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Invalid:
    """A spec that the API server accepted and Seawall does not, such as one with bad PromQL."""

    message: str
    spec: Json

    @property
    def observes(self) -> bool:
        return self.spec.get("mode") == "Observe"


@dataclass(frozen=True, slots=True, kw_only=True)
class Resource(Generic[Spec]):
    """A ScalingPolicy, a Bulkhead or a ClusterBulkhead."""

    kind: Kind
    uid: str
    generation: int
    created: str
    spec: Spec | None
    """The spec in force. After an invalid edit that is the last valid one, or None if none is known."""
    invalid: Invalid | None
    pin: str | None
    status: str
    """As JSON text, which takes a fifth of the memory and is seldom read."""
    controller: str
    """The Lease of the controller that wrote the status."""


@dataclass(frozen=True, slots=True)
class Autoscaler:
    group: str
    kind: str
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Budget:
    selector: Selector
    min_available: int


@dataclass(frozen=True, slots=True)
class Quota:
    room: Mapping[str, Decimal]
    """What is left of each resource."""


@dataclass(frozen=True, slots=True)
class ConfigMap:
    version: str
    data: Mapping[str, str]


def slim_policy(body: Json, before: Resource[PolicySpec] | None) -> Resource[PolicySpec] | None:
    policy = _slim_resource(POLICIES, PolicySpec, body, before)
    if policy and policy.spec and policy.invalid and policy.invalid.observes and policy.spec.mode != "Observe":
        # Whatever else is wrong with an edit, it can tell Seawall to stop.
        return replace(policy, spec=policy.spec.model_copy(update={"mode": "Observe"}))
    return policy


def is_unedited(client: Client, key: tuple[str, str], cached: Resource[PolicySpec]) -> bool:
    """Whether the server still has this policy, with the same spec and pin."""
    try:
        live = slim_policy(client.get(POLICIES.path(*key)), cached)
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return live is not None and (live.uid, live.generation, live.pin) == (cached.uid, cached.generation, cached.pin)


def slim_bulkhead(body: Json, before: Resource[BulkheadSpec] | None) -> Resource[BulkheadSpec] | None:
    if body["metadata"].get("namespace"):
        return _slim_resource(BULKHEADS, BulkheadSpec, body, before)
    return _slim_resource(CLUSTER_BULKHEADS, ClusterBulkheadSpec, body, before)


def _slim_resource(kind: Kind, model: type[Spec], body: Json, before: Resource[Spec] | None) -> Resource[Spec] | None:
    metadata, status = body["metadata"], body.get("status") or {}
    if "deletionTimestamp" in metadata:
        return None  # Only someone else's finalizer keeps it.
    if before and before.uid != metadata["uid"]:
        before = None
    if before and before.generation == metadata["generation"]:
        spec, invalid = before.spec, before.invalid
    elif isinstance(parsed := _parse(model, body.get("spec") or {}), Invalid):
        spec, invalid = before.spec if before else None, parsed
    else:
        spec, invalid = parsed, None
    return Resource(
        kind=kind,
        uid=metadata["uid"],
        generation=metadata["generation"],
        created=metadata["creationTimestamp"],
        spec=spec or _last_valid(model, status),
        invalid=invalid,
        pin=metadata.get("annotations", {}).get(names.PIN_ANNOTATION),
        status=json.dumps(status, separators=(",", ":")),
        controller=intern(status.get("controller", "")),
    )


def _last_valid(model: type[Spec], status: Json) -> Spec | None:
    with suppress(KeyError, ValueError):
        spec = _parse(model, json.loads(status["lastValidSpec"]))
        return None if isinstance(spec, Invalid) else spec
    return None


def _parse(model: type[Spec], spec: Json) -> Spec | Invalid:
    try:
        return model.model_validate(spec)
    except ValidationError as error:
        causes = (
            f"{'.'.join(map(str, ('spec', *cause['loc'])))}: {cause['msg'].removeprefix('Value error, ')}"
            for cause in error.errors()[:5]
        )
        return Invalid("; ".join(causes), spec)
    except Exception as error:  # Whatever one spec does to a validator, the watch of all the others must go on.
        return Invalid(f"spec: cannot be read: {error!r}", spec)


def slim_autoscaler(body: Json, _: Autoscaler | None) -> Autoscaler:
    metadata, target = body["metadata"], body["spec"]["scaleTargetRef"]
    description = f"HorizontalPodAutoscaler {metadata['name']}"
    for owner in metadata.get("ownerReferences", ()):
        if owner["kind"] == "ScaledObject":
            description += f" (of KEDA's ScaledObject {owner['name']})"
    group = target.get("apiVersion", "").rpartition("/")[0]
    if group in ("", "extensions"):  # Old ways to name the workloads that are now in apps.
        group = "" if target["kind"] == "ReplicationController" else "apps"
    return Autoscaler(group, target["kind"], target["name"], description)


def slim_budget(body: Json, _: Budget | None) -> Budget | None:
    spec = body.get("spec", {})
    if not isinstance(spec.get("minAvailable"), int) or spec.get("selector") is None:
        return None  # A percentage shrinks with the workload, so it sets no floor.
    return Budget(Selector.from_object(spec["selector"]), spec["minAvailable"])


def slim_quota(body: Json, _: Quota | None) -> Quota | None:
    hard, used = (body.get("status", {}).get(part, {}) for part in ("hard", "used"))
    if body.get("spec", {}).keys() & {"scopes", "scopeSelector"}:
        return None  # It may not apply to the target's pods. A Deployment says so itself if it does.
    return Quota({name: parse_quantity(limit) - parse_quantity(used.get(name, 0)) for name, limit in hard.items()})


def slim_config_map(body: Json, _: ConfigMap | None) -> ConfigMap:
    return ConfigMap(body["metadata"]["resourceVersion"], body.get("data") or {})
