"""The policies that a built-in scenario is written for, and how to size load and dependencies for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from seawall.api.bulkhead import BulkheadSpec, Member
from seawall.api.policy import PolicySpec
from seawall.api.signals import USUAL_UTILIZATION, Signal, SignalKind
from seawall.decision.inputs import Key
from seawall.simulation.wording import listed
from seawall.simulation.world import default_capacity, lead_signal, policy_capacity

Yaml = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    """A policy, and how to size load for it."""

    key: Key
    name: str
    spec: PolicySpec
    room: int
    """The most replicas that it can have while the other members of its Bulkheads have their part too."""

    def usual(self, share: float) -> int:
        """A count of about this share of the room, and not under the floor."""
        return max(self.spec.min_replicas, 1, round(self.room * share))

    def has(self, kind: SignalKind) -> bool:
        return any(signal.kind is kind for signal in self.spec.signals)

    def signal(self, kind: SignalKind | None) -> Signal:
        """The first of this kind, or else the lead."""
        return next((each for each in self.spec.signals if each.kind is kind), lead_signal(self.spec))

    def workload(
        self,
        *points: tuple[str, float] | tuple[str, float, str],
        on: SignalKind | None = None,
        capacity: float | None = None,
        **more: Any,
    ) -> Yaml:
        """Each point is a time, the replicas that the load then needs, and perhaps how long it takes to get there."""
        signal = self.signal(on)
        capacity = capacity or default_capacity(signal)
        each = capacity * USUAL_UTILIZATION
        load = [
            {"at": at, "value": float(f"{replicas * each:.12g}")} | ({"over": over[0]} if over else {})
            for at, replicas, *over in points
        ]
        stated = {} if capacity == policy_capacity(signal) else {"capacityPerReplica": capacity}
        return {"policy": self.name, "signal": signal.name, **stated, "load": load, **more}

    def caller(self, cost: float = 1) -> Yaml:
        breaker = {"breaker": self.spec.breakers[0].name} if self.spec.breakers else {}
        return {"policy": self.name, "costPerReplica": cost} | breaker


@dataclass
class Cast:
    """Those whom a scenario is written for, and what their owner should know about its meaning for them."""

    policies: Mapping[Key, PolicySpec]
    bulkheads: Mapping[Key, BulkheadSpec]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def subjects(self) -> list[Subject]:
        rooms = {key: spec.max_replicas for key, spec in self.policies.items()}
        for key, bulkhead in self.bulkheads.items():
            members = {own: each for own, each in bulkhead.member_keys(key).items() if own in rooms}
            wanted = sum(each.cost_per_replica * self.policies[own].max_replicas for own, each in members.items())
            for own in members:
                rooms[own] = min(rooms[own], int(self.policies[own].max_replicas * bulkhead.capacity / wanted))
        one_namespace = len({namespace for namespace, _ in rooms}) == 1
        return [
            Subject(key, key[1] if one_namespace else "/".join(key), spec, max(rooms[key], spec.min_replicas, 1))
            for key, spec in self.policies.items()
        ]

    @cached_property
    def groups(self) -> list[tuple[Key, BulkheadSpec, list[tuple[Subject, Member]]]]:
        """Each Bulkhead that has members here, with them."""
        by_key = {subject.key: subject for subject in self.subjects}
        groups = [
            (key, spec, [(by_key[own], each) for own, each in spec.member_keys(key).items() if own in by_key])
            for key, spec in self.bulkheads.items()
        ]
        return [group for group in groups if group[2]]

    @cached_property
    def loners(self) -> list[Subject]:
        grouped = {subject.key for _, _, members in self.groups for subject, _ in members}
        return [subject for subject in self.subjects if subject.key not in grouped]

    def note(self, subjects: Sequence[Subject], text: str) -> None:
        if subjects:
            names = listed([subject.name for subject in subjects])
            self.notes.append(f"{names}: {text}" if len(self.subjects) > 1 else text[0].upper() + text[1:])

    def dependencies(self, outage: Yaml, limit: Callable[[Subject], int] | None = None) -> list[Yaml]:
        """A Bulkhead stands for one that its members share. Any other workload gets its own."""
        shared: list[Yaml] = [
            {"limit": spec.capacity, "callers": [subject.caller(each.cost_per_replica) for subject, each in members]}
            for _, spec, members in self.groups
        ]
        own: list[Yaml] = [
            ({"limit": limit(each)} if limit else {}) | {"callers": [each.caller()]} for each in self.loners
        ]
        several = [subject for subject in self.subjects if len(subject.spec.breakers) > 1]
        self.note(several, "the dependency that fails is the one behind the first breaker listed.")
        flagged = [subject for subject in self.subjects if any(b.when_open.flags for b in subject.spec.breakers)]
        self.note(flagged, "flags switch, but save no requests unless a scenario file sets shedWhenDegraded.")
        return [
            {"name": f"dependency-{number}", **each, "outages": [dict(outage)]}
            for number, each in enumerate([*shared, *own], 1)
        ]
