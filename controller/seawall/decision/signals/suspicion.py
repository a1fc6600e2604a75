"""Watches a rate that is counted at the pods for signs that the pods limit it.

A sign may be a coincidence, so each comes with a count that tests it. Steady load gives no sign, and is never tested.
"""

from dataclasses import dataclass
from math import ceil, inf
from typing import NamedTuple

from seawall.decision.inputs import Situation
from seawall.decision.phrase import Phrase
from seawall.decision.signals.served import Served

_KEPT_SCRAPES = 3
"""The noise in the rate per replica is judged from this many scrapes."""
_MOST_SCRAPES = 12
"""Before a scale-in the count has been steady for a window, so the noise is judged from up to this many."""
_FLAT_SHARE = 0.8
"""The share of the window, less the range, that is looked at. Its start may hold the end of the fall."""
_CLEAR_OF_LONG_NOISE = 2.0
_CLEAR_OF_NOISE = 4.0
"""The ready count must change by this many times that noise, or the rate's answer cannot be told from it."""
_SMALLEST_CHANGE = 0.04
_FOLLOWS = 0.7
"""A rate follows the ready count if it moves by at least this share of the count's change."""
_MOST_FALL, _MOST_RISE = 3.0, 1.5
"""A rate that moves this many times as far as the count is load. Falls are steeper, as overload wastes work."""
_SERVED_MORE = 1.1
"""Pods that now serve this many times as much were not at their limit."""
_OVER_TARGET = 1.02
"""Pods that come while the others are under their target were added for something else, such as a forecast."""
_OVER_TARGET_IN_A_RAMP = 1.09
"""While pods keep coming, any ramp moves the rate and the count together. Only a steep one is worth a test."""
_FAR_OVER_TARGET = 1.15
"""No usual ramp gets this far ahead of the pods, so the test may be a large step."""
_TEST_STEP, _RAMP_STEP, _CROWD_STEP = 1.25, 1.5, 2.0
_SLOWER_DEPLOY = 0.9
"""A rate that is this share or less of the rate before a rollout may come from slower pods."""
_HELD_FALL, _DEEPEST_FALL = 0.75, 0.15
"""The same for a fall without a rollout. Pods do not become seven times slower and go on serving."""
_FLAT = 0.03
"""Full pods cut off the load's own noise, so their rate varies by less than this."""
_SCRAPES_AFTER_ROLLOUT = 6
"""Once the range has filled after a rollout, the rate must become flat within this many scrapes."""
_LEAST_HELD = 600.0
"""Seconds that a fallen rate must have been flat. By then a scale-in would have tested it, unless it is held."""
_CLEARED_FOR = 900.0
"""Seconds for which a failed test stands, so that one long ramp is not tested again and again."""


class Sign(NamedTuple):
    per_replica: float
    """What a replica served, which is its capacity if the sign is true."""
    replicas: int
    """The count that will test it."""
    why: Phrase


@dataclass(slots=True)
class _Scrape:
    time: float
    rate: float
    mean_ready: float
    per_replica: float
    settled: bool


class _Before(NamedTuple):
    """The last reading before the ready count changed."""

    scrape: _Scrape
    noise: float
    trend: float
    """The share by which the rate per replica was changing each second."""
    is_scale_in: bool


class Suspicion:
    def __init__(self, window: float, min_replicas: int, remembered: float | None) -> None:
        """`remembered` is the `rate_to_remember` from before a restart. It is judged as after a rollout."""
        self._unexplained = remembered
        """The rate before a rollout, until the rollout has been judged and any test is over."""
        self.change = "a rollout or a scale-in" if remembered else "a rollout"
        """What may have made the rate fall."""
        self.waits = False
        """The rate fell in a rollout, and it is too soon to judge that."""
        self._window, self._min_replicas = window, min_replicas
        self._scrapes: list[_Scrape] = []
        self._last: _Scrape | None = None
        self._before: _Before | None = None
        self._rate_before_rollout = remembered
        self._earlier_rate: float | None = None
        """The last rate outside a rollout."""
        self._readable_since = 0.0
        self._flat_since = self._flat_rate = self._highest_rate = 0.0
        self._cleared, self._cleared_until = 0.0, -inf

    @property
    def rate_to_remember(self) -> float | None:
        """The rate before a rollout or a scale-in that has not been judged yet."""
        before = self._before
        return self._unexplained or (before.scrape.rate if before and before.is_scale_in else None)

    def forget(self) -> None:
        """The last readings cannot be compared with the next."""
        self._scrapes.clear()
        self._last = self._before = None
        self._flat_rate = self._highest_rate = 0.0
        self.waits = False

    def close(self) -> None:
        """Whatever a rollout did to the rate has been settled."""
        self.forget()
        self._unexplained = self._rate_before_rollout = self._earlier_rate = None

    def clear(self, now: float, per_replica: float) -> None:
        """A test has shown that this much is not the pods' limit."""
        self._cleared, self._cleared_until = per_replica, now + _CLEARED_FOR

    def watch_for_rollout(self, situation: Situation, rate: float) -> None:
        """The rate may be a lower bound. A fall from that is a fall all the more."""
        if situation.workload.rollout is None:
            self._earlier_rate = rate
            return
        self.forget()
        self._unexplained = self._rate_before_rollout = self._rate_before_rollout or self._earlier_rate
        self._cleared_until, self.change = -inf, "a rollout"

    def see(self, situation: Situation, served: Served, target: float) -> Sign | None:
        self.watch_for_rollout(situation, served.rate)
        if situation.workload.rollout is not None:
            return None
        now, last, scrapes = situation.now, self._last, self._scrapes
        if last is None:
            self._readable_since = now
        if last and last.settled and not self._before and served.changed_at >= last.time:
            self._before = self._remember(last, served)
        self._last = scrape = _Scrape(now, served.rate, served.mean_ready, served.per_replica, served.settled)
        if not scrapes or now >= scrapes[-1].time + 0.9 * served.period:
            scrapes.append(scrape)
            del scrapes[:-_MOST_SCRAPES]
        sign = None
        if self._rate_before_rollout:
            sign = self._after_rollout(now, served, self._rate_before_rollout)
        if self._before:
            sign = sign or self._follows_a_change(now, served, self._before, target)
        if served.settled:
            sign = sign or self._held(now, served, target)
        else:
            sign = sign or self._follows_all_along(served, target)
            self._flat_rate = self._highest_rate = 0.0
        # Only ramps are excused. A rate that falls as replicas go is always worth undoing the step.
        fewer = served.ready < served.mean_ready
        if sign and not fewer and now < self._cleared_until and sign.per_replica <= _OVER_TARGET * self._cleared:
            return None
        return sign

    @property
    def _recent(self) -> list[_Scrape]:
        return self._scrapes[-_KEPT_SCRAPES:]

    def _noise(self) -> float:
        """How far the rate per replica has moved in the last scrapes, as a share of it."""
        values = [scrape.per_replica for scrape in self._recent]
        return (max(values) - min(values)) / values[-1] if len(values) == _KEPT_SCRAPES and values[-1] else inf

    def _remember(self, last: _Scrape, served: Served) -> _Before | None:
        if (noise := self._noise()) == inf or not last.per_replica:
            return None
        if is_scale_in := served.ready < last.mean_ready:
            # Load that wavers is flat for a few scrapes now and then. Full pods have been flat since the rate fell.
            since = last.time - _FLAT_SHARE * (self._window - served.span)
            values = [each.per_replica for each in self._scrapes if each.time >= since and each.settled] or [0.0]
            noise = max(noise, (max(values) - min(values)) / last.per_replica * _CLEAR_OF_LONG_NOISE / _CLEAR_OF_NOISE)
        _, earlier, later = self._recent
        trend = (1 - earlier.per_replica / later.per_replica) / (later.time - earlier.time)
        return _Before(scrape=last, noise=noise, trend=trend, is_scale_in=is_scale_in)

    def _follows_a_change(self, now: float, served: Served, before: _Before, target: float) -> Sign | None:
        """The ready count had been steady, and then changed."""
        was = before.scrape
        if served.at_least > _SERVED_MORE * was.per_replica:
            self._before = None
            return None
        if served.settled or now > was.time + served.span + 3 * served.period:
            self._before = None
        seen, whole = served.mean_ready / was.mean_ready - 1, served.ready / was.mean_ready - 1
        if abs(seen) < max(_SMALLEST_CHANGE, _CLEAR_OF_NOISE * before.noise, abs(whole) / 3) or seen * whole <= 0:
            return None
        moved, drift = served.rate / was.rate - 1, before.trend * (now - was.time)
        moved -= drift if drift * seen > 0 else 0.0
        # Pods that go leave the sum before the others' share has risen, so every scale-in makes the rate dip.
        moved -= min(0.0, whole) * served.blur
        if moved / seen < _FOLLOWS or moved / whole > (_MOST_FALL if seen < 0 else _MOST_RISE):
            return None
        if seen < 0:
            return self._fell(was, served)
        return self._rose(was, served, target) if was.per_replica >= _OVER_TARGET * target else None

    def _follows_all_along(self, served: Served, target: float) -> Sign | None:
        """Pods keep coming or going, and the rate per replica stays the same."""
        was, latest = self._recent[0], self._scrapes[-1]
        if latest is not self._last or not was.mean_ready:
            return None
        seen = latest.mean_ready / was.mean_ready - 1
        # Load that falls slowly looks just the same, so scale-ins are judged so only where they leave no steady time.
        rising = seen > 0 and latest.per_replica >= _OVER_TARGET_IN_A_RAMP * target
        if not (rising or (seen < 0 and self._window < 2 * served.span)):
            return None
        if abs(seen) < max(_SMALLEST_CHANGE, _CLEAR_OF_NOISE * self._noise(), 0.0 if rising else served.blur / 2):
            return None
        return self._rose(was, served, target) if rising else self._fell(was, served)

    @staticmethod
    def _fell(was: _Scrape, served: Served) -> Sign:
        why = Phrase("the rate fell from {} to {} when replicas went", was.rate, served.rate)
        return Sign(was.per_replica, max(round(was.mean_ready), served.ready + 1), why)

    @staticmethod
    def _rose(was: _Scrape, served: Served, target: float) -> Sign:
        per_replica = max(was.per_replica, served.at_least)
        over = per_replica / target
        step = _CROWD_STEP if over >= _FAR_OVER_TARGET else _RAMP_STEP if over >= _OVER_TARGET_IN_A_RAMP else _TEST_STEP
        why = Phrase("the rate rose from {} to {} as replicas arrived", was.rate, served.rate)
        return Sign(per_replica, ceil(step * served.ready), why)

    def _after_rollout(self, now: float, served: Served, before: float) -> Sign | None:
        """A rollout may have brought slower pods."""
        filled_at = self._readable_since + served.span
        fell = _DEEPEST_FALL * before <= served.rate <= _SLOWER_DEPLOY * before
        flat = self._noise() <= _FLAT
        self.waits = fell and not flat and now < filled_at + _SCRAPES_AFTER_ROLLOUT * served.period
        if fell and flat:
            self._rate_before_rollout = None
            why = Phrase("the rate fell from {} to {} in {}", before, served.rate, self.change)
            return Sign(served.per_replica, ceil(_TEST_STEP * served.ready), why)
        if not self.waits and now >= filled_at:
            self._unexplained = self._rate_before_rollout = None
        return None

    def _held(self, now: float, served: Served, target: float) -> Sign | None:
        """A rate that fell and has stayed flat, while a forecast or another signal keeps the count."""
        rate = served.rate
        if abs(rate - self._flat_rate) > _FLAT * self._flat_rate:
            self._flat_rate, self._flat_since = rate, now
            self._highest_rate = max(self._highest_rate, rate)
        if now < self._flat_since + max(_LEAST_HELD, 2 * self._window) or served.ready <= self._min_replicas:
            return None
        highest, self._highest_rate = self._highest_rate, rate
        if not _DEEPEST_FALL * highest <= rate <= _HELD_FALL * highest or highest < _HELD_FALL * target * served.ready:
            return None
        why = Phrase("the rate fell from {} to {}, and has been flat since", highest, rate)
        return Sign(served.per_replica, ceil(_TEST_STEP * served.ready), why)
