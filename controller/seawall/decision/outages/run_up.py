"""What pressure added just before a breaker opened."""

from typing import NamedTuple

RUN_UP = 120.0
"""Breakers open late. What happened in this many seconds before one opened was the outage too."""


class Addition(NamedTuple):
    """A rise of the count that pressure caused."""

    at: float
    without: int
    """The count before it, or the most that traffic has needed since if that is more."""


class RunUp:
    """The count as it would be if pressure had added nothing lately."""

    __slots__ = ("_additions", "_remembered")

    def __init__(self, remembered: int | None) -> None:
        self._remembered = remembered
        self._additions: list[Addition] = []

    @property
    def without_pressure(self) -> int | None:
        """None if it has added nothing."""
        return self._additions[0].without if self._additions else self._remembered

    def pressure_added(self, now: float, before: int) -> None:
        self._additions.append(Addition(now, before))

    def follow(self, now: float, traffic: int) -> None:
        if self._remembered is not None:
            self._additions, self._remembered = [Addition(now, self._remembered)], None
        if self._additions:
            recent = (each for each in self._additions if each.at >= now - RUN_UP)
            self._additions = [each if each.without >= traffic else Addition(each.at, traffic) for each in recent]

    def clear(self) -> None:
        self._additions, self._remembered = [], None
