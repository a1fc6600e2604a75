"""Consumers that all stop for a while whenever one joins or leaves, as a Kafka group does when it rebalances."""

from seawall.decision.queues.arrivals import InferredArrivals
from seawall.decision.queues.backlog import SOON_AFTER_A_CHANGE, Backlog

HEADROOM = 1.1
"""Spare throughput, which works off what a pause left. Adding replicas for that would only cause the next pause."""
_STOPPED = 0.3
"""Replicas that complete less than this share of their usual work have stopped."""
_BEGINS_WITHIN = 2
"""Samples after the change. The first may cover only a part of the pause."""
_SURE = 2
"""Changes count up to this many for or against. One may mislead, if a burst of messages came with it."""


class Pauses:
    """Learns whether work stops after a change of size, and for how long. The backlog from that is not load."""

    def __init__(self, length: float | None) -> None:
        """`length` is that of the pauses that were known before a restart."""
        self.known = length is not None
        self.likely = self.known
        """Pauses are known, or the last sample looked like one."""
        self.under_way = False
        """The last sample fell in a pause."""
        self.backlog = 0.0
        """The depth that pauses explain."""
        self._evidence = _SURE if self.known else 0
        """Changes that brought a pause, less those that did not."""
        self._stopped = False
        self._length = length or 0.0
        self._left = self._changed_at = self._inferred = 0.0
        self._fastest = 0.0
        """The fastest growth since a change that seemed to bring no pause."""
        self._samples_since: int | None = None
        """None when the last change has been judged."""

    @property
    def known_length(self) -> int | None:
        return max(1, round(self._length)) if self.known else None

    def see(
        self, now: float, backlog: Backlog, measured: float | None, inferred: InferredArrivals, throughput: float
    ) -> None:
        """`measured` is the arrivals a second. `inferred` must not have had this sample yet."""
        if backlog.changed_at != self._changed_at:
            self._fastest = 0.0
            if self._samples_since is None:
                self._inferred = inferred.highest
            self._changed_at, self._samples_since = backlog.changed_at, 0
        elif self._samples_since is None:
            if now < self._changed_at + SOON_AFTER_A_CHANGE:
                self._look_back(now, backlog, throughput)
            if not self.likely and not self.under_way:
                return
            self._inferred = inferred.highest
        arrivals = self._inferred * throughput if measured is None else measured
        if self._samples_since is not None:
            self._judge(now, backlog, arrivals, usual=min(arrivals, backlog.serving * throughput))
        expected = self.known and now - backlog.elapsed < self._changed_at + self._length
        self.under_way = expected or (self._stopped and self._evidence >= 0)
        if self.under_way:
            self._left += max(0.0, min(backlog.growth, (1 + _STOPPED) * arrivals)) * backlog.elapsed
        self._left = min(self._left, backlog.depth) if self.known or self.under_way else 0.0
        # A scale-out would add one more pause to the backlog, so it is not worth making for less than that.
        self.backlog = self._left + (arrivals * self._length if self.known else 0.0)

    def _look_back(self, now: float, backlog: Backlog, throughput: float) -> None:
        """Where the arrivals were not known well enough to see a pause begin, its end still shows."""
        all_at_work = backlog.serving * throughput
        if self._fastest and abs(self._fastest - backlog.growth - all_at_work) < _STOPPED * all_at_work:
            self._fastest = 0.0
            self._count(_SURE, length=now - self._changed_at - backlog.elapsed / 2)
        self._fastest = max(self._fastest, backlog.growth)

    def _count(self, evidence: int, *, length: float) -> None:
        self._evidence, self._length = max(-_SURE, min(self._evidence + evidence, _SURE)), length
        self.known = self._evidence > 0
        self.likely = self.known or self._stopped

    def _judge(self, now: float, backlog: Backlog, arrivals: float, *, usual: float) -> None:
        was_stopped, since, done = self._stopped, now - self._changed_at, arrivals - backlog.growth
        samples, self._samples_since = (self._samples_since or 0) + 1, None
        self._stopped = abs(done) < _STOPPED * usual and since < SOON_AFTER_A_CHANGE
        if self._stopped or (not was_stopped and samples < _BEGINS_WITHIN):
            self._samples_since = samples
        elif was_stopped and since < SOON_AFTER_A_CHANGE and done > 0:
            self._count(1, length=since - backlog.elapsed / 2)
        elif usual:
            self._fastest = backlog.growth if backlog.growth > 0 else 0.0
            self._count(-1, length=self._length)
        self.likely = self.known or self._stopped
