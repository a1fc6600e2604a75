"""Sizing for a queue: its arrivals, plus draining its backlog in time."""

from seawall.decision.backlog import Backlog
from seawall.decision.inputs import Reading, Workload
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.sizing import replicas_for
from seawall.decision.stall import Stall

_FORMULA = "{}: ({} arrivals/s{} + {} messages{} / {}) / {} per replica = {}"
_MOST_PATIENCE = 4.0
_HEADROOM = 1.1
"""For inferred arrivals that have proved to vary. A rise shows only as a backlog, by when messages are waiting."""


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
        """What the previous sample showed them to be."""
        self._growing_since: float | None = None
        self._coming = 0.0
        """Messages that will pile up before new replicas are ready."""
        self._empty: tuple[float, float] | None = None
        """Since when the queue has been empty, and the estimate at that time."""
        self._varies = False
        self._patience = 0.0
        """Scale-in windows to wait before lowering the estimate."""

    def lose_sight(self) -> None:
        self._backlog.lose_sight()

    def size(
        self,
        now: float,
        depth: float,
        arrivals: float | None,
        reading: Reading,
        workload: Workload,
        window: float,
        startup: float,
    ) -> Choice:
        backlog, stall, throughput = self._backlog, self._stall, self.throughput
        ready = workload.replicas if workload.ready is None else workload.ready
        earlier_growth = backlog.growth
        if backlog.see(now, depth, reading, ready):
            self._foresee(now, min(earlier_growth, backlog.growth), startup)
            draining = backlog.growth < -0.1 * throughput * max(1.0, backlog.serving)
            if depth <= backlog.resting or draining or (backlog.doubled and stall.useful is not None):
                stall.clear()
            if depth <= backlog.resting:
                self._probe(now, ready, window, reading.period)
            else:
                if backlog.measured:
                    stall.see(
                        now,
                        serving=backlog.serving,
                        growth=backlog.growth / throughput,
                        arrivals=None if arrivals is None else arrivals / throughput,
                        count=workload.replicas,
                    )
                self._measure()
        note = ""
        if arrivals is None:
            arrivals = (self._arriving or 0.0) * throughput * (_HEADROOM if self._varies else 1.0)
            inferred = " (inferred, plus 10% as they vary)" if self._varies else " (inferred)"
            note = inferred if self._empty is None else " (a guess, lowered while there is no backlog)"
        replicas = replicas_for(arrivals + (depth + self._coming) / self._drain_within, throughput)
        coming = Phrase(" and {} more during start-up", self._coming) if self._coming else ""
        working = Phrase(_FORMULA, self._name, arrivals, note, depth, coming, self._drain_within, throughput, replicas)
        ceiling = replicas if stall.ceiling is None else min(replicas, stall.ceiling)
        if stall.useful is not None:
            template = "{}; but more ready replicas did not slow the backlog, so consumers look stalled and {} will do"
            return ceiling, Cause.STALLED, Phrase(template, working, ceiling)
        if ceiling < replicas:
            template = "{}; consumers looked stalled, so {} are tried first to see whether they help"
            return ceiling, Cause.STALLED, Phrase(template, working, ceiling)
        return replicas, Cause.DEMAND, working

    def _foresee(self, now: float, growth: float, startup: float) -> None:
        if self._backlog.growth <= 0:
            self._growing_since = None
        elif self._growing_since is None:
            self._growing_since = now
        waiting = 0.0 if self._growing_since is None else self._growing_since + startup - now
        self._coming = max(0.0, growth) * max(0.0, waiting)

    def _measure(self) -> None:
        backlog = self._backlog
        busy = backlog.serving if self._stall.useful is None else min(backlog.serving, self._stall.useful)
        shown = max(0.0, busy + backlog.growth / self.throughput)
        # One jump may be a batch that was dumped, not a rate. It is believed once the next sample bears it out.
        self._arriving = min(shown, 2 * max(self._shown, busy))
        self._shown = shown
        if self._empty:
            self._varies = abs(shown - self._empty[1]) > max(0.5, 0.02 * shown)
            self._patience = 1.0 if self._varies else min(2 * self._patience or 1.0, _MOST_PATIENCE)
            self._empty = None

    def _probe(self, now: float, ready: int, window: float, period: float) -> None:
        self._shown = 0.0
        if self._empty is None:
            self._empty = now, ready if self._arriving is None else self._arriving
        since, start = self._empty
        doublings = (now - since - self._patience * window) / max(window / 3, 3 * period)
        self._arriving = start if doublings < 0 else max(0.0, start - max(1.0, start / 40) * 2 ** min(doublings, 30.0))
