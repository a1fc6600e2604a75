"""The summary of a study."""

from collections.abc import Callable, Iterator

from seawall.api.durations import format_duration
from seawall.api.signals import SignalKind
from seawall.simulation.output.highlights import highlights
from seawall.simulation.output.sparklines import Sketch, Sparkline, value_range
from seawall.simulation.output.summary import Check, Result, Section, Summary, Table, utc
from seawall.simulation.results import Figures, Run
from seawall.simulation.study import Study
from seawall.simulation.wording import amount, listed, percent, wait

MOST_WORKLOADS = 10
MOST_DECISIONS = 8
MOST_SKETCHES = 3
_SAME = 0.005


def summarize(study: Study, *, most_workloads: int = MOST_WORKLOADS, most_decisions: int = MOST_DECISIONS) -> Summary:
    return Summary(
        title=title(study),
        subtitle=subtitle(study),
        doubts=study.contradictions,
        results=[Result(figures_table(study, most_workloads), list(comparisons(study)))],
        sketches=[_sketch(study, index) for index in worst_first(study, MOST_SKETCHES)],
        decisions=decisions_table(study, most_decisions),
        notes=study.notes,
        basis=[Section("Assumed", study.assumptions)],
        checks=[Check(each.met, f"{each.expected}: got {each.found}", each.place) for each in study.verdicts],
    )


def title(study: Study) -> str:
    names = [study.world.name_of(service.key) for service in study.world.services]
    return f"{listed(names) if len(names) <= 3 else f'{len(names)} workloads'} on {study.source}"


def subtitle(study: Study) -> str:
    length = format_duration(round(study.world.duration))
    if study.dated:
        return f"{length} from {when(study, 0)}."
    return f"{study.description} It runs for {length}." if study.description else f"It runs for {length}."


def when(study: Study, second: float) -> str:
    return utc(study.world.start + second) if study.dated else format_duration(round(second))


def comparisons(study: Study) -> Iterator[str]:
    """A sentence for each rival."""
    ours = study.runs[0].total
    for run in study.runs[1:]:
        theirs, parts = run.total, []
        if ours.requests and theirs.requests:
            parts.append(against(ours.unserved_share, theirs.unserved_share, "unserved load", "less", percent))
        if ours.messages and theirs.messages:
            parts.append(against(ours.mean_wait, theirs.mean_wait, "waiting", "less", wait))
            parts.append(_peak_backlogs(ours.peak_backlog, theirs.peak_backlog))
        if ours.jobs:
            parts.append(_jobs_killed(ours.jobs_killed, theirs.jobs_killed))
        parts.append(against(ours.replica_hours, theirs.replica_hours, "replica-hours", "fewer", amount))
        yield f"Against {run.contender}: {listed(parts, most=len(parts))}."


def _jobs_killed(ours: int, theirs: int) -> str:
    killed = f"{ours:,} job{'' if ours == 1 else 's'} killed"
    return f"{killed} by each" if ours == theirs else f"{killed} instead of {theirs:,}"


def _peak_backlogs(ours: float, theirs: float) -> str:
    """A lower mean wait can go with a higher peak, which is what pages someone."""
    if round(ours) == round(theirs):
        return "the same peak backlog"
    return f"a {'higher' if ours > theirs else 'lower'} peak backlog ({ours:,.0f} against {theirs:,.0f})"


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


def figures_table(study: Study, most: int) -> Table:
    world, totals = study.world, [run.total for run in study.runs]
    columns: dict[str, Callable[[Figures], str]] = {}
    if any(total.requests for total in totals):
        columns["Unserved"] = lambda f: percent(f.unserved_share) if f.requests else "-"
        if any(total.failed for total in totals):
            columns["By dependency"] = lambda f: percent(f.failed / f.requests) if f.requests else "-"
        elif all(service.lead.kind is SignalKind.REQUESTS for service in world.services):
            columns["Requests lost"] = lambda f: f"{f.unserved:,.0f}" if f.requests else "-"
    if any(total.messages for total in totals):
        columns["Mean wait"] = lambda f: wait(f.mean_wait) if f.messages else "-"
        columns["Peak backlog"] = lambda f: f"{f.peak_backlog:,.0f}" if f.messages else "-"
    if any(total.jobs for total in totals):
        columns["Jobs killed"] = lambda f: f"{f.jobs_killed:,} of {f.jobs:,}" if f.jobs else "-"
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


def decisions_table(study: Study, most: int) -> Table:
    several = len(study.world.services) > 1
    rows = [
        [when(study, each.second), *([study.world.name_of(each.key)] if several else []), each.change, each.reason]
        for each in highlights(study.runs[0].outcomes, study.world.duration, most)
    ]
    header = ["At", *(["Policy"] if several else []), "Replicas", "Why"]
    return Table(header, rows, len(header))


def _sketch(study: Study, index: int) -> Sketch:
    world = study.world
    name = world.name_of(world.services[index].key) if len(world.services) > 1 else ""
    return Sketch(name, list(_sparklines(study, index)), world.duration, (when(study, 0), when(study, world.duration)))


def _sparklines(study: Study, index: int) -> Iterator[Sparkline]:
    lead = study.world.services[index].lead
    trace, loads = lead.load.trace, lead.load.values
    yield Sparkline("load", "load", trace.seconds, trace.values, max(loads), f"{value_range(loads)} {lead.kind}")
    histories = [run.outcomes[index].history for run in study.runs]
    most = max(max(history.pods.values) for history in histories)
    worst = max(max(history.unserved.values) for history in histories)
    deepest = max(max(history.backlog.values) if history.backlog else 0 for history in histories)
    for run, history in zip(study.runs, histories, strict=True):
        pods = history.pods
        yield Sparkline("replicas", run.contender, pods.seconds, pods.values, most, f"{value_range(pods.values)} pods")
        for label, steps, top in (("unserved", history.unserved, worst), ("backlog", history.backlog, deepest)):
            if steps and (highest := max(steps.values)):
                yield Sparkline("harm", f"  {label}", steps.seconds, steps.values, top, f"up to {amount(highest)}")
    breakers = histories[0].open_breakers
    if any(breakers.values):
        yield Sparkline("incident", "breaker", breakers.seconds, [bool(each) for each in breakers.values], 1, "open")
