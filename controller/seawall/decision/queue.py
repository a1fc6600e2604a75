"""Sizing for a queue: its arrivals, plus draining its backlog in time."""

from seawall.decision.backlog import Backlog
from seawall.decision.inputs import Reading, Workload
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.sizing import replicas_for
from seawall.decision.stall import Stall

_FORMULA = "{}: ({} arrivals/s{} + {} messages / {}) / {} per replica = {}"
_MOST_PATIENCE = 8.0


class Queue:
    """While there is a backlog every ready replica is busy, so arrivals are its growth plus their throughput.

    An empty queue shows only that there are enough replicas, so the estimate is then lowered in growing steps until a
    backlog measures it again.
    """

    def __init__(self, name: str, throughput: float, drain_within: float) -> None:
        self.throughput = throughput
        self._name = name
        self._drain_within = Span(drain_within)
        self._backlog = Backlog(throughput)
        self._stall = Stall()
        self._arriving: float | None = None
        """Inferred arrivals, in replicas' worth of work."""
        self._shown = 0.0
        """What the previous sample showed them to be, at most."""
        self._growing = False
        self._empty: tuple[float, float] | None = None
        """Since when the queue has been empty, and the estimate at that time."""
        self._probed_from = 0.0
        self._patience = 0.0

    def lose_sight(self) -> None:
        self._backlog.lose_sight()

    def size(
        self, now: float, depth: float, arrivals: float | None, reading: Reading, workload: Workload, window: float
    ) -> Choice:
        backlog, stall, throughput = self._backlog, self._stall, self.throughput
        ready = workload.replicas if workload.ready is None else workload.ready
        growth = backlog.growth
        sampled = backlog.see(now, depth, reading, ready)
        net_growth = (backlog.growth - (arrivals or 0.0)) / throughput
        if sampled:
            self._growing = growth > 0 and backlog.growth > 0
            if depth <= backlog.resting:
                stall.clear()
                self._probe(now, ready, window)
            else:
                if backlog.measured:
                    draining = backlog.growth < -0.1 * throughput * max(1.0, backlog.serving)
                    stall.see(
                        now, serving=backlog.serving, growth=net_growth, draining=draining, count=workload.replicas
                    )
                self._measure()
        note = ""
        if arrivals is None:
            arrivals = (self._arriving or 0.0) * throughput
            note = " (inferred)" if self._empty is None else " (a guess, lowered while there is no backlog)"
        replicas = replicas_for(arrivals + depth / self._drain_within, throughput)
        working = Phrase(_FORMULA, self._name, arrivals, note, depth, self._drain_within, throughput, replicas)
        if stall.useful is None:
            return replicas, Cause.DEMAND, working
        if self._growing:
            replicas = min(replicas, stall.ceiling(net_growth))
        template = "{}; but more ready replicas did not slow the backlog, so consumers look stalled and {} will do"
        return replicas, Cause.STALLED, Phrase(template, working, replicas)

    def _measure(self) -> None:
        backlog = self._backlog
        busy = backlog.serving if self._stall.useful is None else min(backlog.serving, self._stall.useful)
        shown = max(0.0, busy + backlog.growth / self.throughput)
        # One jump may be a batch that was dumped, not a rate. It is believed once the next sample bears it out.
        self._arriving = min(shown, 2 * max(self._shown, busy))
        self._shown = shown
        if self._empty:
            unchanged = abs(shown - self._empty[1]) <= max(0.5, 0.02 * shown)
            self._patience = min(2 * self._patience or 1.0, _MOST_PATIENCE) if unchanged else 1.0
            self._empty = None

    def _probe(self, now: float, ready: int, window: float) -> None:
        self._shown = 0.0
        if self._empty is None:
            self._empty = now, ready if self._arriving is None else self._arriving
        since, start = self._empty
        steps = (now - since) / max(window, 1.0) - self._patience
        self._arriving = start if steps < 0 else max(0.0, start - max(1.0, start / 20) * 2 ** min(steps, 30.0))
