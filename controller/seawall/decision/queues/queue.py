"""Sizing for a queue: its arrivals, plus draining its backlog in time."""

from math import ceil, inf

from seawall.api.signals import Signal
from seawall.decision.inputs import NOT_READ, SignalReading, Situation
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.queues.pauses import HEADROOM
from seawall.decision.queues.stall import CHECKING, WATCHING
from seawall.decision.queues.watch import Watch
from seawall.decision.signals.capacity import Capacity
from seawall.decision.signals.evidence import Evidence
from seawall.decision.signals.memory import QueueMemory
from seawall.decision.signals.sizing import replicas_for

_NOTHING_LEARNT = QueueMemory()
_FORMULA = "{}: ({} arrivals/s{} + {} messages{} / {}) / {} per replica = {}"
_STANDING = 4.0
"""A backlog stands still if, at its present pace, it would last more than this many times drainWithin."""
_LASTING = 60.0
"""A backlog that is younger than this many seconds may be a burst that the replicas are about to catch up with."""


def _instead(choice: Choice, replicas: int, template: str) -> Choice:
    """Another count, with words that are added to the reason."""
    return Choice(replicas, choice.cause, Phrase("{}; {}", choice.why, Phrase(template, replicas)))


class Queue:
    """One queue that is sized by throughput. `window` is the policy's scale-in window."""

    def __init__(
        self, signal: Signal, capacity: Capacity, window: float, memory: QueueMemory | None, *, restarted: bool
    ) -> None:
        assert signal.queue_depth is not None
        self.last_known = 0
        """What it needed when that was last measured, whatever has been guessed since."""
        self._name, self._capacity = signal.name, capacity
        self._drain_within = Span(signal.queue_depth.drain_within)
        self._standing = _STANDING * self._drain_within
        self._watch = Watch(
            capacity, memory or _NOTHING_LEARNT, window=window, drain_within=self._drain_within, restarted=restarted
        )

    @property
    def long_jobs(self) -> bool:
        """The count follows the jobs that there are. A forecast would start workers for jobs that may not come."""
        return self._watch.long_jobs

    def memory(self) -> QueueMemory | None:
        return None if (memory := self._watch.memory()) == _NOTHING_LEARNT else memory

    def need(self, situation: Situation, reading: SignalReading, *, depth: float, arrivals: Evidence | None) -> Choice:
        """`arrivals` is None where the policy has no arrivalRateQuery."""
        workload, watch = situation.workload, self._watch
        ready = workload.replicas if workload.ready is None else workload.ready
        measured = arrivals.value if arrivals else None
        watch.see(situation, reading.load, arrivals, depth, ready)
        if self._capacity.target == inf:
            choice = self._size_unmeasured(depth, ready)
        elif watch.long_jobs:
            choice = self._size_for_jobs(situation, depth, ready)
        else:
            unread = arrivals is not None and reading.arrivals is NOT_READ
            choice = self._size_for_flow(depth, measured, situation.count, unread=unread)
        if choice.replicas < ready and (depth or situation.busy_pods):
            choice = self._keep_at_work(choice, situation, depth, ready)
        if watch.stall.state is not WATCHING:
            choice = self._within_stall(choice, measured)
        self.last_known = choice.replicas
        if measured is None and choice.cause is Cause.DEMAND and not watch.long_jobs:
            self.last_known = max(choice.replicas, replicas_for(watch.inferred.measured or 0.0, 1.0))
        return choice

    def without_depth(self, arrivals: Evidence | None) -> Choice | None:
        """What can still be asked for while the depth has no data."""
        self._watch.lose_sight()
        if not arrivals or arrivals.value is None or self.long_jobs or self._capacity.target == inf:
            return None
        replicas = replicas_for(arrivals.value, self._capacity.target)
        return Choice(replicas, Cause.DEMAND, Phrase("its {} arrivals/s alone need {}", arrivals.value, replicas))

    def _size(self, arrivals: float, basis: object, depth: float, coming: float) -> Choice:
        throughput = self._capacity.target
        replicas = replicas_for(arrivals + (depth + coming) / self._drain_within, throughput)
        more = Phrase(" and {} more during start-up", coming) if coming else ""
        why = Phrase(_FORMULA, self._name, arrivals, basis, depth, more, self._drain_within, throughput, replicas)
        return Choice(replicas, Cause.DEMAND, why)

    def _size_for_flow(self, depth: float, measured: float | None, count: int, *, unread: bool) -> Choice:
        watch, pauses = self._watch, self._watch.pauses
        if measured is None:
            arrivals, basis = self._unmeasured_arrivals(count, unread=unread)
        else:
            arrivals, basis = (HEADROOM * measured, " (with 10% added for pauses)") if pauses.known else (measured, "")
        # With no arrivals there is no headroom to work off what a pause left.
        left = min(depth, pauses.backlog) if arrivals else 0.0
        choice = self._size(arrivals, basis, depth - left, 0.0 if pauses.under_way else watch.backlog.coming)
        if left:
            template = "{}; {} more messages are not counted, as each change of size pauses the work"
            choice.why = Phrase(template, choice.why, left)
        if watch.throughput.trial_step:
            template = "{}; this tests whether a replica can do more than {}"
            choice.why = Phrase(template, choice.why, self._capacity.figure)
        return choice

    def _unmeasured_arrivals(self, count: int, *, unread: bool) -> tuple[float, str]:
        """Messages a second to size for, and words on where that figure is from."""
        watch, last = self._watch, self._watch.last_arrivals
        replicas = watch.inferred.estimate(HEADROOM if watch.pauses.known else 1.0)
        # An empty queue shows that the count is enough, whatever was measured before.
        estimate = (min(replicas, count) if watch.backlog.empty else replicas) * self._capacity.target
        # Losing the query must add nothing by itself. Only a backlog that keeps growing shows more arrivals.
        if last is not None and (estimate <= last or not watch.backlog.keeps_growing):
            return last, " (as last measured)"
        return (0.0, " (not read yet)") if unread else (estimate, watch.inferred.basis)

    def _size_for_jobs(self, situation: Situation, depth: float, ready: int) -> Choice:
        watch, jobs, throughput = self._watch, self._watch.jobs, self._capacity.target
        workers, keep = jobs.workers, jobs.worth_keeping(depth, situation.busy_pods)
        if watch.last_arrivals is None and situation.busy_pods is None and not jobs.sure:
            # An empty queue may be hiding running jobs, so the count comes down as carefully as for short ones.
            keep = round(watch.inferred.estimate(1.0))
            workers = min(workers, keep)
        running = jobs.running(depth, ready, situation.busy_pods)
        there = depth if jobs.in_depth else depth + running
        # If drainWithin leaves time for it, jobs are left to the workers that will be free before a new one is ready.
        can_wait = max(0.0, min(situation.startup, self._drain_within - situation.startup))
        waiting = max(0.0, there - running - running * throughput * can_wait)
        choice = self._size(workers * throughput, Phrase(" (the mean of {})", Span(jobs.span)), waiting, 0.0)
        to_take = replicas_for(there, 1.0)
        if watch.backlog.keeps_growing or not jobs.in_depth:
            to_take += int(max(0.0, workers - running) * throughput * situation.startup)
        keep = min(keep, situation.count)
        if keep > min(choice.replicas, to_take):
            template = "{}: keeping {} for new jobs, judging by the last {}"
            return Choice(keep, Cause.DEMAND, Phrase(template, self._name, keep, Span(jobs.span)))
        return _instead(choice, to_take, "but there are jobs for only {}") if to_take < choice.replicas else choice

    def _size_unmeasured(self, depth: float, ready: int) -> Choice:
        """With no throughput to size by: fewer replicas until a backlog shows, and more until it drains."""
        watch = self._watch
        if not depth and watch.last_arrivals == 0:
            return Choice(0, Cause.DEMAND, Phrase("{}: the queue is empty and nothing arrives", self._name))
        if watch.backlog.empty:
            replicas = max(int(bool(depth or watch.last_arrivals)), min(ready, ceil(watch.inferred.estimate(1.0))))
            plan = Phrase("trying {}, and then fewer, until a backlog shows it", replicas)
        else:
            replicas = max(1, ready, min(watch.doubled_to, ceil(depth)))
            plan = Phrase("measuring it with {} on a backlog of {}", replicas, depth)
        why = Phrase("{}: the throughput of a replica is not known yet; {}", self._name, plan)
        return Choice(replicas, Cause.LEARNING, why)

    def _keep_at_work(self, choice: Choice, situation: Situation, depth: float, ready: int) -> Choice:
        """Replicas that have work are needed, whatever the figures say."""
        watch, backlog = self._watch, self._watch.backlog
        keep, template = min(ready, situation.count), "but {} jobs may be running"
        if watch.long_jobs:
            keep = min(keep, max(int(watch.jobs.running(depth, ready, situation.busy_pods)), situation.busy_pods or 0))
        elif self._capacity.target == inf and watch.may_be_running(depth):
            keep = min(keep, int(depth))
        elif watch.pauses.known and not backlog.empty:
            template = "{} are kept until the backlog is gone, as a change of size would pause the work"
        elif watch.last_arrivals is not None and backlog.age > _LASTING and backlog.outlasts(self._standing):
            template = "{} are kept, as the backlog is not falling"
        else:
            return choice
        if watch.stall.stalled:
            keep = min(keep, watch.stall.count)
        return _instead(choice, keep, template) if keep > choice.replicas else choice

    def _within_stall(self, choice: Choice, arrivals: float | None) -> Choice:
        stall = self._watch.stall
        for_arrivals = 0 if self.long_jobs else replicas_for(arrivals or 0.0, self._capacity.target)
        allowed = int(min(choice.replicas, max(stall.ceiling, for_arrivals)))
        if stall.trial > allowed:
            allowed, template = stall.trial, "the consumers look stalled, so {} are tried to see whether more help"
        elif stall.stalled:
            template = "limited to {}: the consumers look stalled, because more of them did not slow the backlog"
        elif allowed == choice.replicas:
            return choice
        elif stall.state is CHECKING:
            return _instead(choice, allowed, "waiting at {} to see whether the new replicas help")
        else:
            template = "limited to {} for now: the consumers were stalled, so replicas are added in steps"
        return _instead(Choice(allowed, Cause.STALLED, choice.why), allowed, template)
