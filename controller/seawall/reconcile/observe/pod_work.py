"""Which pods a scale-in can be made to remove, from the way in which their workload chooses them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf

from seawall.decision.inputs import PodWork
from seawall.kube.pods import Pod

REMOVE_FIRST = -2_000_000_019
"""The deletion cost that Seawall sets. It is lower than any usual one, and odd enough to be known as Seawall's."""
_OBEY_COSTS = ("ReplicaSet", "CloneSet")


def pod_work(
    read: Callable[[Sequence[str]], PodWork | None], pods: Mapping[str, Pod] | None, replicas: int, *, may_mark: bool
) -> PodWork | None:
    """`read` gives Prometheus's answer for the pods with these names. `pods` are those that are not terminating."""
    by_ordinal = any(pod.managed_by == "StatefulSet" for pod in (pods or {}).values())
    # Of equally idle pods the first go. The order must not change as they are marked, or the marks would never settle.
    names = sorted(pods or (), key=_ordinal)
    # A StatefulSet's pods beyond the count are about to go, and the next scale-in takes the ones below them.
    work = read(names[:replicas] if by_ordinal else names)
    if work is None:
        return None
    if pods is None:
        return replace(work, problem="the workload's pods are not known")
    if by_ordinal:
        return replace(work, by_ordinal=True)
    can_choose = may_mark and all(pod.managed_by in _OBEY_COSTS for pod in pods.values())
    return replace(work, by_pod=_within_reach(work.by_pod, pods), can_choose=can_choose)


def has_foreign_cost(pod: Pod) -> bool:
    return pod.deletion_cost not in (None, REMOVE_FIRST)


def _within_reach(by_pod: Mapping[str, float | None], pods: Mapping[str, Pod]) -> Mapping[str, float | None]:
    """Seawall leaves another's cost alone. Unless that cost puts the pod before every busy one, it counts as busy."""
    costs = {name: pod.deletion_cost or 0 for name, pod in pods.items() if has_foreign_cost(pod)}
    if not costs:
        return by_pod
    first_busy = min((costs.get(name, 0) for name, work in by_pod.items() if work != 0), default=inf)
    return {name: None if name in costs and costs[name] >= first_busy else work for name, work in by_pod.items()}


def _ordinal(name: str) -> tuple[int, str]:
    """A StatefulSet's names differ only in their number, so a longer one has the higher."""
    return len(name), name
