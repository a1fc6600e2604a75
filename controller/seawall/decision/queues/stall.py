"""Notices when more consumers do not help, as when they all wait on one lock or on a dependency that is down."""

from math import ceil
from typing import NamedTuple

from seawall.api.base import MAX_REPLICAS

_TELLING_RISE = 1.5
"""A smaller rise, in ready replicas or in growth, is lost in the noise of the arrivals."""
_TRY_RISE, _TRY_AFTER, _TRY_FOR, _TRY_EVERY = 1.125, 60.0, 180.0, 900.0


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
        self.useful: float | None = None
        """While stalled, the ready count beyond which replicas made no difference."""
        self._ceiling: int | None = None
        self._samples: tuple[_Sample, _Sample] | None = None
        """The one that later samples are compared with, and the latest."""
        self._trend = self._stalled_at = self._worst_growth = 0.0
        self._rises = 0
        self._trying = False

    @property
    def ceiling(self) -> int | None:
        return ceil(self._ceiling * _TRY_RISE) if self._ceiling is not None and self._trying else self._ceiling

    def clear(self) -> None:
        self.useful = self._samples = self._ceiling = None
        self._trend = self._worst_growth = self._rises = 0

    def see(self, now: float, *, serving: float, growth: float, arrivals: float | None, count: int) -> None:
        """Take in a sample of the backlog. Where arrivals are measured, their changes are taken out of the growth."""
        sample = _Sample(now, serving, growth - (arrivals or 0.0))
        before, last = self._samples or (sample, sample)
        level = abs(serving - last.serving) < 1e-6
        if level and now > last.at:
            rising = arrivals is None and 0 < last.growth < sample.growth
            self._trend = (sample.growth - last.growth) / (now - last.at) if rising else 0.0
            self._rises = self._rises + 1 if rising else 0
        helped = self._helped(before, sample, inferred=arrivals is None)
        if helped is not None:
            # One rise may only be a step that fell between two samples, so that is allowed for only once.
            self._trend = self._trend if self._rises > 1 else 0.0
            self._worst_growth = max(self._worst_growth, sample.growth)
            if helped and self._ceiling is not None:
                self.useful, self._ceiling = None, max(self._ceiling, ceil(_TELLING_RISE * max(serving, count)))
            elif not helped and self.useful is None:
                # A backlog that stands still asks for no more and more, once the replicas are not taken for arrivals.
                ceiling = count if growth > 0 else MAX_REPLICAS
                self.useful, self._ceiling, self._stalled_at = before.serving, ceiling, now
        if self.useful is not None and self._ceiling == MAX_REPLICAS and growth > 0:
            self._ceiling = count
        afresh = helped is not None or serving <= before.serving + 1e-6 or (level and self._ceiling is not None)
        self._samples = sample if afresh else before, sample
        self._trying = self.useful is not None and (now - self._stalled_at - _TRY_AFTER) % _TRY_EVERY < _TRY_FOR

    def _helped(self, before: _Sample, after: _Sample, *, inferred: bool) -> bool | None:
        """Whether more replicas are of use, or None while it is too soon to tell."""
        added, slowed = after.serving - before.serving, before.growth - after.growth
        if self._ceiling is not None:
            resumed = slowed >= max(1.0, after.serving / 2)
            if resumed or (inferred and after.growth > _TELLING_RISE * self._worst_growth + 1):
                return True
            if added < max(1.0, after.serving / 12):
                return None
        elif added < 2 or after.serving < _TELLING_RISE * before.serving:
            return None
        elif not -added / 4 < slowed < added / 10:
            # Growth that quickened is new arrivals, and says nothing against the replicas.
            return True
        expected_rise = self._trend * (after.at - before.at) if self.useful is None else 0.0
        return slowed + expected_rise >= added / 2
