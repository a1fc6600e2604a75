"""Replicas for load that has not come yet. It only ever adds to what the signal itself asks for."""

from math import ceil, fsum, inf
from typing import NamedTuple

from seawall.api.signals import Signal
from seawall.decision.forecast.history import RHYTHMS, History, minute_of, start_of
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.sizing import replicas_for

_BURST_SWINGS, _BURST_SHARE = 5.0, 0.7
"""Bursty load is given 70% of its mean plus five swings. The target's own headroom covers the rest."""
_MOST_SLACK = 0.06


class Caution(NamedTuple):
    peak_share: float
    """How much of a recurring peak is provided for."""
    slack_swings: float


FOR_REQUESTS = Caution(peak_share=0.95, slack_swings=2.0)
"""A target has headroom in it, and a rise that fits in that need start no pod."""
FOR_QUEUES = Caution(peak_share=1.0, slack_swings=0.5)
"""A throughput has no headroom, but the queue itself takes up noise."""


class Forecast:
    """Learns a signal minute by minute, and looks ahead once in each."""

    def __init__(self, signal: Signal, capacity: Capacity, history: History | None = None) -> None:
        self.ahead: Choice | None = None
        """Replicas to have by now."""
        self.kept: Choice | None = None
        """Replicas to keep, if they are there."""
        self.slack = 0.0
        """Load to allow for when scaling in, so that noise does not stop and start the same pods again and again."""
        self.wake = -inf
        self._name, self._capacity = signal.name, capacity
        self._caution = FOR_QUEUES if signal.queue_depth else FOR_REQUESTS
        self.history = history or History()
        self._minute = 0
        self._highest: float | None = None

    def adopt(self, history: History) -> None:
        """Take over a history that was rebuilt from Prometheus."""
        if history.recent:
            self.history = history

    def see(self, now: float, value: float | None, lead: float) -> None:
        """None is a value that must not teach. `lead` is the seconds from a rise in load to a ready replica."""
        if now >= self.wake:
            minute = minute_of(now)
            self.ahead, self.kept, self.slack = None, None, 0.0
            if self._highest is not None:
                self.history.learn(self._minute, self._highest)
                if self.history.latest == minute - 1:
                    self._look_ahead(ceil(lead / 60) + 1)
            self._minute, self._highest, self.wake = minute, None, start_of(minute + 1)
        if value is not None and (self._highest is None or value > self._highest):
            self._highest = value

    def need(self, value: float, count: int) -> tuple[Choice | None, int]:
        """What the forecast asks for, and the count to keep so that noise does not restart pods."""
        choice, kept = self.ahead, self.kept
        if kept and min(count, kept.replicas) > (choice.replicas if choice else 0):
            choice = Choice(min(count, kept.replicas), kept.cause, kept.why)
        return choice, replicas_for(value + self.slack, self._capacity.target) if self.slack else 0

    def _look_ahead(self, minutes: int) -> None:
        history, recent = self.history, self.history.recent
        if history.slump:
            template = "load fell at an odd time, as in an outage upstream, so what {}/s needs is kept for up to 1h30m"
            self.kept = self._choice(history.slump, Phrase(template, history.slump))
        last = sorted(recent[-3:])
        level, peak, swing = last[(len(last) - 1) // 2], max(recent[-5:]), history.swing()
        peak_share, slack_swings = self._caution
        self.slack = min(slack_swings * swing, _MOST_SLACK * peak)
        expected, why = 0.0, None
        for rhythm in RHYTHMS:
            rise = history.recurring_rise(rhythm, minutes, over=max(level, expected) / peak_share - level)
            if rise:
                expected = peak_share * (level + rise)
                why = Phrase("{}/s tends to rise by {} {}", level, rise, rhythm.words)
        if swing:
            half_hour = recent[-30:]
            mean = min(fsum(half_hour) / len(half_hour), peak)
            bursts = min(_BURST_SHARE * (mean + _BURST_SWINGS * swing), max(recent))
            if bursts > max(expected, mean):
                expected, why = bursts, Phrase("load is bursty, with swings of {} around {}/s", swing, mean)
        if why:
            self.ahead = self._choice(expected, why)
            self.kept = self.kept or self._choice(expected + self.slack, why)

    def _choice(self, load: float, why: Phrase) -> Choice:
        replicas = replicas_for(load, self._capacity.target)
        working = Phrase(
            "{}: forecast {}/s / {} per replica = {} ({})", self._name, load, self._capacity.target, replicas, why
        )
        return Choice(replicas, Cause.FORECAST, working)
