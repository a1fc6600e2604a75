"""Which policies are in which Bulkhead, and each Bulkhead's status."""

from collections.abc import Iterable, Iterator

from seawall.api.bulkhead import ROUNDING, BulkheadSpec, BulkheadStatus, MemberStatus
from seawall.api.pin import timestamp
from seawall.decision.bulkheads.report import BulkheadReport
from seawall.decision.fleet import Fleet
from seawall.decision.inputs import Key
from seawall.kube.kinds import BULKHEADS
from seawall.kube.records import Invalid
from seawall.reconcile.clock import Clock
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.report import announcements, conditions
from seawall.reconcile.report.conditions import Finding, Problem
from seawall.reconcile.report.events import Events, Subject
from seawall.reconcile.report.statuses import Reporting, Statuses
from seawall.reconcile.writer import Writer

_REFRESHES_A_SECOND = 1
_FIRST_REPORT_SECONDS = 2.0  # Until its members have been read, they would be reported as missing.


class Bulkheads:
    def __init__(self, cluster: Cluster, fleet: Fleet, events: Events, writer: Writer | None, clock: Clock) -> None:
        self._cluster, self._fleet, self._events, self._clock = cluster, fleet, events, clock
        self._memberships, self._specs = fleet.memberships, fleet.memberships.specs
        self._changed: dict[Key, float] = {}
        self.reports: dict[Key, tuple[BulkheadSpec, BulkheadReport]] = {}
        reporting = Reporting(BULKHEADS, BulkheadStatus, _REFRESHES_A_SECOND, self._draft, _is_news, self._announce)
        self.statuses = Statuses(reporting, cluster.bulkheads, writer)

    def has(self, policy: Key) -> bool:
        return policy in self._memberships

    def fellows(self, policy: Key) -> set[Key]:
        """The members of every Bulkhead that this policy is in."""
        return self._memberships.fellows(policy)

    def update(self, now: float, keys: Iterable[Key]) -> set[Key]:
        """Take in these Bulkheads' changes, and give the policies that they touch."""
        touched: set[Key] = set()
        for key in keys:
            resource, before = self._cluster.bulkheads.get(key), self._specs.get(key)
            if not resource:
                self.statuses.forget(key)
                spec = None
            else:
                self.statuses.echoed(key)
                # A bad edit must not lift the quota, so the last good spec stays in force.
                spec = before if isinstance(resource.spec, Invalid) else resource.spec
            if spec is not before:
                touched.update(self._memberships.members(key))
                self._fleet.set_bulkhead(key, spec)
                touched.update(self._memberships.members(key))
                self.reports.pop(key, None)
                self._changed[key] = now + (0 if before else _FIRST_REPORT_SECONDS)
        return touched

    def member_changed(self, policy: Key) -> None:
        """The policy's share may have changed."""
        for key in self._memberships.of(policy):
            self._changed.setdefault(key, 0.0)

    def refresh(self, now: float) -> None:
        for key in [key for key, due in self._changed.items() if due <= now]:
            del self._changed[key]
            if spec := self._specs.get(key):
                report = (spec, self._fleet.bulkhead_report(key))
                if report != self.reports.get(key):
                    self.statuses.changed(key)
                self.reports[key] = report
        self.statuses.refresh(now)

    def _draft(self, key: Key, before: BulkheadStatus) -> BulkheadStatus | None:
        resource = self._cluster.bulkheads[key]
        generation, time = resource.generation, timestamp(self._clock.wall())
        if isinstance(resource.spec, Invalid):
            findings = conditions.ready(Problem("InvalidSpec", resource.spec.message), "")
            stamped = conditions.stamp(findings, before.conditions, generation, time)
            return BulkheadStatus(observed_generation=generation, conditions=stamped)
        if key not in self.reports:
            return None
        spec, report = self.reports[key]
        return BulkheadStatus(
            observed_generation=generation,
            used=_tidy(sum(share.holds for share in report.shares)),
            wanted=_tidy(sum(share.wants for share in report.shares)),
            members=[
                MemberStatus(
                    policy=s.member.policy, wants=_tidy(s.wants), holds=_tidy(s.holds), borrowed=_tidy(s.borrowed)
                )
                for s in report.shares
            ],
            conditions=conditions.stamp(_findings(spec, report), before.conditions, generation, time),
        )

    def _announce(self, key: Key, before: BulkheadStatus, after: BulkheadStatus) -> None:
        for item in announcements.of_conditions(before.conditions, after.conditions):
            self._events.announce(Subject("Bulkhead", *key, self._cluster.bulkheads[key].uid), item)


def _findings(spec: BulkheadSpec, report: BulkheadReport) -> Iterator[Finding]:
    problem = Problem("FloorsExceedCapacity", report.floors_problem) if report.floors_problem else None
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
    if report.missing:
        missing = ", ".join(member.label for member in report.missing)
        message = f"no policy or no workload for {missing}, so counted as holding nothing"
        yield Finding("MembersMissing", "True", "MembersMissing", message)


def _is_news(before: BulkheadStatus, after: BulkheadStatus) -> bool:
    def facts(status: BulkheadStatus) -> tuple[object, ...]:
        return status.observed_generation, [(member.policy, member.holds) for member in status.members or ()]

    return facts(before) != facts(after) or conditions.have_news(before.conditions, after.conditions)


def _tidy(units: float) -> float:
    return round(float(units), 6)
