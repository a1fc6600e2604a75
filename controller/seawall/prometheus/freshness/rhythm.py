"""When it is next worth asking a query: just after each scrape, and seldom in between."""

from collections.abc import Sequence
from math import inf

from seawall.prometheus.freshness.cadence import Cadence

_LONGEST_GAP = 10.0
_LONGEST_GAP_WITHOUT_SERIES = 3.0
_LONGEST_REST = 30.0
# Targets are scraped at moments spread over the period, so some sample is new at almost any time.
_MOST_POLLS_A_PERIOD = 6
# Feeds are read more than once a period only as long as that comes to no more readings than this. A small fleet then
# gets every sample at once, and a large one costs little more than one reading of each sample.
_READINGS_A_PERIOD = 600


class Rhythm:
    """Times are `time.monotonic`'s."""

    def __init__(self) -> None:
        self.period = 0.0
        """The shortest known period among the cadences, or 0."""
        self._scrapes: set[tuple[float, float]] = set()
        self._shortest = self._longest = 1.0
        # A sample bears the time at which its scrape began, but can be read only once that has ended.
        self._margin = 0.0
        self.too_soon = False
        """Whether the last look at the ages came before a scrape had ended, so that another is needed."""

    def follow(self, cadences: Sequence[Cadence]) -> None:
        known = [(cadence, cadence.period) for cadence in cadences if cadence.period]
        self.period = min((period for _, period in known), default=0.0)
        self._scrapes = {(round(at % period, 2), period) for cadence, period in known for at in cadence.scrapes}
        self._margin = min(self.period, _LONGEST_GAP, max(self._margin, self._least_margin))
        guesses = [cadence.greatest_age / 3 for cadence in cadences if not cadence.period and cadence.age is not None]
        if self._has_one_target:
            shortest, longest = 0.1, self.period
        elif known or guesses:
            shortest, longest = max(1.0, self.period / _MOST_POLLS_A_PERIOD), self.period / 3 or inf
        else:
            # A new workload's series soon appear. One that has long had none is still asked, as it may have to wake.
            unseen_for = min((cadence.unseen_for for cadence in cadences), default=0.0)
            shortest = longest = min(_LONGEST_GAP_WITHOUT_SERIES, max(1.0, unseen_for / 10))
        self._longest = max(1.0, min([_LONGEST_GAP, longest, *guesses]))
        self._shortest = min(shortest, self._longest)

    def learn_margin(self, cadences: Sequence[Cadence]) -> None:
        """Adjust the margin to ages that were just seen."""
        ages = [(item.age, item.period) for item in cadences if item.period and item.age is not None]
        overdue = [age - period for age, period in ages if period <= age < 2 * period]
        before = self._margin
        if not overdue:
            self._margin = min([before, *(age + 0.1 for age, _ in ages)])
        elif max(overdue) > before - 0.1:
            self._margin = max(overdue) + _step(before)
        self.follow(cadences)
        self.too_soon = bool(overdue) and len(self._scrapes) == 1 and max(overdue) < self._margin

    def after(self, asked: float, feeds_on_server: int = 1, *, trial: bool = False) -> float:
        """When to ask for all feeds next, having last asked at this time.

        A trial, which must look at the ages, goes early to see if a long margin is still needed. If it is, the next
        poll follows at once, so nothing is lost.
        """
        # The margin may just have been set a little past this poll, whose scrape must not seem still to come.
        seen_until = asked + 0.12
        due = min(
            (seen_until + (phase + self._margin - seen_until) % period for phase, period in self._scrapes), default=inf
        )
        if trial and not self.too_soon and self._margin > self._least_margin + 0.1:
            due -= _step(self._margin)
        rest = self._rest(feeds_on_server)
        shortest = self._shortest if self._has_one_target else max(self._shortest, rest)
        return max(asked + shortest, min(asked + max(self._longest, rest), due))

    def gap_while_moving(self, feeds: int) -> float:
        """Seconds between extra polls of this many feeds. One target has no news between its scrapes."""
        return inf if self._has_one_target else max(self._shortest, self._rest(feeds))

    def _rest(self, feeds: int) -> float:
        return min(self.period, _LONGEST_REST) * min(1.0, feeds / _READINGS_A_PERIOD)

    @property
    def _has_one_target(self) -> bool:
        return len(self._scrapes) == 1 and self.period >= 1

    @property
    def _least_margin(self) -> float:
        return min(1.0, self.period / 4)


def _step(margin: float) -> float:
    return max(0.25, margin / 3)
