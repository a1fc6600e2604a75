"""Replicas for load that has not come yet. It only ever adds to what the signal itself asks for."""

from math import ceil, fsum, inf
from typing import NamedTuple

from seawall.api.signals import Signal
from seawall.decision.forecast.history import LONGEST_SLUMP, History, Minutes
from seawall.decision.forecast.rises import RHYTHMS, Outlook
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.sizing import replicas_for

_BURST_SWINGS = 5.0
"""The highest bursts stand about this many usual swings above the mean."""
_BURST_SHARE = 0.7
"""The share of those bursts that is provided for. The target's own headroom covers the rest."""
_MEAN_MINUTES = 30
"""Long enough to hold several bursts, and short enough to follow the time of day."""
_PEAK_MINUTES = 5
"""The mean counts as no more than the peak of this many minutes, so that it follows a step down."""
_MOST_SLACK = 0.06
"""The largest share of the load that is kept against noise. More would cost more than the pod starts that it saves."""


class Caution(NamedTuple):
    peak_share: float
    """How much of a recurring peak is provided for."""
    slack_swings: float
    """How many swings of noise are allowed for when scaling in."""


FOR_REQUESTS = Caution(peak_share=0.95, slack_swings=2.0)
"""A target has headroom in it, and a rise that fits in that need start no pod."""
FOR_QUEUES = Caution(peak_share=1.0, slack_swings=0.5)
"""A throughput has no headroom, but the queue itself takes up noise."""


class _Expected(NamedTuple):
    load: float
    why: Phrase


class Forecast:
    """Learns a signal minute by minute, and looks ahead once in each. It keeps load, since the target may change."""

    def __init__(self, signal: Signal, capacity: Capacity, history: History | None = None) -> None:
        self.load = 0.0
        """The load that the forecast now provides for; 0 if none."""
        self.wake = -inf
        self.history = history or History()
        self._name, self._capacity = signal.name, capacity
        self._caution = FOR_QUEUES if signal.queue_depth else FOR_REQUESTS
        self._minutes = Minutes()
        self._ahead: _Expected | None = None
        """Load to have replicas for by now."""
        self._kept: _Expected | None = None
        """Load to keep replicas for, if they are there."""
        self._slack = 0.0
        """Load to allow for when scaling in, so that noise does not stop and start the same pods again and again."""
        self._sized_at: float | None = None
        self._choices: tuple[Choice | None, Choice | None] = None, None
        """`_ahead` and `_kept` in replicas, at the target `_sized_at`."""

    def adopt(self, history: History) -> None:
        """Take over a history that was rebuilt from Prometheus."""
        if history.recent:
            self.history = history

    def see(self, now: float, value: float | None, lead: float) -> None:
        """None is a value that must not teach. `lead` is the seconds from a rise in load to a ready replica."""
        minutes = self._minutes
        if now >= self.wake:
            self._ahead, self._kept, self._slack, self._sized_at = None, None, 0.0, None
            if ended := minutes.turn(now):
                self.history.learn(*ended)
                if self.history.latest == minutes.minute - 1:
                    self._look_ahead(ceil(lead / 60) + 1)
            self.wake, self.load = minutes.end, max(self._ahead.load if self._ahead else 0.0, self.history.slump)
        if value is not None and value > minutes.highest:
            minutes.highest = value

    def need(self, value: float, count: int) -> tuple[Choice | None, int]:
        """What the forecast asks for, and the count to keep so that noise does not restart pods."""
        target = self._capacity.target
        if target != self._sized_at:
            self._sized_at, self._choices = target, (self._choice(self._ahead), self._choice(self._kept))
        choice, kept = self._choices
        if kept and min(count, kept.replicas) > (choice.replicas if choice else 0):
            choice = Choice(min(count, kept.replicas), kept.cause, kept.why)
        return choice, replicas_for(value + self._slack, target) if self._slack else 0

    def _look_ahead(self, minutes: int) -> None:
        history, recent = self.history, self.history.recent
        if history.slump:
            template = "load dropped at an unusual time and may come back at once; the replicas stay for up to {}"
            self._kept = _Expected(history.slump, Phrase(template, Span(60 * LONGEST_SLUMP)))
        level, peak, swing = history.level(), max(recent[-_PEAK_MINUTES:]), history.swing()
        peak_share, slack_swings = self._caution
        self._slack = min(slack_swings * swing, _MOST_SLACK * peak)
        expected, why = 0.0, None
        outlook = Outlook(week=history.week, now=history.latest, ahead=minutes, level=level)
        for rhythm in RHYTHMS:
            if rise := outlook.rise(rhythm, over=max(level, expected) / peak_share - level):
                expected = peak_share * (level + rise)
                why = Phrase("load is {}/s, and usually rises by {}/s {}", level, rise, rhythm.words)
        if swing:
            last = recent[-_MEAN_MINUTES:]
            mean = min(fsum(last) / len(last), peak)
            bursts, enough = _BURST_SHARE * (mean + _BURST_SWINGS * swing), max(expected, mean)
            if bursts > enough and (bursts := min(bursts, max(recent))) > enough:
                expected, why = bursts, Phrase("load is bursty: it averages {}/s and swings by {}/s", mean, swing)
        if why:
            self._ahead = _Expected(expected, why)
            self._kept = self._kept or _Expected(expected + self._slack, why)

    def _choice(self, expected: _Expected | None) -> Choice | None:
        if expected is None or self._capacity.target == inf:
            return None
        load, why = expected
        replicas = replicas_for(load, self._capacity.target)
        working = Phrase(
            "{}: forecast {}/s / {} per replica = {} ({})", self._name, load, self._capacity.target, replicas, why
        )
        return Choice(replicas, Cause.FORECAST, working)
