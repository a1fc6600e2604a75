"""The simulated workloads together, with the quotas and dependencies that tie them to each other."""

from collections.abc import Iterable
from heapq import heapify, heappop, heappush
from math import inf

from seawall.api.bulkhead import ROUNDING
from seawall.decision.inputs import Key
from seawall.simulation.flows import Health
from seawall.simulation.workload import SimulatedWorkload
from seawall.simulation.world import Dependency, World


class Cluster:
    """Creates and removes pods, and knows when a workload next changes by itself."""

    def __init__(self, world: World) -> None:
        self.workloads = {service.key: SimulatedWorkload(service, world) for service in world.services}
        self._quotas = {key: [quota for quota in world.quotas if key in quota.costs] for key in self.workloads}
        self._dependencies = {key: [d for d in world.dependencies if key in d.callers] for key in self.workloads}
        self._due = [
            (second, key)
            for dependency in world.dependencies
            for outage in dependency.outages
            for second in (outage.start, outage.end)
            for key in dependency.callers
        ]
        heapify(self._due)
        for key, workload in self.workloads.items():
            workload.pods.ready = self._creatable(key)
            workload.pods.advance(0)
        self._settle(0, self.workloads)

    @property
    def next_change(self) -> float:
        return self._due[0][0] if self._due else inf

    def advance(self, second: int) -> list[Key]:
        """Let pods change and outages begin or end. Gives the workloads that a scaler must look at again."""
        keys: dict[Key, None] = {}
        while self._due and self._due[0][0] <= second:
            keys[heappop(self._due)[1]] = None
        for key in keys:
            self.workloads[key].pods.advance(second)
        self._settle(second, keys)
        return list(keys)

    def apply(self, second: int, changed: list[Key]) -> None:
        """Bring the pods of these workloads in line with their counts."""
        keys = dict.fromkeys(changed)
        for key in changed:
            self.workloads[key].pods.keep_at_most(self.workloads[key].replicas)
            for quota in self._quotas[key]:
                keys |= dict.fromkeys(quota.costs)
        for key in keys:
            if count := self._creatable(key):
                self.workloads[key].pods.add(second, count)
            # The controller's next pass sees the count that it wrote.
            heappush(self._due, (second + 1, key))
        self._settle(second, keys)

    def _creatable(self, key: Key) -> int:
        count = self.workloads[key].replicas - self.workloads[key].pods.count
        for quota in self._quotas[key]:
            used = sum(self.workloads[member].pods.count * cost for member, cost in quota.costs.items())
            count = min(count, int((quota.limit - used + ROUNDING) / quota.costs[key]))
        return count

    def _settle(self, second: int, keys: Iterable[Key]) -> None:
        affected = dict.fromkeys(keys)
        for key in affected:
            if (due := self.workloads[key].pods.next_change) < inf:
                heappush(self._due, (int(due), key))
        for dependency in {each.name: each for key in affected for each in self._dependencies[key]}.values():
            affected |= dict.fromkeys(dependency.callers)
        healths: dict[str, Health] = {}
        for key in affected:
            for dependency in self._dependencies[key]:
                if dependency.name not in healths:
                    healths[dependency.name] = self._health(dependency, second)
            self.workloads[key].settle(second, [(each, healths[each.name]) for each in self._dependencies[key]])

    def _health(self, dependency: Dependency, second: int) -> Health:
        held = sum(
            self.workloads[key].pods.ready * caller.cost_per_replica for key, caller in dependency.callers.items()
        )
        admitted = min(1.0, dependency.limit / held) if dependency.limit and held else 1.0
        for outage in dependency.outages:
            if outage.start <= second < outage.end:
                return Health(1 - admitted * (1 - outage.failing), 1 + outage.failing * (outage.slowdown - 1))
        return Health(1 - admitted)
