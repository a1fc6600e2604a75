"""Starting each contender on the fleet, and letting it settle."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.rig import hpa
from tests.rig.process import Process
from tests.rig.waiting import wait_for
from tools.benchmarks.fleet.gauges.workloads import TARGET_PER_REPLICA
from tools.benchmarks.reporting import progress

# In the order in which they run: Seawall would stand down once the HPAs exist, and the tuned HPA writes their first
# status far sooner than the stock one.
NAMES = {
    "seawall": "Seawall",
    "unmerged": "Seawall, no query merges",
    "hpa-tuned": "Tuned HPA",
    "hpa": "Stock HPA",
}
_SETTLED_AFTER_SECONDS = 5


@dataclass
class Running:
    controller: Process
    servers: list[Process]
    """The other processes that work for it."""
    scrape: Callable | None = None


class Contenders:
    def __init__(self, stage, workloads, longest_settling):
        self._stage, self._workloads, self._longest_settling = stage, workloads, longest_settling
        self._control_plane = [stage.cluster.api_server, stage.cluster.etcd]
        self._created = set()

    def running(self, name):
        if name.startswith("hpa"):
            return self._hpa(hpa.TUNED if name == "hpa-tuned" else hpa.STOCK)
        return self._seawall(merging=name == "seawall")

    @contextlib.contextmanager
    def _seawall(self, merging):
        self._create_once(_create_policy)
        if not merging:
            self._workloads.for_each(_prevent_merging)
        with self._stage.controller() as controller:
            wait_for(lambda: controller.get("/readyz").ok, timeout=120)
            self._settle(self._all_reported)
            yield Running(
                controller, [*self._control_plane, self._stage.prometheus], lambda: controller.get("/metrics")
            )
            # Hands the Lease on, so that the next one need not wait for it.
            controller.terminate()

    def _all_reported(self):
        """Stops at the first namespace that is behind, so that asking adds little load."""
        return all(
            policy["status"]["observedGeneration"] == policy["metadata"]["generation"]
            for namespace in self._workloads.namespaces.values()
            for policy in namespace.list("scalingpolicies")
        )

    @contextlib.contextmanager
    def _hpa(self, flags):
        self._create_once(_create_hpa)
        asked = set()

        def read(namespace, name):
            asked.add(name)
            return self._workloads.load(namespace, name)

        with hpa.running_hpa(self._stage.cluster, read, flags) as controller:
            wait_for(lambda: asked, timeout=120)
            # The stock HPA's queue is full from its first look on, so it is as settled as it will ever be.
            self._settle(lambda: flags is hpa.STOCK or len(asked) == len(self._workloads.keys))
            yield Running(controller, self._control_plane)

    def _create_once(self, create):
        if create not in self._created:
            self._workloads.for_each(create)
            self._created.add(create)

    def _settle(self, settled):
        deadline = time.monotonic() + self._longest_settling
        while not settled():
            if time.monotonic() > deadline:
                progress("It is still busy with its start, which the figures at rest will include")
                return
            time.sleep(2)
        time.sleep(_SETTLED_AFTER_SECONDS)


def _create_policy(namespace, name):
    namespace.load_policy(name, TARGET_PER_REPLICA)


def _prevent_merging(namespace, name):
    policy = namespace.resource("scalingpolicies", name)
    # No two queries have the same shape.
    query = f'sum(load{{namespace="{namespace.name}",app="{name}",not_{name.replace("-", "_")}=""}})'
    policy.edit(signals=[{"name": "http", "requestRate": {"query": query, "targetPerReplica": TARGET_PER_REPLICA}}])


def _create_hpa(namespace, name):
    hpa.create_hpa(namespace, name, TARGET_PER_REPLICA)
