"""Rises that recur: each day, each hour or each half hour."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from seawall.decision.forecast.week import DAY, DAYS, Week

_LEAST_SIGHTINGS = 2
"""What has come only once is a one-off."""
ALIKE = 0.5
"""A rise of less than this share of another is not the same rise."""
_WORKING_DAYS = 5
"""A rise that came this many days ago, but not 7, keeps to some days of the week. A younger one may just be new."""
_SATURDAY = 2
"""Days from the start of the epoch, a Thursday, to a Saturday."""


class Rhythm(NamedTuple):
    """A period at which rises may recur."""

    words: str
    minutes: int
    looks_back: int
    """How many periods are looked at."""
    share: float
    """A rise must have come in this share of them."""
    strikes: int
    """It is no longer followed once it has stayed away this many times in a row."""
    wander: int
    """How many minutes early or late it may come, and still be the same rise."""


DAILY = Rhythm("at this time of day", DAY, looks_back=DAYS, share=0.25, strikes=3, wander=90)
"""It outlasts a weekend, and wanders by a change of clocks and half an hour more."""
RHYTHMS = (
    DAILY,
    Rhythm("at this time of the hour", 60, looks_back=24, share=0.3, strikes=4, wander=20),
    Rhythm("at this point of each half hour", 30, looks_back=2, share=1.0, strikes=1, wander=10),
)


@dataclass(slots=True)
class Outlook:
    """The view from the minute `now`, `ahead` minutes forward."""

    week: Week
    now: int
    ahead: int
    level: float

    def rise(self, rhythm: Rhythm, *, over: float) -> float:
        """What load should still rise by, if it keeps to this rhythm; 0 unless that is above `over`."""
        if not (past := self._sightings(rhythm, over)):
            return 0.0
        rises = list(past.values())
        needed = max(_LEAST_SIGHTINGS, ceil(rhythm.share * len(past)))
        if len(past) >= needed:
            rise = min(sorted(rises)[-needed], max(rises[: rhythm.strikes]))
        elif rhythm is DAILY:
            # With one day on record, the second sighting must come from another hour.
            rise = min(rises[0], self._most_like(range(self.now - 60, self.now - DAY, -60)))
        else:
            return 0.0
        if rise <= over:
            return 0.0
        seen = [minute for minute, each in past.items() if each >= rise]
        if rhythm is DAILY and (rise := self._on_this_weekday(rise, seen)) <= over:
            return 0.0
        # A rise that has come early is in the level already. Only the rest of its whole height is still to come.
        risen = self.level - min(self.week.extremes(self.now - rhythm.wander, self.now), default=self.level)
        rest = 0.0
        for minute in seen:
            if (rest := max(rest, self._height(minute, rhythm.wander) - risen)) >= rise:
                return rise
        return rest if rest > over else 0.0

    def _sightings(self, rhythm: Rhythm, over: float) -> dict[int, float]:
        """The rise after this point of each earlier period, by its minute and newest first.

        None at all if the latest periods had no rise above `over`, which saves reading the rest.
        """
        period, week, ahead = rhythm.minutes, self.week, self.ahead
        minutes = range(self.now - period, self.now - (rhythm.looks_back + 1) * period, -period)
        past = week.rises(minutes[: rhythm.strikes], ahead)
        if not past or max(past.values()) <= over:
            return {}
        return past | week.rises(minutes[rhythm.strikes :], ahead)

    def _most_like(self, minutes: Iterable[int]) -> float:
        """The highest rise that is like one that followed any of these minutes."""
        return max(self.week.rises(minutes, self.ahead).values(), default=0.0) / ALIKE

    def _height(self, minute: int, wander: int) -> float:
        """From the lowest load before a minute to the highest around it."""
        before, after = self.week.extremes(minute - wander, minute), self.week.extremes(minute + 1, minute + wander)
        return max(before + after) - min(before) if before else 0.0

    def _on_this_weekday(self, rise: float, seen: list[int]) -> float:
        """Last week tells the days off, in any time zone. Until it is on record, the calendar in UTC must do."""
        now, last_week = self.now, self.now - DAYS * DAY
        if self.week.get(last_week, 1) is None:
            weekend_so_far = filter(_is_weekend, range(now - 60, now - (DAYS - _WORKING_DAYS) * DAY, -60))
            return min(rise, self._most_like(weekend_so_far)) if _is_weekend(now) else rise
        if seen[-1] > now - _WORKING_DAYS * DAY:
            return rise
        if last_week in seen:
            return rise
        height_then, height = self._height(last_week, DAILY.wander), self._height(seen[0], DAILY.wander)
        return rise * height_then / height if height_then < ALIKE * height else rise


def _is_weekend(minute: int) -> bool:
    return (minute // DAY - _SATURDAY) % DAYS < DAYS - _WORKING_DAYS
