"""Passes each sample of a queue to the parts that learn from it."""

from math import inf

from seawall.decision.inputs import Reading, Situation
from seawall.decision.queues.arrivals import BELIEVED_RISE, InferredArrivals
from seawall.decision.queues.backlog import Backlog
from seawall.decision.queues.jobs import SHORTEST_JOB, LongJobs, are_long
from seawall.decision.queues.pauses import Pauses
from seawall.decision.queues.stall import CHECKING, Sample, Stall
from seawall.decision.queues.throughput import Throughput
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence
from seawall.decision.signals.memory import QueueMemory

_DRAINING = 0.1
"""A backlog that shrinks by this share of the replicas' work is really draining, and not just noisy."""
_PAUSED_PATIENCE = 4
"""Where each change of size stops the work, fewer replicas are tried this many times less often."""
_BEYOND_ANY_QUEUE = 1e12
"""A larger reading counts as this, so that sums of readings neither overflow nor lose their small parts."""
_DOUBLE_EVERY = 60.0
"""Seconds between doublings while the throughput is not known. That is time enough to measure it."""
_WORTH_MEASURING = 0.25
"""While no throughput is known, a wait of this share of drainWithin is let stand."""


class Watch:
    """All that is known of one queue. `window` is the policy's scale-in window."""

    def __init__(
        self, capacity: Capacity, memory: QueueMemory, *, window: float, drain_within: float, restarted: bool
    ) -> None:
        self.backlog = Backlog()
        self.inferred = InferredArrivals(patience=memory.windows_to_wait, varies=memory.arrivals_vary)
        self.throughput = Throughput(capacity, window, memory.seconds_to_trial)
        self.jobs = LongJobs(waiting_only=memory.waiting_only, restarted=restarted)
        self.pauses = Pauses(memory.pause)
        self.stall = Stall()
        self.long_jobs = False
        self.last_arrivals: float | None = None
        """The last answer of the arrivalRateQuery."""
        self.doubled_to = 0
        """The count to try on a backlog while the throughput is not known."""
        self._capacity, self._window, self._drain_within = capacity, window, drain_within
        self._doubled_at = -inf

    def see(self, situation: Situation, reading: Reading, arrivals: Evidence | None, depth: float, ready: int) -> None:
        backlog, target = self.backlog, self._capacity.target
        depth, measured = min(depth, _BEYOND_ANY_QUEUE), arrivals.value if arrivals else None
        if measured is not None:
            self.last_arrivals = measured = min(measured, _BEYOND_ANY_QUEUE)
        work = (self.last_arrivals or 0.0) if target == inf else ready * target
        if not backlog.see(situation, depth, reading, ready=ready, work=work, closely=self.pauses.likely):
            return
        if target != inf and not self.long_jobs:
            self.pauses.see(situation.now, backlog, measured, self.inferred, target)
        if self.pauses.under_way:
            if not self.pauses.known:
                self._check_stall(situation, measured)
        elif backlog.empty:
            self.stall.see_empty()
            window = self._window * _PAUSED_PATIENCE if self.pauses.known else self._window
            self.inferred.see_empty(situation.now, ready=ready, window=window, period=reading.period)
        else:
            self._see_backlog(situation, measured)
        if arrivals:
            self._learn(situation, arrivals, doubtful=bool(reading.problem or arrivals.doubt or not backlog.measured))
        job_seconds, self.long_jobs = 1 / self._capacity.target, False
        if job_seconds >= SHORTEST_JOB:
            self.long_jobs = are_long(job_seconds, reading.period, situation, backlog)
            self.jobs.see(situation, backlog, measured, job_seconds)

    def memory(self) -> QueueMemory:
        return QueueMemory(
            windows_to_wait=self.inferred.patience,
            arrivals_vary=self.inferred.varies,
            seconds_to_trial=self.throughput.learnt_patience,
            pause=self.pauses.known_length,
            waiting_only=not self.jobs.in_depth,
        )

    def lose_sight(self) -> None:
        self.backlog.lose_sight()
        self.throughput.interrupt()

    def may_be_running(self, depth: float) -> bool:
        """With no throughput to tell by: messages stay in the depth for as long as jobs would (Little's law)."""
        return depth > SHORTEST_JOB * (self.last_arrivals or 0.0)

    def _see_backlog(self, situation: Situation, arrivals: float | None) -> None:
        backlog, stall, target = self.backlog, self.stall, self._capacity.target
        self._check_stall(situation, arrivals)
        if self.long_jobs:
            self.inferred.see_backlog(busy=self.jobs.workers, growth=0.0)
        else:
            busy = min(backlog.serving, stall.useful) if stall.stalled else backlog.serving
            self.inferred.see_backlog(busy=busy, growth=backlog.growth / target)
        if target == inf and situation.now >= self._doubled_at + _DOUBLE_EVERY:
            too_slow = backlog.growth > 0 if stall.stalled else backlog.outlasts(self._drain_within)
            # A small backlog is the only chance to measure, and new replicas would clear it first.
            small = not stall.stalled and backlog.depth < _WORTH_MEASURING * self._drain_within * (arrivals or 0.0)
            if too_slow and not small:
                self._doubled_at, self.doubled_to = situation.now, max(1, 2 * backlog.ready)

    def _check_stall(self, situation: Situation, arrivals: float | None) -> None:
        backlog, target = self.backlog, self._capacity.target
        if not backlog.measured:
            return
        if backlog.growth < (0.0 if target == inf else -_DRAINING * max(1.0, backlog.serving) * target):
            self.stall.see_draining(backlog.serving)
            self.throughput.confirm()
            return
        per_replica = min(target, self.throughput.seen or inf)
        if per_replica == inf:
            per_replica = ((arrivals or 0.0) + backlog.depth / self._drain_within) / max(1, self.doubled_to)
        growth = backlog.growth
        if arrivals is None:
            # The end of a dumped batch must not pass for replicas slowing the growth.
            growth = min(growth, max(BELIEVED_RISE * backlog.earlier_growth, backlog.serving * per_replica))
        sample: Sample | None = Sample(at=situation.now, serving=backlog.serving, growth=growth, arrivals=arrivals)
        if self.long_jobs:
            sample = self.jobs.for_stall_check(situation.now, backlog, arrivals)
        if sample and per_replica:
            self.stall.see(sample, count=situation.workload.replicas, per_replica=per_replica)

    def _learn(self, situation: Situation, arrivals: Evidence, *, doubtful: bool) -> None:
        backlog, throughput, rate = self.backlog, self.throughput, self.last_arrivals
        if situation.incident or self.stall.stalled:
            throughput.retract(situation.now)
        elif rate is None or doubtful or self.pauses.under_way or self.stall.state is CHECKING:
            throughput.interrupt()
        elif self.jobs.sure if self.long_jobs else self._capacity.target == inf and self.may_be_running(backlog.depth):
            throughput.see_busy(situation, backlog, rate, arrivals.range, min(backlog.mean_depth, backlog.serving))
        elif not backlog.empty:
            throughput.see_busy(situation, backlog, rate, arrivals.range, backlog.serving)
        elif self.long_jobs:
            throughput.interrupt()
        else:
            throughput.see_spare(situation, backlog, rate, arrivals.range)
