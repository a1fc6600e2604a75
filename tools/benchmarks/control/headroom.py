"""A policy that gives only capacityPerReplica, against the stock HPA at 70% and at its best target in hindsight."""

from collections.abc import Sequence
from math import log

import numpy

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.rule import STOCK_UTILIZATION
from tools.benchmarks.control.runs import FLOOR, Bench, Curve, Point
from tools.benchmarks.reporting import print_table

OBJECTIVE = 0.001
"""The default of maxUnserved."""
LEAST_DAYS = 2
"""A shorter trace is over before the headroom has been learnt."""


def measure(bench: Bench) -> list[list[str]]:
    if bench.days < LEAST_DAYS:
        return []
    return [_row(bench, counted_at) for counted_at in ("Gateway", "Pods")]


def _row(bench: Bench, counted_at: str) -> list[str]:
    ours = bench.seawall(bench.rate(None, counted_at))
    stock = bench.peer(Hpa(), bench.rate(STOCK_UTILIZATION, counted_at))
    hindsight = _least_cost(bench.sweep(Hpa(), counted_at))
    idle = f"{(ours.cost - 1) / (stock.cost - 1):.2f}"
    return [bench.name, counted_at, _cell(ours), _cell(stock), idle, f"{hindsight:.2f}" if hindsight else "none"]


def _least_cost(curve: Curve) -> float | None:
    """The cost at which the loss is just the objective, between the two targets of the sweep that lie around it."""
    # At the pods, a target near the capacity makes the HPA collapse. Those runs cost less than the load needs.
    points = sorted(point for point in curve if point.cost >= 1)
    index = next((index for index, point in enumerate(points) if point.unserved <= OBJECTIVE), None)
    if index is None:
        return None
    around = points[index], points[max(0, index - 1)]
    logs = [log(point.unserved + FLOOR) for point in around]
    return float(numpy.interp(log(OBJECTIVE + FLOOR), logs, [point.cost for point in around]))


def _cell(point: Point) -> str:
    return f"{point.cost:.2f}, {point.unserved:.3%}"


def report(traces: Sequence[list[list[str]]]) -> None:
    columns = ["Seawall", "Stock HPA at 70%", "Idle capacity over that HPA's", "Least cost of an HPA that meets it"]
    title = f"Choosing the headroom for at most {OBJECTIVE:.1%} unserved: cost and unserved requests."
    print_table(title, ["Trace", "countedAt", *columns], [row for rows in traces for row in rows])
