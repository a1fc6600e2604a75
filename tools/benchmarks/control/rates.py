"""Unserved requests at equal cost, against each peer."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.kpa import Kpa
from seawall.simulation.contenders import TUNED_WINDOWS
from seawall.simulation.engine import Contender
from tools.benchmarks.control.runs import FLOOR, SWEEP, Bench, Curve, Point, at_cost
from tools.benchmarks.reporting import print_table

TARGETS = (0.7, 0.8, 0.9)
BEST_RATIO = 0.1
STOCK = "Stock HPA"
PEERS: dict[str, list[Contender]] = {
    STOCK: [Hpa()],
    "Tuned HPA": [Hpa("hpa-tuned", window) for window in TUNED_WINDOWS],
    "KPA": [Kpa()],
}


class Rates(NamedTuple):
    name: str
    seawall: dict[float, Point]
    """By target."""
    curves: dict[str, list[Curve]]
    """By peer, a sweep of targets for each of its settings."""


def measure(bench: Bench, counted_at: str, peers: Sequence[str]) -> Rates:
    return Rates(
        bench.name,
        {target: bench.seawall(bench.rate(target, counted_at)) for target in TARGETS},
        {peer: [bench.sweep(each, counted_at) for each in PEERS[peer]] for peer in peers},
    )


def ratio(point: Point, curves: Sequence[Curve]) -> float | None:
    """None where neither loses anything to speak of."""
    ours, theirs = point.unserved + FLOOR, at_cost(curves, point.cost, "unserved")
    return None if max(ours, theirs) < 2 * FLOOR else max(BEST_RATIO, ours / theirs)


def report(traces: Sequence[Rates], counted_at: str) -> None:
    rows = []
    columns: dict[str, list[float]] = {name: [] for name in (*traces[0].curves, "Pod starts", "Cost")}
    for trace in traces:
        figures = {
            peer: [ratio(point, curves) for point in trace.seawall.values()] for peer, curves in trace.curves.items()
        }
        stock = dict(zip(SWEEP, trace.curves[STOCK][0], strict=True))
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
        f"Request rate with countedAt: {counted_at}, at targets of 0.7 / 0.8 / 0.9. Seawall's unserved requests over "
        "each peer's at equal cost; its pod starts and cost over the stock HPA's at the same target."
    )
    print_table(title, ["Trace", *columns, "Unserved at 0.8", "Stock HPA's"], rows)


def draw(traces: Sequence[Rates], path: Path) -> None:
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
        low, high = axes.get_ylim()
        axes.yaxis.set_minor_formatter(NullFormatter() if high > 10 * low else "{x:g}")
        axes.set_title(trace.name, fontsize=10)
        axes.tick_params(which="both", labelsize=8)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("Cost: mean replicas over those that the mean load fills")
    figure.supylabel("Unserved requests, % (plus 0.001)")
    figure.savefig(path, dpi=80)
