"""Which policies are in which Bulkhead."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from seawall.api.bulkhead import BulkheadSpec
from seawall.decision.inputs import Key


class Group(NamedTuple):
    """Bulkheads that are joined by shared members, and so must be allocated together."""

    bulkheads: dict[Key, BulkheadSpec]
    members: list[Key]


class Memberships:
    """The one index from policies to their Bulkheads. The controller reads it too."""

    def __init__(self) -> None:
        self.specs: dict[Key, BulkheadSpec] = {}
        self._bulkheads_of: dict[Key, set[Key]] = {}

    def __contains__(self, policy: Key) -> bool:
        return policy in self._bulkheads_of

    def of(self, policy: Key) -> Set[Key]:
        """The Bulkheads that a policy is in."""
        return self._bulkheads_of.get(policy, frozenset())

    def members(self, bulkhead: Key) -> list[Key]:
        spec = self.specs.get(bulkhead)
        return list(spec.member_keys(bulkhead)) if spec else []

    def neighbours(self, policy: Key) -> set[Key]:
        """The members of every Bulkhead that a policy is in, itself included."""
        return {member for bulkhead in self.of(policy) for member in self.members(bulkhead)}

    def update(self, bulkhead: Key, spec: BulkheadSpec | None) -> set[Key]:
        """Add, edit or remove a Bulkhead, and give the policies that were or are its members."""
        before = self.members(bulkhead)
        for member in before:
            self._bulkheads_of[member].remove(bulkhead)
            if not self._bulkheads_of[member]:
                del self._bulkheads_of[member]
        self.specs.pop(bulkhead, None)
        if spec:
            self.specs[bulkhead] = spec
        after = self.members(bulkhead)
        for member in after:
            self._bulkheads_of.setdefault(member, set()).add(bulkhead)
        return {*before, *after}

    def groups(self, policies: Iterable[Key]) -> list[Group]:
        """The groups that these policies are in."""
        groups = []
        placed: set[Key] = set()
        for policy in policies:
            if policy in placed or policy not in self._bulkheads_of:
                continue
            placed.add(policy)
            members, bulkheads = [policy], set[Key]()
            for member in members:
                for bulkhead in self._bulkheads_of[member] - bulkheads:
                    bulkheads.add(bulkhead)
                    neighbours = [neighbour for neighbour in self.members(bulkhead) if neighbour not in placed]
                    placed.update(neighbours)
                    members += neighbours
            groups.append(Group({bulkhead: self.specs[bulkhead] for bulkhead in sorted(bulkheads)}, sorted(members)))
        return groups
