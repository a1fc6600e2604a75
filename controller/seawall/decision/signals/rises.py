"""Works out a step in load before the rate's range has filled.

A rate is a mean over its range. After a step it climbs by the same amount at each scrape, so two scrapes show where
it will end. The rate may be climbing already, in a ramp or because its series are new. A step then adds to the climb.
"""

from dataclasses import dataclass
from math import inf

from seawall.promql.tokens import Kind, tokenize

_FEWEST_SCRAPES = 2.5
"""A range that holds fewer has filled by the time that a step is clear."""
_SCRAPES_TO_SEE_A_STEP = 2
"""The first covers only a part of it."""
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
        self._steady_climb = 0.0
        """How far it was climbing at each scrape by then."""
        self._leaving = 0.0
        """The load at the far end of the range. Each climb is what the new load adds over that."""
        self._end = 0.0
        """The load after the step."""
        self._explains_until = self._calm_at = self._clear_at = self._filled_at = -inf

    def forget(self) -> None:
        """The last answers cannot be compared with the next."""
        self._answers.clear()
        self.heading_for, self._scrapes_seen, self._filled_at = 0.0, 0.0, -inf

    def explains(self, now: float, rate: float) -> bool:
        return now < self._explains_until and self._base < rate <= _AS_EXPECTED * self._end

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
            self._calm_at, self._steady_climb = now, 0.0
        elif now >= self._filled_at:
            if may_begin and self._is_clear(now, before, climb, period, span):
                self._begin(now, before, period, span)
            elif climb - before.climb <= _SMALLEST_STEP * max(climb, before.value / scrapes):
                self._calm_at, self._steady_climb = now, min(climb, before.climb)
        if now < self._filled_at:
            # Soon the new pods will disturb the rate, so only the climb of the first scrapes is multiplied.
            if now <= max(self._clear_at + period, self._calm_at + 2 * period):
                end = self._leaving + scrapes * self._sure_climb(period)
                # A climb from nothing slows down once the range has filled, although the load stays.
                self._end = end if self._leaving else max(end, self._end)
            self.heading_for = self._end if climb > 0 else 0.0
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

    def _sure_climb(self, period: float) -> float:
        """The last climb. Over more than a period it may hold two scrapes of one pod, so another must bear it out."""
        before, *between, latest = self._answers
        if not between or latest.time - before.time <= period:
            return latest.climb
        over_less = (latest.value - between[0].value) * period / max(latest.time - between[0].time, period / 2)
        return min(latest.climb, max(between[-1].climb, over_less))

    def _begin(self, now: float, before: _Answer, period: float, span: float) -> None:
        self._base, self._clear_at, self._filled_at = before.value - before.climb, now, now + span - period
        self._explains_until = now + span + period
        # A rate that has climbed from nothing within its range has no load to leave it yet.
        from_nothing = self._base < (span / period - _SCRAPES_TO_SEE_A_STEP) * self._steady_climb
        self._leaving, self._end = 0.0 if from_nothing else self._base, 0.0

    def _is_clear(self, now: float, before: _Answer, climb: float, period: float, span: float) -> bool:
        first, second = before.climb - self._steady_climb, climb - self._steady_climb
        # A climb that has gone on for longer is a ramp, or the end of a step that has been met already.
        if now > self._calm_at + _FEWEST_SCRAPES * period or first < _FIRST_CLIMB * second:
            return False
        # A dip makes the rate climb as it leaves the range, although load has not changed.
        after_dip = now <= self._fell_at + span + period and second < 2 * self._fall
        smallest = _SMALLEST_STEP * max(self._steady_climb, before.value * period / span)
        stands_out = second > max(_CLEAR_OF_NOISE * self._noise, smallest)
        return self._scrapes_seen >= _WARM_UP_SCRAPES and stands_out and not after_dip
