"""Sharing a Bulkhead: first what each member is entitled to, then how much of that it can have just now."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import floor
from typing import NamedTuple, Self

from seawall.api.base import MAX_REPLICAS
from seawall.api.bulkhead import ROUNDING, Member

_ENDLESS = 1e12
"""More replicas than any workload has. It keeps a quotient finite."""
_NOISE_PERCENT = 34
"""A dip of load up to this is noise. To lend those replicas at once would stop and start pods at every reading."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A member's needs, in replicas."""

    member: Member
    floor: int
    """What it always keeps. For a member that Seawall cannot scale, its whole count."""
    want: int
    load: int
    """The part of `want` for load that is there now. The rest is for a hold, a forecast or a doubtful reading."""
    count: int
    granted: int
    """Its count, or more where a scale-out has been decided and not yet seen."""
    pods: int
    """Surging and terminating pods included."""
    before_incident: int | None = None
    ceiling: int = MAX_REPLICAS
    """The most that it may have, however much room there seems to be."""

    @classmethod
    def fixed(cls, member: Member, *, count: int, pods: int) -> Self:
        """The claim of a member that Seawall cannot scale."""
        return cls(member=member, floor=count, want=count, load=count, count=count, granted=count, pods=pods)

    @property
    def cost(self) -> float:
        return self.member.cost_per_replica

    @property
    def guaranteed(self) -> int:
        return _fit(self.member.guaranteed, self.cost)

    @property
    def calm_want(self) -> int:
        """What it wants, without what an incident may have added."""
        return self.want if self.before_incident is None else min(self.want, self.before_incident)

    @property
    def holding(self) -> int:
        return max(self.granted, self.pods)


class _Turn(NamedTuple):
    """A member's place in the queue for one more replica. The lowest is served first."""

    share: float
    """What it would then have had of this tier, for its weight."""
    is_new: bool
    """A tie goes to whoever has the replica already."""
    member: int


def _fit(room: float, cost: float) -> int:
    return floor(max(-_ENDLESS, min(_ENDLESS, (room + ROUNDING) / cost)))


def entitlements(capacity: float, claims: Sequence[Claim]) -> list[int]:
    """Floors and guarantees, then load by weight, then replicas that are only held, and last those wanted ahead.

    Some held replicas come before a neighbour's growth, though never before its serving replicas: see `_keeps`.
    """
    wanted = [max(claim.floor, min(claim.want, claim.ceiling)) for claim in claims]
    if sum(claim.cost * count for claim, count in zip(claims, wanted, strict=True)) <= capacity:
        return wanted
    for_load = _for_load(capacity, claims)
    counts = [
        max(claim.floor, min(count, max(claim.granted, claim.guaranteed)))
        for claim, count in zip(claims, for_load, strict=True)
    ]
    tiers = (
        [_keeps(claim, count) for claim, count in zip(claims, for_load, strict=True)],
        for_load,
        [claim.load for claim in claims],
        [min(claim.granted, claim.before_incident or 0) for claim in claims],
        [claim.granted for claim in claims],
        [min(claim.guaranteed, claim.calm_want) for claim in claims],
        [claim.want for claim in claims],
    )
    for limits in tiers:
        _fill(capacity, claims, counts, limits)
    return counts


def _keeps(claim: Claim, for_load: int) -> int:
    """The replicas that it has within its guarantee. Or all, if its load fits in its share and has only dipped."""
    idle = claim.granted - claim.load
    noise = for_load >= claim.load and idle <= max(1, claim.granted * _NOISE_PERCENT // 100)
    return min(claim.calm_want, claim.granted if noise else min(claim.granted, claim.guaranteed))


def _for_load(capacity: float, claims: Sequence[Claim]) -> list[int]:
    """The shares if nobody held or forecast anything. What an incident adds to a member's load comes last."""
    calm = [min(claim.load, claim.calm_want) for claim in claims]
    tiers = (
        [min(load, claim.guaranteed) for load, claim in zip(calm, claims, strict=True)],
        [0 if claim.before_incident is None else load for load, claim in zip(calm, claims, strict=True)],
        calm,
        [claim.load for claim in claims],
    )
    counts = [claim.floor for claim in claims]
    for limits in tiers:
        _fill(capacity, claims, counts, limits)
    return counts


def _fill(capacity: float, claims: Sequence[Claim], counts: list[int], limits: Sequence[int]) -> None:
    """Raise `counts` towards `limits`, sharing the room that is left by weight. Nobody gets more than it wants."""
    limits = [min(limit, claim.want, claim.ceiling) for limit, claim in zip(limits, claims, strict=True)]
    room = capacity - sum(claim.cost * count for claim, count in zip(claims, counts, strict=True))
    start = list(counts)
    wanting = [index for index, limit in enumerate(limits) if limit > counts[index]]
    # Whole shares go out in bulk, so that the time taken does not grow with the capacity.
    while wanting and room > 0:
        per_weight, before = room / sum(claims[index].member.weight for index in wanting), room
        for index in wanting:
            claim = claims[index]
            more = min(limits[index] - counts[index], _fit(per_weight * claim.member.weight, claim.cost))
            counts[index] += more
            room -= more * claim.cost
        still_wanting = [
            index for index in wanting if limits[index] > counts[index] and _fit(room, claims[index].cost) > 0
        ]
        if room == before and still_wanting == wanting:
            break
        wanting = still_wanting

    def turn(index: int) -> _Turn:
        claim = claims[index]
        share = (counts[index] + 1 - start[index]) * claim.cost / claim.member.weight
        return _Turn(share=share, is_new=counts[index] >= claim.count, member=index)

    queue = [turn(index) for index in wanting]
    heapify(queue)
    while queue:
        index = heappop(queue).member
        if _fit(room, claims[index].cost) > 0:
            counts[index] += 1
            room -= claims[index].cost
            if counts[index] < limits[index]:
                heappush(queue, turn(index))


def grants(capacity: float, claims: Sequence[Claim], entitled: Sequence[int]) -> list[int]:
    """A member shrinks at once, but grows only into room that no pod is using. Floors do not wait."""
    free = capacity - sum(claim.cost * claim.holding for claim in claims)
    counts = [min(count, max(claim.floor, claim.count)) for claim, count in zip(claims, entitled, strict=True)]
    taken = [max(claim.granted, count) for claim, count in zip(claims, counts, strict=True)]
    free -= sum(claim.cost * (now - claim.granted) for claim, now in zip(claims, taken, strict=True))
    for_load = [min(count, claim.load) for claim, count in zip(claims, entitled, strict=True)]
    guaranteed = [min(count, claim.guaranteed) for claim, count in zip(claims, for_load, strict=True)]
    for limits in (guaranteed, for_load, entitled):
        for index, claim in enumerate(claims):
            counts[index] = max(counts[index], min(limits[index], taken[index] + _fit(free, claim.cost)))
            if counts[index] > taken[index]:
                free -= (counts[index] - taken[index]) * claim.cost
                taken[index] = counts[index]
    return counts
