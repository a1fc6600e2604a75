"""What the charts of a study show."""

from collections.abc import Iterator
from typing import Any

from seawall.api.bulkhead import title_of
from seawall.decision.inputs import Key
from seawall.simulation.output.causes import meaning
from seawall.simulation.output.digest import worst_first
from seawall.simulation.output.plots import (
    AMBER,
    GREY,
    MOST_CHARTS,
    RED,
    Band,
    Chart,
    Line,
    Plots,
    Style,
    colour,
    fair_share,
)
from seawall.simulation.results import History, Moment, Run
from seawall.simulation.steps import Steps, added
from seawall.simulation.study import Study
from seawall.simulation.world import World

_REASONS_ON_A_PAGE = 20_000
"""About 2 MB. Of more decisions, the smallest are given by their cause, without the arithmetic."""


def plots(study: Study) -> Plots:
    world, shown = study.world, worst_first(study, MOST_CHARTS)
    decisions = (len(run.outcomes[index].history.moments) for run in study.runs for index in shown)
    most_reasons = fair_share(decisions, _REASONS_ON_A_PAGE)
    charts = [_workload(study, index, most_reasons) for index in shown]
    for title, limit, costs in _shared_limits(world)[:MOST_CHARTS]:
        panels = {f"Held under {run.contender}": list(_shares(run, limit, costs)) for run in study.runs}
        charts.append(Chart(title=title, panels=panels, same_scale=True))
    return Plots(
        start=world.start if study.dated else None,
        duration=world.duration,
        charts=charts,
        note=f"The {MOST_CHARTS} workloads that fared worst are drawn." if len(shown) < len(world.services) else "",
    )


def _workload(study: Study, index: int, most_reasons: int) -> Chart:
    service = study.world.services[index]
    lead, trace = service.lead, service.lead.load.trace
    panels: dict[str, list[Line]] = {f"Load against ready capacity, in {lead.kind}": [], "Replicas": []}
    capacities, replicas = panels.values()
    for rank, run in enumerate(study.runs):
        history = run.outcomes[index].history
        capacities.append(_line(run, rank, history.capacity))
        replicas.append(_line(run, rank, history.replicas, _reasons(history, most_reasons), _causes(history)))
        if history.backlog:
            panels.setdefault("Backlog, in messages", []).append(_line(run, rank, history.backlog))
        if any(any(each.outcomes[index].history.unserved.values) for each in study.runs):
            panels.setdefault("Unserved, each second", []).append(_line(run, rank, history.unserved))
    capacities.append(Line(name="load", seconds=trace.seconds, values=trace.values, colour=GREY, style=Style.AREA))
    return Chart(title=study.world.name_of(service.key), panels=panels, bands=list(_bands(study, index)))


def _line(
    run: Run, rank: int, steps: Steps[Any], reasons: Steps[str] | None = None, causes: Steps[str] | None = None
) -> Line:
    return Line(
        name=run.contender,
        seconds=steps.seconds,
        values=steps.values,
        colour=colour(rank),
        style=Style.THIN if rank else Style.MAIN,
        reasons=reasons,
        causes=causes,
    )


def _reasons(history: History, most: int) -> Steps[str]:
    def importance(moment: Moment) -> tuple[bool, int]:
        return moment.before == moment.replicas, abs(moment.replicas - moment.before)

    in_full = {moment.second for moment in sorted(history.moments, key=importance, reverse=True)[:most]}
    reasons = Steps("")
    for moment in history.moments:
        change = f"{moment.before} → {moment.replicas}, " if moment.before != moment.replicas else ""
        reasons.set(moment.second, change + (str(moment.why) if moment.second in in_full else meaning(moment.cause)))
    return reasons


def _causes(history: History) -> Steps[str]:
    causes = Steps("")
    for second, cause in zip(history.causes.seconds, history.causes.values, strict=True):
        causes.set(second, meaning(cause))
    return causes


def _bands(study: Study, index: int) -> Iterator[Band]:
    world, service = study.world, study.world.services[index]
    outages = [outage for each in world.dependencies if service.key in each.callers for outage in each.outages]
    history = study.runs[0].outcomes[index].history
    yield Band("outage", RED, [(outage.start, outage.end) for outage in outages])
    for name, steps in (("breaker open", history.open_breakers), ("degraded", history.degraded)):
        yield Band(name, AMBER, [(start, end) for start, end, value in steps.spans(world.duration) if value])
    yield Band("no data", GREY, [*service.lead.load.gaps, *(gap.span for gap in service.gaps)])


def _shared_limits(world: World) -> list[tuple[str, float, dict[Key, float]]]:
    """Each Bulkhead or quota with a member here: its title, its size, and what a pod of each member costs."""
    limits = [
        (
            title_of(key),
            spec.capacity,
            {member: each.cost_per_replica for member, each in spec.member_keys(key).items()},
        )
        for key, spec in world.bulkheads.items()
    ]
    # A quota that only mirrors a Bulkhead would be the same chart again.
    mirrored = [costs for _, _, costs in limits]
    limits += [("ResourceQuota", each.limit, dict(each.costs)) for each in world.quotas if each.costs not in mirrored]
    keys = {service.key for service in world.services}
    return [(title, limit, costs) for title, limit, costs in limits if keys & costs.keys()]


def _shares(run: Run, limit: float, costs: dict[Key, float]) -> Iterator[Line]:
    members = [outcome for outcome in run.outcomes if outcome.service.key in costs]
    # The first two colours are those of Seawall and its first rival.
    for rank, member in enumerate(members, 2):
        name, held = run.world.name_of(member.service.key), added([(costs[member.service.key], member.history.pods)])
        yield Line(name=name, seconds=held.seconds, values=held.values, colour=colour(rank), style=Style.STACKED)
    yield Line(name="capacity", seconds=[0], values=[limit], colour=RED, style=Style.DASHED)
