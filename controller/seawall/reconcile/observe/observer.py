"""Turns what the caches hold into the Observation that a decision is made from."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import structlog

from seawall.api.pin import Pin
from seawall.decision.bulkheads.membership import Memberships
from seawall.decision.inputs import Key, Observation, PodWork, Workload
from seawall.kube.scale import Scalable
from seawall.prometheus.polling.breakers import needs_pods
from seawall.prometheus.polling.poller import Poller
from seawall.reconcile.instruments import REPLICAS_OVERWRITTEN
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.observe.obstacles import obstacle
from seawall.reconcile.observe.pod_work import pod_work
from seawall.reconcile.policy_record import Overwrites, PolicyRecord
from seawall.reconcile.problem import Problem

log = structlog.get_logger()

_TERMINATING_COUNTS_SECONDS = 30.0
_SHORT_SECONDS = 4.0  # Pods take a moment to be made and placed, even when nothing is in their way.
_OVERWRITES_REMEMBERED_SECONDS = 1800.0


class Observer:
    def __init__(
        self, cluster: Cluster, poller: Poller, in_bulkhead: Callable[[Key], bool], *, annotate_pods: bool
    ) -> None:
        self._cluster, self._poller, self._in_bulkhead = cluster, poller, in_bulkhead
        self._annotate_pods = annotate_pods
        self._alarms: dict[Key, float] = {}

    def alarm(self, key: Key, time: float) -> None:
        self._alarms[key] = min(time, self._alarms.get(key, time))

    def due(self, now: float) -> list[Key]:
        """The policies whose surroundings have changed through time alone."""
        due = [key for key, time in self._alarms.items() if time <= now]
        for key in due:
            del self._alarms[key]
        return due

    def survey(self, now: float, wall: float, policy: PolicyRecord, workload: Scalable) -> Observation:
        """Look at everything around the policy."""
        cluster, key = self._cluster, policy.key
        rival = cluster.rival(key)
        if not workload.built_in:
            workload = replace(workload, ready=self._ready(policy, workload))
        self._notice_refusal(now, policy)
        self._notice_overwrite(now, policy, workload, rival)
        policy.workload = workload
        self._notice_shortage(now, policy, workload)
        floor, budget = cluster.budgets.floor(key[0], workload)
        pods = self.pods_using_room(now, wall, key, workload)
        seen = Workload(
            replicas=workload.replicas,
            ready=workload.ready,
            pods=pods,
            rollout=workload.rollout,
            disruption_floor=floor,
            disruption_budget=budget,
        )
        return self._with_readings(policy, seen, rival, self._pin(policy), cluster.paused)

    def reread(self, policy: PolicyRecord, last: Observation) -> Observation:
        """Only the readings have changed."""
        return self._with_readings(policy, last.workload, last.rival, last.pin, last.paused)

    def pods_using_room(self, now: float, wall: float, key: Key, workload: Scalable) -> int:
        pods = self._cluster.pods.of(key) if self._in_bulkhead(key) else None
        if pods is None:
            return workload.existing
        ends = [pod.deleted_at + _TERMINATING_COUNTS_SECONDS - wall for pod in pods.values() if pod.deleted_at]
        if to_come := [seconds for seconds in ends if seconds > 0]:
            self.alarm(key, now + min(to_come))
        return len(pods) - len(ends) + len(to_come)

    def departed_replicas(self, key: Key, memberships: Memberships) -> int:
        """How much of a Bulkhead's room the workload of a deleted member uses."""
        cluster = self._cluster
        target, replicas = cluster.departed[key]
        heirs = cluster.policies_for(target) if target else ()
        if any(memberships.of(heir) >= memberships.of(key) for heir in heirs):
            return 0  # The policy was renamed, and the workload counts under the new name.
        workload = cluster.targets.get(target) if target else None
        if isinstance(workload, Scalable):
            cluster.pods.follow(key, workload.selector)
            replicas = max(workload.replicas, workload.existing)
        elif workload and workload.gone:
            replicas = 0
        return max(replicas, len(cluster.pods.of(key) or ()))

    def _with_readings(
        self, policy: PolicyRecord, workload: Workload, rival: str | None, pin: Pin | None, paused: str | None
    ) -> Observation:
        key = policy.key
        has_breakers = policy.spec and policy.spec.breakers
        breakers = self._poller.breakers(key, self._cluster.pods.staying(key)) if has_breakers else ()
        return Observation(
            workload=workload,
            signals=self._poller.signals(key),
            breakers=breakers,
            rival=rival,
            pin=pin,
            paused=paused,
            pod_work=self._pod_work(policy, workload.replicas),
        )

    def _pod_work(self, policy: PolicyRecord, replicas: int) -> PodWork | None:
        policy.choice_problem = None
        if not policy.spec or not policy.spec.scale_in.busy_pods_query:
            return None
        read, pods = partial(self._poller.pod_work, policy.key), self._cluster.pods.staying(policy.key)
        work = pod_work(read, pods, replicas, may_mark=self._annotate_pods and not policy.marking_refused)
        if work is None or work.can_choose:
            return work
        if not self._annotate_pods:
            policy.choice_problem = Problem("AnnotatePodsOff", "the controller runs with annotatePods: false")
        elif policy.marking_refused:
            policy.choice_problem = Problem("AnnotationRefused", policy.marking_refused.message)
        else:
            policy.choice_problem = Problem("TargetChoosesPods", f"{policy.target} does not obey a pod's deletion cost")
        return work

    def _ready(self, policy: PolicyRecord, workload: Scalable) -> int | None:
        """A custom resource may leave its ready replicas out when there are none, and its /scale never has them."""
        if workload.ready is not None:
            policy.counts_ready = True
            return workload.ready
        pods = self._cluster.pods.staying(policy.key)
        if pods or (pods is not None and not workload.existing):
            return sum(pod.ready for pod in pods.values())
        return 0 if policy.counts_ready and not workload.scale_only else None

    def _notice_refusal(self, now: float, policy: PolicyRecord) -> None:
        if policy.marking_refused and now >= policy.marking_refused.forgotten_at:
            policy.marking_refused = None
        if policy.marking_refused:
            self.alarm(policy.key, policy.marking_refused.forgotten_at)

    def follow_pods(self, now: float, policy: PolicyRecord, workload: Scalable, *, has_flags: bool) -> None:
        """Pods are kept only for the policies that need them. Call it before `survey`."""
        spec = policy.spec
        waiting = policy.short_since is not None and now >= policy.short_since + _SHORT_SECONDS
        needed = (
            has_flags
            or not workload.built_in
            or self._in_bulkhead(policy.key)
            or (spec is not None and (needs_pods(spec) or bool(spec.all_flags or spec.scale_in.busy_pods_query)))
            or (waiting and workload.existing > (workload.ready or 0))
        )
        self._cluster.pods.follow(policy.key, workload.selector if needed else None)

    def _notice_shortage(self, now: float, policy: PolicyRecord, workload: Scalable) -> None:
        policy.obstacle = None
        if (workload.existing if workload.ready is None else workload.ready) >= workload.replicas:
            policy.short_since = None
            return
        policy.short_since = policy.short_since or now
        if now < policy.short_since + _SHORT_SECONDS:
            self.alarm(policy.key, policy.short_since + _SHORT_SECONDS)
        if workload.creation_failure or now >= policy.short_since + _SHORT_SECONDS:
            pods = self._cluster.pods.of(policy.key) or {}
            policy.obstacle = obstacle(workload, self._cluster.quotas.of(policy.key[0]), pods)

    def _notice_overwrite(self, now: float, policy: PolicyRecord, workload: Scalable, rival: str | None) -> None:
        before, run = policy.workload, policy.overwrites
        if run and now >= run.forgotten_at:
            run = None
        changed = before and before.uid == workload.uid and workload.replicas != before.replicas
        ours = workload.replicas == policy.asked and not workload.other_manager
        if before and changed and not ours and policy.active and not rival:
            manager = workload.other_manager or "an unknown manager"
            counts = {"from": before.replicas, "to": workload.replicas}
            log.info("scaled by another", namespace=policy.key[0], policy=policy.key[1], manager=manager, **counts)
            if before.replicas and workload.replicas:  # Parking and unparking are meant to be done by hand.
                REPLICAS_OVERWRITTEN.inc()
                run = Overwrites(manager, run.times + 1 if run else 1, now + _OVERWRITES_REMEMBERED_SECONDS)
        policy.overwrites = run
        if run:
            self.alarm(policy.key, run.forgotten_at)

    def _pin(self, policy: PolicyRecord) -> Pin | None:
        text, policy.pin_problem = self._cluster.policies[policy.key].pin, None
        try:
            return None if text is None else Pin.parse(text)
        except ValueError as error:
            policy.pin_problem = Problem("InvalidPin", str(error))
            return None
