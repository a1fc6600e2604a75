import argparse
import contextlib
import math
import sys
import traceback
from dataclasses import dataclass

from tests.rig.stage import staged
from tools.benchmarks import fleet
from tools.benchmarks.fleet.contenders import NAMES, Contenders
from tools.benchmarks.fleet.measuring import Rest, at_rest, reactions
from tools.benchmarks.fleet.workloads import Workloads
from tools.benchmarks.reporting import percentile, print_table, progress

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


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench-fleet", description=fleet.__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 5000], help="workloads, 10 or more")
    parser.add_argument(
        "--contenders", nargs="+", choices=NAMES, help="default: all, but unmerged at the first size only"
    )
    parser.add_argument("--rest", type=float, default=20, help="seconds to measure at rest")
    parser.add_argument("--patience", type=float, default=75, help="seconds to wait for the writes after a step")
    parser.add_argument("--settling", type=float, default=75, help="most seconds to let a contender settle")
    return parser.parse_args()


def measure(stage, workloads, contenders, name, options):
    with contenders.running(name) as running:
        rest = at_rest(stage.cluster.api, running.controller, running.servers, options.rest, running.scrape)
        return Result(reactions(workloads, options.patience), options.patience, rest, running.controller.memory_mib())


def measure_size(size, names, options):
    """Each contender's name and result, None if it failed: one failure must not cost the other figures."""
    progress(f"Creating {size:,} workloads")
    with staged(run_pods=False) as stage:
        workloads = Workloads(stage, size)
        contenders = Contenders(stage, workloads, options.settling)
        with contextlib.closing(workloads.watch()):
            for name in sorted(names, key=list(NAMES).index):
                progress(f"Running {NAMES[name]}")
                try:
                    result = measure(stage, workloads, contenders, name, options)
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
    print_table("Fleet speed", HEADER, rows)
    ratios = [
        [f"{size:,}", NAMES[name], *results[size, "seawall"].against(peer)]
        for (size, name), peer in results.items()
        if name.startswith("hpa") and peer and results.get((size, "seawall"))
    ]
    if ratios:
        header = ["Workloads", "Against", "Times faster at p99", "Share of its CPU, with the servers"]
        print_table("Seawall in the same run", header, ratios)
    print(NOTES)


def main():
    options, results = parse_options(), {}
    try:
        for size in options.sizes:
            usual = [name for name in NAMES if name != "unmerged" or size == options.sizes[0]]
            for name, result in measure_size(size, options.contenders or usual, options):
                results[size, name] = result
    finally:
        report(results)
    return 0 if all(results.values()) else 1


sys.exit(main())
