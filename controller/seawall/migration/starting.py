"""`seawall init`: a first policy for a workload, from the cluster's objects and the workload's metrics."""

import re
from collections.abc import Callable

from seawall.api.base import MAX_REPLICAS
from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.spelling import did_you_mean
from seawall.kube import client as kube
from seawall.kube.kinds import HPAS, Kind
from seawall.migration.completing import add_breakers, add_load
from seawall.migration.discovery.survey import Survey
from seawall.migration.draft import Draft
from seawall.migration.importing import Imported, finish, import_autoscalers
from seawall.migration.neighbours import Neighbours
from seawall.migration.signals import Json
from seawall.migration.workload import Workload
from seawall.prometheus.client import Client

# The API version of each kind, and the short name that kubectl knows it by.
_KINDS = {
    "Deployment": ("apps/v1", "deploy"),
    "StatefulSet": ("apps/v1", "sts"),
    "Rollout": ("argoproj.io/v1alpha1", "ro"),
}
_SERVICES = Kind("v1", "services")
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_FLOOR = 2
_ROOM_TO_GROW = 4
_LOWEST_CEILING = 10


def parse_workload(text: str, namespace: str) -> Workload:
    """From `deployment/checkout`, in any of kubectl's spellings."""
    spelling, _, name = text.partition("/")
    if not _NAME.fullmatch(name):
        raise InputError(f"{text!r} is not KIND/NAME, such as deployment/checkout")
    for kind, (api_version, short) in _KINDS.items():
        if spelling.lower().partition(".")[0] in (kind.lower(), f"{kind.lower()}s", short):
            return Workload(api_version, kind, name, namespace)
    raise InputError(f"{spelling!r} is not {' or '.join(map(str.lower, _KINDS))}. For another kind, import its HPA")


def read_cluster(cluster: kube.Client, workload: Workload) -> list[Json]:
    """The workload first, then the Services of its namespace, and the HPA that has it."""
    kind = Kind(workload.api_version, f"{workload.kind.lower()}s")
    try:
        manifest = cluster.get(kind.path(workload.namespace, workload.name))
    except kube.ApiError as error:
        if error.status != 404:
            raise
        names = [item["metadata"]["name"] for item in _listed(cluster, kind, workload.namespace)]
        hint = did_you_mean(workload.name, names) or "; give the namespace with -n"
        raise InputError(
            f"there is no {workload.kind} {workload.name} in the namespace {workload.namespace}{hint}"
        ) from None
    services = [item | {"kind": "Service"} for item in _listed(cluster, _SERVICES, workload.namespace)]
    hpas = [
        item | {"apiVersion": HPAS.api_version, "kind": "HorizontalPodAutoscaler"}
        for item in _listed(cluster, HPAS, workload.namespace)
        if [item["spec"]["scaleTargetRef"][field] for field in ("kind", "name")] == [workload.kind, workload.name]
    ]
    return [manifest, *services, *hpas[:1]]


def start_policy(workload: Workload, objects: list[Json], prometheus_of: Callable[[str], Client]) -> Imported:
    """`objects` are from `read_cluster`, or none if there is no cluster to ask."""
    documents = [Document("the cluster", data, first_line=0, lines={}, repeated={}) for data in objects]
    # An HPA's limits and target are what the team has chosen, so they come before any guess.
    if imported := import_autoscalers(documents, prometheus_of=prometheus_of):
        return imported[0]
    workload = Neighbours(documents, workload.namespace).described(workload)
    running = objects[0]["spec"].get("replicas", 1) if objects else None
    ceiling = min(MAX_REPLICAS, max(_LOWEST_CEILING, _ROOM_TO_GROW * (running or 0)))
    draft = Draft(workload, min_replicas=_FLOOR, max_replicas=ceiling)
    draft.comments["mode",] = "Seawall only reports what it would do. Set Active to let it scale."
    draft.comments["minReplicas",] = "Two, so that one pod can fail. Raise it to what must always run."
    guess = f"{_ROOM_TO_GROW} times the {running} that run now" if ceiling > _LOWEST_CEILING else "A guess"
    draft.comments["maxReplicas",] = f"{guess}. Set it to what the cluster and the workload's dependencies can take."
    survey = Survey(prometheus_of(workload.namespace), workload)
    notes = [problem] if (problem := add_load(draft, survey, None)) else []
    if draft.signals:
        add_breakers(draft, survey)
    origin = f"{workload.kind} {workload.namespace}/{workload.name}"
    return finish(draft, name=workload.name, namespace=workload.namespace, origin=origin, notes=notes)


def _listed(cluster: kube.Client, kind: Kind, namespace: str) -> list[Json]:
    try:
        return list(cluster.get(kind.path(namespace))["items"])
    except kube.ApiError as error:
        if error.status in (403, 404):  # A policy can be written without these.
            return []
        raise
