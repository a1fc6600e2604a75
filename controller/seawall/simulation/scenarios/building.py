"""Joins a scenario to the policies that it names, giving a world and the checks on it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from seawall.api.base import to_camel
from seawall.api.bulkhead import BulkheadSpec
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import SignalKind
from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.files.checking import parse_model
from seawall.files.documents import Document, FieldPath
from seawall.files.parsing import parse_documents
from seawall.files.sources import read_text, source_name
from seawall.files.spelling import did_you_mean
from seawall.simulation import troubles, world
from seawall.simulation.jobs import MAX_JOBS, JobModel, draw_jobs
from seawall.simulation.load import Load
from seawall.simulation.policies import is_named
from seawall.simulation.scenarios import format
from seawall.simulation.scenarios.expectations import Check
from seawall.simulation.scenarios.shapes import Shape
from seawall.simulation.wording import listed

MAX_BYTES = 2**20
MAX_ROWS = 2_000_000


@dataclass(frozen=True)
class Staged:
    """A scenario, or some history, that is ready to run."""

    world: world.World
    description: str = ""
    checks: Sequence[Check] = ()
    dated: bool = False
    """The load really happened, at the world's times."""


def read_scenario(path: str) -> Document:
    source = source_name(path)
    documents = parse_documents(read_text(path, max_bytes=MAX_BYTES), source)
    if not documents:
        raise InputError("is empty; a scenario needs duration and workloads", source=source)
    if len(documents) > 1:
        raise documents[1].error((), "a second document starts here; a scenario file holds one")
    if not isinstance(documents[0].data, dict) or "kind" in documents[0].data:
        raise documents[0].error((), "this is not a scenario, which has duration and workloads, and no kind")
    return documents[0]


def stage(document: Document, policies: Mapping[Key, PolicySpec], bulkheads: Mapping[Key, BulkheadSpec]) -> Staged:
    return _Builder(document, policies).build(bulkheads)


class _Builder:
    def __init__(self, document: Document, policies: Mapping[Key, PolicySpec]) -> None:
        self._document = document
        self._scenario = parse_model(format.Scenario, document)
        self._policies = policies
        self._services: dict[Key, world.Service] = {}
        self._rows = self._jobs = 0

    def build(self, bulkheads: Mapping[Key, BulkheadSpec]) -> Staged:
        scenario = self._scenario
        if scenario.duration > world.MAX_DAYS * 86400:
            raise self._document.error(("duration",), f"is longer than the limit of {world.MAX_DAYS}d")
        for index, workload in enumerate(scenario.workloads):
            self._add_service(workload, ("workloads", index))
        left_out = [key[1] for key in self._policies if key not in self._services]
        made = world.World(
            list(self._services.values()),
            scenario.start,
            scenario.duration,
            bulkheads,
            [self._dependency(each, ("dependencies", index)) for index, each in enumerate(scenario.dependencies)],
            [self._quota(each, ("quotas", index)) for index, each in enumerate(scenario.quotas)],
            world.DEFAULT_STARTUP if scenario.startup is None else int(scenario.startup),
            int(scenario.scrape_interval or world.DEFAULT_SCRAPE_INTERVAL),
            [f"Left out, because the scenario gives them no load: {listed(left_out)}."] if left_out else [],
        )
        checks = [self._check(each, ("expect", index)) for index, each in enumerate(scenario.expect)]
        return Staged(made, scenario.description.strip(), checks)

    def _add_service(self, workload: format.Workload, path: FieldPath) -> None:
        if workload.spec and workload.policy:
            namespace, _, name = workload.policy.rpartition("/")
            key, spec = (namespace or next(iter(self._policies))[0], name), workload.spec
            if key in self._policies:
                raise self._document.error((*path, "spec"), f"{name} is in the policy files too; drop this spec")
        else:
            key = self._key(workload.policy, self._policies, path)
            spec = self._policies[key]
        if key in self._services:
            raise self._document.error((*path, "policy"), f"{key[1]} is already listed")
        signals, breakers = [each.name for each in spec.signals], [each.name for each in spec.breakers]
        lead = workload.signal or world.lead_signal(spec).name
        self._require(lead, signals, "signal", (*path, "signal"))
        for name in workload.other_signals:
            self._require(name, set(signals) - {lead}, "other signal", (*path, "otherSignals", name))
        for index, gap in enumerate(workload.metric_gaps):
            self._require_in_time(gap.at, (*path, "metricGaps", index))
            for name in gap.signals:
                self._require(name, signals, "signal", (*path, "metricGaps", index, "signals"))
        for index, period in enumerate(workload.breakers):
            self._require_in_time(period.at, (*path, "breakers", index))
            self._require(period.name, breakers, "breaker", (*path, "breakers", index, "name"))
        loads = {
            name: self._load(f"{key[1]} {name}", points, workload, path)
            for name, points in ({lead: workload.load} | workload.other_signals).items()
        }
        self._services[key] = replace(
            world.service(key, spec, loads, capacity=workload.capacity_per_replica),
            gaps=[world.MetricGap(gap.span, gap.signals) for gap in workload.metric_gaps],
            script=[world.ScriptedState(each.name, *each.span, BreakerState(each.state)) for each in workload.breakers],
            flags_shed=workload.shed_when_degraded,
            degraded_speedup=workload.speedup_when_degraded,
            troubles=self._troubles(workload, lead, signals, path),
        )
        if workload.jobs:
            self._services[key] = self._with_jobs(self._services[key], workload.jobs, (*path, "jobs"))

    def _with_jobs(self, service: world.Service, jobs: format.Jobs, path: FieldPath) -> world.Service:
        if service.lead.kind is not SignalKind.QUEUE:
            cause = f"the load is that of {service.lead_signal.name}, which is not a queue; name one with signal"
            raise self._document.error(path, cause)
        model = JobModel(spread=jobs.spread, grace=jobs.grace_period, pause=jobs.pause, seed=jobs.seed)
        try:
            drawn = draw_jobs(service.lead.load, service.lead.scale, model)
        except InputError as error:
            raise self._document.error(path, error.cause) from None
        self._jobs += len(drawn)
        if self._jobs > MAX_JOBS:
            raise self._document.error(path, f"the loads together make more than the limit of {MAX_JOBS:,} jobs")
        return service.with_jobs(world.SeparateJobs(model, drawn))

    def _troubles(self, workload: format.Workload, lead: str, signals: list[str], path: FieldPath) -> troubles.Troubles:
        for field in ("capacity_changes", "crashes", "lost_scrapes", "bad_samples"):
            for index, event in enumerate(getattr(workload, field)):
                self._require_in_time(event.at, (*path, to_camel(field), index))
        for index, sample in enumerate(workload.bad_samples):
            self._require(sample.signal or lead, signals, "signal", (*path, "badSamples", index, "signal"))
        warm_up = workload.warm_up
        return troubles.Troubles(
            capacity_changes=[
                troubles.CapacityChange(int(each.at), each.factor, each.rollout) for each in workload.capacity_changes
            ],
            crashes=[troubles.Spell(*each.span, each.share) for each in workload.crashes],
            lost_scrapes=[troubles.Spell(*each.span, each.share) for each in workload.lost_scrapes],
            bad_samples=[
                troubles.BadSample(int(each.at), each.factor, each.signal or lead) for each in workload.bad_samples
            ],
            warm_up=troubles.WarmUp(int(warm_up.length), warm_up.factor) if warm_up else None,
            overload_goodput=workload.overload_goodput,
        )

    def _load(self, name: str, points: list[format.Point], workload: format.Workload, path: FieldPath) -> Load:
        duration = self._scenario.duration
        shape = Shape(points, duration=duration, repeat_every=workload.repeat_every, noise=workload.noise)
        self._rows += shape.rows
        if self._rows > MAX_ROWS:
            cause = f"the loads change more than the limit of {MAX_ROWS:,} times; simulate less time or fewer policies"
            raise self._document.error((*path, "load"), cause)
        return Load(shape.trace(name, self._scenario.start))

    def _dependency(self, dependency: format.Dependency, path: FieldPath) -> world.Dependency:
        if sum(each.name == dependency.name for each in self._scenario.dependencies) > 1:
            raise self._document.error((*path, "name"), f"{dependency.name} is listed more than once")
        callers = {}
        for index, caller in enumerate(dependency.callers):
            key = self._key(caller.policy, self._services, (*path, "callers", index))
            if caller.breaker:
                breakers = [each.name for each in self._services[key].spec.breakers]
                self._require(caller.breaker, breakers, "breaker", (*path, "callers", index, "breaker"))
            callers[key] = world.Caller(caller.cost_per_replica, caller.breaker)
        for index, outage in enumerate(dependency.outages):
            self._require_in_time(outage.at, (*path, "outages", index))
        outages = [world.Outage(*each.span, each.failing, each.slowdown) for each in dependency.outages]
        return world.Dependency(dependency.name, callers, dependency.limit, outages, dependency.breaker_delay)

    def _quota(self, quota: format.Quota, path: FieldPath) -> world.Quota:
        costs = {
            self._key(member.policy, self._services, (*path, "members", index)): member.cost_per_replica
            for index, member in enumerate(quota.members)
        }
        return world.Quota(quota.limit, costs)

    def _check(self, limits: format.Expectation, path: FieldPath) -> Check:
        key = self._key(limits.policy, self._services, path) if limits.policy else None
        self._require_in_time(limits.at or 0, path)
        check = Check(limits, key, f"{self._document.source}:{self._document.line(path)}")
        if problem := check.problem(list(self._services.values())):
            raise self._document.error((*path, problem[0]), problem[1])
        return check

    def _key(self, name: str | None, keys: Iterable[Key], path: FieldPath) -> Key:
        matches = [key for key in keys if name is None or is_named(key, name)]
        if not matches and name:
            self._require(name, [key[1] for key in keys], "policy", (*path, "policy"))
        if len(matches) > 1:
            names = ["/".join(key) if name else key[1] for key in matches]
            raise self._document.error((*path, "policy"), f"must say which policy is meant; there are {listed(names)}")
        return matches[0]

    def _require(self, name: str, names: Collection[str], what: str, path: FieldPath) -> None:
        if name not in names:
            hint = did_you_mean(name, names) or f"; there is {listed(sorted(names) or ['none'], 12)}"
            raise self._document.error(path, f"there is no {what} named {name}{hint}")

    def _require_in_time(self, at: float, path: FieldPath) -> None:
        if at >= self._scenario.duration:
            cause = f"{format_duration(at)} is not before the end, at {format_duration(self._scenario.duration)}"
            raise self._document.error((*path, "at"), cause)
