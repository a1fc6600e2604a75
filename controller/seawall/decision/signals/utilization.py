"""What a utilizationQuery tells: whether the pods are full, and how much one of them can serve."""

from collections import deque
from dataclasses import dataclass
from math import exp, inf, sqrt

from seawall.decision.inputs import Situation
from seawall.decision.signals.served import FEW_PODS, Served

FULL = 0.95
_ROOM_AGAIN = 0.9
_OVER_FULL = 1.05
"""A utilization that reads above this is not cut off at 1, as with CPU over requests, so it still measures the load."""
TOO_IDLE = 0.2
"""Under this, what a pod does when idle outweighs the requests."""
_WARM_UP_STARTUPS, _LONGEST_WARM_UP = 4, 60.0
"""A new pod may be slower than it will be, for this many start-up times or at most this many seconds."""
_SAMPLES_TO_JUDGE = 4
_MEMORY_SECONDS = 600.0
"""Older samples count for a third as much."""
_SMALLEST_SLOWDOWN = 0.1
_SMALLEST_CLIMB = 0.03
"""A smaller climb in one scrape leaves time to wait for the next."""
_SURE = 4.0
"""A reading this many deviations from the mean is no noise."""
_MOST_FULL_SCRAPES = 5
_NOISE_WEIGHT, _MEAN_WEIGHT = 0.02, 0.1
_LARGEST_NOISE = 0.3
_STEADY_RATE = 1.15
"""A rate lags a utilization, so after it has changed by this factor in one scrape, its range must pass."""


@dataclass(slots=True)
class _Sample:
    rate: float
    busy: float
    """Replicas' worth of work: the ready count times the utilization."""


class Utilization:
    def __init__(self, query_range: float) -> None:
        self.full = False
        self.heading_for = 0.0
        """The utilization less its noise, and where it is heading if pods are slowing."""
        self.busy = 0.0
        """Replicas' worth of work, as a mean over the rate's range."""
        self.range = query_range
        self._sampled_at = -inf
        self._scrapes = self._full_scrapes = 0
        self._last: float | None = None
        self._mean = self._variance = self._variance_before = 0.0
        self._busy_times: deque[float] = deque()
        self._busy_values: deque[float] = deque()
        """Over the rate's range, so that a gauge is averaged as the rate is."""
        self._recent: deque[_Sample] = deque(maxlen=_SAMPLES_TO_JUDGE)
        self._total = _Sample(0.0, 0.0)
        self._last_rate = 0.0
        self._climbing = False
        self._settled_count, self._disturbed_until = 0, -inf

    def is_fresh(self, now: float, served: Served) -> bool:
        """Whether the utilization was mostly measured after the ready count last changed."""
        return now >= served.changed_at + served.period + self.range / 2

    def forget(self) -> None:
        """What has been measured may not be true any more."""
        self._recent.clear()
        self._total = _Sample(0.0, 0.0)

    def see(self, situation: Situation, value: float, served: Served, *, may_learn: bool) -> float | None:
        """Take in a reading, and give what a replica can serve if there is a new estimate."""
        now = situation.now
        is_new = now >= self._sampled_at + (0.9 if value == self._last else 0.5) * served.period
        self._judge_fullness(value, is_new=is_new)
        if not is_new:
            return None
        self._look_ahead(situation, value, served)
        self._sampled_at, self._last = now, value
        rate, last_rate = served.rate, self._last_rate or served.rate
        self._last_rate = rate
        busy = self.busy = self._mean_busy(now, value * served.ready, served.span - self.range)
        measurable = TOO_IDLE <= value < FULL or value > _OVER_FULL
        if not rate or not last_rate / _STEADY_RATE <= rate <= last_rate * _STEADY_RATE:
            self._disturbed_until = max(self._disturbed_until, now + max(served.span, self.range))
        if self._disturbed(situation, served) or not may_learn:
            self._recent.clear()
            return None
        if not measurable and (self.full or self._mean < TOO_IDLE or value < TOO_IDLE > busy / max(1, served.ready)):
            return None
        return self._estimate(_Sample(served.rate, busy), served.period) if busy and rate else None

    def _judge_fullness(self, value: float, *, is_new: bool) -> None:
        """A gauge of a few threads is full now and then by chance. The noisier it is, the longer it must stay so."""
        self._variance_before = self._variance
        if value >= FULL:
            self._full_scrapes += is_new or not self._full_scrapes
            margin = max(FULL - self._mean, 1 - FULL)
            needed = min(_MOST_FULL_SCRAPES, _SURE**2 * self._variance / margin**2)
            self.full = self.full or self._full_scrapes >= needed
        else:
            self._full_scrapes = 0
            self.full = self.full and value >= _ROOM_AGAIN
        if is_new and not self.full:
            self._scrapes += 1
            first = 1 / self._scrapes  # The first readings count in full, so that the estimates start right.
            if self._last is not None:
                # From one scrape to the next, so that a step in load counts once, and not as noise for minutes.
                change = abs(value - self._last)
                change = change if change < _LARGEST_NOISE else _LARGEST_NOISE
                self._variance += (first if first > _NOISE_WEIGHT else _NOISE_WEIGHT) * (change**2 / 2 - self._variance)
            self._mean += (first if first > _MEAN_WEIGHT else _MEAN_WEIGHT) * (value - self._mean)

    def _look_ahead(self, situation: Situation, value: float, served: Served) -> None:
        """A utilization that climbs while the rate does not means that the pods are slowing down."""
        now, noise, last = situation.now, _SURE * sqrt(self._variance_before), self._last
        climb = 0.0 if last is None or self._sampled_at < served.changed_at else value - last
        climbed, self._climbing = self._climbing, climb > noise and climb > _SMALLEST_CLIMB
        self.heading_for = value - noise
        if self._climbing and (climbed or situation.workload.rollout is not None) and served.rate <= self._last_rate:
            self.heading_for += climb * (situation.startup + served.period) / max(served.period, now - self._sampled_at)

    def _mean_busy(self, now: float, busy: float, span: float) -> float:
        times, values = self._busy_times, self._busy_values
        while times and times[0] <= now - span:
            times.popleft()
            values.popleft()
        times.append(now)
        values.append(busy)
        return sum(values) / len(values)

    def _disturbed(self, situation: Situation, served: Served) -> bool:
        """Whether pods have come or gone so lately that they may be warming up, or be missing from a range."""
        before = self._settled_count or served.ready
        if abs(served.ready - before) > FEW_PODS * before:
            warm_up = min(_WARM_UP_STARTUPS * situation.startup, _LONGEST_WARM_UP) if served.ready > before else 0.0
            wait = max(served.span, self.range) + served.period + warm_up
            self._disturbed_until = max(self._disturbed_until, served.changed_at + wait)
            self._settled_count = served.ready
        elif served.settled:
            self._settled_count = served.ready
        return situation.now < self._disturbed_until

    def _estimate(self, sample: _Sample, period: float) -> float | None:
        recent, total = self._recent, self._total
        recent.append(sample)
        if len(recent) < _SAMPLES_TO_JUDGE:
            return None
        rate = busy = 0.0
        for each in recent:
            rate, busy = rate + each.rate, busy + each.busy
        if not total.busy or self._has_slowed(1 - rate / busy * total.busy / total.rate):
            total.rate, total.busy = rate, busy
        else:
            kept = exp(-period / _MEMORY_SECONDS)
            total.rate, total.busy = kept * total.rate + sample.rate, kept * total.busy + sample.busy
        return total.rate / total.busy

    def _has_slowed(self, by: float) -> bool:
        if by <= _SMALLEST_SLOWDOWN:
            return False
        return by > _SURE * sqrt(self._variance / _SAMPLES_TO_JUDGE) / max(self._mean, TOO_IDLE)
