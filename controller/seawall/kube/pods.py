"""The pods of the few workloads whose pods matter. The watch starts only when the first is wanted."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from sys import intern

from seawall.decision.inputs import Key
from seawall.kube.cache import Cache, Watching
from seawall.kube.client import Json
from seawall.kube.kinds import PODS
from seawall.kube.selectors import Selector, SelectorIndex

DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


@dataclass(frozen=True, slots=True, kw_only=True)
class Pod:
    owners: tuple[Key, ...]
    """The policies whose target selects it."""
    deleted_at: float | None = None
    unschedulable: str = ""
    """The scheduler's reason, if it cannot place the pod."""
    ready: bool = False
    managed_by: str = ""
    """The kind of object that made it, such as ReplicaSet."""
    deletion_cost: int | None = None


class Pods:
    """For one thread only. Pods that have finished are left out."""

    def __init__(self, watching: Watching) -> None:
        self.cache: Cache[Pod] = Cache(watching, PODS, self._slim)
        self._selectors: SelectorIndex[Key] = SelectorIndex()
        self._by_owner: dict[Key, dict[str, Pod]] = {}
        self._owners: dict[Key, tuple[Key, ...]] = {}
        self._loading: set[Key] = set()

    def follow(self, owner: Key, selector: Selector | None) -> None:
        """Keep the pods that match, for this policy; with None, stop."""
        if selector == self._selectors.get(owner):
            return
        self._selectors.remove(owner)
        self._loading.discard(owner)
        for name in self._by_owner.pop(owner, ()):
            if not any(other in self._by_owner for other in self._owners[owner[0], name]):
                self.cache.forget((owner[0], name))
                del self._owners[owner[0], name]
        if selector is not None:
            self._selectors.set(owner, owner[0], selector)
            self._by_owner[owner] = {}
            self._loading.add(owner)
            self.cache.load(owner, owner[0], {"labelSelector": str(selector)})

    def loading(self, owner: Key) -> bool:
        return owner in self._loading and not self.cache.refusal(owner[0])

    def of(self, owner: Key) -> Mapping[str, Pod] | None:
        """By name. None when they are not known."""
        return None if owner in self._loading or self.cache.refusal(owner[0]) else self._by_owner.get(owner)

    def staying(self, owner: Key) -> dict[str, Pod] | None:
        """Those that are not terminating."""
        pods = self.of(owner)
        return None if pods is None else {name: pod for name, pod in pods.items() if not pod.deleted_at}

    def changes(self) -> set[Key]:
        """The policies whose pods changed."""
        if self._by_owner:
            self.cache.start()
        changed = self._loading.intersection(self.cache.loaded())
        self._loading -= changed
        for key, pod in self.cache.changes().items():
            for owner in self._owners.pop(key, ()):
                self._by_owner.get(owner, {}).pop(key[1], None)
                changed.add(owner)
            if pod and (owners := tuple(owner for owner in pod.owners if owner in self._by_owner)):
                self._owners[key] = owners
                changed.update(owners)
                for owner in owners:
                    self._by_owner[owner][key[1]] = pod
        return changed

    def _slim(self, body: Json, _: Pod | None) -> Pod | None:
        metadata, status = body["metadata"], body.get("status", {})
        owners = self._selectors.matching(metadata["namespace"], metadata.get("labels", {}))
        if not owners or status.get("phase") in ("Succeeded", "Failed"):
            return None
        deleted = metadata.get("deletionTimestamp")
        conditions = {condition["type"]: condition for condition in status.get("conditions", ())}
        scheduled = conditions.get("PodScheduled", {})
        managers = (owner["kind"] for owner in metadata.get("ownerReferences", ()) if owner.get("controller"))
        return Pod(
            owners=owners,
            deleted_at=datetime.fromisoformat(deleted).timestamp() if deleted else None,
            unschedulable=scheduled.get("message", "no node fits")
            if scheduled.get("reason") == "Unschedulable"
            else "",
            ready=conditions.get("Ready", {}).get("status") == "True",
            managed_by=intern(next(managers, "")),
            deletion_cost=deletion_cost(body),
        )


def deletion_cost(body: Json) -> int | None:
    """The API server lets only a whole number be set."""
    text = body["metadata"].get("annotations", {}).get(DELETION_COST)
    return None if text is None else int(text)
