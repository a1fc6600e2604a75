"""Sizing for a queue: its arrivals, plus draining its backlog in time."""

from seawall.api.signals import Signal
from seawall.decision.inputs import Reading, SignalReading, Situation, Workload
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.queues.arrivals import BELIEVED_RISE, InferredArrivals
from seawall.decision.queues.backlog import Backlog
from seawall.decision.queues.stall import Stall
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence
from seawall.decision.signals.sizing import replicas_for

_FORMULA = "{}: ({} arrivals/s{} + {} messages{} / {}) / {} per replica = {}"
_DRAINING = 0.1
"""A backlog that shrinks by this share of the replicas' work is really draining, and not just noisy."""


class Queue:
    """One queue with a known throughput for each replica. `window` is the policy's scale-in window."""

    def __init__(self, signal: Signal, capacity: Capacity, window: float) -> None:
        assert signal.queue_depth is not None
        self.last_known = 0
        """What it needed when that was last measured, whatever has been guessed since."""
        self._name, self._capacity, self._window = signal.name, capacity, window
        self._drain_within = Span(signal.queue_depth.drain_within)
        self._backlog = Backlog(capacity)
        self._stall = Stall()
        self._inferred = InferredArrivals()
        self._growing_since: float | None = None
        self._coming = 0.0
        """Messages that will pile up before new replicas are ready."""

    def need(self, situation: Situation, reading: SignalReading, *, depth: float, arrivals: Evidence | None) -> Choice:
        """`arrivals` is None where the policy has no arrivalRateQuery."""
        measured = arrivals.value if arrivals else None
        self._see(situation.now, depth, measured, reading.load, situation.workload, situation.startup)
        choice = self._size(depth, measured)
        self.last_known = choice.replicas
        if measured is None and choice.cause is Cause.DEMAND:
            self.last_known = max(choice.replicas, replicas_for(self._inferred.measured or 0.0, 1.0))
        return choice

    def without_depth(self, arrivals: Evidence | None) -> Choice | None:
        """What can still be asked for while the depth has no data."""
        self._backlog.lose_sight()
        if not arrivals or arrivals.value is None:
            return None
        replicas = replicas_for(arrivals.value, self._capacity.target)
        return Choice(replicas, Cause.DEMAND, Phrase("its {} arrivals/s alone need {}", arrivals.value, replicas))

    def _see(
        self, now: float, depth: float, arrivals: float | None, reading: Reading, workload: Workload, startup: float
    ) -> None:
        backlog, stall = self._backlog, self._stall
        ready = workload.replicas if workload.ready is None else workload.ready
        earlier_growth = backlog.growth
        if not backlog.see(now, depth, reading, ready):
            return
        self._foresee(now, min(earlier_growth, backlog.growth), startup)
        growth, empty = backlog.growth / self._capacity.target, depth <= backlog.resting
        if empty or growth < -_DRAINING * max(1.0, backlog.serving):
            stall.clear()
        if empty:
            self._inferred.see_empty(now, ready=ready, window=self._window, period=reading.period)
            return
        if backlog.measured:
            arriving = None if arrivals is None else arrivals / self._capacity.target
            # The end of a dumped batch must not pass for replicas slowing the growth.
            lasting = min(growth, max(BELIEVED_RISE * earlier_growth / self._capacity.target, backlog.serving))
            judged = lasting if arrivals is None else growth
            stall.see(now, serving=backlog.serving, growth=judged, arrivals=arriving, count=workload.replicas)
        busy = min(backlog.serving, stall.useful) if stall.stalled else backlog.serving
        self._inferred.see_backlog(busy=busy, growth=growth)

    def _size(self, depth: float, measured_arrivals: float | None) -> Choice:
        stall, throughput = self._stall, self._capacity.target
        arrivals, basis = measured_arrivals, ""
        if arrivals is None:
            arrivals, basis = self._inferred.estimate * throughput, f" ({self._inferred.basis})"
        replicas = replicas_for(arrivals + (depth + self._coming) / self._drain_within, throughput)
        coming = Phrase(" and {} more during start-up", self._coming) if self._coming else ""
        working = Phrase(_FORMULA, self._name, arrivals, basis, depth, coming, self._drain_within, throughput, replicas)
        allowed = replicas
        if stall.ceiling is not None:
            allowed = min(replicas, max(stall.ceiling, replicas_for(measured_arrivals or 0.0, throughput)))
        if stall.stalled:
            template = "{}; limited to {}: the consumers look stalled, because more of them did not slow the backlog"
            return Choice(allowed, Cause.STALLED, Phrase(template, working, allowed))
        if allowed < replicas:
            template = "{}; limited to {} for now: the consumers were stalled, so replicas are added in steps"
            return Choice(allowed, Cause.STALLED, Phrase(template, working, allowed))
        return Choice(replicas, Cause.DEMAND, working)

    def _foresee(self, now: float, growth: float, startup: float) -> None:
        if self._backlog.growth <= 0:
            self._growing_since = None
        elif self._growing_since is None:
            self._growing_since = now
        waiting = 0.0 if self._growing_since is None else self._growing_since + startup - now
        self._coming = max(0.0, growth) * max(0.0, waiting)
