"""Notices when more consumers do not help, as when they all wait on one lock or on a dependency that is down."""

from enum import Enum, auto
from math import ceil
from typing import NamedTuple

from seawall.api.base import MAX_REPLICAS

_TELLING_RISE = 1.5
"""A smaller rise, in ready replicas or in growth, is lost in the noise of the arrivals."""
_FEWEST_ADDED = 2
"""One more replica proves nothing, even where it is half as many again."""
_HELPFUL_SHARE = 0.5
"""Replicas help if they do at least this share of the work that they should."""
_UNCHANGED = (-0.25, 0.1)
"""Growth that slowed by between these shares of the added replicas' work is as good as unchanged."""
_TRY_RISE = 1.125
"""A trial adds few replicas, because each of them may load a dependency that is already in trouble."""
_TRIAL_SHOWS_AT = 1 / 12
"""The share of new replicas at which a trial is judged. It is under the trial's, as a sample may catch only a part."""
_TRY_AFTER = 60.0
"""The first trial comes soon, in case the verdict was wrong."""
_TRY_FOR = 180.0
"""Long enough for pods to start and for two samples."""
_TRY_EVERY = 900.0
"""Later trials are rare, so that a long stall adds little."""
_SAME_COUNT = 1e-6
"""Mean ready counts that differ by less than this differ only by rounding."""


class StallState(Enum):
    """WATCHING -> STALLED   more ready replicas did not slow the backlog
    STALLED  -> TRYING    a trial is due
    TRYING   -> STALLED   its time is over
    STALLED, TRYING -> RAMPING   replicas helped after all
    RAMPING  -> STALLED   the next ones did not
    any      -> WATCHING  the backlog drains, or is gone
    """

    WATCHING = auto()
    STALLED = auto()
    TRYING = auto()
    RAMPING = auto()


WATCHING, STALLED, TRYING, RAMPING = StallState


class _Sample(NamedTuple):
    at: float
    serving: float
    growth: float


class Stall:
    """Compares the backlog's growth before and after replicas became ready. Growth is in replicas' worth of work.

    Arrivals that rise just as the replicas come look like a stall too. So a rise that was under way is allowed for,
    and a verdict falls when growth goes on rising, or when a few more replicas, tried now and then, do help. The count
    may then grow by half at a time, until the backlog drains.
    """

    def __init__(self) -> None:
        self.state = WATCHING
        self.useful = 0.0
        """While stalled, the ready count beyond which replicas made no difference."""
        self._ceiling = 0
        self._samples: tuple[_Sample, _Sample] | None = None
        """The one that later samples are compared with, and the latest."""
        self._trend = self._stalled_at = self._worst_growth = 0.0
        self._rises = 0

    @property
    def stalled(self) -> bool:
        return self.state is STALLED or self.state is TRYING

    @property
    def ceiling(self) -> int | None:
        if self.state is WATCHING:
            return None
        return ceil(self._ceiling * _TRY_RISE) if self.state is TRYING else self._ceiling

    def clear(self) -> None:
        self.state, self._samples = WATCHING, None
        self._trend = self._worst_growth = self._rises = 0

    def see(self, now: float, *, serving: float, growth: float, arrivals: float | None, count: int) -> None:
        """Take in a sample of the backlog. Where arrivals are measured, their changes are taken out of the growth."""
        sample = _Sample(now, serving, growth - (arrivals or 0.0))
        before, last = self._samples or (sample, sample)
        level = abs(serving - last.serving) < _SAME_COUNT
        if level and now > last.at:
            rising = arrivals is None and 0 < last.growth < sample.growth
            self._trend = (sample.growth - last.growth) / (now - last.at) if rising else 0.0
            self._rises = self._rises + 1 if rising else 0
        helped = self._helped(before, sample, inferred=arrivals is None)
        if helped is not None:
            # One rise may only be a step that fell between two samples, so that is allowed for only once.
            self._trend = self._trend if self._rises > 1 else 0.0
            self._worst_growth = max(self._worst_growth, sample.growth)
            if helped and self.state is not WATCHING:
                self.state, self._ceiling = RAMPING, max(self._ceiling, ceil(_TELLING_RISE * max(serving, count)))
            elif not helped and not self.stalled:
                # A backlog that stands still asks for no more and more, once the replicas are not taken for arrivals.
                self._ceiling = count if growth > 0 else MAX_REPLICAS
                self.state, self.useful, self._stalled_at = STALLED, before.serving, now
        if self.stalled:
            if self._ceiling == MAX_REPLICAS and growth > 0:
                self._ceiling = count
            self.state = TRYING if (now - self._stalled_at - _TRY_AFTER) % _TRY_EVERY < _TRY_FOR else STALLED
        no_more = serving <= before.serving + _SAME_COUNT
        afresh = helped is not None or no_more or (level and self.state is not WATCHING)
        self._samples = sample if afresh else before, sample

    def _helped(self, before: _Sample, after: _Sample, *, inferred: bool) -> bool | None:
        """Whether more replicas are of use, or None while it is too soon to tell."""
        added, slowed = after.serving - before.serving, before.growth - after.growth
        if self.state is not WATCHING:
            resumed = slowed >= max(1.0, _HELPFUL_SHARE * after.serving)
            if resumed or (inferred and after.growth > _TELLING_RISE * self._worst_growth + 1):
                return True
            if added < max(1.0, _TRIAL_SHOWS_AT * after.serving):
                return None
        elif added < _FEWEST_ADDED or after.serving < _TELLING_RISE * before.serving:
            return None
        elif not _UNCHANGED[0] * added < slowed < _UNCHANGED[1] * added:
            # Growth that quickened is new arrivals, and says nothing against the replicas.
            return True
        expected_rise = 0.0 if self.stalled else self._trend * (after.at - before.at)
        return slowed + expected_rise >= _HELPFUL_SHARE * added
