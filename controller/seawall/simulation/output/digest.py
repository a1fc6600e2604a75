"""What the terminal, Markdown and HTML all say of a study, as plain text."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from seawall.api.durations import format_duration
from seawall.simulation.output.highlights import highlights
from seawall.simulation.results import Figures, Run
from seawall.simulation.study import Study
from seawall.simulation.wording import amount, listed, percent, wait
from seawall.simulation.world import Kind

MOST_WORKLOADS = 10
MOST_DECISIONS = 8
_SAME = 0.005


class Table(NamedTuple):
    """The first `labels` columns are text, and the rest are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int


def title(study: Study) -> str:
    names = [study.world.name_of(service.key) for service in study.world.services]
    return f"{listed(names) if len(names) <= 3 else f'{len(names)} workloads'} on {study.source}"


def subtitle(study: Study) -> str:
    length = format_duration(round(study.world.duration))
    if study.dated:
        return f"{length} from {datetime.fromtimestamp(study.world.start, UTC):%Y-%m-%d %H:%M} UTC."
    return f"{study.description} It runs for {length}." if study.description else f"It runs for {length}."


def when(study: Study, second: float) -> str:
    if study.dated:
        return f"{datetime.fromtimestamp(study.world.start + second, UTC):%b %d %H:%M:%S}"
    return format_duration(round(second))


def comparisons(study: Study) -> Iterator[str]:
    """A sentence for each rival."""
    ours = study.runs[0].total
    for run in study.runs[1:]:
        theirs, parts = run.total, []
        if ours.requests and theirs.requests:
            parts.append(against(ours.unserved_share, theirs.unserved_share, "unserved load", "less", percent))
        if ours.messages and theirs.messages:
            parts.append(against(ours.mean_wait, theirs.mean_wait, "waiting", "less", wait))
        parts.append(against(ours.replica_hours, theirs.replica_hours, "replica-hours", "fewer", amount))
        yield f"Against {run.contender}: {listed(parts)}."


def against(ours: float, theirs: float, what: str, less: str, shown: Callable[[float], str]) -> str:
    if shown(ours) == shown(theirs) or abs(ours - theirs) <= _SAME * theirs:
        return f"the same {what}"
    if not theirs or not ours or not 0.01 <= ours / theirs <= 100:
        return f"{what} of {shown(ours)} instead of {shown(theirs)}"
    if ours >= 2 * theirs:
        return f"{ours / theirs:.1f} times the {what}"
    return f"{abs(ours / theirs - 1):.0%} {less if ours < theirs else 'more'} {what}"


def worst_first(study: Study, most: int) -> list[int]:
    """The indexes of the workloads to show: all, or if they are too many, those that fared worst."""
    figures = [outcome.figures for outcome in study.runs[0].outcomes]
    if len(figures) <= most:
        return list(range(len(figures)))
    return sorted(range(len(figures)), key=lambda i: (-figures[i].unserved_share, -figures[i].mean_wait))[:most]


def figures_table(study: Study, most: int = MOST_WORKLOADS) -> Table:
    world, totals = study.world, [run.total for run in study.runs]
    columns: dict[str, Callable[[Figures], str]] = {}
    if any(total.requests for total in totals):
        columns["Unserved"] = lambda f: percent(f.unserved_share) if f.requests else "-"
        if any(total.failed for total in totals):
            columns["By dependency"] = lambda f: percent(f.failed / f.requests) if f.requests else "-"
        elif all(service.lead.kind is Kind.REQUESTS for service in world.services):
            columns["Requests lost"] = lambda f: f"{f.unserved:,.0f}" if f.requests else "-"
    if any(total.messages for total in totals):
        columns["Mean wait"] = lambda f: wait(f.mean_wait) if f.messages else "-"
        if len(columns) == 1:
            columns["Peak backlog"] = lambda f: f"{f.peak_backlog:,.0f}"
    columns["Replica-hours"] = lambda f: amount(f.replica_hours)
    columns["Peak"] = lambda f: f"{f.peak_replicas:,}"
    columns["Pod starts"] = lambda f: f"{f.pod_starts:,}"
    if any(outcome.service.spec.normal_flags for run in study.runs for outcome in run.outcomes):
        columns["Degraded"] = lambda f: format_duration(round(f.degraded_seconds)) if f.degraded_seconds else "-"

    def cells(run: Run, figures: Figures) -> list[str]:
        return [run.contender, *(column(figures) for column in columns.values())]

    if len(world.services) == 1:
        return Table(["", *columns], [cells(run, run.total) for run in study.runs], 1)
    rows = [
        ["" if number else world.name_of(world.services[index].key), *cells(run, run.outcomes[index].figures)]
        for index in worst_first(study, most)
        for number, run in enumerate(study.runs)
    ]
    everything = "together" if len(world.services) <= most else f"all {len(world.services)}"
    rows += [["" if number else everything, *cells(run, run.total)] for number, run in enumerate(study.runs)]
    return Table([f"The {most} worst" if len(world.services) > most else "", "", *columns], rows, 2)


def decisions_table(study: Study, most: int = MOST_DECISIONS) -> Table:
    several = len(study.world.services) > 1
    rows = [
        [when(study, each.second), *([study.world.name_of(each.key)] if several else []), each.change, each.reason]
        for each in highlights(study.runs[0].outcomes, study.world.duration, most)
    ]
    header = ["UTC" if study.dated else "At", *(["Policy"] if several else []), "Replicas", "Why"]
    return Table(header, rows, len(header))


def verdict_line(study: Study) -> str:
    count, failed = len(study.verdicts), sum(not verdict.met for verdict in study.verdicts)
    noun = "expectation" if count == 1 else "expectations"
    return f"Failed: {failed} of {count} {noun} not met." if failed else f"Passed: {count} {noun} met."
