"""The small chart: a line of blocks for the load, and for each contender's replicas and losses."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Literal, NamedTuple

from seawall.simulation.output.digest import when
from seawall.simulation.steps import Steps, slices
from seawall.simulation.study import Study
from seawall.simulation.wording import amount

_BLOCKS = " ▁▂▃▄▅▆▇█"
_NO_DATA = "·"


class Line(NamedTuple):
    kind: Literal["load", "replicas", "harm", "incident", "axis"]
    label: str
    drawing: str
    legend: str = ""


def sparklines(study: Study, index: int, width: int) -> Iterator[Line]:
    """A block is the highest value in its slice of time, or for pods the mean. Contenders share one scale."""
    end = study.world.duration

    def draw(seconds: Sequence[float], values: Sequence[float | None], top: float) -> str:
        peaks = (
            max((value for value in values[rows.start : rows.stop] if value is not None), default=None)
            for rows in slices(seconds, end, width)
        )
        return "".join(_NO_DATA if peak is None else _block(peak, top) for peak in peaks)

    lead = study.world.services[index].lead
    trace, peak = lead.load.trace, max(lead.load.values)
    yield Line("load", "load", draw(trace.seconds, trace.values, peak), f"{_range(lead.load.values)} {lead.kind}")
    histories = [run.outcomes[index].history for run in study.runs]
    most = max(max(history.pods.values) for history in histories)
    worst = max(max(history.unserved.values) for history in histories)
    deepest = max(max(history.backlog.values) if history.backlog else 0 for history in histories)
    for run, history in zip(study.runs, histories, strict=True):
        pods = history.pods
        yield Line(
            "replicas",
            run.contender,
            "".join(_block(mean, most) for mean in _means(pods, end, width)),
            f"{_range(pods.values)} pods",
        )
        for label, steps, top in (("unserved", history.unserved, worst), ("backlog", history.backlog, deepest)):
            if steps and (highest := max(steps.values)):
                yield Line("harm", f"  {label}", draw(steps.seconds, steps.values, top), f"up to {amount(highest)}")
    breakers = histories[0].open_breakers
    if any(breakers.values):
        drawing = draw(breakers.seconds, [float(bool(names)) for names in breakers.values], 1)
        yield Line("incident", "breaker", drawing.replace(_BLOCKS[-1], "━"), "open")
    first, last = when(study, 0), when(study, end)
    yield Line("axis", "", first + last.rjust(width - len(first)))


def _block(value: float, top: float) -> str:
    return _BLOCKS[ceil(round(8 * value / (top or 1), 6))]


def _means(steps: Steps[int], end: float, count: int) -> Iterator[float]:
    """A peak would hide a dip, and for pods the dips are what loses requests."""
    edges, length = [*steps.seconds, end], end / count
    for index, rows in enumerate(slices(steps.seconds, end, count)):
        start, stop = index * length, (index + 1) * length
        yield sum(steps.values[row] * (min(edges[row + 1], stop) - max(edges[row], start)) for row in rows) / length


def _range(values: Sequence[float]) -> str:
    low, high = amount(min(values)), amount(max(values))
    return low if low == high else f"{low} to {high}"
