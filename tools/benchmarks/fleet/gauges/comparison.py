"""Each contender's figures, side by side."""

import contextlib
import math
import time
import traceback
from dataclasses import dataclass

from tests.rig.stage import staged
from tools.benchmarks.fleet.gauges.contenders import NAMES, Contenders
from tools.benchmarks.fleet.gauges.workloads import Workloads
from tools.benchmarks.fleet.measuring import Rest, at_rest
from tools.benchmarks.reporting import percentile, print_table, progress

SIZES = [1000, 5000]
ROUNDS = 3
LONGEST_QUICK_ROUND_SECONDS = 6
REST_SECONDS = 20
PATIENCE_SECONDS = SETTLING_SECONDS = 75
HEADER = [
    "Workloads",
    "Controller",
    "Change to write, p50",
    "p99",
    "Cores at rest",
    "With the servers",
    "Memory",
    "API requests a second",
]
NOTES = """
A tenth of the workloads step up at once, and load is noisy throughout. Seawall reads a Prometheus that scrapes every
second, and its own /metrics is read once while at rest. The servers are the API server and etcd, and for Seawall also
Prometheus; the HPA's metrics arrive at once and their cost is not counted. The tuned HPA has a 1 s period, 50 workers
and 1,000 QPS. Memory is the controller's resident set after the steps. Prometheus holds minutes of history, so the
forecast has not filled its memory; what reading that history costs is included."""


@dataclass
class Result:
    reactions: list[float]
    patience: float
    rest: Rest
    memory_mib: float

    @property
    def p99(self):
        return percentile(self.reactions, 0.99)

    def cells(self):
        return [
            self._seconds(percentile(self.reactions, 0.5)),
            self._seconds(self.p99),
            f"{self.rest.controller_cores:.3f}",
            f"{self.rest.all_cores:.2f}",
            f"{self.memory_mib:.0f} MiB",
            f"{self.rest.api_requests_per_second:.1f}",
        ]

    def _seconds(self, seconds):
        return f"{seconds:.1f} s" if seconds < math.inf else f"over {self.patience:g} s"

    def against(self, peer):
        faster = f"{'over ' if peer.p99 == math.inf else ''}{min(peer.p99, peer.patience) / self.p99:.1f}"
        return [faster if self.p99 < math.inf else "-", f"{self.rest.all_cores / peer.rest.all_cores:.2f}"]


def reactions(workloads, patience):
    """Seconds from change to write. Quick rounds are repeated, a third of a scrape later each time."""
    seconds = []
    for round_ in range(ROUNDS):
        time.sleep((round_ / ROUNDS - time.monotonic()) % 1)
        seconds += workloads.raise_tenth(patience)
        if max(seconds) > LONGEST_QUICK_ROUND_SECONDS:
            break
        time.sleep(2)
    return seconds


def measure(stage, workloads, contenders, name):
    with contenders.running(name) as running:
        rest = at_rest(stage.cluster.api, running.controller, running.servers, REST_SECONDS, running.scrape)
        return Result(reactions(workloads, PATIENCE_SECONDS), PATIENCE_SECONDS, rest, running.controller.memory_mib())


def measure_size(size, names):
    """Each contender's name and result, None if it failed: one failure must not cost the other figures."""
    progress(f"Creating {size:,} workloads")
    with staged(run_pods=False) as stage:
        workloads = Workloads(stage, size)
        contenders = Contenders(stage, workloads, SETTLING_SECONDS)
        with contextlib.closing(workloads.watch()):
            for name in sorted(names, key=list(NAMES).index):
                progress(f"Running {NAMES[name]}")
                try:
                    result = measure(stage, workloads, contenders, name)
                    progress(" | ".join(result.cells()))
                except Exception:
                    traceback.print_exc()
                    result = None
                yield name, result
                workloads.reset()


def report(results):
    rows = [
        [f"{size:,}", NAMES[name], *(result.cells() if result else ["failed"] * 6)]
        for (size, name), result in results.items()
    ]
    print_table("One gauge for each workload", HEADER, rows)
    ratios = [
        [f"{size:,}", NAMES[name], *results[size, "seawall"].against(peer)]
        for (size, name), peer in results.items()
        if name.startswith("hpa") and peer and results.get((size, "seawall"))
    ]
    if ratios:
        header = ["Workloads", "Against", "Times faster at p99", "Share of its CPU, with the servers"]
        print_table("Seawall in the same run", header, ratios)
    print(NOTES)


def compare(sizes, contenders):
    """Print the tables, and return whether every contender ran."""
    results = {}
    try:
        for size in sizes:
            usual = [name for name in NAMES if name != "unmerged" or size == sizes[0]]
            for name, result in measure_size(size, contenders or usual):
                results[size, name] = result
    finally:
        report(results)
    return all(results.values())
