"""Fits the proposals of policies into the Bulkheads that they share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from seawall.api.bulkhead import BulkheadSpec, title_of
from seawall.decision.bulkheads.claims import Claimants, Pool
from seawall.decision.bulkheads.report import BulkheadReport, Share
from seawall.decision.bulkheads.shares import Claim, entitlements, grants
from seawall.decision.inputs import Key
from seawall.decision.outcome import Cause, Decision
from seawall.decision.phrase import Phrase


class Limit(NamedTuple):
    replicas: int
    why: Phrase


def allocate(
    bulkheads: Mapping[Key, BulkheadSpec], proposals: dict[Key, Decision], claimants: Claimants
) -> dict[Key, BulkheadReport]:
    """Lower `proposals`, in place, to what the Bulkheads allow. These must be all that their members are in."""

    def gather(*, pretend: bool) -> dict[Key, Pool]:
        return {key: claimants.pool(key, spec, proposals, pretend=pretend) for key, spec in bulkheads.items()}

    real = gather(pretend=False)
    # A policy that only observes is told what it would get if it acted, while it uses its real count.
    observers = {key for key, proposal in proposals.items() if not proposal.acts}
    actors = proposals.keys() - observers
    pretended = gather(pretend=True) if observers else {}
    for pools, keys in ((real, actors), (pretended, observers)):
        for key, limit in _limits(pools).items():
            if key in keys:
                proposals[key] = lowered(proposals[key], limit)
    return {key: _report(key, spec, real[key], claimants) for key, spec in bulkheads.items()}


def lowered(proposal: Decision, limit: Limit) -> Decision:
    if proposal.replicas <= limit.replicas:
        return proposal
    return replace(
        proposal,
        replicas=limit.replicas,
        cause=Cause.RIVAL if proposal.cause is Cause.RIVAL else Cause.BULKHEAD,
        why=Phrase("{}, but {}", proposal.why, limit.why),
        need=max(proposal.need, proposal.replicas),
    )


def _limits(pools: Mapping[Key, Pool]) -> dict[Key, Limit]:
    """Each policy's lowest grant."""
    entitled = _entitled(pools)
    limits: dict[Key, Limit] = {}
    for bulkhead, pool in pools.items():
        lowest = [min(entitled[key].values(), default=claim.want) for key, claim in pool.claims.items()]
        granted = grants(pool.capacity, list(pool.claims.values()), lowest)
        for (key, claim), due, count in zip(pool.claims.items(), lowest, granted, strict=True):
            if count < due:
                why = Phrase("{} has room for {} of its {} until other pods have gone", title_of(bulkhead), count, due)
            elif count == entitled[key].get(bulkhead):
                why = _why_no_more(bulkhead, pool, claim, count)
            else:
                continue
            if key not in limits or count < limits[key].replicas:
                limits[key] = Limit(count, why)
    return limits


def _why_no_more(bulkhead: Key, pool: Pool, claim: Claim, count: int) -> Phrase:
    title = title_of(bulkhead)
    if pool.unseen:
        template = "{} allows {}: this controller cannot see {}, so members grow only within their guarantees"
        return Phrase(template, title, count, pool.unseen[0].label)
    template = "{} allows {}: {} x {} = {} of its capacity of {}"
    if count >= claim.load:
        template += "; other members' replicas come before those that load does not need now"
    return Phrase(template, title, count, count, claim.cost, count * claim.cost, pool.capacity)


def _entitled(pools: Mapping[Key, Pool]) -> dict[Key, dict[Key, int]]:
    """By policy, then by each Bulkhead that gives it less than it can use.

    A second round lends the room that another Bulkhead keeps a member from using.
    """
    entitled: dict[Key, dict[Key, int]] = {key: {} for pool in pools.values() for key in pool.claims}
    for _ in range(min(2, len(pools))):
        for bulkhead, pool in pools.items():
            usable = []
            for key, claim in pool.claims.items():
                elsewhere = [count for other, count in entitled[key].items() if other != bulkhead]
                usable.append(replace(claim, want=min(claim.want, *elsewhere)) if elsewhere else claim)
            for key, claim, count in zip(pool.claims, usable, entitlements(pool.capacity, usable), strict=True):
                # A limit is never lifted in the second round, since others were given room on the strength of it.
                if count < claim.want:
                    entitled[key][bulkhead] = count
    return entitled


def _report(bulkhead: Key, spec: BulkheadSpec, pool: Pool, claimants: Claimants) -> BulkheadReport:
    floors, shares, missing = {}, [], []
    for key, member in spec.member_keys(bulkhead).items():
        if claim := pool.claims.get(key):
            policy = claimants.policies.get(key)
            floor = floors[member.label] = policy.spec.min_replicas if policy else 0
            holds, own = claim.cost * claim.count, max(member.guaranteed, claim.cost * floor)
            shares.append(
                Share(member=member, wants=claim.cost * claim.want, holds=holds, borrowed=max(0, holds - own))
            )
        elif key not in claimants.unseen:
            missing.append(member)
    return BulkheadReport(
        shares=tuple(shares), missing=tuple(missing), unseen=pool.unseen, floors_problem=spec.floors_problem(floors)
    )
