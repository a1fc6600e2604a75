"""A workload as Seawall sees it, and the compare-and-set that changes its count."""

from dataclasses import dataclass
from sys import intern
from typing import NamedTuple, Self

from seawall.api.names import FIELD_MANAGER
from seawall.api.policy import ScaleTargetRef
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import Kind
from seawall.kube.selectors import Selector

_ROLLING_OUT = ("NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")


class Target(NamedTuple):
    namespace: str
    api_version: str
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @classmethod
    def of(cls, namespace: str, reference: ScaleTargetRef) -> Self:
        return cls(namespace, reference.api_version, reference.kind, reference.name)


@dataclass(frozen=True, slots=True)
class Unusable:
    """Why a target cannot be scaled, as a condition's reason and message."""

    reason: str
    message: str
    gone: bool = False
    """It is known not to exist."""


@dataclass(frozen=True, slots=True)
class Scalable:
    kind: Kind
    uid: str
    version: str
    replicas: int
    existing: int
    """Pods that exist and are not terminating."""
    ready: int | None
    selector: Selector | None
    rollout: int | None = None
    """The pods updated so far, while a rollout is under way."""
    pod_labels: tuple[tuple[str, str], ...] = ()
    pod_resources: tuple[tuple[str, str], ...] = ()
    """What each container takes from a ResourceQuota, such as ("requests.cpu", "100m")."""
    other_manager: str = ""
    """The field manager that set the count, unless that was Seawall."""
    creation_failure: str = ""
    """Why pods cannot be created, where the workload says."""
    unset: bool = False
    """A custom resource with no count in its spec."""
    scale_only: bool = False
    """Only its /scale could be read, which does not say how many pods are ready."""

    @property
    def built_in(self) -> bool:
        return self.kind.api_version == "apps/v1"


def slim_workload(kind: Kind, body: Json) -> Scalable:
    """From a Deployment, StatefulSet or ReplicaSet, or a custom resource that follows their conventions."""
    metadata, spec, status = body["metadata"], _mapping(body, "spec"), _mapping(body, "status")
    conditions = _conditions(status)
    template = _mapping(spec, "template")
    built_in = kind.api_version == "apps/v1"
    failure = conditions.get("ReplicaFailure", {})
    return Scalable(
        kind=kind,
        uid=metadata["uid"],
        version=metadata["resourceVersion"],
        replicas=_count(spec, "replicas") or 0,
        existing=_count(status, "replicas") or 0,
        ready=status.get("readyReplicas", 0) if built_in else _count(status, "readyReplicas"),
        selector=Selector.from_object(spec["selector"]) if built_in else None,
        rollout=_rollout(kind, body, conditions.get("Progressing", {}).get("reason", "")),
        pod_labels=tuple((intern(k), str(v)) for k, v in _mapping(_mapping(template, "metadata"), "labels").items()),
        pod_resources=_pod_resources(_mapping(template, "spec")),
        other_manager=_other_manager(metadata),
        creation_failure=str(failure.get("message", "")) if failure.get("status") == "True" else "",
    )


def write_replicas(client: Client, target: Target, seen: Scalable, replicas: int) -> str | None:
    """Set the count if it is still what was seen, and give the new version; None if the workload changed first.

    To remove replicas, nothing at all may have changed, so that a rollout that has only just begun is not missed.
    """
    path = seen.kind.path(target.namespace, target.name, "scale")
    change: Json | list[Json]
    if seen.unset:
        change = {"spec": {"replicas": replicas}}
    else:
        same = ("resourceVersion", seen.version) if replicas < seen.replicas else ("uid", seen.uid)
        change = [
            {"op": "test", "path": f"/metadata/{same[0]}", "value": same[1]},
            {"op": "test", "path": "/spec/replicas", "value": seen.replicas or None},  # A Scale leaves out 0.
            {"op": "add", "path": "/spec/replicas", "value": replicas},
        ]
    try:
        return str(client.patch(path, change)["metadata"]["resourceVersion"])
    except ApiError as error:
        if error.status in (404, 409) or error.failed_test:
            return None
        raise


def _rollout(kind: Kind, body: Json, progress: str) -> int | None:
    spec, status = _mapping(body, "spec"), _mapping(body, "status")
    updated = _count(status, "updatedReplicas") or 0
    outdated = (_count(status, "replicas") or 0) - updated
    if progress == "ProgressDeadlineExceeded":
        under_way = False
    elif kind == Kind("apps/v1", "deployments"):
        # The first revision replaces nothing, however long its pods take to start.
        revision = _mapping(body["metadata"], "annotations").get("deployment.kubernetes.io/revision", "1")
        under_way = (outdated > 0 or progress in _ROLLING_OUT) if revision != "1" else updated > 0 and outdated > 0
    elif kind == Kind("apps/v1", "statefulsets"):
        strategy = _mapping(spec, "updateStrategy")
        under_way = (
            strategy.get("type") != "OnDelete"
            and status.get("currentRevision") != status.get("updateRevision")
            and outdated > _mapping(strategy, "rollingUpdate").get("partition", 0)
        )
    else:
        under_way = "updatedReplicas" in status and outdated > 0
    return updated if under_way else None


def _pod_resources(pod: Json) -> tuple[tuple[str, str], ...]:
    return tuple(
        (intern(f"{side}.{resource}"), intern(str(quantity)))
        for container in _mappings(pod, "containers")
        for side in ("requests", "limits")
        for resource, quantity in _mapping(_mapping(container, "resources"), side).items()
    )


def _other_manager(metadata: Json) -> str:
    for entry in metadata.get("managedFields", ()):
        if "f:replicas" in entry.get("fieldsV1", {}).get("f:spec", ()) and entry.get("manager") != FIELD_MANAGER:
            return intern(entry.get("manager", ""))
    return ""


# A custom resource may use any of these field names for something of another type.


def _mapping(parent: Json, field: str) -> Json:
    return value if isinstance(value := parent.get(field), dict) else {}


def _mappings(parent: Json, field: str) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value := parent.get(field), list) else []


def _count(parent: Json, field: str) -> int | None:
    return value if isinstance(value := parent.get(field), int) else None


def _conditions(status: Json) -> dict[str, Json]:
    return {str(condition.get("type")): condition for condition in _mappings(status, "conditions")}
