"""Gives each Bulkhead and ClusterBulkhead to the core, and reports in its status what the core made of it."""

from collections.abc import Iterable, Iterator

from seawall.api.bulkhead import CLUSTER_SCOPE, ROUNDING, BulkheadSpec, BulkheadStatus, MemberStatus, kind_of
from seawall.api.pin import timestamp
from seawall.api.policy import ScaleTargetRef
from seawall.decision.bulkheads.report import BulkheadReport, Share
from seawall.decision.fleet import Fleet
from seawall.decision.inputs import Key
from seawall.reconcile.clock import Clock
from seawall.reconcile.faults import contained
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.problem import Problem
from seawall.reconcile.report import announcements, conditions
from seawall.reconcile.report.conditions import Finding
from seawall.reconcile.report.events import Events, Subject
from seawall.reconcile.report.statuses import Reporting, Statuses
from seawall.reconcile.writer import Writer

_REFRESHES_A_SECOND = 1
_FIRST_REPORT_SECONDS = 2.0  # Until its members have been read, they would be reported as missing.
_MEMBERS_NOT_VISIBLE = Problem(
    "MembersNotVisible",
    "no one controller has the namespaces of all members, so each member can grow only within its guarantee",
)


class Bulkheads:
    def __init__(self, cluster: Cluster, fleet: Fleet, events: Events, writer: Writer | None, clock: Clock) -> None:
        self._cluster, self._fleet, self._events, self._clock = cluster, fleet, events, clock
        self._memberships, self._specs = fleet.memberships, fleet.memberships.specs
        self._changed: dict[Key, float] = {}
        self.reports: dict[Key, tuple[BulkheadSpec, BulkheadReport]] = {}
        reporting = Reporting(
            model=BulkheadStatus,
            refreshes_a_second=_REFRESHES_A_SECOND,
            draft=self._draft,
            is_news=_is_news,
            announce=self._announce,
        )
        self.statuses = Statuses(reporting, cluster.bulkheads, writer)

    def has(self, policy: Key) -> bool:
        return policy in self._memberships

    def update(self, now: float, keys: Iterable[Key]) -> set[Key]:
        """Take in these Bulkheads' changes, and give the policies that they touch."""
        touched: set[Key] = set()
        for key in keys:
            with contained("taking in a Bulkhead", key):
                touched |= self._take_in(now, key)
        return touched

    def member_changed(self, policy: Key) -> None:
        """The policy's share may have changed."""
        for key in self._memberships.of(policy):
            self._changed.setdefault(key, 0.0)

    def refresh(self, now: float) -> None:
        for key in [key for key, due in self._changed.items() if due <= now]:
            del self._changed[key]
            if spec := self._specs.get(key):
                with contained("reading a Bulkhead's allocation", key):
                    self._note_report(key, spec, self._fleet.bulkhead_report(key))
        self.statuses.refresh(now)

    def _take_in(self, now: float, key: Key) -> set[Key]:
        resource, before = self._cluster.bulkheads.get(key), self._specs.get(key)
        spec = resource.spec if resource else None
        if resource:
            self.statuses.echoed(key)
            self.statuses.changed(key)
        else:
            self.statuses.forget(key)
        touched: set[Key] = set()
        if spec is not before:
            touched.update(self._memberships.members(key))
            self._fleet.set_bulkhead(key, spec)
            touched.update(self._memberships.members(key))
            self.reports.pop(key, None)
            self._changed[key] = now + (0 if before else _FIRST_REPORT_SECONDS)
        if key[0] == CLUSTER_SCOPE:
            for member in self._memberships.members(key):
                self._fleet.set_unseen(member, unseen=not self._cluster.sees(member[0]))
            self._changed.setdefault(key, 0.0)
        return touched

    def _note_report(self, key: Key, spec: BulkheadSpec, report: BulkheadReport) -> None:
        if (spec, report) != self.reports.get(key):
            self.reports[key] = spec, report
            self.statuses.changed(key)

    def _draft(self, key: Key, before: BulkheadStatus) -> BulkheadStatus | None:
        resource = self._cluster.bulkheads[key]
        invalid = conditions.invalid_spec(resource)

        def status(findings: Iterable[Finding]) -> BulkheadStatus:
            stamped = conditions.stamp(findings, before.conditions, resource.generation, timestamp(self._clock.wall()))
            return BulkheadStatus(observed_generation=resource.generation, conditions=stamped)

        if not resource.spec:
            return status(conditions.ready(invalid, ""))
        if key not in self.reports:
            return None
        spec, report = self.reports[key]
        if len(report.unseen) == len(spec.members):
            return None
        if report.unseen:
            # Each controller that has some of the members writes the same, so that they do not fight over it.
            return status(conditions.ready(_MEMBERS_NOT_VISIBLE, ""))
        shares = {
            "used": _tidy(sum(share.holds for share in report.shares)),
            "wanted": _tidy(sum(share.wants for share in report.shares)),
            "members": [self._member(key, share) for share in report.shares],
        }
        return status([*_findings(spec, report, invalid), *self._missing(key, spec, report)]).model_copy(update=shares)

    def _member(self, bulkhead: Key, share: Share) -> MemberStatus:
        key, cluster = share.member.key(bulkhead[0]), self._cluster
        departed = cluster.departed.get(key)
        target = cluster.target(key) if key in cluster.policies else departed.target if departed else None
        return MemberStatus(
            namespace=key[0] if bulkhead[0] == CLUSTER_SCOPE else None,
            policy=share.member.policy,
            wants=_tidy(share.wants),
            holds=_tidy(share.holds),
            borrowed=_tidy(share.borrowed),
            target=target
            and ScaleTargetRef.model_construct(api_version=target.api_version, kind=target.kind, name=target.name),
        )

    def _missing(self, key: Key, spec: BulkheadSpec, report: BulkheadReport) -> Iterator[Finding]:
        notes = []
        if report.missing:
            missing = ", ".join(member.label for member in report.missing)
            notes.append(f"no policy or no workload for {missing}, so counted as holding nothing")
        for policy, member in spec.member_keys(key).items():
            if (departed := self._cluster.departed.get(policy)) and not departed.target:
                notes.append(
                    f"the policy {member.label} was deleted and its workload is not known, so it counts as "
                    f"{departed.replicas} replicas until you take it out of the members"
                )
        if notes:
            yield Finding("MembersMissing", "True", "MembersMissing", "; ".join(notes))

    def _announce(self, key: Key, before: BulkheadStatus, after: BulkheadStatus) -> None:
        subject = Subject(kind=kind_of(key), namespace=key[0], name=key[1], uid=self._cluster.bulkheads[key].uid)
        for item in announcements.of_conditions(before.conditions, after.conditions):
            self._events.announce(subject, item)


def _findings(spec: BulkheadSpec, report: BulkheadReport, problem: Problem | None) -> Iterator[Finding]:
    if report.fault:
        problem = Problem("InternalError", f"no member may grow, because of a bug in Seawall: {report.fault}")
    elif report.floors_problem and not problem:
        problem = Problem("FloorsExceedCapacity", report.floors_problem)
    yield from conditions.ready(problem, f"sharing a capacity of {spec.capacity:g}")
    wanted = sum(share.wants for share in report.shares)
    if wanted > spec.capacity + ROUNDING:
        short = "".join(
            f"; {s.member.label} wants {s.wants:g} and holds {s.holds:g}" for s in report.shares if s.wants > s.holds
        )
        yield Finding(
            "Limited", "True", "CapacityExhausted", f"the members want {wanted:g} of {spec.capacity:g}{short}"
        )
    else:
        yield Finding("Limited", "False", "NotLimited", "there is room for what every member wants")


def _is_news(before: BulkheadStatus, after: BulkheadStatus) -> bool:
    def facts(status: BulkheadStatus) -> tuple[object, ...]:
        return status.observed_generation, [(m.label, m.holds, m.target) for m in status.members or ()]

    return facts(before) != facts(after) or conditions.have_news(before.conditions, after.conditions)


def _tidy(units: float) -> float:
    return round(float(units), 6)
