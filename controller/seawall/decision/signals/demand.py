"""What each signal asks for, sized from total demand."""

from math import inf

from seawall.api.signals import Signal
from seawall.decision.forecast.rules import FOR_QUEUES, FOR_REQUESTS, Forecast
from seawall.decision.inputs import NOT_READ, SignalReading, Workload
from seawall.decision.outcome import Ask, Cause, Choice
from seawall.decision.phrase import Exact, Phrase, Span
from seawall.decision.queues.queue import Queue
from seawall.decision.signals.evidence import Sight
from seawall.decision.signals.sizing import replicas_for


class Demand:
    """Follows one signal."""

    __slots__ = (
        "_arrivals",
        "_load",
        "_queue",
        "_target",
        "_template",
        "doubt",
        "forecast",
        "is_traffic",
        "last_known",
        "range",
        "signal",
        "wake",
    )

    def __init__(self, signal: Signal, window: float, *, restarted: bool, last_known: int) -> None:
        self.signal = signal
        self.is_traffic = signal.request_rate is not None
        """Whether it measures demand alone. Connections and queue depth also swell when a dependency slows."""
        self.doubt: Phrase | None = None
        """Why this signal cannot be taken as low just now."""
        self.last_known = last_known
        """What it needed when that was last seen, and not in doubt or guessed."""
        self.wake = inf
        self.forecast: Forecast | None = None
        self._load = Sight(signal.source.query, absent_means_zero=signal.absent_means_zero, restarted=restarted)
        self._arrivals = None
        if signal.arrival_rate_query:
            self._arrivals = Sight(
                signal.arrival_rate_query, absent_means_zero=signal.absent_means_zero, restarted=restarted
            )
        self.range = max(self._load.range, self._arrivals.range if self._arrivals else 0.0)
        self._target = signal.source.target_per_replica or 0.0
        depth = signal.queue_depth
        self._queue = (
            Queue(signal.name, depth.throughput_per_replica, depth.drain_within, window)
            if depth and depth.throughput_per_replica
            else None
        )
        unit = "requests/s" if signal.request_rate else "messages" if depth else "connections"
        self._template = f"{{}}: {{}} {unit} / {{}} per replica = {{}}"

    def start_forecast(self, earlier: "Demand | None") -> None:
        """What was learnt stays good for as long as the query is the same."""
        if self.forecast or not self.signal.forecast_query:
            return
        same = earlier and earlier.signal.forecast_query == self.signal.forecast_query
        history = earlier.forecast.history if same and earlier and earlier.forecast else None
        per_replica, caution = (self._queue.throughput, FOR_QUEUES) if self._queue else (self._target, FOR_REQUESTS)
        self.forecast = Forecast(self.signal.name, per_replica, caution, history)

    def foresee(self, now: float, ask: Ask, count: int, startup: float, *, incident: bool) -> tuple[Choice | None, int]:
        """What the forecast adds to an ask, and the count to keep so that noise does not restart pods."""
        forecast, sight = self.forecast, self._arrivals or self._load
        assert forecast is not None
        value = None if incident or sight.doubt else sight.value
        forecast.see(now, value, startup + sight.range / 2 + sight.period)
        if forecast.wake < self.wake:
            self.wake = forecast.wake
        if value is None or ask.cause is Cause.STALLED:
            return None, 0
        choice = forecast.ahead
        if (kept := forecast.kept) and min(count, kept[0]) > (choice[0] if choice else 0):
            choice = min(count, kept[0]), kept[1], kept[2]
        return choice, replicas_for(value + forecast.slack, forecast.per_replica) if forecast.slack else 0

    def ask(self, now: float, reading: SignalReading, workload: Workload, startup: float) -> Ask:
        sight, name = self._load, self.signal.name
        value = sight.see(now, reading.load)
        self.doubt, self.wake = sight.doubt, sight.wake
        arrivals = None
        if self._arrivals:
            arrivals = self._arrivals.see(now, reading.arrivals or NOT_READ)
            self.wake = min(self.wake, self._arrivals.wake)
            if self._arrivals.doubt and not self.doubt:
                self.doubt = Phrase("arrivalRateQuery: {}", self._arrivals.doubt)
        if value is None:
            return self._blind(now, arrivals, unread=reading.load is NOT_READ)
        if self._queue:
            self._queue.see(now, value, arrivals, reading.load, workload, startup)
            replicas, cause, working = self._queue.size(value, arrivals)
        else:
            replicas, cause = replicas_for(value, self._target), Cause.DEMAND
            # "800 / 80 = 11" would puzzle, so a value just over a whole count is shown in full.
            shown = Exact(value) if 0.995 * value < (replicas - 1) * self._target else value
            working = Phrase(self._template, name, shown, self._target, replicas)
        if self.doubt:
            working = Phrase("{} (not taken as low: {})", working, self.doubt)
            return Ask(name, value, replicas, working, cause, blind=self._arrivals is not None and arrivals is None)
        inferring = self._queue and arrivals is None and cause is Cause.DEMAND
        self.last_known = max(replicas, self._queue.measured_need) if self._queue and inferring else replicas
        return Ask(name, value, replicas, working, cause)

    def _blind(self, now: float, arrivals: float | None, *, unread: bool) -> Ask:
        name, fallback, since = self.signal.name, self.signal.when_blind, self._load.blind_since
        ask = Ask(name, None, None, Phrase("{}: {}", name, self.doubt), Cause.NO_DATA, blind=True)
        if self._queue:
            self._queue.lose_sight()
            if arrivals is not None:
                ask.replicas = replicas_for(arrivals, self._queue.throughput)
                ask.working = Phrase("{}; its {} arrivals/s alone need {}", ask.working, arrivals, ask.replicas)
        if unread or fallback is None or since is None or fallback.replicas <= (ask.replicas or 0):
            return ask
        if now < since + fallback.after:
            self.wake = min(self.wake, since + fallback.after)
            return ask
        template = "{}; after {} of that, whenBlind asks for {}"
        working = Phrase(template, ask.working, Span(fallback.after), fallback.replicas)
        return Ask(name, None, fallback.replicas, working, Cause.BLIND_FALLBACK, blind=True)
