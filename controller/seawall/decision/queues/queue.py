"""Sizing for a queue: its arrivals, plus draining its backlog in time."""

from seawall.decision.inputs import Reading, Workload
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.queues.arrivals import InferredArrivals
from seawall.decision.queues.backlog import Backlog
from seawall.decision.queues.stall import Stall
from seawall.decision.signals.sizing import replicas_for

_FORMULA = "{}: ({} arrivals/s{} + {} messages{} / {}) / {} per replica = {}"


class Queue:
    """One queue with a known throughput for each replica. `window` is the policy's scale-in window."""

    def __init__(self, name: str, throughput: float, drain_within: float, window: float) -> None:
        self.throughput = throughput
        self._name, self._window = name, window
        self._drain_within = Span(drain_within)
        self._backlog = Backlog(throughput)
        self._stall = Stall()
        self._inferred = InferredArrivals()
        self._growing_since: float | None = None
        self._coming = 0.0
        """Messages that will pile up before new replicas are ready."""

    @property
    def measured_need(self) -> int:
        """What the arrivals needed when they were last seen, whatever has been guessed since."""
        return replicas_for(self._inferred.measured or 0.0, 1.0)

    def lose_sight(self) -> None:
        self._backlog.lose_sight()

    def see(
        self, now: float, depth: float, arrivals: float | None, reading: Reading, workload: Workload, startup: float
    ) -> None:
        backlog, stall = self._backlog, self._stall
        ready = workload.replicas if workload.ready is None else workload.ready
        earlier_growth = backlog.growth
        if not backlog.see(now, depth, reading, ready):
            return
        self._foresee(now, min(earlier_growth, backlog.growth), startup)
        growth, empty = backlog.growth / self.throughput, depth <= backlog.resting
        if empty or growth < -0.1 * max(1.0, backlog.serving):
            stall.clear()
        if empty:
            self._inferred.see_empty(now, ready=ready, window=self._window, period=reading.period)
            return
        if backlog.measured:
            arriving = None if arrivals is None else arrivals / self.throughput
            # The end of a dumped batch must not pass for replicas slowing the growth.
            lasting = min(growth, max(2 * earlier_growth / self.throughput, backlog.serving))
            judged = lasting if arrivals is None else growth
            stall.see(now, serving=backlog.serving, growth=judged, arrivals=arriving, count=workload.replicas)
        busy = backlog.serving if stall.useful is None else min(backlog.serving, stall.useful)
        self._inferred.see_backlog(busy=busy, growth=growth)

    def size(self, depth: float, measured_arrivals: float | None) -> Choice:
        stall, throughput = self._stall, self.throughput
        arrivals, basis = measured_arrivals, ""
        if arrivals is None:
            arrivals, basis = self._inferred.estimate * throughput, f" ({self._inferred.basis})"
        replicas = replicas_for(arrivals + (depth + self._coming) / self._drain_within, throughput)
        coming = Phrase(" and {} more during start-up", self._coming) if self._coming else ""
        working = Phrase(_FORMULA, self._name, arrivals, basis, depth, coming, self._drain_within, throughput, replicas)
        allowed = replicas
        if stall.ceiling is not None:
            allowed = min(replicas, max(stall.ceiling, replicas_for(measured_arrivals or 0.0, throughput)))
        if stall.useful is not None:
            template = "{}; but more ready replicas did not slow the backlog, so consumers look stalled and {} will do"
            return allowed, Cause.STALLED, Phrase(template, working, allowed)
        if allowed < replicas:
            template = "{}; consumers looked stalled, so {} are tried first to see whether they help"
            return allowed, Cause.STALLED, Phrase(template, working, allowed)
        return replicas, Cause.DEMAND, working

    def _foresee(self, now: float, growth: float, startup: float) -> None:
        if self._backlog.growth <= 0:
            self._growing_since = None
        elif self._growing_since is None:
            self._growing_since = now
        waiting = 0.0 if self._growing_since is None else self._growing_since + startup - now
        self._coming = max(0.0, growth) * max(0.0, waiting)
