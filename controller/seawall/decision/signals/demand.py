"""What one signal asks for: its readings are weighed as evidence, and then sized from total demand."""

from math import inf

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal, SignalKind
from seawall.decision.forecast.headroom import Headroom
from seawall.decision.forecast.history import History
from seawall.decision.forecast.losses import Replicas
from seawall.decision.forecast.rules import Forecast
from seawall.decision.inputs import NOT_READ, SignalReading, Situation
from seawall.decision.outcome import Cause, Choice, SignalNeed
from seawall.decision.phrase import Phrase, Span
from seawall.decision.queues.queue import Queue
from seawall.decision.signals.capacity import Capacity, Learnt
from seawall.decision.signals.coverage import Coverage
from seawall.decision.signals.evidence import Evidence, Quality
from seawall.decision.signals.memory import SignalMemory, checksum
from seawall.decision.signals.requests import Requests
from seawall.decision.signals.saturation import State
from seawall.decision.signals.sizing import replicas_for, sized
from seawall.decision.signals.spikes import Spikes

_WORTH_STORING = 0.03
"""A learnt capacity is stored again when it has moved by this share, so that status is not written for each sample."""
_PODS_ARE_BACK = Phrase("its range is still refilling after some pods were not scraped")
_NO_FORECAST = (Cause.STALLED, Cause.NOT_HELPING)
_USUAL_LEAD = 90.0
"""Seconds from a rise in load to a ready replica, until that has been seen."""


class Demand:
    """Follows one signal. Each attribute is as of the last `need`."""

    def __init__(
        self, signal: Signal, spec: PolicySpec, memory: SignalMemory | None, *, restarted: bool, last_known: int
    ) -> None:
        self.signal = signal
        self.is_traffic = signal.kind is SignalKind.REQUESTS
        """Whether it measures demand alone. Connections and queue depth also swell when a dependency slows."""
        self.is_connections = signal.kind is SignalKind.CONNECTIONS
        self.doubt: Phrase | None = None
        """Why this signal cannot be taken as low just now."""
        self.last_known = last_known
        """What it needed when that was last seen, and not in doubt or guessed."""
        self.measured: Choice | None = None
        """What it asks for without guesses at a demand that cannot be seen."""
        self.keep = 0
        """What the scale-in window is to remember."""
        self.serving = 0
        """The replicas for load that is known to be there."""
        self.wake = inf
        self.forecast: Forecast | None = None

        queries = checksum(signal)
        self._memory = memory = memory if memory and memory.queries == queries else SignalMemory(queries=queries)
        self._facts: object = None
        """What `_memory` was last made from."""
        learnt = Learnt(memory.capacity, memory.source) if memory.capacity else None
        self.capacity = Capacity(signal, learnt, memory.patience)
        self._unit, self._min_replicas, self._lead = signal.kind.reading_unit, spec.min_replicas, _USUAL_LEAD
        self._load = Evidence(signal.source.query, absent_means_zero=signal.absent_means_zero, restarted=restarted)
        self._arrivals = None
        if query := signal.arrival_rate_query:
            self._arrivals = Evidence(query, absent_means_zero=signal.absent_means_zero, restarted=restarted)
        self.range = max(self._load.range, self._arrivals.range if self._arrivals else 0.0)

        rate, depth, window = signal.request_rate, signal.queue_depth, spec.scale_in.sustained_for
        self._queue = None
        if depth and not depth.target_per_replica:
            self._queue = Queue(signal, self.capacity, window, memory.queue, restarted=restarted)
        self.requests = Requests(signal, spec, self.capacity, self._load.range, memory) if rate else None
        self._spikes = None if depth else Spikes()
        self._coverage = None if depth or (rate and not rate.at_pods) else Coverage(per_pod=memory.per_pod)
        self._headroom = None
        if rate and not rate.target_per_replica:
            self._headroom = Headroom(rate.max_unserved, rate.max_utilization, window, memory.utilization)
            self._headroom.replicas = Replicas(self.capacity.figure or 0.0, spec.min_replicas)
            self.capacity.use_up_to(self._headroom.utilization)

    def start_forecast(self, earlier: "Demand | None") -> None:
        """What was learnt stays good for as long as the query is the same."""
        if self.forecast or not self.signal.forecast_query:
            return
        same = earlier and earlier.signal.forecast_query == self.signal.forecast_query
        history = earlier.forecast.history if same and earlier and earlier.forecast else None
        self.forecast = Forecast(self.signal, self.capacity, history)
        if history and self._headroom:
            self._headroom.adopt(history, self._lead)

    def adopt_history(self, history: History) -> None:
        if self.forecast:
            self.forecast.adopt(history)
        if self._headroom:
            self._headroom.adopt(history, self._lead)

    def memory(self) -> SignalMemory | None:
        """The same object for as long as nothing worth storing has changed. None if there is nothing to remember."""
        stored, capacity = self._memory, self.capacity
        figure = learnt.figure if (learnt := capacity.learnt) else None
        if figure and stored.capacity and abs(figure / stored.capacity - 1) < _WORTH_STORING:
            figure = stored.capacity
        elif figure:
            figure = float(f"{figure:.4g}")
        used = self._headroom.utilization if self._headroom else None
        per_pod = self._coverage is not None and self._coverage.per_pod
        rate = self.requests.full_pods.suspicion.rate_to_remember if self.requests else None
        step = self.requests.step_memory() if self.requests else None
        queue = self._queue.memory() if self._queue else None
        facts = figure, capacity.source, capacity.patience, used, per_pod, rate, step, queue
        if facts != self._facts:
            self._facts, self._memory = (
                facts,
                SignalMemory(
                    queries=stored.queries,
                    capacity=figure,
                    source=capacity.source,
                    patience=capacity.patience,
                    utilization=used,
                    per_pod=per_pod,
                    rate_before_change=rate,
                    step=step,
                    queue=queue,
                ),
            )
        return self._memory if figure or used or per_pod or rate or step or queue else None

    def need(self, situation: Situation, reading: SignalReading) -> SignalNeed:
        load, count = self._load, situation.count
        value = load.see(situation.now, reading.load)
        if self._arrivals:
            self._see_arrivals(situation.now, self._arrivals, reading)
        if value is None:
            need = self._blind(situation.now, unread=reading.load is NOT_READ)
        elif (spikes := self._spikes) and (cause := self._weigh(situation, reading, value, spikes)):
            need = self._implausible(value, spikes, cause)
        else:
            need = self._sized(situation, reading, value)
        self._gather_doubts(need)
        if self.doubt or load.doubt:
            # Its replicas stay its own, but a reading in doubt takes none from a neighbour.
            self.serving = min(count, max(self.keep, self.last_known))
            if self.requests and self.requests.saturation.state is State.GROWING and self.measured:
                # Full pods prove the load that they serve. The rest of the step is a guess.
                self.serving = max(self.measured.replicas, min(count, situation.workload.ready or 0))
        else:
            self.serving = need.replicas or 0
            self.last_known = self._queue.last_known if self._queue else self.serving
        need.capacity = self.capacity.report
        return need

    def foresee(self, situation: Situation, need: SignalNeed) -> Choice | None:
        """Teach the forecast and the headroom, and give what the forecast asks for."""
        forecast, headroom, evidence = self.forecast, self._headroom, self._arrivals or self._load
        if not forecast and not headroom:
            return None
        value = self._load_to_learn(situation, evidence)
        self._lead = lead = situation.startup + evidence.range / 2 + evidence.period
        if forecast:
            forecast.see(situation.now, value, lead)
            if forecast.wake < self.wake:
                self.wake = forecast.wake
        if headroom:
            if (figure := self.capacity.figure) and figure != headroom.replicas.capacity:
                headroom.replicas = Replicas(figure, self._min_replicas)
            headroom.see(situation.now, value, forecast.load if forecast else 0.0, lead)
            self.capacity.use_up_to(headroom.utilization)
            need.objective_missed = headroom.out_of_reach
        if self._queue and self._queue.long_jobs:
            return None  # One message is not a rate, and a worker with no job to take is wasted.
        if not forecast or value is None or need.cause in _NO_FORECAST:
            return None
        ahead, with_slack = forecast.need(value, situation.count)
        if with_slack > self.keep:
            self.keep = with_slack
        return ahead

    def _load_to_learn(self, situation: Situation, evidence: Evidence) -> float | None:
        if situation.incident or evidence.value is None:
            return None
        if evidence.doubt is None:
            return evidence.value
        requests = self.requests
        if not requests or evidence.quality is not Quality.LOWER_BOUND or not requests.saturation.choice:
            return None
        # Full pods lose requests unseen. Leaving those minutes out would teach that the peak never came.
        return requests.full_pods.likely_demand(evidence.value)

    def _see_arrivals(self, now: float, arrivals: Evidence, reading: SignalReading) -> None:
        if reading.arrivals and reading.arrivals.counter_reset:
            arrivals.lose(now, "a counter stepped back, so the rate is too high")
        else:
            arrivals.see(now, reading.arrivals or NOT_READ)

    def _weigh(self, situation: Situation, reading: SignalReading, value: float, spikes: Spikes) -> Phrase | None:
        """Mark a sum that leaves pods out. Gives the cause if the value is implausible."""
        now, workload, coverage = situation.now, situation.workload, self._coverage
        if coverage:
            # Just after a scale-in, the ready count still has the pods that are gone.
            ready = workload.replicas if workload.ready and workload.ready > workload.replicas else workload.ready
            coverage.see(now, reading.load.pods, ready, rolling_out=workload.rollout is not None)
            if coverage.blocks:
                cause = Phrase("{} of {} ready pods are not being scraped", coverage.missing, ready)
                self._load.mark(Quality.LOWER_BOUND, cause)
            elif not coverage.missing and now <= coverage.missing_at + self._load.range:
                self._load.mark(Quality.LOWER_BOUND, _PODS_ARE_BACK)
        needed = value / self.capacity.target
        return spikes.see(now, reading.load, value, needed=needed, count=situation.count, span=self._load.range)

    def _implausible(self, value: float, spikes: Spikes, cause: Phrase) -> SignalNeed:
        name = self.signal.name
        self._load.mark(Quality.IMPLAUSIBLE, cause)
        if self.requests:
            self.requests.lose_sight()
        # The window does not hear of it, so the extra replicas start to go as soon as the reading is right again.
        self.keep, self.measured = spikes.count_before, None
        replicas = max(self.keep, min(spikes.ceiling, replicas_for(value, self.capacity.target)))
        template = "{}: {} {} is not believed, because {}; at most {} until it is clear"
        why = Phrase(template, name, value, self._unit, cause, spikes.ceiling)
        return SignalNeed(name=name, value=value, replicas=replicas, why=why, cause=Cause.IMPLAUSIBLE)

    def _sized(self, situation: Situation, reading: SignalReading, value: float) -> SignalNeed:
        name, coverage = self.signal.name, self._coverage
        if self.requests:
            whole = not coverage or situation.now > coverage.missing_at + self._load.range
            choice, self.measured = self.requests.need(situation, reading, self._load, whole=whole)
        elif self._queue:
            choice = self.measured = self._queue.need(situation, reading, depth=value, arrivals=self._arrivals)
        else:
            choice = self.measured = sized(name, value, self._unit, self.capacity.target)
        need = SignalNeed(name=name, value=value, replicas=choice.replicas, why=choice.why, cause=choice.cause)
        need.saturated = self.requests is not None and self.requests.saturation.saturated
        if coverage and coverage.missing:
            need.missing_pods = coverage.missing
            all_pods = min(situation.count, replicas_for(value * coverage.scale, self.capacity.target))
            if not coverage.blocks and all_pods > choice.replicas:
                template = "{}, but {} ready pods are not being scraped; if they are as busy, {} are needed"
                need.replicas, need.why = all_pods, Phrase(template, choice.why, coverage.missing, all_pods)
        self.keep = need.replicas or 0
        return need

    def _gather_doubts(self, need: SignalNeed) -> None:
        load, arrivals = self._load, self._arrivals
        self.doubt = load.doubt if load.doubt and load.quality is not Quality.IMPLAUSIBLE else None
        if load.value is not None:
            coverage = self._coverage
            self.wake = coverage.wake if coverage and coverage.wake < load.wake else load.wake
        if arrivals:
            self.wake, need.blind = min(self.wake, arrivals.wake), need.blind or arrivals.value is None
            if arrivals.doubt and not self.doubt:
                self.doubt = Phrase("arrivalRateQuery: {}", arrivals.doubt)
        if self.requests and (utilization := self.requests.utilization) and load.value is not None:
            self.wake, need.blind = min(self.wake, utilization.wake), utilization.value is None
            if need.blind and not self.doubt:
                self.doubt = Phrase("utilizationQuery: {}", utilization.doubt)
        if self.doubt and load.value is not None and need.cause is not Cause.SATURATED:
            need.why = Phrase("{} (not taken as low: {})", need.why, self.doubt)

    def _blind(self, now: float, *, unread: bool) -> SignalNeed:
        name, fallback, since = self.signal.name, self.signal.when_blind, self._load.blind_since
        why = Phrase("{}: {}", name, self._load.doubt)
        need = SignalNeed(name=name, value=None, replicas=None, why=why, cause=Cause.NO_DATA, blind=True)
        self.wake = inf
        if self.requests:
            self.requests.lose_sight()
        if self._queue and (alone := self._queue.without_depth(self._arrivals)):
            need.replicas, need.why = alone.replicas, Phrase("{}; {}", why, alone.why)
        if not unread and fallback and since is not None and fallback.replicas > (need.replicas or 0):
            if now < since + fallback.after:
                self.wake = since + fallback.after
            else:
                template = "{}; after {} of that, whenBlind asks for {}"
                need.why = Phrase(template, need.why, Span(fallback.after), fallback.replicas)
                need.replicas, need.cause = fallback.replicas, Cause.BLIND_FALLBACK
        cause = Cause.DEMAND if need.cause is Cause.NO_DATA else need.cause
        self.keep = need.replicas or 0
        self.measured = None if need.replicas is None else Choice(need.replicas, cause, need.why)
        return need
