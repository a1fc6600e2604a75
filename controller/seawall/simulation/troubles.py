"""The ways in which a workload's replicas and metrics can differ from the ideal."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class CapacityChange:
    """From `at`, a replica serves `factor` times what it did at the start."""

    at: int
    factor: float
    rollout: bool = True
    """The change comes with new pods, a few at a time. Otherwise every pod changes at once."""


@dataclass(frozen=True)
class Spell:
    """A time in which something is wrong with a share of the ready pods."""

    start: int
    end: int
    share: float

    def pods_of(self, ready: int) -> int:
        """Any share above 0 takes at least one pod."""
        return min(ready, max(1, round(ready * self.share))) if self.share else 0


def spell_at(spells: Sequence[Spell], second: int) -> Spell | None:
    return next((spell for spell in spells if spell.start <= second < spell.end), None)


@dataclass(frozen=True)
class WarmUp:
    """For `seconds` after it becomes ready, a pod serves only `factor` times its capacity."""

    seconds: int
    factor: float


@dataclass(frozen=True)
class BadSample:
    """At `at`, a signal reads `factor` times too high: a gauge for one scrape, and a rate for one range."""

    at: int
    factor: float
    signal: str


@dataclass(frozen=True)
class Troubles:
    """With the defaults, replicas are alike, never fail, and are all scraped."""

    capacity_changes: Sequence[CapacityChange] = ()
    crashes: Sequence[Spell] = ()
    """The share crashes at the start. No pod becomes ready until the end."""
    lost_scrapes: Sequence[Spell] = ()
    bad_samples: Sequence[BadSample] = ()
    warm_up: WarmUp | None = None
    overload_goodput: float = 1.0
    """What is served is multiplied by this each time that the load doubles above the capacity."""


NO_TROUBLES = Troubles()
