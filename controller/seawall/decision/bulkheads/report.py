"""What an allocation says of a Bulkhead."""

from dataclasses import dataclass

from seawall.api.bulkhead import Member


@dataclass(frozen=True, slots=True, kw_only=True)
class Share:
    """A member's part of a Bulkhead, in units of its capacity."""

    member: Member
    wants: float
    holds: float
    borrowed: float


@dataclass(frozen=True, slots=True, kw_only=True)
class BulkheadReport:
    """A Bulkhead after its latest allocation."""

    shares: tuple[Share, ...] = ()
    missing: tuple[Member, ...] = ()
    """Members that have no policy or no workload. They count as holding nothing."""
    unseen: tuple[Member, ...] = ()
    """Members that this controller cannot see. They may hold anything."""
    floors_problem: str | None = None
    fault: str | None = None
    """The allocation raised an exception, so no member may grow."""
