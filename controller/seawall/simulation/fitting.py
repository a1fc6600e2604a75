"""What a record says that one replica could serve. Every series has a value for each step, or None."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil, inf, log
from statistics import fmean, median
from typing import NamedTuple

from seawall.simulation.traces.demand import Values

_BLOCK_SECONDS = 120
"""Series are scraped at different moments, so they are compared in blocks, and not step by step."""
_BLOCKS_TO_BELIEVE = 3
"""A figure must hold for this many blocks in a row. A rollout or a blip upsets fewer."""
_NEW_LEVEL = 1.15
"""A figure that is this many times the last, or the last over this, is a change and not noise."""
_LEAST_UTILIZATION = 0.3
"""Below this, what an idle replica uses is too large a part of the reading."""
_FULL = 0.97
_BACKLOG_SECONDS = 10
"""Messages that wait this long show that every consumer is busy. A shorter wait may be prefetching."""
_CLEAR_STEP = 0.15
"""The least change of the ready count that a rate can be seen to follow."""
_AGREES = 0.2
"""The rate for each replica may vary by this share of that step, and still count as the same."""
_OVER_CEILING, _CEILING_SECONDS = 1.1, 600
"""Pods that serve this many times as much, during the step or this soon after it, were not full."""
_LONGEST_MOVE_SECONDS = 600
"""Over a longer time, the load itself may have moved as far as the count did."""


class Level(NamedTuple):
    """From this step of the record, a replica served this much."""

    step: int
    per_replica: float


@dataclass(frozen=True)
class Record:
    """A rate, which is a mean over `rate_range` seconds, and the ready replicas beside it."""

    rates: Values
    ready: Values
    step: int
    rate_range: float

    def by_utilization(self, utilization: Values) -> list[Level]:
        figures = [
            rate / used if rate and used and used >= _LEAST_UTILIZATION else None
            for rate, used in zip(self._per_replica, utilization, strict=True)
        ]
        return _levels(self._blocks(figures))

    def by_backlog(self, depths: Values) -> list[Level]:
        """The rate is a queue's arrivals. While messages wait, replicas complete those, less the queue's growth."""
        span, figures = self._range_steps, []
        for index, (arriving, ready) in enumerate(zip(self.rates, self._mean_ready, strict=True)):
            figure, waiting = None, _all_known(depths[max(0, index - span) : index + 1])
            if arriving is not None and ready and waiting and min(waiting) > max(ready, arriving * _BACKLOG_SECONDS):
                figure = max(0.0, arriving - (waiting[-1] - waiting[0]) / (span * self.step)) / ready
            figures.append(figure)
        return _levels(self._blocks(figures, fmean))

    def most_served(self, depths: Values | None = None) -> Level | None:
        """The most that each replica was seen to serve for a while. Of a queue, only while it did not grow."""
        figures = self._per_replica
        if depths:
            earlier = [None] * self._range_steps + list(depths)
            figures = [
                figure if depth is not None and before is not None and depth <= before else None
                for figure, depth, before in zip(figures, depths, earlier, strict=False)
            ]
        lasting = [Level(run[0].step, min(each.per_replica for each in run)) for run in _runs(self._blocks(figures))]
        return max(lasting, key=lambda level: level.per_replica, default=None)

    def first_full(self, utilization: Values) -> int | None:
        """The step from which the replicas were first full for a while."""
        runs = _runs(self._blocks(utilization))
        return next((run[0].step for run in runs if all(used >= _FULL for _, used in run)), None)

    def follows_ready(self) -> Level | None:
        """Where the count took a clear step and a steady rate moved just with it, the pods were full."""
        for before, after in pairwise(self._steady_counts()):
            steady = ceil(_BLOCK_SECONDS / self.step)
            first, settled = before.stop - steady, after.start + self._range_steps
            change = abs(log((self.ready[after.start] or 1) / (self.ready[before.start] or 1)))
            figures = _all_known(self._per_replica[first : settled + steady])
            if change < _CLEAR_STEP or (after.start - before.stop) * self.step > _LONGEST_MOVE_SECONDS or not figures:
                continue
            ends = figures[:steady] + figures[-steady:]
            # While pods come and go, the rate and the count are scraped at different moments, so they agree less.
            followed = min(figures) > 0 and _spread(ends) < change * _AGREES and _spread(figures) < change * 3 * _AGREES
            around = range(first, min(settled + _CEILING_SECONDS // self.step, len(self.rates)))
            if followed and not any(self._served_more(median(ends) * _OVER_CEILING, index) for index in around):
                return Level(before.stop, median(ends))
        return None

    def _served_more(self, per_replica: float, index: int) -> bool:
        counts = self.ready[max(0, index - self._range_steps - 1) : index + 1]
        return (self.rates[index] or 0) > per_replica * max(count or inf for count in counts)

    def _steady_counts(self) -> Iterator[range]:
        """Stretches with one count, long enough for the rate's range to fill and then show a block."""
        start = 0
        for count, steps in groupby(self.ready):
            stretch = range(start, start + len(list(steps)))
            if count and len(stretch) >= self._range_steps + ceil(_BLOCK_SECONDS / self.step):
                yield stretch
            start = stretch.stop

    @property
    def _range_steps(self) -> int:
        return ceil(self.rate_range / self.step)

    @cached_property
    def _mean_ready(self) -> Values:
        """Over the range that each rate tells of."""
        span, total, known, means = self._range_steps, 0.0, 0, []
        for count, leaving in zip(self.ready, [None] * span + list(self.ready), strict=False):
            means.append(total / span if known == span else None)
            total += (count or 0) - (leaving or 0)
            known += (count is not None) - (leaving is not None)
        return means

    @cached_property
    def _per_replica(self) -> Values:
        pairs = zip(self.rates, self._mean_ready, strict=True)
        return [rate / ready if rate is not None and ready else None for rate, ready in pairs]

    def _blocks(self, figures: Values, middle: Callable[[list[float]], float] = median) -> list[Level | None]:
        """None for a block in which most steps have no figure."""
        size, blocks = ceil(_BLOCK_SECONDS / self.step), []
        for start in range(0, len(figures), size):
            known = [figure for figure in figures[start : start + size] if figure is not None]
            blocks.append(Level(start, middle(known)) if 2 * len(known) >= size else None)
        return blocks


def _runs(blocks: Sequence[Level | None]) -> Iterator[list[Level]]:
    for start in range(len(blocks)):
        run = [block for block in blocks[start : start + _BLOCKS_TO_BELIEVE] if block]
        if len(run) == _BLOCKS_TO_BELIEVE:
            yield run


def _levels(blocks: Sequence[Level | None]) -> list[Level]:
    """The first figure that lasted, and each lasting change of it."""
    levels: list[Level] = []
    for run in _runs(blocks):
        figures = [block.per_replica for block in run]
        last = levels[-1].per_replica if levels else None
        if last is None or min(figures) > last * _NEW_LEVEL or max(figures) < last / _NEW_LEVEL:
            levels.append(Level(run[0].step, median(figures)))
    return levels


def _all_known(values: Values) -> list[float]:
    """The values, or none of them if any is missing."""
    known = [value for value in values if value is not None]
    return known if len(known) == len(values) else []


def _spread(figures: Sequence[float]) -> float:
    return log(max(figures) / min(figures))
