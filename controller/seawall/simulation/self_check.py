"""A replay's check of itself: does the record fit the capacity that it assumes?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from seawall.simulation.fitting import Level, Record
from seawall.simulation.traces.demand import Values
from seawall.simulation.troubles import CapacityChange
from seawall.simulation.wording import amount
from seawall.simulation.world import Service

_TOLERANCE = 1.25
"""A figure within this factor of the assumed one fits it. The record is not more exact than that."""
_LEAST_FACTOR = 0.001
"""Replicas that completed nothing are replayed as this slow, since a capacity of 0 has no meaning."""
_HIDDEN_LOAD = "The rate counts only what they served, so the true load was higher than the load that is replayed."


@dataclass
class SelfCheck:
    """Holds one workload against the record of its lead signal. `service` takes a measured capacity if it can."""

    service: Service
    record: Record
    times: Sequence[int]
    """The epoch time of each step of the record."""
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    def of_queue(self, depths: Values) -> None:
        if levels := self.record.by_backlog(depths):
            self._measured(levels, "the backlog")
        else:
            self._at_least(self.record.most_served(depths))

    def of_requests(self, utilization: Values | None) -> None:
        levels = self.record.by_utilization(utilization) if utilization else []
        if levels:
            self._measured(levels, "the utilization")
        rate = self.service.lead_signal.request_rate
        if not rate or not rate.at_pods:
            return
        if utilization and levels:
            if (step := self.record.first_full(utilization)) is not None:
                self._contradict(step, f"the utilization shows that the pods were full. {_HIDDEN_LOAD}")
        elif full := self.record.follows_ready():
            found = f"the rate moved with the ready count, so the pods were full at {self._each(full)}"
            advice = "" if self._fits(full) else f" {self._advice(full)}"
            self._contradict(full.step, f"{found}. {_HIDDEN_LOAD}{advice}")
        else:
            self._at_least(self.record.most_served())

    def _measured(self, levels: Sequence[Level], evidence: str) -> None:
        service = self.service
        if service.capacity_given or service.lead_signal.stated_capacity:
            if misfits := [level for level in levels if not self._fits(level)]:
                least = min(misfits, key=lambda level: level.per_replica)
                found = f"{evidence} shows that replicas could serve {self._each(least)}"
                self._contradict(least.step, f"{found}. {self._advice(least)}")
        elif highest := max(level.per_replica for level in levels):
            first = max(levels[0].per_replica, highest * _LEAST_FACTOR)
            changes = [
                CapacityChange(step * self.record.step, max(figure / first, _LEAST_FACTOR), rollout=False)
                for step, figure in levels[1:]
            ]
            troubles = replace(service.troubles, capacity_changes=changes)
            self.service = replace(service.with_capacity(first), troubles=troubles)
            lowest = min(level.per_replica for level in levels)
            later = f" It changes as it did then, between {amount(lowest)} and {amount(highest)}." if changes else ""
            self.notes.append(f"{self._name} has its capacity from {evidence}: {self._each(levels[0])}.{later}")

    def _at_least(self, most: Level | None) -> None:
        if most and most.per_replica > self.service.lead.capacity * _TOLERANCE:
            self._contradict(most.step, f"the ready replicas served at least {self._each(most)}. {self._advice(most)}")

    def _fits(self, level: Level) -> bool:
        return 1 / _TOLERANCE <= level.per_replica / self.service.lead.capacity <= _TOLERANCE

    def _advice(self, level: Level) -> str:
        assumed = f"The replay assumes {amount(self.service.lead.capacity)}."
        if not level.per_replica:
            return f"{assumed} Replay a time in which they worked."
        return f"{assumed} The figure that fits is --capacity-per-replica {float(f'{level.per_replica:.3g}'):g}."

    def _each(self, level: Level) -> str:
        return f"{amount(level.per_replica)} {self.service.lead.kind} each"

    def _contradict(self, step: int, text: str) -> None:
        when = f"{datetime.fromtimestamp(self.times[step], UTC):%b %d %H:%M} UTC"
        self.contradictions.append(f"{self._name}, from {when}: {text}")

    @property
    def _name(self) -> str:
        return f"'{self.service.key[1]}/{self.service.lead_signal.name}'"
