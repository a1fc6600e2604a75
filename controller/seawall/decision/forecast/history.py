"""What a signal's past shows: the rises that recur, how much it swings, and whether it has slumped.

The unit is the highest value of each minute. Minutes that were not seen, or fell in an outage, are left out.
"""

from array import array
from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import inf
from statistics import median_low
from typing import NamedTuple

from seawall.decision.forecast.spikes import implausible_minutes
from seawall.decision.forecast.week import DAY, DAYS, LARGEST, LEVEL_MINUTES, Week

SPAN = 7 * 86400 + 2 * 3600
"""Seconds of the past that are of use."""

_NEVER = -(2**40)
_RECENT_MINUTES = 180
"""Bursts are provided for up to the highest load of this many minutes."""
_SAMPLE_DELAY = 15
"""A sample tells of the seconds before it, so the one taken on the minute belongs to the minute before."""
_SLUMP_SHARE = 0.6
"""Load under this share of the usual is a slump. The days of a normal week differ by less."""
_SLUMP_WITHIN = 15
"""Minutes in which load must fall to be a slump. Users leave more slowly than this."""
LONGEST_SLUMP = 90
"""Minutes after which a slump is taken for the new level."""
_YOUNG_MINUTES = 20
"""Until then, the bends of one step or spike can be half of all bends, and so the median."""
_CALM_SWING = 1e-3
"""A swing under this share of the load is a rounding error."""
_BENDS_PER_RANGE = 3
"""A swing is at most this many times the range that it comes from, so it ends when load goes quiet."""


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


class _Bends:
    """The last bends at one pace, by age and by size, so that their median needs no sorting each minute."""

    __slots__ = ("_by_age", "_by_size", "_pace")

    def __init__(self, pace: _Pace) -> None:
        self._pace, self._by_age, self._by_size = pace, array("f"), array("f")

    def see(self, recent: Sequence[float]) -> None:
        by_age, by_size, lag = self._by_age, self._by_size, self._pace.lag
        if len(recent) > 2 * lag:
            by_age.append(abs(recent[-1] - 2 * recent[-1 - lag] + recent[-1 - 2 * lag]))
            insort(by_size, by_age[-1])
            if len(by_age) > self._pace.kept:
                del by_size[bisect_left(by_size, by_age.pop(0))]

    def swing(self, recent: Sequence[float]) -> float:
        by_size, pace = self._by_size, self._pace
        if len(by_size) < pace.least:
            return 0.0
        last = sorted(recent[-pace.quiet_after :])
        median, most = by_size[(len(by_size) - 1) // 2], _BENDS_PER_RANGE * (last[-1] - last[0])
        return pace.weight * (median if median < most else most)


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

    __slots__ = ("_quick", "_slow", "_slump_from", "_slump_until", "latest", "recent", "slump", "week")

    def __init__(self) -> None:
        self.recent = array("f")
        """The last few hours, oldest first."""
        self.latest = _NEVER
        self.slump = 0.0
        """While load is suddenly far under what is usual for the time of day, the level that it should be at."""
        self.week = Week()
        self._quick, self._slow = _Bends(_QUICK), _Bends(_SLOW)
        self._slump_from, self._slump_until = 0.0, _NEVER

    @classmethod
    def rebuild(cls, samples: Iterable[tuple[float, float]], query_range: float = 0.0) -> "History":
        """From (epoch seconds, value) pairs a minute apart, oldest first. `query_range` is in seconds."""
        values = {minute_of(at - _SAMPLE_DELAY): min(value, LARGEST) for at, value in samples if 0 <= value < inf}
        for minute in implausible_minutes(values, query_range):
            del values[minute]
        history = cls()
        if not values:
            return history
        old_until = max(values) - _RECENT_MINUTES
        for hour in range(min(values) // 60, max(values) // 60 + 1):
            minutes = range(hour * 60, hour * 60 + 60)
            known = [values[minute] for minute in minutes if minute in values]
            if len(known) < len(minutes) or minutes.stop > old_until or not history._learn_calm_hour(hour, known):
                for minute in filter(values.__contains__, minutes):
                    history.learn(minute, values[minute])
        return history

    def _learn_calm_hour(self, hour: int, values: list[float]) -> bool:
        """A quick way to learn an old hour, if it cannot have been in a slump. A fleet has millions of minutes."""
        if self.slump or min(values) < _SLUMP_SHARE * max(*values, *self.recent[-_SLUMP_WITHIN:]):
            return False
        self.week.put_hour(hour, values)
        self.recent, self.latest = array("f", values[-_SLUMP_WITHIN:]), hour * 60 + 59
        return True

    def learn(self, minute: int, value: float) -> None:
        if minute <= self.latest:
            return
        recent = self.recent
        if minute - self.latest > _SLUMP_WITHIN:
            del recent[:]
        self.latest = minute
        recent.append(value if value < LARGEST else LARGEST)
        del recent[:-_RECENT_MINUTES]
        self._quick.see(recent)
        self._slow.see(recent)
        self._watch_for_slump(minute, value)
        if not self.slump:
            self.week.put(minute, value)

    def level(self) -> float:
        last = sorted(self.recent[-LEVEL_MINUTES:])
        return last[(len(last) - 1) // 2]

    def swing(self) -> float:
        """The usual bend in the load: a median, so that ramps, steps and lone spikes have none.

        It is taken by the minute, and by five minutes for load that moves more slowly. It ends when load goes quiet.
        """
        recent = self.recent
        swing = max(self._quick.swing(recent), self._slow.swing(recent))
        if len(recent) < _YOUNG_MINUTES:
            swing = min(swing, _BENDS_PER_RANGE * self._second_highest_rise())
        return swing if swing > _CALM_SWING * recent[-1] else 0.0

    def _second_highest_rise(self) -> float:
        """A step has one rise or none, and a spike has one. Only bursts have more."""
        rises = [0.0, 0.0]
        for before, after in pairwise(self.recent):
            if after > before:
                rises[-1] += after - before
            else:
                rises.append(0.0)
        return sorted(rises)[-2]

    def _watch_for_slump(self, minute: int, value: float) -> None:
        """Traffic that vanishes at an odd time has mostly been cut off upstream, and comes back all at once."""
        slumping, self.slump = minute <= self._slump_until, 0.0
        before = self._slump_from if slumping else self.recent[max(0, len(self.recent) - 1 - _SLUMP_WITHIN)]
        if value >= _SLUMP_SHARE * before:
            return
        days = [day[0] for back in range(1, DAYS + 1) if (day := self.week.get(minute - back * DAY, 1))]
        expected = min(before, median_low(days)) if days else 0.0
        if value < _SLUMP_SHARE * expected:
            self.slump = expected
            if not slumping:
                self._slump_from, self._slump_until = expected, minute + LONGEST_SLUMP
