"""What each signal asks for, sized from total demand."""

from math import inf

from seawall.api.signals import Signal, SignalKind
from seawall.decision.forecast.rules import Forecast
from seawall.decision.inputs import NOT_READ, SignalReading, Situation
from seawall.decision.outcome import Cause, Choice, SignalNeed
from seawall.decision.phrase import Phrase, Span
from seawall.decision.queues.queue import Queue
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence
from seawall.decision.signals.sizing import sized


class Demand:
    """Follows one signal."""

    def __init__(self, signal: Signal, window: float, *, restarted: bool, last_known: int) -> None:
        self.signal = signal
        self.is_traffic = signal.kind is SignalKind.REQUESTS
        """Whether it measures demand alone. Connections and queue depth also swell when a dependency slows."""
        self.doubt: Phrase | None = None
        """Why this signal cannot be taken as low just now."""
        self.last_known = last_known
        """What it needed when that was last seen, and not in doubt or guessed."""
        self.wake = inf
        self.forecast: Forecast | None = None
        self.capacity = Capacity(signal)
        self._window, self._unit = window, signal.kind.reading_unit
        self._load = Evidence(signal.source.query, absent_means_zero=signal.absent_means_zero, restarted=restarted)
        self._arrivals = None
        if query := signal.arrival_rate_query:
            self._arrivals = Evidence(query, absent_means_zero=signal.absent_means_zero, restarted=restarted)
        self.range = max(self._load.range, self._arrivals.range if self._arrivals else 0.0)
        by_throughput = signal.queue_depth and not signal.queue_depth.target_per_replica
        self._queue = Queue(signal, self.capacity, window) if by_throughput else None

    def start_forecast(self, earlier: "Demand | None") -> None:
        """What was learnt stays good for as long as the query is the same."""
        if self.forecast or not self.signal.forecast_query:
            return
        same = earlier and earlier.signal.forecast_query == self.signal.forecast_query
        history = earlier.forecast.history if same and earlier and earlier.forecast else None
        self.forecast = Forecast(self.signal, self.capacity, history)

    def foresee(self, situation: Situation, need: SignalNeed) -> tuple[Choice | None, int]:
        """What the forecast asks for, and the count to keep so that noise does not restart pods."""
        forecast, evidence = self.forecast, self._arrivals or self._load
        assert forecast is not None
        value = None if situation.incident or evidence.doubt else evidence.value
        forecast.see(situation.now, value, situation.startup + evidence.range / 2 + evidence.period)
        if forecast.wake < self.wake:
            self.wake = forecast.wake
        if value is None or need.cause is Cause.STALLED:
            return None, 0
        return forecast.need(value, situation.count)

    def need(self, situation: Situation, reading: SignalReading) -> SignalNeed:
        now, load, arrivals, name = situation.now, self._load, self._arrivals, self.signal.name
        value = load.see(now, reading.load)
        self.doubt, self.wake = load.doubt, load.wake
        if arrivals:
            arrivals.see(now, reading.arrivals or NOT_READ)
            self.wake = min(self.wake, arrivals.wake)
            if arrivals.doubt and not self.doubt:
                self.doubt = Phrase("arrivalRateQuery: {}", arrivals.doubt)
        if value is None:
            return self._blind(now, unread=reading.load is NOT_READ)
        if self._queue:
            choice = self._queue.need(situation, reading, depth=value, arrivals=arrivals)
        else:
            choice = sized(name, value, self._unit, self.capacity.target)
        if self.doubt:
            why = Phrase("{} (not taken as low: {})", choice.why, self.doubt)
            blind = arrivals is not None and arrivals.value is None
            return SignalNeed(
                name=name, value=value, replicas=choice.replicas, why=why, cause=choice.cause, blind=blind
            )
        self.last_known = self._queue.last_known if self._queue else choice.replicas
        return SignalNeed(name=name, value=value, replicas=choice.replicas, why=choice.why, cause=choice.cause)

    def _blind(self, now: float, *, unread: bool) -> SignalNeed:
        name, fallback, since = self.signal.name, self.signal.when_blind, self._load.blind_since
        why = Phrase("{}: {}", name, self.doubt)
        need = SignalNeed(name=name, value=None, replicas=None, why=why, cause=Cause.NO_DATA, blind=True)
        if self._queue and (alone := self._queue.without_depth(self._arrivals)):
            need.replicas, need.why = alone.replicas, Phrase("{}; {}", why, alone.why)
        if unread or fallback is None or since is None or fallback.replicas <= (need.replicas or 0):
            return need
        if now < since + fallback.after:
            self.wake = min(self.wake, since + fallback.after)
            return need
        need.why = Phrase(
            "{}; after {} of that, whenBlind asks for {}", need.why, Span(fallback.after), fallback.replicas
        )
        need.replicas, need.cause = fallback.replicas, Cause.BLIND_FALLBACK
        return need
