"""Decide and allocate, for all policies. The controller and the simulator both drive this, and nothing else."""

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush
from math import inf

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.bulkheads.claims import allocate
from seawall.decision.forecast.history import History
from seawall.decision.inputs import Key, Observation
from seawall.decision.outcome import BulkheadReport, Decision, NextScaleIn
from seawall.decision.policy import Scaler

_NOT_ALLOCATED = BulkheadReport((), (), None)


class Fleet:
    """Times are steady epoch seconds: the wall clock at the start, plus a monotonic clock. Not thread-safe."""

    def __init__(self, *, observe_only: bool = False) -> None:
        self.faults: dict[Key, str] = {}
        """Policies whose last decision raised an exception. Their workloads are left as they are."""
        self._observe_only = observe_only
        self._wall_offset = self._noticed_offset = 0.0
        self._scalers: dict[Key, Scaler] = {}
        self._bulkheads: dict[Key, BulkheadSpec] = {}
        self._memberships: dict[Key, set[Key]] = {}
        self._reserved: dict[Key, int] = {}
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
            self._touched.update(self._scalers)

    @property
    def wake(self) -> float:
        """Until then, a step with no new observations decides nothing."""
        return -inf if self._touched else self._alarms[0][0] if self._alarms else inf

    def set_policy(self, key: Key, spec: PolicySpec, saved: str | None = None) -> None:
        """Add or edit a policy. It is next decided when it has an observation. `saved` is read only for a new one."""
        scaler = self._scalers.get(key)
        if scaler is None or scaler.spec.scale_target_ref.identity != spec.scale_target_ref.identity:
            self._scalers[key] = Scaler(spec, saved, observe_only=self._observe_only)
        elif scaler.spec != spec:
            scaler.edit(spec)

    def remove_policy(self, key: Key) -> None:
        self._scalers.pop(key, None)
        self.faults.pop(key, None)
        self._touched.add(key)

    def lose_target(self, key: Key) -> None:
        """The policy's workload is gone."""
        if (scaler := self._scalers.get(key)) and (scaler.observation or scaler.decision):
            scaler.lose_target()
            self._touched.add(key)

    def reserve(self, key: Key, pods: int | None) -> None:
        """A Bulkhead's member that cannot be decided still uses this many pods. None ends that."""
        if self._reserved.get(key) != pods:
            self._touched.add(key)
        if pods is None:
            self._reserved.pop(key, None)
        else:
            self._reserved[key] = pods

    def set_bulkhead(self, key: Key, spec: BulkheadSpec) -> None:
        if self._bulkheads.get(key) != spec:
            self.remove_bulkhead(key)
            self._bulkheads[key] = spec
            for member in self._members(key):
                self._memberships.setdefault(member, set()).add(key)
                self._touched.add(member)

    def remove_bulkhead(self, key: Key) -> None:
        if key not in self._bulkheads:
            return
        for member in self._members(key):
            self._memberships[member].remove(key)
            if not self._memberships[member]:
                del self._memberships[member]
            self._touched.add(member)
        del self._bulkheads[key]
        self._reports.pop(key, None)

    def step(self, now: float, observations: Mapping[Key, Observation]) -> dict[Key, Decision]:
        """Decide the policies that are observed anew or due, and those that share a Bulkhead with one."""
        scalers = self._scalers
        for key, observation in observations.items():
            if key in scalers:
                scalers[key].observation = observation
        keys: Iterable[Key] = observations
        if now >= self.wake:
            keys = dict.fromkeys([*observations, *self._due(now)])
        groups = self._groups(keys) if self._memberships else ()
        decisions = self._propose(now, [key for key in keys if key not in self._memberships] if groups else keys)
        for bulkheads, members in groups:
            proposals = self._propose(now, members)
            self._reports |= allocate(bulkheads, proposals, scalers, self._reserved)
            decisions |= proposals
        for key, decision in decisions.items():
            scalers[key].settle(now, decision)
            if decision.wake < inf:
                self._set_alarm(key, decision.wake)
        return decisions

    def saved_state(self, key: Key) -> str:
        """For `status.state`. It must be stored before a count of 0 is written."""
        return self._scalers[key].saved_state()

    def next_scale_in(self, key: Key) -> NextScaleIn | None:
        """As of the last decision."""
        return self._scalers[key].next_scale_in()

    def bulkhead_report(self, key: Key) -> BulkheadReport:
        return self._reports.get(key, _NOT_ALLOCATED)

    def adopt_history(self, key: Key, signal: str, history: History) -> None:
        """Give a signal's forecast the past that it did not see."""
        if scaler := self._scalers.get(key):
            scaler.signals.adopt_history(signal, history)

    def _propose(self, now: float, keys: Iterable[Key]) -> dict[Key, Decision]:
        proposals = {}
        for key in keys:
            scaler = self._scalers.get(key)
            if scaler and scaler.observation:
                try:
                    proposals[key] = scaler.propose(now, now + self._wall_offset)
                except Exception as error:  # one policy must never stop the others
                    self.faults[key] = f"{type(error).__name__}: {error}"
                else:
                    if self.faults:
                        self.faults.pop(key, None)
        return proposals

    def _due(self, now: float) -> list[Key]:
        due = sorted(self._touched)
        self._touched.clear()
        while self._alarms and self._alarms[0][0] <= now:
            alarm, key = heappop(self._alarms)
            if self._alarm_of.get(key) != alarm:
                continue
            del self._alarm_of[key]
            if (scaler := self._scalers.get(key)) and scaler.decision:
                if scaler.decision.wake <= now:
                    due.append(key)
                else:
                    self._set_alarm(key, scaler.decision.wake)
        return due

    def _set_alarm(self, key: Key, wake: float) -> None:
        if wake < self._alarm_of.get(key, inf):
            self._alarm_of[key] = wake
            heappush(self._alarms, (wake, key))

    def _members(self, bulkhead: Key) -> list[Key]:
        return [(bulkhead[0], member.policy) for member in self._bulkheads[bulkhead].members]

    def _groups(self, keys: Iterable[Key]) -> list[tuple[dict[Key, BulkheadSpec], list[Key]]]:
        """The Bulkheads that these policies are in, with their members, joined where a member is in several."""
        groups = []
        placed: set[Key] = set()
        for key in keys:
            if key in placed or key not in self._memberships:
                continue
            placed.add(key)
            members, bulkheads = [key], set[Key]()
            for member in members:
                for bulkhead in self._memberships[member] - bulkheads:
                    bulkheads.add(bulkhead)
                    fellows = [fellow for fellow in self._members(bulkhead) if fellow not in placed]
                    placed.update(fellows)
                    members += fellows
            groups.append(({bulkhead: self._bulkheads[bulkhead] for bulkhead in sorted(bulkheads)}, sorted(members)))
        return groups
