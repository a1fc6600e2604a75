"""What the charts of `report` show."""

from collections.abc import Callable, Iterator, Mapping

from seawall.decision.inputs import Key
from seawall.oncall.history.timeline import Timeline
from seawall.oncall.history.times import Period
from seawall.simulation.output.causes import meaning
from seawall.simulation.output.plots import AMBER, GREY, RED, Band, Chart, Line, Plots, Style, colour
from seawall.simulation.output.sparklines import Sketch, Sparkline, value_range
from seawall.simulation.output.summary import utc
from seawall.simulation.steps import Steps

_CURRENT, _DESIRED = "policy_current_replicas", "policy_desired_replicas"
_READY, _FILLED = "policy_ready_replicas", "policy_filled_replicas"
METRICS_OF_A_SKETCH = (_CURRENT, _DESIRED, _READY, _FILLED, "policy_observing", "policy_rival", "signal_saturated")
METRICS_OF_A_CHART = (
    *METRICS_OF_A_SKETCH,
    *("policy_cause", "policy_limited", "policy_degraded", "signal_blind", "signal_value", "breaker_open"),
)


def sketch(key: Key, timeline: Timeline, period: Period) -> Sketch:
    filled = _of(timeline, _FILLED)
    counts = {"ran": _of(timeline, _CURRENT), "seawall (est.)": _would_have_run(timeline)}
    top = max(value or 0 for steps in (filled, *counts.values()) for value in steps.values)
    lines = [
        Sparkline("replicas", label, steps.seconds, steps.values, top, f"{value_range(steps.values)} replicas")
        for label, steps in counts.items()
        if _has_data(steps)
    ]
    if _has_data(filled):
        legend = f"fills {value_range(filled.values)}"
        lines.insert(0, Sparkline("load", "load", filled.seconds, filled.values, top, legend))
    if any((short := timeline.steps(lambda time: _is_short(timeline, time))).values):
        lines.append(Sparkline("incident", "short", short.seconds, short.values, 1, "of capacity"))
    return Sketch("/".join(key), lines, period.length, (utc(period.start), utc(period.end)))


def plots(timelines: Mapping[Key, Timeline], period: Period, note: str) -> Plots:
    charts = [
        Chart(title="/".join(key), panels=_panels(timeline), bands=list(_bands(timeline, period)))
        for key, timeline in timelines.items()
    ]
    return Plots(start=period.start, duration=period.length, charts=charts, note=note)


def _panels(timeline: Timeline) -> dict[str, list[Line]]:
    def line(name: str, steps: Steps[float | None], tint: str, style: Style, causes: Steps[str] | None = None) -> Line:
        return Line(name=name, seconds=steps.seconds, values=steps.values, colour=tint, style=style, causes=causes)

    def causes(*, observing: bool) -> Steps[str]:
        return timeline.steps(
            lambda time: meaning(timeline.label("policy_cause", time) or "") * (timeline.observing(time) == observing)
        )

    replicas = [
        line("Seawall would have run", _would_have_run(timeline), colour(1), Style.MAIN, causes(observing=True)),
        line("ran", _of(timeline, _CURRENT), colour(0), Style.MAIN, causes(observing=False)),
        line("ready", _of(timeline, _READY), colour(3), Style.THIN),
        line("filled by the load", _of(timeline, _FILLED), GREY, Style.AREA),
    ]
    panels = {"Replicas": [each for each in replicas if any(value is not None for value in each.values)]}
    for (name,) in timeline.series["signal_value"]:
        panels[f"Signal {name}"] = [line(name, _of(timeline, "signal_value", name), colour(2), Style.THIN)]
    return panels


def _bands(timeline: Timeline, period: Period) -> Iterator[Band]:
    def in_charge(metric: str) -> Callable[[int], bool]:
        return lambda time: timeline.holds(metric, time) and not timeline.observing(time)

    states: dict[str, tuple[str, Callable[[int], bool]]] = {
        "short": (RED, lambda time: _is_short(timeline, time)),
        "limited": (AMBER, in_charge("policy_limited")),
        "breaker open": (AMBER, lambda time: timeline.holds("breaker_open", time)),
        "degraded": (AMBER, in_charge("policy_degraded")),
        "blind": (GREY, lambda time: timeline.holds("signal_blind", time)),
        "not recorded": (GREY, lambda time: timeline.value(_CURRENT, time) is None),
    }
    for name, (tint, holds) in states.items():
        yield Band(name, tint, [(start, end) for start, end, so in timeline.steps(holds).spans(period.length) if so])


def _of(timeline: Timeline, metric: str, *labels: str) -> Steps[float | None]:
    return timeline.steps(lambda time: timeline.value(metric, time, *labels))


def _would_have_run(timeline: Timeline) -> Steps[float | None]:
    return timeline.steps(lambda time: timeline.value(_DESIRED, time) if timeline.observing(time) else None)


def _is_short(timeline: Timeline, time: int) -> bool:
    ready, filled = timeline.value(_READY, time), timeline.value(_FILLED, time)
    return timeline.holds("signal_saturated", time) or (ready is not None and filled is not None and ready < filled)


def _has_data(steps: Steps[float | None]) -> bool:
    return any(value is not None for value in steps.values)
