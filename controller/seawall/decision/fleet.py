"""Decide and allocate, for all policies. The controller and the simulator both drive this, and nothing else."""

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush
from math import inf

from seawall.api.bulkhead import CLUSTER_SCOPE, BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.bulkheads.allocation import Limit, allocate, lowered
from seawall.decision.bulkheads.claims import Claimants
from seawall.decision.bulkheads.membership import Group, Memberships
from seawall.decision.bulkheads.report import BulkheadReport
from seawall.decision.forecast.history import History
from seawall.decision.inputs import Key, Observation
from seawall.decision.outcome import Decision, NextScaleIn
from seawall.decision.phrase import Phrase
from seawall.decision.policy import PolicyRules

_NOT_ALLOCATED = BulkheadReport()


class Fleet:
    """Times are steady epoch seconds: the wall clock at the start, plus a monotonic clock. Not thread-safe."""

    def __init__(self, *, observe_only: bool = False) -> None:
        self.faults: dict[Key, str] = {}
        """Policies whose last decision raised an exception. Their workloads are left as they are."""
        self._observe_only = observe_only
        self._wall_offset = self._noticed_offset = 0.0
        self._policies: dict[Key, PolicyRules] = {}
        self.memberships = Memberships()
        self._reserved: dict[Key, int] = {}
        self._unseen: set[Key] = set()
        self._claimants = Claimants(policies=self._policies, reserved=self._reserved, unseen=self._unseen)
        self._reports: dict[Key, BulkheadReport] = {}
        self._touched: set[Key] = set()
        """Policies to decide in the next step, whatever their inputs."""
        self._alarms: list[tuple[float, Key]] = []
        self._alarm_of: dict[Key, float] = {}
        """Each policy's earliest entry in the heap of alarms. A later wake is entered when that one goes off."""

    @property
    def wall_offset(self) -> float:
        """The wall clock less the steady clock. Pins and schedules follow the wall clock."""
        return self._wall_offset

    @wall_offset.setter
    def wall_offset(self, offset: float) -> None:
        self._wall_offset = offset
        if abs(offset - self._noticed_offset) > 1:
            self._noticed_offset = offset
            self._touched.update(self._policies)

    @property
    def wake(self) -> float:
        """Until then, a step with no new observations decides nothing."""
        return -inf if self._touched else self._alarms[0][0] if self._alarms else inf

    def set_policy(self, key: Key, spec: PolicySpec, saved: str | None = None) -> None:
        """Add or edit a policy. It is next decided when it has an observation. `saved` is read only for a new one."""
        policy = self._policies.get(key)
        if policy is None or policy.spec.scale_target_ref.identity != spec.scale_target_ref.identity:
            self._policies[key] = PolicyRules(spec, saved, observe_only=self._observe_only)
        elif policy.spec != spec:
            policy.edit(spec)

    def remove_policy(self, key: Key) -> None:
        self._policies.pop(key, None)
        self.faults.pop(key, None)
        self._touched.add(key)

    def lose_target(self, key: Key) -> None:
        """The policy's workload is gone."""
        if (policy := self._policies.get(key)) and (policy.observation or policy.decision):
            policy.lose_target()
            self._touched.add(key)

    def reserve(self, key: Key, pods: int | None) -> None:
        """A Bulkhead's member that cannot be decided still uses this many pods. None ends that."""
        if self._reserved.get(key) != pods:
            self._touched.add(key)
        if pods is None:
            self._reserved.pop(key, None)
        else:
            self._reserved[key] = pods

    def set_unseen(self, key: Key, *, unseen: bool) -> None:
        """Whether a ClusterBulkhead's member is in a namespace that this controller cannot see."""
        if unseen != (key in self._unseen):
            self._unseen ^= {key}
            self._touched.add(key)

    def set_bulkhead(self, key: Key, spec: BulkheadSpec | None) -> None:
        """Add or edit a Bulkhead, or a ClusterBulkhead, whose key has the namespace "". None removes it."""
        if self.memberships.specs.get(key) != spec:
            members = self.memberships.update(key, spec)
            self._touched |= members
            self._reports.pop(key, None)
            # Only a ClusterBulkhead's members are kept up to date by `set_unseen`, so one that left must not stay so.
            for member in members & self._unseen:
                if all(namespace != CLUSTER_SCOPE for namespace, _ in self.memberships.of(member)):
                    self._unseen.remove(member)

    def step(self, now: float, observations: Mapping[Key, Observation]) -> dict[Key, Decision]:
        """Decide the policies that are observed anew or due, and those that share a Bulkhead with one."""
        policies = self._policies
        for key, observation in observations.items():
            if key in policies:
                policies[key].observation = observation
        keys: Iterable[Key] = observations
        if now >= self.wake:
            keys = dict.fromkeys([*observations, *self._due(now)])
        groups = self.memberships.groups(keys) if self.memberships.specs else ()
        decisions = self._propose(now, [key for key in keys if key not in self.memberships] if groups else keys)
        for group in groups:
            decisions |= self._allocate(group, self._propose(now, group.members))
        for key, decision in decisions.items():
            policies[key].settle(now, decision)
            if decision.wake < inf:
                self._set_alarm(key, decision.wake)
        return decisions

    def saved_state(self, key: Key) -> str:
        """For `status.state`. It must be stored before a count of 0 is written."""
        return self._policies[key].saved_state()

    def next_scale_in(self, key: Key) -> NextScaleIn | None:
        """As of the last decision."""
        return self._policies[key].next_scale_in()

    def bulkhead_report(self, key: Key) -> BulkheadReport:
        return self._reports.get(key, _NOT_ALLOCATED)

    def adopt_history(self, key: Key, signal: str, history: History) -> None:
        """Give a signal's forecast the past that it did not see."""
        if policy := self._policies.get(key):
            policy.signals.adopt_history(signal, history)

    def _propose(self, now: float, keys: Iterable[Key]) -> dict[Key, Decision]:
        proposals = {}
        for key in keys:
            policy = self._policies.get(key)
            if policy and policy.observation:
                try:
                    proposals[key] = policy.propose(now, now + self._wall_offset)
                except Exception as error:  # one policy must never stop the others
                    self.faults[key] = _describe(error)
                else:
                    if self.faults:
                        self.faults.pop(key, None)
        return proposals

    def _allocate(self, group: Group, proposals: dict[Key, Decision]) -> dict[Key, Decision]:
        try:
            self._reports |= allocate(group.bulkheads, proposals, self._claimants)
        except Exception as error:  # one Bulkhead must never stop the others
            self._reports |= dict.fromkeys(group.bulkheads, BulkheadReport(fault=_describe(error)))
            why = Phrase("its Bulkhead could not be shared out, so the count may not rise")
            for key, proposal in proposals.items():
                most = max(proposal.current, self._policies[key].spec.min_replicas)
                proposals[key] = lowered(proposal, Limit(most, why))
        return proposals

    def _due(self, now: float) -> list[Key]:
        due = sorted(self._touched)
        self._touched.clear()
        while self._alarms and self._alarms[0][0] <= now:
            alarm, key = heappop(self._alarms)
            if self._alarm_of.get(key) != alarm:
                continue
            del self._alarm_of[key]
            if (policy := self._policies.get(key)) and policy.decision:
                if policy.decision.wake <= now:
                    due.append(key)
                else:
                    self._set_alarm(key, policy.decision.wake)
        return due

    def _set_alarm(self, key: Key, wake: float) -> None:
        if wake < self._alarm_of.get(key, inf):
            self._alarm_of[key] = wake
            heappush(self._alarms, (wake, key))


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
