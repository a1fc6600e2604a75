"""The simulator's HPA baselines against the real HPA, and both real scalers on a step from 2 replicas to 40."""

import argparse
import math
import random
import time

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.engine import run
from tests.rig.hpa import UNLIMITED_SCALE_OUT, create_hpa, running_hpa
from tests.rig.namespace import Namespace
from tests.rig.stage import staged
from tests.rig.waiting import wait_for
from tools.benchmarks.predicting import error, world_of
from tools.benchmarks.reporting import each_second, print_table, progress

CAPACITY, TARGET = 100, 80
STARTUP_SECONDS, SAMPLE_SECONDS, RATE_RANGE_SECONDS = 30, 15, 30
TUNED_WINDOW_SECONDS = 60
STEP_SECOND, STEP_REPLICAS = 22, 40
SPEC = {
    "maxReplicas": 100,
    "signals": [
        {
            "name": "http",
            "requestRate": {
                "query": f"sum(rate(load[{RATE_RANGE_SECONDS}s]))",
                "countedAt": "Gateway",
                "targetPerReplica": TARGET,
            },
        }
    ],
}
SHAPES = {
    "step": lambda second: 150 if second < 30 else 3150,
    "spike": lambda second: 1500 if 15 <= second < 60 else 300,
    "ramp": lambda second: 300 + 4 * second,
    "wave": lambda second: 900 + 500 * math.sin(second / 35),
    "noise": lambda second: random.Random(second // 20).uniform(600, 1000),
}
BASELINES = {
    "stock": (Hpa(), {}),
    "tuned": (
        Hpa(scale_in_window=TUNED_WINDOW_SECONDS),
        {"behavior": UNLIMITED_SCALE_OUT | {"scaleDown": {"stabilizationWindowSeconds": TUNED_WINDOW_SECONDS}}},
    ),
}


class Case:
    """One load under one HPA, simulated at once and then run for real on the same samples."""

    def __init__(self, namespace, shape, tuning, seconds):
        self.shape, self.tuning, self.name = shape, tuning, f"{shape}-{tuning}"
        self._loads = [SHAPES[shape](second) for second in range(seconds)]
        baseline, hpa_spec = BASELINES[tuning]
        world = world_of(self._loads, SPEC, capacity=CAPACITY, startup=STARTUP_SECONDS, scrape_interval=SAMPLE_SECONDS)
        self._samples = world.services[0].lead.load.samples(rate_range=RATE_RANGE_SECONDS, interval=SAMPLE_SECONDS)
        self._simulated = run(world, baseline)
        self._counts = self._simulated.outcomes[0].history.replicas.values
        self._workload = namespace.deployment(self.name, self._counts[0], startup_seconds=STARTUP_SECONDS)
        create_hpa(namespace, self.name, TARGET, **hpa_spec)
        self._replicas, self._ready = [], []

    def sample(self, second):
        return self._samples[min(int(second // SAMPLE_SECONDS), len(self._samples) - 1)]

    def record(self, deployment):
        self._replicas.append(deployment["spec"]["replicas"])
        self._ready.append(deployment["status"].get("readyReplicas", 0))

    def cells(self):
        mean = sum(self._replicas) / len(self._replicas)
        unserved = sum(max(0, load - ready * CAPACITY) for load, ready in zip(self._loads, self._ready, strict=True))
        real = self._workload.history
        return [
            self.shape,
            self.tuning,
            f"{mean:.2f}",
            f"{self._simulated.mean_replicas:.2f}",
            error(self._simulated.mean_replicas, mean),
            f"{unserved / sum(self._loads):.1%}",
            f"{self._simulated.total.unserved_share:.1%}",
            _spell(real),
            "the same" if self._counts == real else _spell(self._counts),
        ]


def _spell(counts):
    return ", ".join(map(str, counts))


class Step:
    """Load that needs 40 replicas, from 2. The HPA sees it at once, and Seawall after a scrape of 1 s."""

    def __init__(self, stage, namespace):
        self.load, self._since = 2 * TARGET, math.inf
        self._workloads = {"Seawall": namespace.deployment("seawall"), "Stock HPA": namespace.deployment("hpa")}
        stage.exporter.gauge("load", lambda: self.load, namespace=namespace.name, app="seawall")
        namespace.load_policy("seawall", TARGET)
        create_hpa(namespace, "hpa", TARGET)

    def take(self):
        self.load, self._since = STEP_REPLICAS * TARGET, time.monotonic()

    def rows(self):
        for name, workload in self._workloads.items():
            times = zip(workload.history, workload.changed_at, strict=True)
            reached = next((f"{at - self._since:.1f} s" for count, at in times if count >= STEP_REPLICAS), "not yet")
            yield [name, reached, len(workload.history) - 1, _spell(workload.history)]


def main():
    parser = argparse.ArgumentParser(prog="make bench-hpa", description=__doc__)
    parser.add_argument("--seconds", type=int, default=405, help="how long the loads run")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    with staged() as stage, Namespace(stage.cluster, "bench") as namespace:
        cases = [Case(namespace, shape, tuning, options.seconds) for shape in options.shapes for tuning in BASELINES]
        by_name, step, looks = {case.name: case for case in cases}, Step(stage, namespace), []

        # The simulated HPA looks just after each sample, so the real run's clock starts at the real HPA's first look.
        def read(_namespace, name):
            looks.append(time.monotonic())
            return by_name[name].sample(looks[-1] - looks[0] + 1) if name in by_name else step.load

        with stage.controller(), running_hpa(stage.cluster, read):
            wait_for(lambda: looks, timeout=90)
            progress(f"Running {len(cases)} workloads for {options.seconds} s")
            for second in each_second(options.seconds):
                if second == STEP_SECOND:
                    step.take()
                deployments = {item["metadata"]["name"]: item for item in namespace.list("deployments")}
                for case in cases:
                    case.record(deployments[case.name])
        header = ["Load", "HPA", "Mean replicas, real", "Simulated", "Error", "Unserved, real", "Simulated"]
        rows = [case.cells() for case in cases]
        print_table("The simulated HPA against the real one", [*header, "Counts, real", "Simulated"], rows)
        print_table("From 2 replicas to 40", ["Controller", "Time to 40", "Writes", "Counts"], step.rows())


if __name__ == "__main__":
    main()
