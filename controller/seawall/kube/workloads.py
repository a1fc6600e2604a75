"""The workloads of one kind that policies target. All others are passed over, and cost no memory."""

from seawall.decision.inputs import Key
from seawall.kube.cache import Cache, Watching, key_of
from seawall.kube.client import Json
from seawall.kube.kinds import Kind
from seawall.kube.scale import Scalable, slim_workload


class Workloads:
    def __init__(self, watching: Watching, kind: Kind) -> None:
        self.cache: Cache[Scalable] = Cache(watching, kind, self._slim)
        self._loaded: dict[Key, bool] = {}

    def want(self, key: Key) -> None:
        self._loaded[key] = False
        self.cache.load(key, key[0], {"fieldSelector": f"metadata.name={key[1]}"})

    def drop(self, key: Key) -> None:
        del self._loaded[key]
        self.cache.forget(key)

    def loaded(self, key: Key) -> bool:
        """Whether it has been looked for, so that no record means no such workload."""
        return self._loaded.get(key, False)

    def changes(self) -> set[Key]:
        if self._loaded:
            self.cache.start()  # Not in `want`, so that the first list finds all that are wanted at the start.
        loaded = {key for key in self.cache.loaded() if key in self._loaded}
        self._loaded.update(dict.fromkeys(loaded, True))
        return loaded | self.cache.changes().keys()

    def _slim(self, body: Json, _: Scalable | None) -> Scalable | None:
        return slim_workload(self.cache.kind, body) if key_of(body) in self._loaded else None
