"""The built-in scenarios. Each is written in the scenario format, at a size that suits the policies given."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import yaml

from seawall.api.bulkhead import BulkheadSpec, Member
from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal, SignalKind
from seawall.decision.inputs import Key
from seawall.files.parsing import parse_documents
from seawall.simulation.scenarios.building import Staged, stage
from seawall.simulation.scenarios.cast import Cast, Subject, Yaml
from seawall.simulation.world import lead_signal

_DAY_BY_HOUR = (30, 22, 17, 15, 15, 18, 28, 48, 70, 82, 84, 86, 92, 88, 82, 80, 82, 86, 94, 100, 96, 82, 62, 44)
_JOB_SECONDS = 180
"""The mean length of a job in long-jobs, unless the policy states a throughput."""
_SHORTEST_JOB_SECONDS = 10
_JOB_WORKERS = 6
"""Few enough that chance decides how many are busy."""


def _flash_crowd(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        calm = subject.usual(1 / 50)
        peak = min(20 * calm, max(subject.usual(0.8), min(subject.room, 2 * calm)))
        workloads.append(subject.workload(("0s", calm), ("5m", peak), ("20m", calm, "10m")))
    return {
        "description": "At 5m a crowd arrives at once, as after a push message. It leaves from 20m to 30m.",
        "duration": "45m",
        "workloads": workloads,
    }


def _daily_cycle(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        hours = [subject.room * 0.7 * percent / 100 for percent in (*_DAY_BY_HOUR, _DAY_BY_HOUR[0])]
        ramps = [(f"{hour}h" if hour else "1s", hours[hour + 1], "59m") for hour in range(24)]
        workloads.append(subject.workload(("0s", hours[0]), *ramps, repeatEvery="1d", noise="8%"))
    return {
        "description": "Three days of quiet nights, steep mornings and busy evenings, with 8% of noise.",
        "duration": "3d",
        "workloads": workloads,
    }


def _queue_burst(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        usual = subject.usual(1 / 4)
        workloads.append(subject.workload(("0s", usual), ("10m", 4 * usual), ("12m", usual), on=SignalKind.QUEUE))
    cast.note(
        [subject for subject in cast.subjects if not subject.has(SignalKind.QUEUE)],
        "there is no queueDepth signal, so the burst comes as direct load, and what finds no room is lost.",
    )
    return {
        "description": "Messages arrive steadily. At 10m a batch job sends four times as many, for two minutes.",
        "duration": "45m",
        "workloads": workloads,
    }


def _slow_dependency(cast: Cast) -> Yaml:
    piling = [
        subject for subject in cast.subjects if subject.has(SignalKind.CONNECTIONS) or subject.has(SignalKind.QUEUE)
    ]
    cast.note(
        [subject for subject in cast.subjects if subject not in piling],
        "a slow dependency does not raise the request rate, so no autoscaler is misled, and none can save its calls.",
    )
    cast.note(
        [subject for subject in piling if not subject.spec.breakers],
        "there is no breaker, so Seawall cannot tell the pile-up from demand. Add one, and run this again.",
    )
    outage = {"at": "10m", "for": "3m", "slowdown": 10}
    return {
        "description": "At 10m a database hangs for three minutes: calls take ten times as long, then fail. "
        "It has room for twice the usual replicas, or a Bulkhead's capacity, and refuses the calls of any more.",
        "duration": "30m",
        "workloads": [subject.workload(("0s", subject.usual(1 / 6))) for subject in cast.subjects],
        "dependencies": cast.dependencies(outage, limit=lambda subject: 2 * subject.usual(1 / 6)),
    }


def _outage_rebound(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        usual = subject.usual(1 / 3)
        workloads.append(
            subject.workload(("0s", usual), ("10m", 0.15 * usual), ("17m", 1.5 * usual), ("22m", usual, "3m"))
        )
    cast.note(
        [subject for subject in cast.subjects if not subject.spec.breakers],
        "there is no breaker, so Seawall cannot tell the outage from a quiet spell. Add one, and run this again.",
    )
    return {
        "description": "At 10m a dependency fails for seven minutes, and traffic falls to 15% as users give up. "
        "When it is back they all retry, at 150% for five minutes.",
        "duration": "40m",
        "workloads": workloads,
        "dependencies": cast.dependencies({"at": "10m", "for": "7m"}),
    }


def _prometheus_outage(cast: Cast) -> Yaml:
    return {
        "description": "Load is steady. Prometheus is down for two minutes at 10m, and for ten at 20m. "
        "Each time that it returns, rate() reads low until its range has refilled.",
        "duration": "45m",
        "workloads": [
            subject.workload(
                ("0s", subject.usual(1 / 3)), metricGaps=[{"at": "10m", "for": "2m"}, {"at": "20m", "for": "10m"}]
            )
            for subject in cast.subjects
        ],
    }


def _slow_deploy(cast: Cast) -> Yaml:
    deploy = {"at": "10m", "factor": 0.5}
    return {
        "description": "Load is steady. At 10m a rollout begins, and the new pods are half as fast as the old ones.",
        "duration": "45m",
        "workloads": [
            subject.workload(("0s", subject.usual(1 / 5)), capacityChanges=[dict(deploy)]) for subject in cast.subjects
        ],
    }


def _lost_scrapes(cast: Cast) -> Yaml:
    cast.note(
        [subject for subject in cast.subjects if not any(map(_summed_over_pods, subject.spec.signals))],
        "no signal is summed over the pods, so losing their scrapes changes no reading.",
    )
    return {
        "description": "Load is steady. From 10m to 30m, half of the pods cannot be scraped. They serve as usual.",
        "duration": "45m",
        "workloads": [
            subject.workload(("0s", subject.usual(1 / 3)), lostScrapes=[{"at": "10m", "for": "20m", "share": "50%"}])
            for subject in cast.subjects
        ],
    }


def _summed_over_pods(signal: Signal) -> bool:
    return signal.request_rate.at_pods if signal.request_rate else signal.kind is SignalKind.CONNECTIONS


def _crash_loop(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        share = "100%" if lead_signal(subject.spec).kind is SignalKind.QUEUE else "50%"
        crash = {"at": "10m", "for": "15m", "share": share}
        workloads.append(subject.workload(("0s", subject.usual(1 / 8)), crashes=[crash]))
    return {
        "description": "Load is steady. At 10m half of the pods crash, or all of a queue's consumers. "
        "For 15 minutes no pod becomes ready, so adding more cannot help.",
        "duration": "45m",
        "workloads": workloads,
    }


def _long_jobs(cast: Cast) -> Yaml:
    workloads = []
    for subject in cast.subjects:
        usual = min(subject.usual(1 / 4), max(_JOB_WORKERS, subject.spec.min_replicas))
        points = ("0s", usual), ("90m", 2 * usual), ("150m", usual)
        capacity = subject.signal(SignalKind.QUEUE).stated_capacity or 1 / _JOB_SECONDS
        if subject.has(SignalKind.QUEUE) and 1 / capacity >= _SHORTEST_JOB_SECONDS:
            jobs = {"gracePeriod": "30s"}
            workloads.append(subject.workload(*points, on=SignalKind.QUEUE, capacity=capacity, jobs=jobs))
        else:
            workloads.append(subject.workload(*points, on=SignalKind.QUEUE))
    cast.note(
        [subject for subject, workload in zip(cast.subjects, workloads, strict=True) if "jobs" not in workload],
        f"there is no queue whose jobs take {_SHORTEST_JOB_SECONDS}s or more (throughputPerReplica), so the work "
        "comes as an even flow, and no job is killed.",
    )
    return {
        "description": "Long jobs of varied length arrive at random, and twice as many from 90m to 150m. "
        "A pod that is removed has 30s to finish its job.",
        "duration": "4h",
        "workloads": workloads,
    }


def _noisy_neighbour(cast: Cast) -> Yaml:
    workloads: dict[Key, Yaml] = {}
    quotas = []

    def share(limit: float, members: list[tuple[Subject, Member]], absent: Mapping[Key, Member]) -> None:
        owner, own = max(members, key=lambda pair: (pair[1].guaranteed, pair[1].weight))
        rise = min(owner.spec.max_replicas, int((own.guaranteed or limit * 2 / 3) / own.cost_per_replica)) or 1
        workloads.setdefault(owner.key, owner.workload(("0s", rise / 4), ("10m", rise, "1m"), ("25m", rise / 4, "2m")))
        if len(members) == 1:
            made_up_key = owner.key[0], f"{owner.key[1][:240].rstrip('.-')}-neighbour"
            key, member = next(iter(absent.items()), (made_up_key, Member(policy=made_up_key[1])))
            members = [*members, (_batch_job(owner, key, max(1, int(limit / member.cost_per_replica))), member)]
        for subject, member in members:
            most = min(subject.spec.max_replicas, limit / member.cost_per_replica) * 5 // 6
            made_up: Yaml = (
                {} if subject.key in cast.policies else {"spec": subject.spec.model_dump(exclude_unset=True)}
            )
            workloads.setdefault(subject.key, subject.workload(("0s", 1), ("5m", most), ("20m", 1), **made_up))
        costs = [{"policy": subject.name, "costPerReplica": member.cost_per_replica} for subject, member in members]
        quotas.append({"limit": limit, "members": costs})

    for key, spec, members in cast.groups:
        share(
            spec.capacity,
            members,
            {own: each for own, each in spec.member_keys(key).items() if own not in cast.policies},
        )
    for subject in cast.loners:
        share(subject.usual(0.4) * 3 // 2 + 1, [(subject, Member(policy=subject.key[1]))], {})
    cast.note(
        cast.loners,
        "the policy is in no Bulkhead, so the quota goes to whoever asks first, under Seawall too. "
        "To see it protected, add a Bulkhead that gives it a guarantee, and run this again.",
    )
    return {
        "description": "Workloads share a ResourceQuota. At 5m batch work takes most of it. At 10m the load of the "
        "workload with the largest guarantee rises fourfold, and it needs that room.",
        "duration": "45m",
        "workloads": list(workloads.values()),
        "quotas": quotas,
    }


def _batch_job(beside: Subject, key: Key, most: int) -> Subject:
    signal = {"name": "jobs", "queueDepth": {"query": "sum(jobs_waiting)", "throughputPerReplica": 1}}
    spec = PolicySpec.model_validate(
        {"scaleTargetRef": {"name": key[1]}, "minReplicas": 1, "maxReplicas": min(most, 10_000), "signals": [signal]}
    )
    name = beside.name.removesuffix(beside.key[1]) + key[1] if key[0] == beside.key[0] else "/".join(key)
    return Subject(key, name, spec, most)


BUILT_IN: dict[str, Callable[[Cast], Yaml]] = {
    "flash-crowd": _flash_crowd,
    "daily-cycle": _daily_cycle,
    "queue-burst": _queue_burst,
    "slow-dependency": _slow_dependency,
    "outage-rebound": _outage_rebound,
    "prometheus-outage": _prometheus_outage,
    "noisy-neighbour": _noisy_neighbour,
    "slow-deploy": _slow_deploy,
    "lost-scrapes": _lost_scrapes,
    "crash-loop": _crash_loop,
    "long-jobs": _long_jobs,
}


def write_built_in(
    name: str, policies: Mapping[Key, PolicySpec], bulkheads: Mapping[Key, BulkheadSpec]
) -> tuple[str, list[str]]:
    """The text of a scenario file, and notes on what it can and cannot show for these policies."""
    cast = Cast(policies, bulkheads)
    scenario = BUILT_IN[name](cast)
    fixed = [subject for subject in cast.subjects if subject.spec.min_replicas == subject.spec.max_replicas]
    cast.note(fixed, "there is nothing to scale, as minReplicas equals maxReplicas.")
    return yaml.safe_dump(scenario, sort_keys=False, default_flow_style=None, width=100), cast.notes


def stage_built_in(name: str, policies: Mapping[Key, PolicySpec], bulkheads: Mapping[Key, BulkheadSpec]) -> Staged:
    text, notes = write_built_in(name, policies, bulkheads)
    staged = stage(parse_documents(text, name)[0], policies, bulkheads)
    return replace(staged, world=replace(staged.world, notes=notes))
