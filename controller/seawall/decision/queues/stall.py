"""Notices when more consumers do not help, as when they all wait on one lock or on a dependency that is down."""

from enum import Enum, auto
from math import ceil, inf
from typing import NamedTuple

_TELLING_RISE = 1.5
"""A smaller rise, in ready replicas or in growth, is lost in the noise of the arrivals."""
_FEWEST_ADDED = 2
"""One more replica proves nothing, even where it is half as many again."""
_HELPFUL_SHARE = 0.5
"""Replicas help if they do at least this share of the work that they should."""
_UNCHANGED = (-0.25, 0.1)
"""Growth that slowed by between these shares of the added replicas' work is as good as unchanged."""
_CHECK_FOR = 15.0
"""Seconds with no pod starting, in which a rise in the arrivals shows by itself."""
_LONGEST_CHECK = 180.0
"""Pods that are still not ready by then may never be."""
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
    """Each transition, and when it is made:

    WATCHING -> CHECKING         more ready replicas did not slow the backlog; the count is held
    CHECKING -> WATCHING         the arrivals had risen just as fast, or the backlog drains
    CHECKING -> STALLED          they had not
    STALLED -> TRYING            a trial is due
    TRYING -> STALLED            its time is over
    STALLED, TRYING -> RAMPING   replicas helped after all, or the backlog drains
    RAMPING -> STALLED           the next ones did not help
    any -> WATCHING              the backlog is gone
    """

    WATCHING = auto()
    CHECKING = auto()
    STALLED = auto()
    TRYING = auto()
    RAMPING = auto()


WATCHING, CHECKING, STALLED, TRYING, RAMPING = StallState


class Sample(NamedTuple):
    """The time since the last sample of a backlog."""

    at: float
    serving: float
    """The mean ready count."""
    growth: float
    """Messages a second."""
    arrivals: float | None
    """Messages a second, where they are measured."""

    @property
    def shortfall(self) -> float:
        """The growth, without the part that measured arrivals explain."""
        return self.growth - (self.arrivals or 0.0)


class Stall:
    """Compares the backlog's growth before and after replicas became ready.

    After a stall the backlog is huge, and sizing for it at once could bring the next. So the count grows by half at a
    time, for as long as that helps.
    """

    def __init__(self) -> None:
        self.state = WATCHING
        self.useful = 0.0
        """While stalled, the ready count beyond which replicas made no difference."""
        self.ceiling = inf
        """The most replicas to ask for, a trial aside."""
        self.count = 0
        """The count at which the stall was found."""
        self._since = 0.0
        """When the check or the stall began."""
        self._before: Sample | None = None
        """What later samples are compared with."""
        self._last: Sample | None = None
        self._settled: Sample | None = None
        """The first sample since which no pod has been starting."""
        self._trend = 0.0
        """How fast the arrivals are rising, where they are not measured."""
        self._rises = 0
        self._peak = self._worst = 0.0
        """The fastest growth since `_before`, and at any verdict."""

    @property
    def stalled(self) -> bool:
        return self.state is STALLED or self.state is TRYING

    @property
    def trial(self) -> int:
        """The count to try now; 0 if there is none. A depth that does not move at all is not being worked on."""
        moves = self._last is not None and self._last.growth != 0
        return ceil(_TRY_RISE * self.count) if self.state is TRYING and moves else 0

    def see_empty(self) -> None:
        if self._last or self.state is not WATCHING:
            self.state, self.ceiling = WATCHING, inf
            self._forget()

    def see_draining(self, serving: float) -> None:
        if self.state is WATCHING or self.state is CHECKING:
            self.see_empty()
        else:
            self._ramp(serving)
            self._forget()

    def see(self, sample: Sample, *, count: int, per_replica: float) -> None:
        """Take in a backlog that is not draining. `per_replica` is what a working replica completes in a second."""
        before, last, now = self._before or sample, self._last or sample, sample.at
        level, starting = abs(sample.serving - last.serving) < _SAME_COUNT, count > sample.serving + _SAME_COUNT
        self._follow_trend(last, sample, level=level, settled=abs(count - sample.serving) < _SAME_COUNT)
        helped = self._helped(before, sample, per_replica)
        if helped is False and self._check_first(sample, count):
            helped = None
        if helped is not None:
            self._worst = max(self._worst, sample.shortfall)
            # One rise may only be a step that fell between two samples, so that is allowed for only once.
            self._trend = self._trend if self._rises > 1 else 0.0
            if not helped and not self.stalled:
                # A backlog that stands still asks for no more and more, once the replicas are not taken for arrivals.
                self.ceiling = count if sample.growth > 0 else inf
                self.state, self.useful, self._since = STALLED, before.serving, now
                self.count = count
            elif helped and self.state is CHECKING:
                self.state, self.ceiling = WATCHING, inf
            elif helped and self.state is not WATCHING:
                self._ramp(max(sample.serving, count))
        if self.stalled:
            if self.ceiling == inf and sample.growth > 0:
                self.ceiling = self.count = count
            self.state = TRYING if (now - self._since - _TRY_AFTER) % _TRY_EVERY < _TRY_FOR else STALLED
        added = sample.serving - before.serving
        quickened = before.shortfall - sample.shortfall < _UNCHANGED[0] * added * per_replica
        afresh = added < _SAME_COUNT or (level and (quickened or self.state not in (WATCHING, CHECKING)))
        # Pods often start work before they are Ready. That must not be put down to the replicas that were there.
        early_work = self.state is not WATCHING and starting and level and sample.shortfall < before.shortfall
        self._before = sample if helped is not None or (afresh and not early_work) else before
        self._peak = sample.shortfall if self._before is sample else max(self._peak, sample.shortfall)
        self._last = sample

    def _forget(self) -> None:
        self._before = self._last = self._settled = None
        self._trend = self._worst = self._rises = 0

    def _ramp(self, replicas: float) -> None:
        earlier = self.ceiling if self.ceiling < inf else 0
        self.state, self.ceiling = RAMPING, max(earlier, ceil(_TELLING_RISE * replicas))

    def _follow_trend(self, last: Sample, sample: Sample, *, level: bool, settled: bool) -> None:
        """While the replicas stay the same, a change in the growth can only be a change in the arrivals."""
        first = self._settled = (self._settled if level and self._settled else sample) if settled else None
        if self.state is CHECKING and first:
            last = first
        if level and sample.at > last.at:
            rising = sample.arrivals is None and 0 < last.growth < sample.growth
            self._trend = (sample.growth - last.growth) / (sample.at - last.at) if rising else 0.0
            self._rises = self._rises + 1 if rising else 0

    def _check_first(self, sample: Sample, count: int) -> bool:
        """Whether the verdict must wait, with the count held, until the trend of the arrivals has been seen."""
        if self.state is WATCHING:
            self.state, self.ceiling, self._since, self._settled = CHECKING, count, sample.at, None
        seen = self._settled is not None and sample.at >= self._settled.at + _CHECK_FOR
        return self.state is CHECKING and not seen and sample.at < self._since + _LONGEST_CHECK

    def _helped(self, before: Sample, after: Sample, per_replica: float) -> bool | None:
        """Whether more replicas are of use, or None while it is too soon to tell."""
        added, slowed = after.serving - before.serving, (before.shortfall - after.shortfall) / per_replica
        if self.state not in (WATCHING, CHECKING):
            resumed = slowed >= max(1.0, _HELPFUL_SHARE * after.serving)
            if resumed or (after.arrivals is None and after.growth > _TELLING_RISE * self._worst + per_replica):
                return True
            if added < max(1.0, _TRIAL_SHOWS_AT * after.serving):
                return None
        elif added < _FEWEST_ADDED or after.serving < _TELLING_RISE * before.serving:
            # A check whose replicas have gone again has nothing left to judge.
            return None if self.state is WATCHING else True
        elif not _UNCHANGED[0] * added < slowed < _UNCHANGED[1] * added:
            # Growth that quickened is new arrivals, and says nothing against the replicas.
            return True
        elif self._peak - after.shortfall >= _HELPFUL_SHARE * added * per_replica:
            # The arrivals rose, and the replicas then made up for it.
            return True
        expected_rise = 0.0 if self.stalled else self._trend * (after.at - before.at) / per_replica
        return slowed + expected_rise >= _HELPFUL_SHARE * added
