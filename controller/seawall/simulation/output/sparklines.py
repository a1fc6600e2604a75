"""The small chart for a terminal or Markdown: a line of blocks for each value over time."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Literal, NamedTuple

from seawall.simulation.steps import slices
from seawall.simulation.wording import amount

_BLOCKS = " ▁▂▃▄▅▆▇█"
_NO_DATA = "·"
_LEGEND_WIDTH = 27
_LABEL_WIDTH = 10
_NARROWEST = 32
_STYLES = {"load": "", "replicas": "cyan", "harm": "red", "incident": "yellow"}


class Sparkline(NamedTuple):
    kind: Literal["load", "replicas", "harm", "incident"]
    label: str
    seconds: Sequence[float]
    values: Sequence[float | None]
    top: float
    """The value of a full block. Lines that are compared share it."""
    legend: str


class Sketch(NamedTuple):
    """The sparklines of one workload."""

    title: str
    lines: Sequence[Sparkline]
    duration: float
    ends: tuple[str, str]
    """The times at the left and the right."""


def draw(sketch: Sketch, width: int) -> Iterator[list[tuple[str, str]]]:
    """Each line as pieces of text with their styles."""
    if sketch.title:
        yield [(sketch.title, "bold")]
    margin = min(max(_LABEL_WIDTH, *(len(line.label) for line in sketch.lines)), width // 4)
    blocks = max(_NARROWEST, width - margin - _LEGEND_WIDTH - 2)
    for line in sketch.lines:
        label = line.label if len(line.label) <= margin else f"…{line.label[1 - margin :]}"
        drawing = _blocks(line, sketch.duration, blocks)
        yield [(f"{label:{margin}} ", ""), (drawing, _STYLES[line.kind]), (f" {line.legend}", "dim")]
    first, last = sketch.ends
    yield [(" " * (margin + 1) + first + f" {last}".rjust(blocks - len(first)), "dim")]


def value_range(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None] or [0]
    low, high = amount(min(known)), amount(max(known))
    return low if low == high else f"{low} to {high}"


def _blocks(line: Sparkline, duration: float, count: int) -> str:
    """A block is the peak of its slice of time. For pods it is the mean, since their dips are what loses requests."""
    heights = (
        None if part is None else part.mean if line.kind == "replicas" else part.high
        for part in condensed(line.seconds, line.values, duration, count)
    )
    text = "".join(_NO_DATA if h is None else _BLOCKS[ceil(round(8 * h / (line.top or 1), 6))] for h in heights)
    return text.replace(_BLOCKS[-1], "━") if line.kind == "incident" else text


class Slice(NamedTuple):
    low: float
    mean: float
    high: float


def condensed(
    seconds: Sequence[float], values: Sequence[float | None], duration: float, count: int
) -> Iterator[Slice | None]:
    """A step function in `count` equal slices of time. None where a slice has no data at all."""
    edges, length = [*seconds, duration], duration / count
    for index, rows in enumerate(slices(seconds, duration, count)):
        start, stop = index * length, (index + 1) * length
        parts = [
            (value, min(edges[row + 1], stop) - max(edges[row], start))
            for row in rows
            if (value := values[row]) is not None
        ]
        if (known := sum(time for _, time in parts)) > 0:
            yield Slice(min(parts)[0], sum(value * time for value, time in parts) / known, max(parts)[0])
        else:
            yield None
