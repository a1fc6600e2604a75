"""One query that policies follow, and its latest answer as a Reading."""

import math
from collections.abc import Sequence

from seawall.decision.inputs import NOT_READ, Key, Reading
from seawall.prometheus.answers import Series
from seawall.prometheus.freshness.cadence import Cadence
from seawall.promql.merging import Template, Values
from seawall.promql.syntax import longest_range

MAX_PROBED_SELECTORS = 8


class Feed:
    """Policies with the same query share one. Workers replace its answer whole, so reading it needs no lock."""

    __slots__ = ("cadences", "latest", "per_pod", "policies", "query", "template", "values", "window")

    def __init__(self, query: str, per_pod: bool, template: Template, values: Values) -> None:
        self.query, self.template, self.values = query, template, values
        self.per_pod = per_pod
        """Whether the query may give many series. The reading's value is then their number."""
        self.window = longest_range(query)
        self.policies: set[Key] = set()
        self.cadences = [Cadence() for _ in template.selectors([values])[:MAX_PROBED_SELECTORS]]
        self.latest: tuple[Reading, Sequence[Series]] = NOT_READ, ()

    @property
    def reading(self) -> Reading:
        return self.latest[0]

    @property
    def pace(self) -> int | None:
        """Equal for feeds that are scraped about equally often."""
        periods = [cadence.period for cadence in self.cadences if cadence.period]
        return round(math.log2(min(periods))) if periods else None

    def take(self, series: Sequence[Series], doubt: str, now: float, fresh_until: float) -> None:
        value: float | None = None
        problem = "the query gives no series" if not series else "" if self.per_pod else number_problem(series)
        if not problem:
            value = len(series) if self.per_pod else series[0].value
        period = 0.0
        for cadence in self.cadences:
            period = max(period, cadence.period or 0.0)
            doubt = doubt or cadence.problem
            if cadence.stale:
                value, problem, doubt = None, cadence.problem, cadence.problem
        if self.window and value is not None and not doubt:
            # A rate goes on answering, with less and less, until the last samples have left its range.
            has_samples = value > 0 and all(cadence.age is None for cadence in self.cadences)
            holes = (cadence.hole(self.window, has_samples=has_samples) for cadence in self.cadences)
            doubt = next(filter(None, holes), "")
        # An empty answer that is in doubt must not pass for absence, which a signal may read as zero.
        absent = not series and not doubt
        if value is not None or not series:
            problem = doubt or problem
        reading = Reading(value, now, fresh_until, problem, absent, period or NOT_READ.period)
        self.latest = reading, series if self.per_pod and value is not None else ()

    def fail(self, problem: str, now: float) -> bool:
        """Note that there is no answer. Returns whether that is news."""
        news = self.reading.problem != problem
        if news:
            self.latest = Reading(None, now, problem=problem, period=self.reading.period), ()
        return news


def number_problem(series: Sequence[Series]) -> str:
    """Why a result that is not empty is no measure of load, if it is not."""
    if len(series) > 1:
        return f"the query gives {len(series):,} series where one is expected: aggregate it, as with sum()"
    value = series[0].value
    if 0 <= value < math.inf:
        return ""
    return "the query gives NaN" if math.isnan(value) else f"the query gives {value:g}"
