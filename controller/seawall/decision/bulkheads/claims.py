"""What each member asks of a Bulkhead, from its policy's proposal."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from seawall.api.bulkhead import BulkheadSpec, Member
from seawall.decision.bulkheads.shares import Claim
from seawall.decision.inputs import Key
from seawall.decision.outcome import Cause, Decision
from seawall.decision.policy import PolicyRules


@dataclass(frozen=True, slots=True, kw_only=True)
class Pool:
    """One Bulkhead's room, and the claims on it."""

    capacity: float
    """Less the guarantees of members that cannot be seen."""
    claims: dict[Key, Claim]
    unseen: tuple[Member, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Claimants:
    """What the fleet knows of the policies that may be members."""

    policies: Mapping[Key, PolicyRules]
    reserved: Mapping[Key, int]
    """The pods of members that cannot be decided."""
    unseen: Set[Key]

    def pool(self, bulkhead: Key, spec: BulkheadSpec, proposals: Mapping[Key, Decision], *, pretend: bool) -> Pool:
        """With `pretend`, members that only observe claim as if they acted."""
        claims: dict[Key, Claim] = {}
        unseen: list[Member] = []
        for key, member in spec.member_keys(bulkhead).items():
            if key in self.unseen:
                unseen.append(member)
            elif claim := self._claim(key, member, proposals.get(key), pretend=pretend):
                claims[key] = claim
        if unseen:
            # Any room that is not guaranteed may be in use already, so nobody grows into it.
            for key, claim in claims.items():
                claims[key] = replace(claim, ceiling=max(claim.floor, claim.count, claim.guaranteed))
        capacity = spec.capacity - sum(member.guaranteed for member in unseen)
        return Pool(capacity=capacity, claims=claims, unseen=tuple(unseen))

    def _claim(self, key: Key, member: Member, proposal: Decision | None, *, pretend: bool) -> Claim | None:
        policy, reserved = self.policies.get(key), self.reserved.get(key)
        if policy is None or policy.observation is None:
            # Between an edit and its next observation, a policy keeps what it had.
            if policy and policy.decision:
                reserved = max(policy.decision.current, policy.decision.replicas)
            return None if reserved is None else Claim.fixed(member, count=reserved, pods=reserved)
        workload, last = policy.observation.workload, policy.decision
        count, pods = workload.replicas, workload.pods
        if proposal is None or proposal.cause in (Cause.PARKED, Cause.PAUSED) or not (proposal.acts or pretend):
            return Claim.fixed(member, count=count, pods=pods)
        floor = policy.spec.min_replicas
        if pretend:
            # Nobody will make room for an observer, so it is shown its share as if all room were free.
            count = granted = pods = floor
        else:
            granted = max(count, last.replicas) if last and last.acts and last.current == count else count
        return Claim(
            member=member,
            floor=floor,
            want=proposal.replicas,
            load=min(proposal.replicas, proposal.serving),
            count=count,
            granted=granted,
            pods=pods,
            before_incident=None if policy.before_incident is None else min(proposal.current, policy.before_incident),
        )
