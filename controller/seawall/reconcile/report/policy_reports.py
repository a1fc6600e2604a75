"""Tells what happens to each policy: in its status, in Events and in the log."""

from collections.abc import Mapping

import structlog

from seawall.api.pin import timestamp
from seawall.api.status import Change, PolicyStatus
from seawall.decision.fleet import Fleet
from seawall.decision.inputs import Key
from seawall.decision.outcome import Decision
from seawall.reconcile.apply.flag_data import plain
from seawall.reconcile.apply.flags import Flags
from seawall.reconcile.clock import Clock
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.policy_record import LastChange, PolicyRecord
from seawall.reconcile.problem import Problem
from seawall.reconcile.report import announcements, policy_status
from seawall.reconcile.report.conditions import MAX_MESSAGE_LENGTH
from seawall.reconcile.report.events import Events, Subject
from seawall.reconcile.report.statuses import Reporting, Statuses
from seawall.reconcile.writer import Writer

log = structlog.get_logger()

_REFRESHES_A_SECOND = 3
_CONFIRM_EVERY_SECONDS = 2.0  # For the whole fleet, so that a large one at rest costs no more than a small one.
_FIRST_READING_SECONDS = 30.0  # A large fleet whose queries do not merge takes that long to be read once.


class PolicyReports:
    def __init__(
        self, *, policies: Mapping[Key, PolicyRecord], cluster: Cluster, fleet: Fleet, flags: Flags,
        events: Events, writer: Writer | None, clock: Clock,
    ) -> None:  # fmt: skip
        self._policies, self._cluster, self._fleet = policies, cluster, fleet
        self._flags, self._events, self._clock = flags, events, clock
        self._unread: set[Key] = set()
        """Policies whose status waits for their first readings."""
        self._to_confirm: list[Key] = []
        self._next_confirmation = 0.0
        reporting = Reporting(
            model=PolicyStatus,
            refreshes_a_second=_REFRESHES_A_SECOND,
            draft=self._draft,
            is_news=policy_status.is_news,
            announce=self._announce,
        )
        self.statuses = Statuses(reporting, cluster.policies, writer)

    def decided(self, policy: PolicyRecord, decision: Decision, before: Decision | None) -> None:
        summary = policy_status.summary(policy, decision)
        if summary != policy.summary or not before:
            policy.summary = summary
            self.statuses.changed(policy.key)
        elif decision.cause is not before.cause:
            self.statuses.moved(policy.key)
        else:
            self.statuses.drifted(policy.key)

    def scaled(self, policy: PolicyRecord, decision: Decision) -> None:
        self._note_change("scaled", policy, decision, decision.reason)
        self._events.record(
            _subject(policy),
            "ScaledOut" if decision.replicas > decision.current else "ScaledIn",
            f"{policy.target} from {decision.current} to {decision.replicas}: {decision.reason}",
        )

    def would_scale(self, policy: PolicyRecord, decision: Decision) -> None:
        """In Observe mode, or in a dry run."""
        self._note_change("would scale", policy, decision, policy_status.OBSERVING + decision.reason)

    def stood_aside(self, policy: PolicyRecord, decision: Decision) -> None:
        """A rival has the workload, so only the metrics show this change."""
        policy.last_change = self._as_change(decision)

    def fault(self, key: Key, fault: str) -> None:
        problem = Problem("InternalError", f"holding the count because of a bug in Seawall: {fault}")
        if (policy := self._policies.get(key)) and policy.problem != problem:
            policy.problem, policy.decision = problem, None
            self.statuses.changed(key)

    def refresh(self, now: float) -> None:
        unread, self._unread = self._unread, set()
        for key in unread:
            self.statuses.changed(key)
        if now >= self._next_confirmation and self._policies:
            # Each status in turn, so that its readAt moves on even while nothing else does.
            self._next_confirmation = now + _CONFIRM_EVERY_SECONDS
            self._to_confirm = self._to_confirm or list(self._policies)
            self.statuses.drifted(self._to_confirm.pop())
        self.statuses.refresh(now)

    def _as_change(self, decision: Decision) -> LastChange:
        return LastChange(
            wall=self._clock.wall(), before=decision.current, after=decision.replicas, cause=decision.cause
        )

    def _note_change(self, event: str, policy: PolicyRecord, decision: Decision, reason: str) -> None:
        last = policy.last_change = self._as_change(decision)
        change = Change(
            time=timestamp(last.wall),
            from_replicas=last.before,
            to_replicas=last.after,
            reason=reason[:MAX_MESSAGE_LENGTH],
        )
        policy.unreported = (change, *policy.unreported)[: policy_status.RECENT_CHANGES]
        log.info(
            event,
            namespace=policy.key[0],
            policy=policy.key[1],
            target=str(policy.target),
            **{"from": last.before, "to": last.after},
            cause=last.cause.value,
            reason=decision.reason,
        )

    def _draft(self, key: Key, before: PolicyStatus) -> PolicyStatus | None:
        policy = self._policies.get(key)
        # The end of a write brings the policy back here, so one status can tell of both the decision and its result.
        if not policy or policy.writing or not (policy.decision or policy.problem):
            return None
        now, wall = self._clock.now(), self._clock.wall()
        # A start, a failover or an edit would otherwise show every signal as blind for a moment.
        if now < policy.since + _FIRST_READING_SECONDS and policy.unread:
            self._unread.add(key)
            return None
        context = policy_status.Context(
            wall=wall,
            wall_offset=round(wall - now, 1),
            controller=str(self._cluster.shard),
            next_scale_in=self._fleet.next_scale_in(key) if policy.decision else None,
            flags_problem=self._flags.problem(key),
            rights_missing=self._cluster.rights_missing(key[0]),
        )
        return policy_status.draft(policy, context, before)

    def _announce(self, key: Key, before: PolicyStatus, after: PolicyStatus) -> None:
        policy = self._policies[key]
        policy.unreported = ()
        normal = {name: plain(value) for name, value in policy.spec.normal_flags.items()} if policy.spec else {}
        observing = policy.spec is not None and not policy.active
        for item in announcements.of_policy(before, after, normal):
            self._events.announce(_subject(policy), item, log_only=observing)


def _subject(policy: PolicyRecord) -> Subject:
    return Subject(kind="ScalingPolicy", namespace=policy.key[0], name=policy.key[1], uid=policy.uid)
