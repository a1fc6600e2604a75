"""What a signal's past shows: the rises that recur, how much it swings, and whether it has slumped.

The unit is the highest value of each minute. Minutes that were not seen, or fell in an outage, are left out.
"""

from array import array
from collections.abc import Iterable
from math import ceil, inf
from statistics import median_low
from typing import NamedTuple

from seawall.decision.forecast.week import LARGEST, Week

SPAN = 7 * 86400 + 3600
"""Seconds of the past that are of use."""

_NEVER = -(2**40)
_DAY = 1440
_DAYS_KEPT = 7
_RECENT_MINUTES = 180
"""Bursts are provided for up to the highest load of this many minutes."""
_SAMPLE_DELAY = 15
"""A sample tells of the seconds before it, so the one taken on the minute belongs to the minute before."""
_LEVEL_MINUTES = 3
"""The level is the median of this many minutes: the fewest in which one odd minute has no say."""
_SLUMP_SHARE = 0.6
"""Load under this share of the usual is a slump. The days of a normal week differ by less."""
_SLUMP_WITHIN = 15
"""Minutes in which load must fall to be a slump. Users leave more slowly than this."""
LONGEST_SLUMP = 90
"""Minutes after which a slump is taken for the new level."""
_CALM_SWING = 1e-3
"""A swing under this share of the load is a rounding error."""
_BENDS_PER_RANGE = 3
"""A swing is at most this many times the range of the last minutes, so it ends when load goes quiet."""


class _Pace(NamedTuple):
    """A time scale on which load may swing."""

    lag: int
    """Minutes between the three values that make one bend."""
    kept: int
    """How many bends the median is taken from."""
    least: int
    """Fewer bends than this say nothing."""
    weight: float
    """Scale-out follows slow swings in part, so they count for less."""
    quiet_after: int
    """Minutes of calm that end the swing."""


_QUICK = _Pace(lag=1, kept=60, least=4, weight=1.0, quiet_after=5)
_SLOW = _Pace(lag=5, kept=120, least=80, weight=0.5, quiet_after=10)


class Rhythm(NamedTuple):
    """A period at which rises may recur."""

    words: str
    minutes: int
    looks_back: int
    """How many periods are looked at."""
    share: float
    """A rise must have come in this share of them, and at least twice."""
    strikes: int
    """It is no longer followed once it has stayed away this many times running."""


RHYTHMS = (
    Rhythm("at this time of day", _DAY, looks_back=7, share=0.25, strikes=3),
    Rhythm("at this time of the hour", 60, looks_back=24, share=0.3, strikes=4),
    Rhythm("at this point of each half hour", 30, looks_back=2, share=1.0, strikes=1),
)


def minute_of(seconds: float) -> int:
    return int((seconds - _SAMPLE_DELAY) // 60)


def start_of(minute: int) -> float:
    return minute * 60.0 + _SAMPLE_DELAY


class Minutes:
    """Gathers readings into the highest of each minute. The owner raises `highest`, and turns it at `end`."""

    __slots__ = ("end", "highest", "minute")

    def __init__(self) -> None:
        self.minute, self.highest, self.end = 0, -inf, -inf

    def turn(self, now: float) -> tuple[int, float] | None:
        """Start the minute of `now`. Gives the one that ended and its highest, if it had a reading."""
        ended = (self.minute, self.highest) if self.highest >= 0 else None
        self.minute, self.highest = minute_of(now), -inf
        self.end = start_of(self.minute + 1)
        return ended


class History:
    """About 13 KB, however long it has run."""

    __slots__ = ("_quick_bends", "_slow_bends", "_slump_from", "_slump_until", "_week", "latest", "recent", "slump")

    def __init__(self) -> None:
        self.recent = array("f")
        """The last few hours, oldest first."""
        self.latest = _NEVER
        self.slump = 0.0
        """While load is suddenly far under what is usual for the time of day, the level that it should be at."""
        self._week = Week()
        self._quick_bends, self._slow_bends = array("f"), array("f")
        self._slump_from, self._slump_until = 0.0, _NEVER

    @classmethod
    def rebuild(cls, samples: Iterable[tuple[float, float]]) -> "History":
        """From (epoch seconds, value) pairs a minute apart, oldest first."""
        history = cls()
        for seconds, value in samples:
            if 0 <= value < inf:
                history.learn(minute_of(seconds - _SAMPLE_DELAY), value)
        return history

    def learn(self, minute: int, value: float) -> None:
        if minute <= self.latest:
            return
        recent = self.recent
        if minute - self.latest > _SLUMP_WITHIN:
            del recent[:]
        self.latest = minute
        recent.append(min(value, LARGEST))
        del recent[:-_RECENT_MINUTES]
        for bends, pace in ((self._quick_bends, _QUICK), (self._slow_bends, _SLOW)):
            if len(recent) > 2 * pace.lag:
                bends.append(abs(recent[-1] - 2 * recent[-1 - pace.lag] + recent[-1 - 2 * pace.lag]))
                del bends[: -pace.kept]
        self._watch_for_slump(minute, value)
        if not self.slump:
            self._week.put(minute, value)

    def minutes(self) -> list[tuple[int, float]]:
        """Each minute that is kept and its value, oldest first."""
        return self._week.items()

    def level(self) -> float:
        return median_low(self.recent[-_LEVEL_MINUTES:])

    def swing(self) -> float:
        """The usual bend in the load: a median, so that ramps, steps and lone spikes have none.

        It is taken by the minute, and by five minutes for load that moves more slowly. It ends when load goes quiet.
        """
        swing = 0.0
        for bends, pace in ((self._quick_bends, _QUICK), (self._slow_bends, _SLOW)):
            if len(bends) >= pace.least:
                last = self.recent[-pace.quiet_after :]
                swing = max(swing, pace.weight * min(median_low(bends), _BENDS_PER_RANGE * (max(last) - min(last))))
        return swing if swing > _CALM_SWING * self.recent[-1] else 0.0

    def recurring_rise(self, rhythm: Rhythm, ahead: int, *, over: float) -> float:
        """The rise that has tended to follow this point of the rhythm within `ahead` minutes; 0 unless above `over`."""
        rises = []
        for back in range(1, rhythm.looks_back + 1):
            then = self.latest - back * rhythm.minutes
            if values := self._week.get(then + 1 - _LEVEL_MINUTES, _LEVEL_MINUTES + ahead):
                rises.append(max(values[_LEVEL_MINUTES:]) - median_low(values[:_LEVEL_MINUTES]))
            if back >= rhythm.strikes and max(rises[: rhythm.strikes], default=0.0) <= over:
                return 0.0
        # A day is too long to wait for a second sighting, so the only day on record is believed.
        sightings = 1 if rhythm.minutes == _DAY and len(rises) == 1 else max(2, ceil(rhythm.share * len(rises)))
        if len(rises) < sightings:
            return 0.0
        rise = min(sorted(rises)[-sightings], max(rises[: rhythm.strikes]))
        return rise if rise > over else 0.0

    def _watch_for_slump(self, minute: int, value: float) -> None:
        """Traffic that vanishes at an odd time has mostly been cut off upstream, and comes back all at once."""
        slumping, self.slump = minute <= self._slump_until, 0.0
        before = self._slump_from if slumping else self.recent[max(0, len(self.recent) - 1 - _SLUMP_WITHIN)]
        if value >= _SLUMP_SHARE * before:
            return
        days = [day[0] for back in range(1, _DAYS_KEPT + 1) if (day := self._week.get(minute - back * _DAY, 1))]
        expected = min(before, median_low(days)) if days else 0.0
        if value < _SLUMP_SHARE * expected:
            self.slump = expected
            if not slumping:
                self._slump_from, self._slump_until = expected, minute + LONGEST_SLUMP
