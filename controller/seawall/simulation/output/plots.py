"""The charts of the HTML page, as data. The page's script, report.js, draws them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from seawall.api.durations import format_duration
from seawall.simulation.output.sparklines import condensed
from seawall.simulation.output.terminal import one_line
from seawall.simulation.steps import Steps

Json = dict[str, Any]

MOST_CHARTS = 12
_POINTS_ON_A_PAGE = 600_000
"""About 5 MB. One workload's 92 days fit at a sample every 15 s."""
_PALETTE = ("#0969da", "#e16f24", "#8250df", "#1a7f37", "#bf3989", "#7d4e00", "#1b9aaa", "#b59f00")
_GOLDEN_ANGLE = 137.5
GREY, RED, AMBER = "#57606a", "#cf222e", "#d4a72c"


class Style(StrEnum):
    AREA = "area"
    MAIN = "main"
    THIN = "thin"
    DASHED = "dashed"
    STACKED = "stacked"


@dataclass(frozen=True, kw_only=True)
class Line:
    """A step function: each value holds until the next. None is no data."""

    name: str
    seconds: Sequence[float]
    values: Sequence[float | None]
    colour: str
    style: Style
    reasons: Steps[str] | None = None
    """Why the value was last set. Each is marked with a dot."""
    causes: Steps[str] | None = None
    """What keeps the value where it is."""


class Band(NamedTuple):
    """The times at which something was so."""

    name: str
    colour: str
    spans: Sequence[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    panels: dict[str, list[Line]]
    """By their titles. Earlier lines lie on top."""
    bands: Sequence[Band] = ()
    same_scale: bool = False


@dataclass(frozen=True, kw_only=True)
class Plots:
    """Charts on one time axis."""

    start: float | None
    """In epoch seconds. None if times are shown as durations."""
    duration: float
    charts: Sequence[Chart]
    note: str = ""


def colour(rank: int) -> str:
    """No two ranks have the same one."""
    return _PALETTE[rank] if rank < len(_PALETTE) else f"hsl({rank * _GOLDEN_ANGLE % 360:.0f},55%,55%)"


def fair_share(sizes: Iterable[int], budget: int) -> int:
    """The most that any one may keep, so that all fit in the budget. Small ones leave their rest to large ones."""
    ordered = sorted(sizes)
    for index, size in enumerate(ordered):
        if size > (share := budget // (len(ordered) - index)):
            return share
        budget -= size
    return max(ordered, default=0)


def as_data(plots: Plots) -> Json:
    lines = (line for chart in plots.charts for panel in chart.panels.values() for line in panel)
    most_points = fair_share((len(line.seconds) for line in lines), _POINTS_ON_A_PAGE)
    return {
        "start": plots.start,
        "duration": plots.duration,
        "charts": [
            {
                "sameScale": chart.same_scale,
                "bands": [band._asdict() for band in chart.bands if band.spans],
                "panels": [
                    {"title": one_line(title), "lines": [_line(line, plots.duration, most_points) for line in panel]}
                    for title, panel in chart.panels.items()
                ],
            }
            for chart in plots.charts
        ],
    }


def _line(line: Line, duration: float, most_points: int) -> Json:
    data: Json = {"name": one_line(line.name), "colour": line.colour, "style": line.style}
    data |= {key: _texts(steps) for key, steps in (("reasons", line.reasons), ("causes", line.causes)) if steps}
    if len(line.seconds) <= most_points:
        return data | {"gaps": _gaps(line.seconds), "values": _rounded(line.values)}
    # Too long for the page. A peak alone, held for its whole slice, would be load that never happened.
    count = max(1, most_points // 3)
    parts = list(condensed(line.seconds, line.values, duration, count))
    return data | {
        "gaps": _gaps([duration * index / count for index in range(count)]),
        "values": _rounded(part and part.mean for part in parts),
        "lows": _rounded(part and part.low for part in parts),
        "highs": _rounded(part and part.high for part in parts),
        "meanOver": format_duration(max(1, round(duration / count))),
    }


def _texts(steps: Steps[str]) -> Json:
    """Each distinct text is sent once."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(steps.values))}
    values = [numbers[text] for text in steps.values]
    return {"gaps": _gaps(steps.seconds), "values": values, "texts": [one_line(text) for text in numbers]}


def _gaps(seconds: Sequence[float]) -> list[float]:
    """The time from each row to the next takes a third of the digits that the times would."""
    exact = [round(second * 1000) for second in seconds]
    return [_short((after - before) / 1000) for before, after in zip([0, *exact], exact, strict=False)]


def _rounded(values: Iterable[float | None]) -> list[float | None]:
    return [None if value is None else _short(float(f"{value:.5g}")) for value in values]


def _short(number: float) -> float:
    return int(number) if number.is_integer() else number
