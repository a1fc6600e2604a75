"""A fleet of Deployments with noisy load. They have no pods, whose upkeep would swamp what is measured."""

import functools
import itertools
import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.rig.api import Watch, path
from tests.rig.namespace import Namespace, workload_spec

NAMESPACES = 20
TARGET_PER_REPLICA = 100
NOISE = 0.04
# With the noise, the usual load always needs 10 replicas. The raised load needs 18 to 20, one step even for the HPA.
USUAL_LOAD, USUAL_REPLICAS = 950, 10
RAISED_LOAD, RAISED_REPLICAS = 1850, 18


class Workloads:
    def __init__(self, stage, size):
        self._api = stage.cluster.api
        self.namespaces = {f"team-{n}": Namespace(stage.cluster, f"team-{n}") for n in range(NAMESPACES)}
        self.keys = [(f"team-{number % NAMESPACES}", f"app-{number}") for number in range(size)]
        self._noise = random.Random(1)
        shuffled = self._noise.sample(self.keys, size)
        # In turn, so that a forecast has no earlier step of the same workloads to learn from.
        self._tenths = itertools.cycle(shuffled[first::10] for first in range(10))
        self._raised, self._written_at = set(), {}
        self._all_written = threading.Event()
        for namespace, name in self.keys:
            stage.exporter.gauge("load", functools.partial(self.load, namespace, name), namespace=namespace, app=name)
        self.for_each(_create)

    def for_each(self, act, keys=None):
        """Calls `act(namespace, name)` for each workload, a few at a time."""
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: act(self.namespaces[key[0]], key[1]), self.keys if keys is None else keys))

    def load(self, namespace, name):
        level = RAISED_LOAD if (namespace, name) in self._raised else USUAL_LOAD
        return level * (1 + self._noise.uniform(-NOISE, NOISE))

    def watch(self):
        return Watch(self._api, path("deployments"), self._note)

    def _note(self, _change, deployment):
        key = deployment["metadata"]["namespace"], deployment["metadata"]["name"]
        if key in self._raised and deployment["spec"]["replicas"] >= RAISED_REPLICAS:
            self._written_at.setdefault(key, time.monotonic())
            if len(self._written_at) == len(self._raised):
                self._all_written.set()

    def raise_tenth(self, patience):
        """Raise the load of a tenth at once, and give the seconds until each was scaled: inf if it was not in time."""
        tenth = next(self._tenths)
        self._all_written.clear()
        start = time.monotonic()
        self._raised = self._raised | set(tenth)
        self._all_written.wait(patience)
        return [self._written_at.get(key, math.inf) - start for key in tenth]

    def reset(self):
        raised, self._raised, self._written_at = self._raised, set(), {}
        self.for_each(_scale_back, raised)


def _create(namespace, name):
    deployment = namespace.create("deployments", name, spec=workload_spec(name, USUAL_REPLICAS))
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), USUAL_REPLICAS)
    namespace.api.patch(f"{deployment.path}/status", {"status": counts | {"observedGeneration": 1}})


def _scale_back(namespace, name):
    namespace.resource("deployments", name).edit(replicas=USUAL_REPLICAS)
