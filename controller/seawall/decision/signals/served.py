"""A rate beside the ready count that served it."""

from math import inf

from seawall.decision.inputs import Reading
from seawall.decision.signals.rises import Rises, is_mean_over_range

FEW_PODS = 0.1
"""A change of the ready count by this share or less hardly disturbs a sum over the pods."""
_SCRAPES_IN_A_RATE = 4
"""The range that is assumed where a query shows none, as with a recording rule."""
_SCRAPES_FOR_A_NEW_POD = 1.5
"""A new pod has a rate only from its second scrape."""


class Served:
    """A rate is a mean over its range, so it must be compared with the mean ready count over the same time."""

    def __init__(self, query: str, query_range: float, *, at_pods: bool) -> None:
        self.rate = self.earlier_rate = 0.0
        self.demand = 0.0
        """The rate, or where a clear step is taking it."""
        self.ready = 0
        self.mean_ready = 0.0
        self.per_replica = 0.0
        self.at_least = 0.0
        """What a replica has served at least, however the samples fell around the last change."""
        self.period = self.span = 0.0
        self.blur = 0.0
        """How far scrapes may shift a change of the ready count in the rate, as a share of its range."""
        self.changed_at = -inf
        """When the ready count last changed."""
        self.settled = False
        """The rate's whole range lies after that change."""
        self.at_pods = at_pods
        """The rate shows only what was served."""
        self._range = query_range
        self._rises = Rises() if is_mean_over_range(query) else None
        self._after_gap = True
        self._counts: list[tuple[float, int]] = []
        """Earlier ready counts, each with the time at which it ended."""
        self._known = False

    def see_ready(self, now: float, ready: int) -> None:
        if ready != self.ready and self._known:
            self._counts.append((now, self.ready))
            self.changed_at = now
        self.ready, self._known = ready, True

    def lose_sight(self, rate: float) -> None:
        """The rate cannot be compared with those before and after it."""
        self.demand, self._after_gap = rate, True
        if self._rises:
            self._rises.forget()

    def see_rate(self, now: float, rate: float, reading: Reading) -> None:
        if rate != self.rate or now >= self.changed_at + self.period:
            # A rate from before a gap would make any rise look like a sudden crowd.
            self.earlier_rate = rate if self._after_gap else self.rate
        self.rate, self.demand, self.period, self._after_gap = rate, rate, reading.period, False
        self.span = reading.span or self._range or _SCRAPES_IN_A_RATE * reading.period
        if self._counts:
            self._follow_counts(now, exact=reading.span is not None)
        else:
            self.settled, self.blur, self.mean_ready = True, 0.0, self.ready
            self.per_replica = self.at_least = rate / self.ready if self.ready else 0.0
        if rises := self._rises:
            span = reading.span or self._range - reading.period
            # Pods that come or go disturb a sum over pods.
            may_begin = not (self.at_pods and self._counts) or self._barely_changed()
            for time, value in reading.earlier:
                rises.see(time, value, period=reading.period, span=span, may_begin=may_begin)
            rises.see(reading.at or now, rate, period=reading.period, span=span, may_begin=may_begin)
            if rises.heading_for > rate:
                self.demand = rises.heading_for

    @property
    def serves_now(self) -> float:
        """What each replica serves just now, as far as the rate shows."""
        return self.demand / self.ready if self.demand > self.rate and self.settled and self.ready else self.at_least

    def is_filling(self, now: float) -> bool:
        """Whether the rate is only climbing to where a clear step was taking it anyway."""
        return self._rises is not None and self._rises.explains(now, self.rate)

    def _follow_counts(self, now: float, *, exact: bool) -> None:
        """Prometheus's samples are on average half a period old. A source that states its span is `exact`."""
        span, period, counts = self.span, self.period, self._counts
        age, slack = (0.0, 0.0) if exact else (period / 2, _SCRAPES_FOR_A_NEW_POD * period)
        self.settled = now >= self.changed_at + span + slack
        self.blur = 0.0 if self.settled or exact else period / span
        while counts and counts[0][0] <= now - slack - span:
            del counts[0]
        most_ready = self.mean_ready = self._mean_ready(now - age, span)
        if not exact:
            # A query with no range may be a gauge, which follows at once.
            most_ready = max(most_ready, self._mean_ready(now, span), 0 if self._range else self.ready)
        self.per_replica = self.rate / self.mean_ready if self.mean_ready else 0.0
        self.at_least = self.rate / most_ready if most_ready else 0.0

    def _barely_changed(self) -> bool:
        """Few pods have come or gone within the rate's range."""
        return all(abs(count - self.ready) <= FEW_PODS * self.ready for _, count in self._counts)

    def _mean_ready(self, end: float, span: float) -> float:
        counts, since, total = self._counts, end - span, 0.0
        for ended, count in counts:
            until = max(since, min(ended, end))
            total += count * (until - since)
            since = until
        return (total + self.ready * (end - since)) / span
