"""One term of leadership: the pass, and the state that lasts from one pass to the next.

A new term starts from the cluster's objects alone, so a failover and a restart are the same thing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import structlog

from seawall.api.status import PolicyStatus
from seawall.decision.fleet import Fleet
from seawall.decision.inputs import Key, Observation
from seawall.decision.outcome import Decision
from seawall.kube.client import Client
from seawall.kube.scale import Scalable, Unusable
from seawall.prometheus.backfill import HistoryFetcher
from seawall.prometheus.polling.poller import Poller
from seawall.prometheus.servers import Servers
from seawall.reconcile.apply.deletion_costs import DeletionCosts
from seawall.reconcile.apply.flags import Flags
from seawall.reconcile.apply.interlocks import Interlocks
from seawall.reconcile.apply.pod_annotations import PodAnnotations
from seawall.reconcile.apply.replicas import ReplicaWriter
from seawall.reconcile.clock import Clock
from seawall.reconcile.faults import contained
from seawall.reconcile.observe.cluster import Changes, Cluster
from seawall.reconcile.observe.observer import Observer
from seawall.reconcile.policy_record import PolicyRecord
from seawall.reconcile.problem import Problem
from seawall.reconcile.report.bulkheads import Bulkheads
from seawall.reconcile.report.conditions import invalid_spec
from seawall.reconcile.report.events import Events
from seawall.reconcile.report.policy_reports import PolicyReports
from seawall.reconcile.writer import Writer

log = structlog.get_logger()

_AFTER_FAULT_SECONDS = 10.0


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What outlasts a term."""

    cluster: Cluster
    client: Client
    servers: Servers
    clock: Clock
    wake: Callable[[], None]
    dry_run: bool
    annotate_pods: bool


class Reconciler:
    def __init__(self, around: Surroundings, may_write: Callable[[], bool]) -> None:
        cluster, clock = self._cluster, self._clock = around.cluster, around.clock
        self._dry_run = around.dry_run
        self.policies: dict[Key, PolicyRecord] = {}
        self._changed: set[Key] = set()
        """Policies whose surroundings are to be looked at again."""
        self._granted: set[Key] = set()
        """Members of a Bulkhead for which the last pass began a write."""
        self._departed: dict[Key, int] = {}
        """Deleted policies whose pods are still followed, with how many of them use a Bulkhead's room."""
        self._next_tick = 0.0

        self._fleet = Fleet(observe_only=around.dry_run)
        self._poller = Poller(around.servers, clock.now, around.wake)
        self._history = HistoryFetcher(around.servers, clock.now, around.wake)
        self.writer = Writer(around.client, may_write, around.wake)
        reporter = None if around.dry_run else self.writer
        self._events = Events(reporter, clock)
        pod_annotations = PodAnnotations(cluster.pods, self.writer, enabled=around.annotate_pods)
        self._flags = Flags(cluster, self.writer, pod_annotations, self._changed.add)
        self._deletion_costs = DeletionCosts(cluster.pods, self.writer, self._changed.add)
        self.bulkheads = Bulkheads(cluster, self._fleet, self._events, reporter, clock)
        self._observer = Observer(cluster, self._poller, self.bulkheads.has, annotate_pods=around.annotate_pods)
        self._reports = PolicyReports(
            policies=self.policies,
            cluster=cluster,
            fleet=self._fleet,
            flags=self._flags,
            events=self._events,
            writer=reporter,
            clock=clock,
        )
        self._statuses = self._reports.statuses
        self._replicas = ReplicaWriter(
            targets=cluster.targets,
            writer=self.writer,
            clock=clock,
            on_scaled=self._reports.scaled,
            on_done=self._changed.add,
        )
        self._interlocks = Interlocks(
            policies=self.policies,
            cluster=cluster,
            memberships=self._fleet.memberships,
            stored_state=lambda key: self._statuses.stored(key).state,
        )
        self._poller.start()
        self._history.start()

    def run_pass(self, changes: Changes) -> float:
        """Observe, decide, apply and report. Gives the time of the next pass if nothing changes before."""
        now = self._clock.now()
        self._fleet.wall_offset = self._clock.wall() - now
        self.writer.collect()
        tick = now >= self._next_tick
        if tick:
            self._next_tick = now + 1
            self._changed.update(self._observer.due(now))

        self._take_in(now, changes)
        for key, decision in self._fleet.step(now, self._observe(now)).items():
            try:
                self._apply(now, self.policies[key], decision)
            except Exception as error:
                self._give_up(now, key, error)

        if tick:
            for key, fault in self._fleet.faults.items():
                self._reports.fault(key, fault)
            self._reports.refresh(now)
            self.bulkheads.refresh(now)
        self._flush(now)
        return now if self._changed or not self._statuses.settled else min(self._next_tick, self._fleet.wake)

    def wind_down(self) -> bool:
        """Decide nothing more, but send what a successor needs to know. Gives whether that is done."""
        self.writer.collect()
        while self._changed:
            self._statuses.changed(self._changed.pop())
        self._flush(self._clock.now())
        return self.writer.idle and self._statuses.settled

    def close(self) -> None:
        self.writer.close()
        self._poller.stop()
        self._history.stop()
        for key in (*self.policies, *self._departed):
            self._cluster.pods.follow(key, None)

    def _flush(self, now: float) -> None:
        if not self._dry_run:
            self._flags.flush(now)
        self._statuses.flush(now)
        self.bulkheads.statuses.flush(now)
        self._events.flush()

    def _take_in(self, now: float, changes: Changes) -> None:
        self._changed |= changes.surroundings | changes.specs | self.bulkheads.update(now, changes.bulkheads)
        for key in changes.specs:
            try:
                self._take_in_policy(now, key)
            except Exception as error:
                if key in self.policies:
                    self._stop_deciding(self.policies[key])
                self._give_up(now, key, error)
        if changes.quotas:
            self._changed.update(p.key for p in self.policies.values() if p.short_since and p.key[0] in changes.quotas)
        for key in changes.statuses:
            self._statuses.echoed(key)
        for key in changes.config_maps:
            self._flags.check(key)
        for key in self._departed.keys() | self._cluster.departed.keys():
            with contained("following a deleted policy's pods", key):
                self._follow_departed(key)
        for key, signal, history in self._history.drain():
            with contained("taking in a signal's history", key):
                self._fleet.adopt_history(key, signal, history)

    def _take_in_policy(self, now: float, key: Key) -> None:
        resource, policy = self._cluster.policies.get(key), self.policies.get(key)
        if policy and (not resource or (resource.uid, self._cluster.target(key)) != (policy.uid, policy.target)):
            self._replicas.withdraw(policy)
            self._stop_deciding(policy)
            if self._cluster.sees(key[0]):
                self._flags.release(key)
            else:
                self._flags.leave(key)
            self._statuses.forget(key)
            self._fleet.reserve(key, None)
            self._departed[key] = 0
            del self.policies[key]
        if not resource:
            return
        retargeted = policy is not None and policy.uid == resource.uid and key not in self.policies
        policy = self.policies.setdefault(
            key, PolicyRecord(key=key, uid=resource.uid, target=self._cluster.target(key), since=now)
        )
        self._departed.pop(key, None)
        policy.generation, policy.since, policy.write_problem = resource.generation, now, None
        policy.invalid = invalid_spec(resource)
        if not resource.spec:
            # The flags stay as they are, since nothing can say whether an incident is over.
            policy.problem = policy.invalid
            if resource.invalid and resource.invalid.observes:
                self._flags.release(key)
            return
        policy.spec, policy.observation, policy.decision = resource.spec, None, None
        self._fleet.reserve(key, None)
        stored = PolicyStatus() if retargeted else self._statuses.stored(key)
        policy.counts_ready = policy.counts_ready or stored.ready_replicas is not None
        self._fleet.set_policy(key, policy.spec, stored.state)
        self._poller.register(key, policy.spec)
        self._history.register(key, policy.spec)

    def _stop_deciding(self, policy: PolicyRecord) -> None:
        if policy.spec:
            self._fleet.remove_policy(policy.key)
            self._poller.unregister(policy.key)
            self._history.unregister(policy.key)
        policy.spec = policy.observation = policy.decision = None
        self.bulkheads.member_changed(policy.key)

    def _observe(self, now: float) -> dict[Key, Observation]:
        observations: dict[Key, Observation] = {}
        for key in self._poller.drain() - self._changed:
            # While a write is under way the count is in doubt, and the core must not be told a wrong one.
            if (policy := self.policies.get(key)) and policy.observation and not policy.writing:
                try:
                    policy.observation = observations[key] = self._observer.reread(policy, policy.observation)
                except Exception as error:
                    self._give_up(now, key, error)
        for key in self._granted:  # The room that a write is about to fill must not be given to another member.
            if (policy := self.policies.get(key)) and policy.observation and policy.writing:
                seen = policy.observation.workload
                growing = replace(seen, pods=max(seen.pods, policy.asked or 0))
                observations[key] = replace(policy.observation, workload=growing)
        self._granted.clear()
        changed = [self.policies[key] for key in self._changed if key in self.policies]
        self._changed.clear()
        for policy in changed:
            self._replicas.withdraw(policy)
            try:
                if not policy.writing and (observation := self._survey(now, policy)):
                    policy.observation = observations[policy.key] = observation
            except Exception as error:
                self._give_up(now, policy.key, error)
        return observations

    def _survey(self, now: float, policy: PolicyRecord) -> Observation | None:
        key, wall = policy.key, now + self._fleet.wall_offset
        workload = self._cluster.targets.get(policy.target)
        self._statuses.changed(key)
        self.bulkheads.member_changed(key)
        if isinstance(workload, Scalable):
            self._observer.follow_pods(now, policy, workload, has_flags=self._flags.in_use(key))
        if not policy.spec:
            pods = self._observer.pods_using_room(now, wall, key, workload) if isinstance(workload, Scalable) else 0
            self._fleet.reserve(key, max(pods, workload.replicas) if isinstance(workload, Scalable) else None)
            return None
        if policy.workload and not (isinstance(workload, Scalable) and workload.uid == policy.workload.uid):
            self._fleet.lose_target(key)
            policy.workload = policy.observation = policy.decision = policy.write_problem = None
        policy.problem = Problem(workload.reason, workload.message) if isinstance(workload, Unusable) else None
        if isinstance(workload, Scalable):
            return self._observer.survey(now, wall, policy, workload)
        if policy.problem:
            # Pods that mount the ConfigMap cannot start without it, so it must not wait for the workload.
            self._flags.follow(policy, None)
        return None

    def _apply(self, now: float, policy: PolicyRecord, decision: Decision) -> None:
        key, before = policy.key, policy.decision
        if not policy.observation or not policy.workload:
            return
        policy.decision, policy.problem, policy.state = decision, None, self._fleet.saved_state(key)
        if decision.replicas == decision.current:
            policy.write_problem, policy.write_failures = None, 0
        elif not decision.acts and (self._dry_run or not policy.active):
            self._reports.would_scale(policy, decision)
        elif not decision.acts:
            self._reports.stood_aside(policy, decision)
        if decision.acts and not policy.writing:
            self._scale(now, policy, policy.workload, decision)
        if decision.flags or not before:
            self._flags.follow(policy, decision.flags)
        self.bulkheads.member_changed(key)
        self._reports.decided(policy, decision, before)

    def _scale(self, now: float, policy: PolicyRecord, workload: Scalable, decision: Decision) -> None:
        changes = decision.replicas != decision.current
        if changes and not self._interlocks.allow(now, policy, decision):
            return
        pods_prepared = self._deletion_costs.prepare(now, policy, decision)
        if changes and (pods_prepared or decision.replicas > decision.current):
            self._replicas.write(policy, self._cluster.policies[policy.key], workload, decision)
            if self.bulkheads.has(policy.key):
                self._granted.add(policy.key)

    def _give_up(self, now: float, key: Key, error: Exception) -> None:
        """A bug that one policy meets must not stop the others."""
        log.exception("handling a policy failed unexpectedly", namespace=key[0], policy=key[1])
        self._reports.fault(key, f"{type(error).__name__}: {error}")
        if policy := self.policies.get(key):
            policy.observation = None
            self._observer.alarm(key, now + _AFTER_FAULT_SECONDS)

    def _follow_departed(self, key: Key) -> None:
        """A deleted policy's pods are followed while they use a Bulkhead, or have yet to be told of normal flags."""
        cluster = self._cluster
        replicas = self._observer.departed_replicas(key, self._fleet.memberships) if key in cluster.departed else 0
        if replicas != self._departed.get(key):
            self._departed[key] = replicas
            self._fleet.reserve(key, replicas or None)
            self.bulkheads.member_changed(key)
        if key not in cluster.departed and (self._dry_run or not self._flags.in_use(key)):
            del self._departed[key]
            self._flags.forget(key)
            cluster.pods.follow(key, None)
