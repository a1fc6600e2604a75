"""A study for programs: JSON, and the timeline as CSV."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, TextIO

from seawall.api.base import to_camel
from seawall.simulation.output.digest import MOST_DECISIONS
from seawall.simulation.output.highlights import highlights
from seawall.simulation.output.terminal import one_line
from seawall.simulation.results import Figures, Outcome
from seawall.simulation.study import Study

_FIGURES = (
    "requests unserved unserved_share over_capacity failed shed messages mean_wait peak_backlog "
    "jobs jobs_killed replica_hours peak_replicas pod_starts degraded_seconds"
)
_COLUMNS = ("seconds", "contender", "policy", "load", "replicas", "ready", "backlog", "cause", "reason", "time")


def figures_json(figures: Figures) -> dict[str, float]:
    values = {to_camel(name).replace("Wait", "WaitSeconds"): getattr(figures, name) for name in _FIGURES.split()}
    return {name: value if isinstance(value, int) else float(f"{value:.10g}") for name, value in values.items()}


def as_json(study: Study) -> dict[str, Any]:
    world = study.world
    return {
        "source": study.source,
        "contradictions": study.contradictions,
        "start": _time(world.start),
        "durationSeconds": world.duration,
        "startupSeconds": world.startup,
        "scrapeIntervalSeconds": world.scrape_interval,
        "passed": study.passed,
        "expectations": [verdict._asdict() for verdict in study.verdicts],
        "contenders": [
            {
                "name": run.contender,
                "settings": run.settings,
                **figures_json(run.total),
                "workloads": [_workload_json(outcome, world.duration) for outcome in run.outcomes],
            }
            for run in study.runs
        ],
        "notes": study.notes,
        "assumptions": study.assumptions,
    }


def _workload_json(outcome: Outcome, end: float) -> dict[str, Any]:
    service = outcome.service
    return {
        "policy": service.key[1],
        "namespace": service.key[0],
        "capacityPerReplica": service.lead.capacity,
        **figures_json(outcome.figures),
        "decisions": [
            {
                "seconds": each.second,
                "from": each.before,
                "to": each.replicas,
                "cause": each.cause,
                "reason": each.reason,
            }
            for each in highlights([outcome], end, MOST_DECISIONS)
        ],
    }


def write_timeline(study: Study, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for run in study.runs:
        for outcome in run.outcomes:
            names = _cell(run.contender), study.world.name_of(outcome.service.key)
            for second, *rest in _rows(outcome):
                writer.writerow((second, *names, *rest, _time(study.world.start + second)))


def _rows(outcome: Outcome) -> Iterator[tuple[Any, ...]]:
    """One at the start, at each change of the count or of the ready pods, and where a hold or a limit begins."""
    history, lead = outcome.history, outcome.service.lead
    moments = {moment.second: moment for moment in history.moments}
    for second in sorted({*moments, *history.ready.seconds}):
        load, moment, ready = lead.load.trace.at(second), moments.get(second), history.ready.at(second)
        yield (
            second,
            "" if load is None else f"{load * lead.scale:.10g}",
            history.replicas.at(second),
            ready,
            f"{history.backlog.at(second):.0f}" if history.backlog else "",
            *((moment.cause, _cell(str(moment.why))) if moment else _pods(ready - history.ready.at(second - 1))),
        )


def _pods(change: int) -> tuple[str, str]:
    """The cause and the reason of a change in the ready pods that no decision made."""
    return ("PodsCrashed", f"{-change} crashed") if change < 0 else ("PodsReady", f"{change} more ready")


def _cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _time(epoch: float) -> str:
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%dT%H:%M:%SZ}"
