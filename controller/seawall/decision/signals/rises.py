"""Works out a step in load before the rate's range has filled.

A rate is a mean over its range. After a step it climbs by the same amount at each scrape, so two scrapes show where
it will end.
"""

from dataclasses import dataclass
from math import inf

from seawall.promql.tokens import Kind, tokenize

_FEWEST_SCRAPES = 2.5
"""A range that holds fewer has filled by the time that a step is clear."""
_CLEAR_OF_NOISE = 5.0
"""A step's climb is at least this many times the usual difference between one climb and the next."""
_SMALLEST_STEP = 0.15
"""A smaller step, as a share of the load, mostly fits in the headroom until the range has filled."""
_FIRST_CLIMB = 0.05
"""The first climb covers only part of a scrape interval. It must be this share of the second, which one jump is not."""
_AS_EXPECTED = 1.08
"""How far off the end of a step may be, given the noise in its first climbs."""
_NOISE_WEIGHT = 0.1
_WARM_UP_SCRAPES = 4
"""Until so many have been seen, nothing is known of the noise, and the rate may be half way up a step."""
_ONE_SCRAPE = 0.9
"""Answers come a little early or late, so this share of a period counts as a whole one."""
_MEAN_KEEPING_WORDS = frozenset({"sum", "rate", "increase", "or", "vector"})


def is_mean_over_range(query: str) -> bool:
    """Whether the query only adds up rates over one range. Others, such as irate or max, may jump at once."""
    tokens = tokenize(query)
    ranges = [token.text for token in tokens if token.kind is Kind.RANGE]
    selectors = sum(token.kind is Kind.SELECTOR for token in tokens)
    words = {token.name for token in tokens if token.kind is Kind.WORD}
    return len(set(ranges)) == 1 and ":" not in ranges[0] and selectors == len(ranges) and words <= _MEAN_KEEPING_WORDS


@dataclass(slots=True)
class _Answer:
    time: float
    value: float
    climb: float
    """Its change over one scrape interval."""


class Rises:
    def __init__(self) -> None:
        self.heading_for = 0.0
        """The load that a clear step has reached. 0 when there is none."""
        self._answers: list[_Answer] = []
        """The answers of the last scrape interval, and the one before them."""
        self._noise = 0.0
        self._scrapes_seen = 0.0
        self._fall = self._fell_at = 0.0
        self._base = 0.0
        """The rate before the step."""
        self._step = 0.0
        self._explains_until = self._calm_at = self._clear_at = self._filled_at = -inf

    def forget(self) -> None:
        """The last answers cannot be compared with the next."""
        self._answers.clear()
        self.heading_for, self._scrapes_seen, self._filled_at = 0.0, 0.0, -inf

    def explains(self, now: float, rate: float) -> bool:
        return now < self._explains_until and self._base < rate <= _AS_EXPECTED * (self._base + self._step)

    def see(self, now: float, value: float, *, period: float, span: float, may_begin: bool) -> None:
        """Take in a new answer. `span` is the seconds that it is a mean over."""
        answers, scrapes = self._answers, span / period
        self.heading_for = 0.0
        if scrapes < _FEWEST_SCRAPES:
            return
        a_scrape_ago = now - _ONE_SCRAPE * period
        while len(answers) > 1 and answers[1].time <= a_scrape_ago:
            del answers[0]
        if not answers or answers[0].time > a_scrape_ago:
            answers.append(_Answer(now, value, 0.0))
            return
        before, elapsed = answers[0], (now - answers[-1].time) / period
        climb = value - before.value
        if now - before.time > period:
            climb *= period / (now - before.time)
        answers.append(_Answer(now, value, climb))
        if climb * scrapes <= _SMALLEST_STEP * before.value:
            self._calm_at = now
        elif may_begin and now >= self._filled_at and self._is_clear(now, before, climb, period, span):
            self._base, self._clear_at, self._filled_at = before.value - before.climb, now, now + span - period
            self._explains_until = now + span + period
        if now < self._filled_at:
            # Soon the new pods will disturb the rate, so only the climb of the first scrapes is multiplied.
            if now <= max(self._clear_at + period, self._calm_at + 2 * period):
                self._step = scrapes * climb
            self.heading_for = self._base + self._step if climb > 0 else 0.0
            return
        # The first climb of a step comes here too. It is cut down, or it would make the second look like noise.
        # A steady climb is no noise, so what counts is how much the climb changes.
        size, most = abs(climb - before.climb), 2 * self._noise + _SMALLEST_STEP * value / scrapes
        weight = _NOISE_WEIGHT if self._scrapes_seen * _NOISE_WEIGHT > 1 else 1 / (1 + self._scrapes_seen)
        elapsed = elapsed if elapsed < 1 else 1.0
        self._noise += weight * elapsed * ((size if size < most else most) - self._noise)
        self._scrapes_seen += elapsed
        if climb < 0 and (-climb > self._fall or now > self._fell_at + span + period):
            self._fall, self._fell_at = -climb, now

    def _is_clear(self, now: float, before: _Answer, climb: float, period: float, span: float) -> bool:
        # A climb that has gone on for longer is a ramp, or the end of a step that has been met already.
        if now > self._calm_at + _FEWEST_SCRAPES * period or before.climb < _FIRST_CLIMB * climb:
            return False
        # A dip makes the rate climb as it leaves the range, although load has not changed.
        after_dip = now <= self._fell_at + span + period and climb < 2 * self._fall
        return self._scrapes_seen >= _WARM_UP_SCRAPES and climb > _CLEAR_OF_NOISE * self._noise and not after_dip
