"""The report's charts, as plotly figures."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import cycle
from textwrap import wrap
from typing import Any, NamedTuple

from seawall.decision.inputs import Key
from seawall.simulation.output.digest import when, worst_first
from seawall.simulation.output.terminal import one_line
from seawall.simulation.results import Moment, Run
from seawall.simulation.steps import Steps, added, slices
from seawall.simulation.study import Study
from seawall.simulation.world import World

Json = dict[str, Any]

MOST_CHARTS = 12
_POINTS_ON_A_PAGE = 24_000
"""Shared by the workloads, for each of their lines. Longer lines keep the peaks and troughs of each slice of time."""
_MOST_DOTS = 200
_MOST_BANDS = 100
_COLOURS = ("#0969da", "#e16f24", "#8250df", "#1a7f37", "#bf3989", "#7d4e00")
_LOAD, _GRID = "#57606a", "#eaeef2"
_BANDS = {
    "outage": "rgba(207,34,46,0.10)",
    "breaker open": "rgba(212,167,44,0.22)",
    "no data": "rgba(110,119,129,0.15)",
}


class Chart(NamedTuple):
    title: str
    figure: Json


def charts(study: Study) -> list[Chart]:
    shown = worst_first(study, MOST_CHARTS)
    painter = _Painter(study, _POINTS_ON_A_PAGE // len(shown))
    world = study.world
    drawn = [Chart(world.name_of(world.services[index].key), painter.workload(index)) for index in shown]
    shared = _shared_limits(world)[:MOST_CHARTS]
    return drawn + [Chart(title, painter.shares(limit, costs)) for title, limit, costs in shared]


def _shared_limits(world: World) -> list[tuple[str, float, dict[Key, float]]]:
    """Each Bulkhead or quota with a member here: its title, its size, and what a pod of each member costs."""
    limits = [
        (f"Bulkhead {name}", spec.capacity, {(namespace, each.policy): each.cost_per_replica for each in spec.members})
        for (namespace, name), spec in world.bulkheads.items()
    ]
    # A quota that only mirrors a Bulkhead would be the same chart again.
    mirrored = [costs for _, _, costs in limits]
    limits += [("ResourceQuota", each.limit, dict(each.costs)) for each in world.quotas if each.costs not in mirrored]
    keys = {service.key for service in world.services}
    return [(title, limit, costs) for title, limit, costs in limits if keys & costs.keys()]


def _plain(text: str) -> str:
    """Plotly reads tags and entities in any text that it shows."""
    return escape(one_line(text), quote=False)


class _Painter:
    def __init__(self, study: Study, most_points: int) -> None:
        self._study, self._world, self._most_points = study, study.world, most_points
        self._unit, self._suffix = (60, "m") if self._world.duration <= 3 * 3600 else (3600, "h")

    def workload(self, index: int) -> Json:
        lead = self._world.services[index].lead
        trace = lead.load.trace
        load = self._line(trace.seconds, trace.values) | {"name": "load", "fill": "tozeroy"}
        load |= {"line": {"shape": "hv", "width": 1, "color": _LOAD}, "fillcolor": "rgba(87,96,106,0.16)"}
        panels: dict[str, list[Json]] = {f"Load against ready capacity, in {lead.kind}": [load], "Replicas": []}
        capacities, replicas = panels.values()
        # Seawall is drawn last, so that it lies on top.
        for rank, (run, colour) in reversed(list(enumerate(zip(self._study.runs, cycle(_COLOURS))))):
            history = run.outcomes[index].history
            style = {"name": _plain(run.contender), "legendgroup": str(rank), "legendrank": rank, "showlegend": False}
            style["line"] = {"shape": "hv", "color": colour, "width": 1.5 if rank else 2}
            capacities.append(self._steps(added([(lead.capacity, history.ready)])) | style | {"showlegend": True})
            replicas.append(self._steps(history.replicas) | style | {"hoverinfo": "skip"})
            replicas.append(self._reasons(run, index, colour) | style)
            if history.backlog:
                panels.setdefault("Backlog, in messages", []).append(self._steps(history.backlog) | style)
            if any(history.unserved.values):
                panels.setdefault("Unserved, each second", []).append(self._steps(history.unserved) | style)
        return self._figure(panels, self._bands(index))

    def shares(self, limit: float, costs: dict[Key, float]) -> Json:
        """A panel for each contender, with what each member holds stacked up."""
        panels = {
            f"Held under {_plain(run.contender)}": [
                trace | {"mode": "lines", "showlegend": not rank} for trace in self._stack(run, limit, costs)
            ]
            for rank, run in enumerate(self._study.runs)
        }
        return self._figure(panels, [], same_scale=True)

    def _stack(self, run: Run, limit: float, costs: dict[Key, float]) -> Iterator[Json]:
        pods = {each.service.key: each.history.pods for each in run.outcomes if each.service.key in costs}
        total = added([(costs[key], steps) for key, steps in pods.items()])
        seconds = sorted({*self._rows(total), *(second for steps in pods.values() for second in self._rows(steps))})
        seconds = [*seconds[:: len(seconds) // self._most_points + 1], self._world.duration]
        x = [self._x(second) for second in seconds]
        for (key, steps), colour in zip(pods.items(), cycle(_COLOURS[2:])):
            yield {
                "name": _plain(self._world.name_of(key)),
                "x": x,
                "y": [costs[key] * steps.at(second) for second in seconds],
                "stackgroup": "held",
                "legendgroup": colour,
                "line": {"shape": "hv", "width": 1, "color": colour},
            }
        yield {
            "name": "capacity",
            "x": [x[0], x[-1]],
            "y": [limit, limit],
            "legendgroup": "capacity",
            "line": {"dash": "dash", "width": 1.5, "color": "#cf222e"},
        }

    def _figure(self, panels: dict[str, list[Json]], bands: list[Json], *, same_scale: bool = False) -> Json:
        heights = [170 if number < 2 else 110 for number in range(len(panels))]
        gap, total = 36, sum(heights) + 36 * len(heights)
        time_axis = {"type": "date"} if self._study.dated else {"ticksuffix": self._suffix, "hoverformat": ".2f"}
        layout: Json = {
            "height": total + 60,
            "margin": {"l": 50, "r": 10, "t": 20, "b": 40},
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1f2328"},
            "legend": {"orientation": "h", "x": 0, "y": 1 - gap / 2 / total, "yanchor": "bottom"},
            "hovermode": "closest",
            "hoverlabel": {"align": "left", "namelength": -1},
            "xaxis": time_axis | {"anchor": f"y{len(panels)}", "gridcolor": _GRID, "zeroline": False},
            "shapes": [band | {"y0": 0, "y1": 1 - gap / total} for band in bands],
            "annotations": [],
        }
        layout["xaxis"]["range"] = [self._x(0), self._x(self._world.duration)]
        data, top = [], total - gap
        for number, ((title, traces), height) in enumerate(zip(panels.items(), heights, strict=True), 1):
            axis = {"domain": [(top - height) / total, top / total], "rangemode": "tozero", "gridcolor": _GRID}
            layout[f"yaxis{number}"] = (
                axis | {"fixedrange": True} | ({"matches": "y"} if same_scale and number > 1 else {})
            )
            place = {"x": 0, "y": top / total, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
            layout["annotations"].append(place | {"text": f"<b>{title}</b>", "showarrow": False})
            data += [trace | {"yaxis": f"y{number}"} for trace in traces]
            top -= height + gap
        return {"data": data, "layout": layout}

    def _x(self, second: float) -> float:
        return round((self._world.start + second) * 1000) if self._study.dated else round(second / self._unit, 4)

    def _thinned(self, seconds: Sequence[float], values: Sequence[float | None]) -> Iterable[int]:
        if len(seconds) <= self._most_points:
            return range(len(seconds))
        kept = set()
        for rows in slices(seconds, self._world.duration, self._most_points // 3):
            kept |= {extreme(rows, key=lambda row: values[row] or 0) for extreme in (min, max)} | {rows[-1]}
        return sorted({0, *kept})

    def _rows(self, steps: Steps[Any]) -> list[float]:
        return [steps.seconds[row] for row in self._thinned(steps.seconds, steps.values)]

    def _steps(self, steps: Steps[Any]) -> Json:
        return self._line(steps.seconds, steps.values)

    def _line(self, seconds: Sequence[float], values: Sequence[float | None]) -> Json:
        points: list[tuple[float, float | None]] = []
        for row in self._thinned(seconds, values):
            if (value := values[row]) is None and points:
                # A value holds until the gap begins.
                points.append((seconds[row], points[-1][1]))
            points.append((seconds[row], value and float(f"{value:.5g}")))
        points.append((self._world.duration, points[-1][1]))
        return {"x": [self._x(second) for second, _ in points], "y": [value for _, value in points], "mode": "lines"}

    def _reasons(self, run: Run, index: int, colour: str) -> Json:
        """A dot for each decision; of very many, the holds and the largest. A crowd of them is unseen, but answers."""
        moments = run.outcomes[index].history.moments
        by_size = sorted(moments, key=lambda each: (each.before != each.replicas, -abs(each.replicas - each.before)))
        kept = sorted(by_size[: self._most_points // 3], key=lambda each: each.second)
        texts = [self._hover(run, each) for each in kept]
        points = {"x": [self._x(each.second) for each in kept], "y": [each.replicas for each in kept]}
        marker = {"color": colour, "size": 6, "opacity": int(len(kept) <= _MOST_DOTS)}
        return points | {"mode": "markers", "marker": marker, "hovertext": texts, "hoverinfo": "text"}

    def _hover(self, run: Run, moment: Moment) -> str:
        change = f"{moment.before} → {moment.replicas}" if moment.before != moment.replicas else moment.replicas
        heading = f"<b>{_plain(run.contender)} at {when(self._study, moment.second)}: {change} replicas</b>"
        return "<br>".join([heading, *map(_plain, wrap(str(moment.why), 70))])

    def _bands(self, index: int) -> list[Json]:
        return [
            {"type": "rect", "x0": self._x(start), "x1": self._x(min(end, self._world.duration))}
            | {"yref": "paper", "layer": "below", "line": {"width": 0}, "fillcolor": _BANDS[name]}
            | {"name": name, "legendgroup": name, "showlegend": not number}
            for name, spans in self._periods(index)
            for number, (start, end) in enumerate(sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_BANDS])
        ]

    def _periods(self, index: int) -> Iterator[tuple[str, list[tuple[float, float]]]]:
        world, service = self._world, self._world.services[index]
        outages = [outage for each in world.dependencies if service.key in each.callers for outage in each.outages]
        breakers = self._study.runs[0].outcomes[index].history.open_breakers
        yield "outage", [(outage.start, outage.end) for outage in outages]
        yield "breaker open", [(start, end) for start, end, names in breakers.spans(world.duration) if names]
        yield "no data", [*service.lead.load.gaps, *(gap.span for gap in service.gaps)]
