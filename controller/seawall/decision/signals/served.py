"""A rate beside the ready count that served it."""

from collections import deque
from math import inf

from seawall.decision.inputs import Reading

FEW_PODS = 0.1
"""A change of the ready count by this share or less hardly disturbs a sum over the pods."""
_SCRAPES_IN_A_RATE = 4
"""The range that is assumed where a query shows none, as with a recording rule."""
_SCRAPES_FOR_A_NEW_POD = 1.5
"""A new pod has a rate only from its second scrape."""


class Served:
    """A rate is a mean over its range, so it must be compared with the mean ready count over the same time."""

    def __init__(self, query_range: float) -> None:
        self.rate = 0.0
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
        self._range = query_range
        self._counts: deque[tuple[float, int]] = deque()
        """Earlier ready counts, each with the time at which it ended."""
        self._known = False

    def see_ready(self, now: float, ready: int) -> None:
        if ready != self.ready and self._known:
            self._counts.append((now, self.ready))
            self.changed_at = now
        self.ready, self._known = ready, True

    def see_rate(self, now: float, rate: float, reading: Reading) -> None:
        self.rate, self.period = rate, reading.period
        span = self.span = reading.span or self._range or _SCRAPES_IN_A_RATE * reading.period
        # Prometheus's samples are on average half a period old. A source that states its span is exact.
        age, slack = (0.0, 0.0) if reading.span else (reading.period / 2, _SCRAPES_FOR_A_NEW_POD * reading.period)
        self.settled = now >= self.changed_at + span + slack
        self.blur = 0.0 if self.settled or reading.span else reading.period / span
        while self._counts and self._counts[0][0] <= now - slack - span:
            self._counts.popleft()
        self.mean_ready = self._mean_ready(now - age, span) if self._counts else self.ready
        self.per_replica = rate / self.mean_ready if self.mean_ready else 0.0
        most_ready = max(self.mean_ready, self._mean_ready(now, span)) if self._counts and age else self.mean_ready
        if not (reading.span or self._range):
            most_ready = max(most_ready, self.ready)  # It may be a gauge, which follows at once.
        self.at_least = rate / most_ready if most_ready else 0.0

    @property
    def barely_changed(self) -> bool:
        """Few pods or none have come or gone within the rate's range."""
        return all(abs(count - self.ready) <= FEW_PODS * self.ready for _, count in self._counts)

    def _mean_ready(self, end: float, span: float) -> float:
        counts, since, total = self._counts, end - span, 0.0
        for ended, count in counts:
            until = max(since, min(ended, end))
            total += count * (until - since)
            since = until
        return (total + self.ready * (end - since)) / span
