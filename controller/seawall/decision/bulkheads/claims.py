"""Fits the proposals of policies into the Bulkheads that they share."""

from collections.abc import Mapping
from dataclasses import replace

from seawall.api.bulkhead import BulkheadSpec, Member
from seawall.decision.bulkheads.shares import Claim, entitlements, grants
from seawall.decision.inputs import Key
from seawall.decision.outcome import BulkheadReport, Cause, Decision, Share
from seawall.decision.phrase import Phrase
from seawall.decision.policy import PolicyRules

Claims = dict[Key, dict[Key, Claim]]
"""By Bulkhead, then by policy."""


def allocate(
    bulkheads: Mapping[Key, BulkheadSpec],
    proposals: dict[Key, Decision],
    policies: Mapping[Key, PolicyRules],
    reserved: Mapping[Key, int],
) -> dict[Key, BulkheadReport]:
    """Lower `proposals`, in place, to what the Bulkheads allow. These must be all that their members are in."""

    def gather(*, pretend: bool) -> Claims:
        claims: Claims = {}
        for bulkhead, spec in bulkheads.items():
            claims[bulkhead] = {}
            for key, member in spec.member_keys(bulkhead).items():
                if claim := _claim(member, proposals.get(key), policies.get(key), reserved.get(key), pretend=pretend):
                    claims[bulkhead][key] = claim
        return claims

    real = gather(pretend=False)
    # A policy that only observes is told what it would get if it acted, while it uses its real count.
    observers = {key for key, proposal in proposals.items() if not proposal.acts}
    actors = proposals.keys() - observers
    pretended = gather(pretend=True) if observers else {}
    for claims, keys in ((real, actors), (pretended, observers)):
        for key, (count, why) in _limits(bulkheads, claims).items():
            if key in keys and count < (proposal := proposals[key]).replicas:
                cause = Cause.RIVAL if proposal.cause is Cause.RIVAL else Cause.BULKHEAD
                why = Phrase("{}, but {}", proposal.why, why)
                need = max(proposal.need, proposal.replicas)
                proposals[key] = replace(proposal, replicas=count, cause=cause, why=why, need=need)
    return {key: _report(key, spec, real[key], policies) for key, spec in bulkheads.items()}


def _claim(
    member: Member, proposal: Decision | None, policy: PolicyRules | None, reserved: int | None, *, pretend: bool
) -> Claim | None:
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
    before = None if policy.before_incident is None else min(proposal.current, policy.before_incident)
    if pretend:
        # Nobody will make room for an observer, so it is shown its share as if all room were free.
        count = granted = pods = floor
    else:
        granted = max(count, last.replicas) if last and last.acts and last.current == count else count
    return Claim(
        member=member,
        floor=floor,
        want=proposal.replicas,
        count=count,
        granted=granted,
        pods=pods,
        before_incident=before,
    )


def _limits(bulkheads: Mapping[Key, BulkheadSpec], claims: Claims) -> dict[Key, tuple[int, Phrase]]:
    """Each policy's lowest grant, and the reason for it."""
    entitled = _entitled(bulkheads, claims)
    limits: dict[Key, tuple[int, Phrase]] = {}
    for bulkhead, members in claims.items():
        capacity = bulkheads[bulkhead].capacity
        lowest = [min(entitled[key].values(), default=claim.want) for key, claim in members.items()]
        granted = grants(capacity, list(members.values()), lowest)
        for (key, claim), due, count in zip(members.items(), lowest, granted, strict=True):
            if count < due:
                template = "Bulkhead {} has room for {} of its {} until other pods have gone"
                why = Phrase(template, bulkhead[1], count, due)
            elif count == entitled[key].get(bulkhead):
                template = "Bulkhead {} allows {}: {} x {} = {} of its capacity of {}"
                why = Phrase(template, bulkhead[1], count, count, claim.cost, count * claim.cost, capacity)
            else:
                continue
            if key not in limits or count < limits[key][0]:
                limits[key] = count, why
    return limits


def _entitled(bulkheads: Mapping[Key, BulkheadSpec], claims: Claims) -> dict[Key, dict[Key, int]]:
    """By policy, then by each Bulkhead that gives it less than it can use.

    A second round lends the room that another Bulkhead keeps a member from using.
    """
    entitled: dict[Key, dict[Key, int]] = {key: {} for members in claims.values() for key in members}
    for _ in range(min(2, len(claims))):
        for bulkhead, members in claims.items():
            usable = []
            for key, claim in members.items():
                elsewhere = [count for other, count in entitled[key].items() if other != bulkhead]
                usable.append(replace(claim, want=min(claim.want, *elsewhere)) if elsewhere else claim)
            counts = entitlements(bulkheads[bulkhead].capacity, usable)
            for key, claim, count in zip(members, usable, counts, strict=True):
                # A limit is never lifted in the second round, since others were given room on the strength of it.
                if count < claim.want:
                    entitled[key][bulkhead] = count
    return entitled


def _report(
    bulkhead: Key, spec: BulkheadSpec, claims: Mapping[Key, Claim], policies: Mapping[Key, PolicyRules]
) -> BulkheadReport:
    floors = {key[1]: policies[key].spec.min_replicas for key in claims if key in policies}
    shares = []
    for (_, policy), claim in claims.items():
        holds = claim.cost * claim.count
        own = max(claim.member.guaranteed, claim.cost * floors.get(policy, 0))
        shares.append(Share(policy=policy, wants=claim.cost * claim.want, holds=holds, borrowed=max(0.0, holds - own)))
    missing = tuple(member.policy for key, member in spec.member_keys(bulkhead).items() if key not in claims)
    return BulkheadReport(tuple(shares), missing, spec.floors_problem(floors))
