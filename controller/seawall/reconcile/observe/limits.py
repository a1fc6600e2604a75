"""The cluster's own limits on a workload: PodDisruptionBudgets and ResourceQuotas."""

from collections.abc import Mapping

from seawall.decision.inputs import Key
from seawall.kube import kinds, records
from seawall.kube.cache import Cache, Watching
from seawall.kube.records import Quota
from seawall.kube.scale import Scalable
from seawall.kube.selectors import SelectorIndex


class DisruptionBudgets:
    def __init__(self, watching: Watching) -> None:
        self.cache = Cache(watching, kinds.BUDGETS, records.slim_budget)
        self._index: SelectorIndex[Key] = SelectorIndex()

    def changes(self) -> set[str]:
        """Take in what the watch has seen, and give the namespaces in which a budget changed."""
        changed = self.cache.changes()
        for key, budget in changed.items():
            if budget:
                self._index.set(key, key[0], budget.selector)
            else:
                self._index.remove(key)
        return {namespace for namespace, _ in changed}

    def floor(self, namespace: str, workload: Scalable) -> tuple[int, str]:
        """The highest minAvailable among the budgets that match, and the name of that budget."""
        keys = self._index.matching(namespace, dict(workload.pod_labels))
        floors = ((budget.min_available, key[1]) for key in keys if (budget := self.cache.get(key)))
        return max(floors, default=(0, ""))


class ResourceQuotas:
    def __init__(self, watching: Watching) -> None:
        self.cache = Cache(watching, kinds.QUOTAS, records.slim_quota)
        self._by_namespace: dict[str, dict[str, Quota]] = {}

    def changes(self) -> set[str]:
        """Take in what the watch has seen, and give the namespaces in which a quota, or what is left of it, changed."""
        changed = self.cache.changes()
        for (namespace, name), quota in changed.items():
            quotas = self._by_namespace.pop(namespace, {})
            quotas.pop(name, None)
            if quota:
                quotas[name] = quota
            if quotas:
                self._by_namespace[namespace] = quotas
        return {namespace for namespace, _ in changed}

    def of(self, namespace: str) -> Mapping[str, Quota]:
        """By name."""
        return self._by_namespace.get(namespace, {})
