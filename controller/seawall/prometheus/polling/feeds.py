"""One query that policies follow, and its latest answer as a Reading."""

import math
import time
from collections.abc import Callable, Sequence

from seawall.decision.inputs import NOT_READ, Key, Reading
from seawall.prometheus.answers import Series
from seawall.prometheus.freshness.cadence import Cadence
from seawall.prometheus.freshness.movement import Movement
from seawall.promql.merging import Template, Values
from seawall.promql.syntax import longest_range

# A longer range is a baseline or a share, whose lost series must not leave it in doubt for days.
_LONGEST_DRAIN = 3600.0


class Feed:
    """Policies with the same query share one. Workers replace its answer whole, so reading it needs no lock."""

    __slots__ = (
        "cadences",
        "inflated",
        "is_urgent",
        "latest",
        "movement",
        "per_pod",
        "policies",
        "query",
        "template",
        "values",
        "window",
    )

    def __init__(self, query: str, per_pod: bool, template: Template, values: Values) -> None:
        self.query, self.template, self.values = query, template, values
        self.per_pod = per_pod
        """Whether the query may give many series. The reading's value is then their number."""
        self.window = min(longest_range(query), _LONGEST_DRAIN)
        self.policies: set[Key] = set()
        self.cadences = [Cadence() for _ in template.selectors]
        self.movement = Movement()
        self.is_urgent: Callable[[Series], bool] | None = None
        """Whether a series of a `per_pod` feed is a reason to watch it as closely as a value that moves."""
        self.inflated = False
        self.latest: tuple[Reading, Sequence[Series]] = NOT_READ, ()

    @property
    def reading(self) -> Reading:
        return self.latest[0]

    @property
    def pace(self) -> int | None:
        """Equal for feeds that are scraped about equally often."""
        periods = [cadence.period for cadence in self.cadences if cadence.period]
        return round(math.log2(min(periods))) if periods else None

    def may_have_lost_pods(self, series: Sequence[Series]) -> bool:
        """Whether this answer has fallen so that the pods behind it must be counted again."""
        if not self.cadences or self.per_pod or (value := self._value_of(series)) is None:
            return False
        # A gauge from one target has no value at all without it.
        return self.movement.has_fallen(value) and bool(self.window or not value or self._pods != 1)

    def may_be_inflated(self, series: Sequence[Series]) -> bool:
        if not self.template.counters or self.per_pod or (value := self._value_of(series)) is None:
            return False
        return self.inflated or self.movement.has_jumped(value)

    def rose_unwatched(self, series: Sequence[Series]) -> bool:
        if not self.template.counters or self.per_pod or (value := self._value_of(series)) is None:
            return False
        return self.movement.rose_unwatched(time.monotonic(), value, self.reading.period)

    def forget_pods(self) -> None:
        for cadence in self.cadences:
            cadence.pods = None

    def take(
        self,
        series: Sequence[Series],
        doubt: str,
        now: float,
        fresh_until: float,
        skipped: Sequence[tuple[float, float]] = (),
    ) -> None:
        """`skipped` has values from before this answer, each with how many seconds before."""
        value = self._value_of(series)
        problem = "" if value is not None else number_problem(series) if series else "the query gives no series"
        period = 0.0
        for cadence in self.cadences:
            period = max(period, cadence.period or 0.0)
            doubt = doubt or cadence.problem
            if cadence.stale:
                value, problem, doubt = None, cadence.problem, cadence.problem
        unscraped = value is not None and self._is_draining(value)
        if unscraped and not doubt:
            doubt = "its series are no longer being scraped"
        # An empty answer that is in doubt must not pass for absence, which a signal may read as zero.
        absent = not series and not doubt
        if value is not None or not series:
            problem = doubt or problem
        reading = Reading(
            value,
            at=now,
            fresh_until=fresh_until,
            problem=problem,
            absent=absent,
            period=period or NOT_READ.period,
            pods=self._pods if value is not None else None,
            counter_reset=self.inflated and value is not None,
            unscraped=unscraped,
        )
        if skipped:
            reading.earlier = [(now - age, earlier) for age, earlier in skipped if now - age > self.reading.at]
        self.latest = reading, series if self.per_pod and value is not None else ()
        if not self.per_pod:
            self.movement.see(time.monotonic(), value if series else 0.0, reading.period)
        elif self.is_urgent and any(map(self.is_urgent, series)):
            self.movement.watch(time.monotonic(), reading.period)

    def fail(self, problem: str, now: float) -> bool:
        """Note that there is no answer. Returns whether that is news."""
        news = self.reading.problem != problem
        if news:
            self.latest = Reading(None, now, problem=problem, period=self.reading.period), ()
        return news

    def _value_of(self, series: Sequence[Series]) -> float | None:
        if not series:
            return None
        return len(series) if self.per_pod else None if number_problem(series) else series[0].value

    @property
    def _pods(self) -> int | None:
        return max((cadence.pods for cadence in self.cadences if cadence.pods is not None), default=None)

    def _is_draining(self, value: float) -> bool:
        """A rate goes on answering, with less and less, until the last samples have left its range."""
        if not self.window:
            return False
        has_samples = value > 0 and all(cadence.age is None for cadence in self.cadences)
        return any(cadence.has_gone(self.window, has_samples=has_samples) for cadence in self.cadences)


def number_problem(series: Sequence[Series]) -> str:
    """Why a result that is not empty is no measure of load, if it is not."""
    if len(series) > 1:
        return f"the query gives {len(series):,} series where one is expected: aggregate it, as with sum()"
    value = series[0].value
    if 0 <= value < math.inf:
        return ""
    return "the query gives NaN" if math.isnan(value) else f"the query gives {value:g}"
