"""What a reader must know to trust the figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from seawall.api.bulkhead import title_of
from seawall.api.durations import format_duration
from seawall.api.signals import USUAL_UTILIZATION, SignalKind
from seawall.decision.outcome import Cause
from seawall.simulation.flows import rate_range
from seawall.simulation.results import Outcome, Run
from seawall.simulation.wording import amount, listed, wait
from seawall.simulation.world import PEAK_SHARE_OF_MAX, QUEUE_TARGET_SECONDS, Service, World

_MOST_SENTENCES = 6
_LIMITS = {
    Cause.MAX_REPLICAS: "maxReplicas",
    Cause.OPEN_QUOTA: "whenOpen.maxReplicas",
    Cause.BULKHEAD: "A Bulkhead",
}


def assumptions(runs: Sequence[Run]) -> list[str]:
    """The settings of the model, and of the baselines."""
    world = runs[0].world
    startup, interval = format_duration(world.startup), format_duration(world.scrape_interval)
    sentences = _by_workload(world, [(service, text) for service in world.services for text in _assumed(service)])
    sentences.append(f"Pods take {startup} to start (--startup). Metrics come every {interval} (--scrape-interval).")
    sentences += [f"{run.contender} has {run.settings}." for run in runs if run.settings]
    return sentences


def cautions(run: Run) -> list[str]:
    """What in the policies or the load probably needs a second look."""
    world = run.world
    sentences = _by_workload(world, [(each.service, text) for each in run.outcomes for text in _doubts(each, world)])
    keys = {service.key for service in world.services}
    for key, bulkhead in world.bulkheads.items():
        absent = [member.label for own, member in bulkhead.member_keys(key).items() if own not in keys]
        if 0 < len(absent) < len(bulkhead.members):
            sentences.append(f"{title_of(key)} has more room than in life: {listed(absent)} is not simulated.")
    return sentences


def _assumed(service: Service) -> Iterator[str]:
    lead, queue = service.lead, service.lead_signal.queue_depth
    serves = f"A replica serves {amount(lead.capacity)} {lead.kind}"
    if lead.jobs:
        length, grace = wait(1 / lead.capacity), format_duration(lead.jobs.model.grace)
        yield f"A replica runs one job at a time, for {length} on average. A removed pod has {grace} to finish its job."
    elif service.capacity_given or service.lead_signal.stated_capacity:
        yield f"{serves}."
    elif not service.lead_signal.source.target_per_replica:
        yield f"{serves}: a guess that the peak fills {PEAK_SHARE_OF_MAX:.0%} of maxReplicas (--capacity-per-replica)."
    elif queue:
        yield f"{serves}: a guess that the target is {QUEUE_TARGET_SECONDS:g}s of its work (--capacity-per-replica)."
    else:
        yield f"{serves}: a guess that the target is {USUAL_UTILIZATION:.0%} of that (--capacity-per-replica)."
    for signal in service.spec.signals:
        if signal.request_rate and signal.request_rate.at_pods:
            yield f"The rate of {signal.name} is counted at the pods, so it shows only what they served (countedAt)."
        elif signal.request_rate:
            yield f"The rate of {signal.name} is counted at a gateway, so it shows lost requests too (countedAt)."
    if followers := [name for name, demand in service.demands.items() if demand.follows]:
        yield f"The load of {listed(followers)} follows {service.lead_signal.name}, and needs half as many replicas."
    if service.spec.scale_in.busy_pods_query and not lead.jobs:
        yield "busyPodsQuery is left out. Only a scenario with jobs, such as long-jobs, knows which pods are busy."
    if service.spec.when_overloaded and service.degraded_speedup == 1:
        yield "Flags switch under overload, but save no work unless a scenario sets speedupWhenDegraded."
    if service.spec.mode == "Observe":
        yield "The policy is in mode Observe, and is run as if it acted."


def _doubts(outcome: Outcome, world: World) -> Iterator[str]:
    service, history = outcome.service, outcome.history
    for cause, limit in _LIMITS.items():
        seconds = sum(end - start for start, end, each in history.causes.spans(world.duration) if each is cause)
        if seconds > world.scrape_interval:
            yield f"{limit} kept the count under what load asked for, for {format_duration(round(seconds))}."
    if outcome.figures.peak_replicas <= service.spec.min_replicas < service.spec.max_replicas:
        peak = amount(max(service.lead.load.values) * service.lead.scale)
        yield f"The count never left minReplicas: the load peaks at {peak} {service.lead.kind}."
    target = service.lead_signal.source.target_per_replica
    if target and service.lead.kind is not SignalKind.QUEUE and target > service.lead.capacity:
        yield f"The target of {amount(target)} is more than a replica can serve, so replicas are overloaded by design."
    for signal in service.spec.signals:
        query = signal.forecast_query
        if query and "[" in query and rate_range(query) < 2 * world.scrape_interval:
            yield (
                f"The range of {signal.name}, {format_duration(rate_range(query))}, is under two scrape intervals. "
                "Prometheus would often answer with nothing, which is not modelled. Widen the range."
            )


def _by_workload(world: World, remarks: Sequence[tuple[Service, str]]) -> list[str]:
    """Each remark once, after the names of the workloads that it is about."""
    about = defaultdict(list)
    for service, text in remarks:
        about[text].append(world.name_of(service.key))
    sentences = [
        f"{listed(names)}: {text[0].lower()}{text[1:]}" if len(world.services) > 1 else text
        for text, names in about.items()
    ]
    if len(sentences) > _MOST_SENTENCES + 1:
        return [*sentences[:_MOST_SENTENCES], f"There are {len(sentences) - _MOST_SENTENCES} more like these."]
    return sentences
