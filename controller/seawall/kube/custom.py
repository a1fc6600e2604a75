"""Targets of other kinds. Only /scale knows where their count is, so it is read whenever they may have changed."""

import threading
import time
from dataclasses import replace
from math import inf

import structlog

from seawall.kube.cache import Watching
from seawall.kube.client import ApiError, Json
from seawall.kube.kinds import Kind, group_path
from seawall.kube.scale import Scalable, Target, Unusable
from seawall.kube.selectors import Selector
from seawall.kube.workloads import Workloads

log = structlog.get_logger()

_POLL_SECONDS = 2.0
_POLLS_A_SECOND = 2.0
_DISCOVERY_RETRY_SECONDS = 5.0


class CustomTargets:
    """Watches a kind where that is allowed, and otherwise polls /scale within a budget, on a thread of its own."""

    def __init__(self, watching: Watching) -> None:
        self._watching = watching
        self._woken = threading.Event()
        self._lock = threading.Lock()
        self._due: dict[Target, float] = {}
        self._records: dict[Target, Scalable | Unusable] = {}
        self._changed: set[Target] = set()
        self._unanswered: set[Target] = set()
        self._kinds: dict[tuple[str, str], Workloads] = {}
        self._unknown_kinds: dict[tuple[str, str], tuple[Unusable, float]] = {}
        self._watched: set[Target] = set()
        threading.Thread(target=self._follow, name="custom targets", daemon=True).start()

    def want(self, target: Target) -> None:
        """Read it now, and keep it up to date."""
        with self._lock:
            self._due[target] = 0.0
        self._woken.set()

    def drop(self, target: Target) -> None:
        with self._lock:
            del self._due[target]
            self._records.pop(target, None)
            self._unanswered.discard(target)

    def get(self, target: Target) -> Scalable | Unusable | None:
        return self._records.get(target)

    def current(self, target: Target) -> bool:
        return target not in self._unanswered

    def changes(self) -> set[Target]:
        with self._lock:
            changed, self._changed = self._changed, set()
            return changed

    def _follow(self) -> None:
        while not self._watching.stop.is_set():
            self._woken.wait(0.5 if self._due or self._watched else None)
            self._woken.clear()
            try:
                self._read_those_due()
            except Exception:
                log.exception("reading custom targets failed unexpectedly")
                self._watching.stop.wait(_POLL_SECONDS)

    def _read_those_due(self) -> None:
        with self._lock:
            due = dict(self._due)
        for target in self._watched - due.keys():
            self._watched.remove(target)
            self._kinds[target.api_version, target.kind].drop((target.namespace, target.name))
        changed = {
            Target(namespace, *kind, name)
            for kind, workloads in self._kinds.items()
            for namespace, name in workloads.changes()
        }
        polled = {target for target in due if target in self._unanswered or not self._is_watched(target)}
        pause = max(_POLL_SECONDS, len(polled) / _POLLS_A_SECOND)
        for target, read_at in due.items():
            if not read_at or target in changed or (target in polled and time.monotonic() - read_at >= pause):
                self._refresh(target)

    def _is_watched(self, target: Target) -> bool:
        usable = isinstance(self._records.get(target), Scalable)
        return usable and self._kinds[target.api_version, target.kind].cache.current(target.namespace)

    def _refresh(self, target: Target) -> None:
        with self._lock:
            if target in self._due:
                self._due[target] = time.monotonic()
        try:
            record = self._read(target)
        except ApiError as error:
            # A workload that is taken for lost is forgotten, and one at 0 would then never be woken.
            if error.transient or isinstance(self._records.get(target), Scalable):
                self._unanswered.add(target)
                return
            reason = "TargetForbidden" if error.status == 403 else "TargetUnreadable"
            record = Unusable(reason, f"cannot read {target}: {error}")
        with self._lock:
            self._unanswered.discard(target)
            if target in self._due and record != self._records.get(target):
                self._records[target] = record
                self._changed.add(target)
                self._watching.wake()

    def _read(self, target: Target) -> Scalable | Unusable:
        workloads, key = self._discover(target), (target.namespace, target.name)
        if isinstance(workloads, Unusable):
            return workloads
        if target not in self._watched:
            self._watched.add(target)
            workloads.want(key)
        kind = workloads.cache.kind
        whole = workloads.cache.get(key) if not workloads.cache.refusal(target.namespace) else None
        record = whole or Scalable(
            kind, uid="", version="", replicas=0, existing=0, ready=None, selector=None, scale_only=True
        )
        try:
            return _with_scale(record, self._watching.client.get(kind.path(*key, "scale")))
        except ApiError as error:
            if error.status == 500 and "does not exist" in str(error):
                # Its own controller then picks the count, by convention 1. The first write must not lower that.
                return replace(record, replicas=max(1, record.existing), unset=True)
            if error.status == 404:
                return not_found(target)
            raise

    def _discover(self, target: Target) -> Workloads | Unusable:
        name = (target.api_version, target.kind)
        if name in self._kinds:
            return self._kinds[name]
        problem, found_at = self._unknown_kinds.get(name, (None, -inf))
        if problem and time.monotonic() - found_at < _DISCOVERY_RETRY_SECONDS:
            return problem
        try:
            resources = self._watching.client.get(group_path(target.api_version))["resources"]
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            resources = []
        paths = {resource["name"] for resource in resources}
        plural = next((r["name"] for r in resources if r["kind"] == target.kind and "/" not in r["name"]), None)
        if plural and f"{plural}/scale" in paths:
            watching = replace(self._watching, wake=self._woken.set)
            self._kinds[name] = Workloads(watching, Kind(target.api_version, plural))
            self._woken.set()
            return self._kinds[name]
        if plural:
            problem = Unusable("TargetNotScalable", f"{target.kind} has no /scale subresource")
        else:
            problem = Unusable("TargetKindUnknown", f"the cluster has no kind {target.kind} in {target.api_version}")
        self._unknown_kinds[name] = (problem, time.monotonic())
        return problem


def not_found(target: Target) -> Unusable:
    return Unusable("TargetNotFound", f"{target} does not exist in namespace {target.namespace}", gone=True)


def _with_scale(record: Scalable, scale: Json) -> Scalable:
    status = scale.get("status") or {}
    selector = Selector.from_text(status["selector"]) if status.get("selector") else None
    return replace(
        record,
        uid=scale["metadata"]["uid"],
        version=scale["metadata"]["resourceVersion"],
        replicas=(scale.get("spec") or {}).get("replicas", 0),
        existing=status.get("replicas", 0),
        selector=selector,
        pod_labels=record.pod_labels or (selector.equal if selector else ()),
    )
