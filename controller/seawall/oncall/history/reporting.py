"""`seawall report`: reads a period, and sends it where it was asked for."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from seawall.api.durations import format_duration
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.oncall.history import charts
from seawall.oncall.history.digest import Report, as_json, summarize
from seawall.oncall.history.source import SCRAPE_ADVICE, Source
from seawall.oncall.history.timeline import Timeline, read_timelines
from seawall.oncall.history.times import Period
from seawall.oncall.history.totals import count_policies, read_totals
from seawall.simulation.output.delivery import MOST_ROWS_ON_A_PAGE, show, writing
from seawall.simulation.output.digest import MOST_SKETCHES
from seawall.simulation.output.plots import MOST_CHARTS
from seawall.simulation.output.progress import progress_bar
from seawall.simulation.output.report import write_report
from seawall.simulation.output.summary import utc
from seawall.simulation.output.terminal import echo
from seawall.simulation.wording import listed

_MOST_ROWS = 20


def report_on(source: Source, period: Period, *, startup: int, output: str, page: Path | None) -> None:
    report = _read(source, period, startup)
    period = report.period
    # The comparison is what a take-over is decided on, so its charts come first.
    ranked = list(dict.fromkeys([*report.observed[: MOST_CHARTS // 2], *report.worst_first]))
    timelines: dict[Key, Timeline] = {}
    if page:
        timelines = _timelines(source, period, ranked[:MOST_CHARTS], charts.METRICS_OF_A_CHART)
        note = f"The lines have a sample every {format_duration(period.chart_times.step)}."
        if len(ranked) > MOST_CHARTS:
            note += f" {MOST_CHARTS} of the policies are drawn; choose others with --policy."
        with writing(page) as file:
            write_report(summarize(report, MOST_ROWS_ON_A_PAGE), charts.plots(timelines, period, note), file)
    if output == "json":
        echo(json.dumps(as_json(report), indent=2))
        return
    sketched = ranked[:MOST_SKETCHES]
    timelines = timelines or _timelines(source, period, sketched, charts.METRICS_OF_A_SKETCH)
    sketches = [charts.sketch(key, timelines[key], period) for key in sketched if key in timelines]
    show(summarize(report, _MOST_ROWS, sketches), output, written=[page])


def _read(source: Source, period: Period, startup: int) -> Report:
    with progress_bar("Reading") as progress:
        policies = count_policies(source, period)
        period = period.for_fleet(policies)
        totals = read_totals(source, period, policies=policies, startup=startup, progress=progress)
    missing = sorted({*source.policies} - {name for _, name in totals})
    if missing or not totals:
        whose = f"the policy {listed(missing)}" if missing else "any policy"
        place = f" in the namespace {source.namespace}" if source.namespace else ""
        labels = f" with {listed(source.matchers)}" if source.matchers else ""
        raise InputError(
            f"Prometheus has no metrics of {whose}{place}{labels} from {utc(period.start)} to {utc(period.end)}. "
            f"{SCRAPE_ADVICE}"
        )
    return Report(period=period, totals=totals, startup=startup, warnings=list(source.warnings))


def _timelines(source: Source, period: Period, keys: list[Key], metrics: Iterable[str]) -> dict[Key, Timeline]:
    """In the order of `keys`. A policy that lived only between two of the charts' samples is left out."""
    found: dict[Key, Timeline] = {}
    for namespace in {namespace for namespace, _ in keys}:
        names = [name for home, name in keys if home == namespace]
        found |= read_timelines(replace(source, namespace=namespace, policies=names), period.chart_times, metrics)
    return {key: found[key] for key in keys if key in found}
