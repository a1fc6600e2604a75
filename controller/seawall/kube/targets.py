"""Every policy's target, of whatever kind, with Seawall's own writes counted before the watch confirms them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from seawall.kube.cache import Cache, Watching, is_older
from seawall.kube.custom import CustomTargets, not_found
from seawall.kube.kinds import Kind
from seawall.kube.scale import Scalable, Target, Unusable
from seawall.kube.workloads import Workloads

_APPS = "apps/v1"
_BUILT_IN = {"Deployment": "deployments", "StatefulSet": "statefulsets", "ReplicaSet": "replicasets"}


class Targets:
    """For one thread only. Nothing here waits on the network."""

    def __init__(self, watching: Watching) -> None:
        self._built_in = {(_APPS, kind): Workloads(watching, Kind(_APPS, plural)) for kind, plural in _BUILT_IN.items()}
        self._custom = CustomTargets(watching)
        self._written: dict[Target, Scalable] = {}
        self._wanted: Counter[Target] = Counter()

    def want(self, target: Target) -> None:
        """Follow it until `drop` has been called as often."""
        self._wanted[target] += 1
        if self._wanted[target] == 1:
            self._read(target)

    def drop(self, target: Target) -> None:
        self._wanted[target] -= 1
        if self._wanted[target]:
            return
        del self._wanted[target]
        self._written.pop(target, None)
        if workloads := self._workloads(target):
            workloads.drop((target.namespace, target.name))
        else:
            self._custom.drop(target)

    def get(self, target: Target) -> Scalable | Unusable | None:
        """None while it is still being looked for."""
        record, written = self._stored(target), self._written.get(target)
        if written and isinstance(record, Scalable) and is_older(record.version, written.version):
            return replace(record, version=written.version, replicas=written.replicas, unset=False, other_manager="")
        if written:
            del self._written[target]
        return record

    def current(self, target: Target) -> bool:
        workloads = self._workloads(target)
        return workloads.cache.current(target.namespace) if workloads else self._custom.current(target)

    def wrote(self, target: Target, written: Scalable) -> None:
        if target in self._wanted:
            self._written[target] = written

    def doubt(self, target: Target) -> None:
        """Writes keep finding it changed, so its watch may be dead. Read it again."""
        if target in self._wanted:
            self._read(target)

    def changes(self) -> set[Target]:
        return self._custom.changes() | {
            Target(namespace, *kind, name)
            for kind, workloads in self._built_in.items()
            for namespace, name in workloads.changes()
        }

    def caches(self) -> Iterator[Cache[Scalable]]:
        return (workloads.cache for workloads in self._built_in.values())

    def _read(self, target: Target) -> None:
        if workloads := self._workloads(target):
            workloads.want((target.namespace, target.name))
        else:
            self._custom.want(target)

    def _workloads(self, target: Target) -> Workloads | None:
        return self._built_in.get((target.api_version, target.kind))

    def _stored(self, target: Target) -> Scalable | Unusable | None:
        workloads, key = self._workloads(target), (target.namespace, target.name)
        if not workloads:
            return self._custom.get(target)
        if record := workloads.cache.get(key):
            return record
        if refusal := workloads.cache.refusal(target.namespace):
            return Unusable("TargetForbidden", f"cannot watch {target}: {refusal}")
        return not_found(target) if workloads.loaded(key) else None
