"""Unserved requests at equal cost against the stock HPA, the tuned HPA and KPA; and queues' cost and wait.

    make bench-control TRACES=DIR [ARGS="--chart FILE"]

DIR holds traces as CSV files. Runs are deterministic, so the figures do not depend on the machine.
docs/benchmarks.md gives the method.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from math import log
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from seawall.api.policy import PolicySpec
from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.kpa import Kpa
from seawall.simulation.contenders import TUNED_WINDOWS, Seawall
from seawall.simulation.engine import run
from seawall.simulation.recorded_load import world_from_trace
from seawall.simulation.traces.reading import read_trace
from tools.benchmarks.reporting import print_table, progress

MEAN_REPLICAS = 20
TARGETS = (0.7, 0.8, 0.9)
SWEEP = [step / 20 for step in range(4, 23)]
FLOOR = 1e-5
BEST_RATIO = 0.1
PEERS = {
    "Stock HPA": [Hpa()],
    "Tuned HPA": [Hpa("hpa-tuned", window) for window in TUNED_WINDOWS],
    "KPA": [Kpa()],
}


class Point(NamedTuple):
    cost: float
    unserved: float
    wait: float
    starts: int


class Bench:
    """One trace. Every run on it sees the same samples."""

    def __init__(self, path):
        trace = read_trace(path)
        known = [value for value in trace.values if value is not None]
        self.capacity = sum(known) / len(known) / MEAN_REPLICAS
        policy = self.policy(self.rate(1))
        self._world = world_from_trace(trace, {("bench", "app"): policy}, capacity=self.capacity)

    def rate(self, target):
        return {"requestRate": {"query": "sum(rate(requests[30s]))", "targetPerReplica": target * self.capacity}}

    def queue(self, **more):
        return {"queueDepth": {"query": "sum(depth)", "throughputPerReplica": self.capacity, **more}}

    @staticmethod
    def policy(signal):
        fields = {"scaleTargetRef": {"name": "app"}, "maxReplicas": 1000, "signals": [{"name": "load", **signal}]}
        return PolicySpec.model_validate(fields)

    def run(self, contender, signal):
        result = run(replace(self._world, services=[self._world.services[0].under(self.policy(signal))]), contender)
        total = result.total
        return Point(result.mean_replicas / MEAN_REPLICAS, total.unserved_share, total.mean_wait, total.pod_starts)


@dataclass
class Measured:
    name: str
    seawall: dict
    """By target."""
    curves: dict
    """By peer, a sweep of targets for each of its settings."""
    queues: dict
    expert_curves: list


def measure(path):
    bench = Bench(path)
    arrivals = bench.queue(arrivalRateQuery="sum(rate(published[30s]))")
    measured = Measured(
        path.stem,
        {target: bench.run(Seawall(), bench.rate(target)) for target in TARGETS},
        {
            peer: [[bench.run(each, bench.rate(target)) for target in SWEEP] for each in settings]
            for peer, settings in PEERS.items()
        },
        {
            "hpa": bench.run(Hpa(), bench.queue()),
            "depth": bench.run(Seawall(), bench.queue()),
            "arrivals": bench.run(Seawall(), arrivals),
        },
        [
            [bench.run(Hpa("expert", window, queue_utilisation=share), arrivals) for share in SWEEP[::2]]
            for window in TUNED_WINDOWS
        ],
    )
    progress(path.stem)
    return measured


def at_cost(curves, cost, figure):
    """The least that any curve gives at this cost, with FLOOR added. A curve that costs more throughout is not used."""
    cheap_enough = [curve for curve in curves if min(point.cost for point in curve) <= cost] or curves
    values = []
    for curve in map(sorted, cheap_enough):
        logs = [log(getattr(point, figure) + FLOOR) for point in curve]
        values.append(float(numpy.exp(numpy.interp(cost, [point.cost for point in curve], logs))))
    return min(values)


def ratio(point, curves):
    """None where neither loses anything to speak of."""
    ours, theirs = point.unserved + FLOOR, at_cost(curves, point.cost, "unserved")
    return None if max(ours, theirs) < 2 * FLOOR else max(BEST_RATIO, ours / theirs)


def report_rates(traces):
    rows, columns = [], {name: [] for name in (*PEERS, "Pod starts", "Cost")}
    for trace in traces:
        figures = {peer: [ratio(point, trace.curves[peer]) for point in trace.seawall.values()] for peer in PEERS}
        stock = dict(zip(SWEEP, trace.curves["Stock HPA"][0], strict=True))
        pairs = [(ours, stock[target]) for target, ours in trace.seawall.items()]
        figures["Pod starts"] = [max(1, ours.starts) / max(1, theirs.starts) for ours, theirs in pairs]
        figures["Cost"] = [ours.cost / theirs.cost for ours, theirs in pairs]
        for name, values in figures.items():
            columns[name] += [value for value in values if value is not None]
        cells = [" / ".join("-" if value is None else f"{value:.2f}" for value in each) for each in figures.values()]
        rows.append([trace.name, *cells, f"{trace.seawall[0.8].unserved:.4%}", f"{stock[0.8].unserved:.4%}"])
    for name, summary in (("Geometric mean", geometric_mean), ("Worst run", max)):
        rows.append(
            [f"**{name}**", *(f"**{summary(each):.3f}**" if each else "-" for each in columns.values()), "", ""]
        )
    title = (
        "Request rate, at targets of 0.7 / 0.8 / 0.9. Seawall's unserved requests over each peer's at equal cost; "
        "its pod starts and cost over the stock HPA's at the same target."
    )
    print_table(title, ["Trace", *columns, "Unserved at 0.8", "Stock HPA's"], rows)


def report_queues(traces):
    rows = []
    for trace in traces:
        expert = at_cost(trace.expert_curves, trace.queues["arrivals"].cost, "wait")
        cells = [f"{point.cost:.2f}, {point.wait:.2f} s" for point in trace.queues.values()]
        rows.append([trace.name, *cells, f"{expert:.2f} s"])
    header = [
        "Trace",
        "Stock HPA on depth",
        "Seawall on depth",
        "With arrivalRateQuery",
        "Expert's formula at that cost",
    ]
    print_table("Queues: cost and mean wait.", header, rows)


def spans_a_decade(axes):
    low, high = axes.get_ylim()
    return high > 10 * low


def draw(traces, path):
    columns = min(5, len(traces))
    rows = -(-len(traces) // columns)
    figure = Figure(figsize=(3 * columns, 2.8 * rows + 0.6), layout="constrained")
    for index, trace in enumerate(traces, 1):
        axes = figure.add_subplot(rows, columns, index)
        ours = sorted(trace.seawall.values())
        costs = numpy.linspace(ours[0].cost * 0.85, ours[-1].cost * 1.15, 60)
        for peer, curves in trace.curves.items():
            axes.plot(costs, [100 * at_cost(curves, cost, "unserved") for cost in costs], label=peer)
        axes.plot([p.cost for p in ours], [100 * (p.unserved + FLOOR) for p in ours], "ko-", label="Seawall")
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter() if spans_a_decade(axes) else "{x:g}")
        axes.set_title(trace.name, fontsize=10)
        axes.tick_params(which="both", labelsize=8)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("Cost: mean replicas over those that the mean load fills")
    figure.supylabel("Unserved requests, % (plus 0.001)")
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", type=Path, metavar="DIR")
    parser.add_argument("--chart", type=Path, help="draw cost against unserved requests in this image file")
    options = parser.parse_args()
    paths = sorted(options.traces.glob("*.csv"))
    if not paths:
        parser.error(f"{options.traces} has no CSV files")
    with ProcessPoolExecutor() as pool:
        traces = list(pool.map(measure, paths))
    report_rates(traces)
    report_queues(traces)
    if options.chart:
        draw(traces, options.chart)


if __name__ == "__main__":
    main()
