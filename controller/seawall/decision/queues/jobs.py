"""Jobs that take so long that each one matters: a worker is either on one or idle, and one message is not a rate."""

from collections import deque
from math import sqrt

from seawall.decision.inputs import Situation
from seawall.decision.queues.backlog import Backlog
from seawall.decision.queues.stall import Sample

_ALWAYS_LONG = 60.0
"""Seconds from which a job is long, however slow the scrapes are."""
SHORTEST_JOB = 10.0
"""A shorter job ends within a grace period, and its queue's depth is mostly prefetched messages, not running ones."""
_SAMPLES_IN_A_LONG_JOB = 4
"""With fewer samples than this, single jobs cannot be followed."""
_SPAN_IN_JOBS = 4.0
"""Arrivals are averaged over this many job lengths. For 5 busy workers that is 20 jobs, and an error of about 1."""
_SURE = 3.0
"""Evidence counts up to this much either way, so that one odd case turns nothing, but a changed query soon does."""
_WAITED_ONLY = 0.5
"""A message that leaves the depth within this share of a job's length has not been run to its end."""
_STANDARD_DEVIATIONS = 2.0
"""With random arrivals for N workers, the running jobs are seldom further from N than twice its square root."""
_STALL_SAMPLE = 0.75
"""New workers complete nothing for a job's length, so a sample for the stall check covers this share of the span."""


def are_long(job_seconds: float, period: float, situation: Situation, backlog: Backlog) -> bool:
    """Whether jobs of at least `SHORTEST_JOB` can be followed: over several samples, or as the running ones show."""
    if job_seconds >= min(_ALWAYS_LONG, _SAMPLES_IN_A_LONG_JOB * period):
        return True
    return situation.busy_pods is not None or backlog.one_for_each_worker


class LongJobs:
    """How many jobs there are, and how many workers their arrivals keep busy.

    The depth should count the running jobs too, but some, such as a Redis list's length, cannot. Which kind this is
    shows in how the depth behaves.
    """

    def __init__(self, *, waiting_only: bool, restarted: bool) -> None:
        self.workers = 0.0
        """The workers that the arrivals of the last few job lengths keep busy."""
        self.span = 0.0
        """The seconds that `workers` is an average of."""
        self._evidence = -_SURE if waiting_only else 0.0
        """Above 0, that the depth counts running jobs; below 0, that it does not."""
        self._rose_at = self._empty_at = 0.0
        self._arrivals: deque[tuple[float, float]] = deque()
        """Seconds and messages in each sample of the span."""
        self._seconds = self._messages = 0.0
        self._unchecked: list[tuple[float, Sample]] = []
        """Samples that the stall check has not had, with their seconds."""
        self._serving = 0.0
        self._restarted = restarted

    @property
    def in_depth(self) -> bool:
        """Whether the depth counts the running jobs."""
        return self._evidence >= 0

    @property
    def sure(self) -> bool:
        return self._evidence >= 1

    def running(self, depth: float, ready: float, busy_pods: int | None) -> float:
        """The most jobs that may be running."""
        if self.in_depth:
            return min(depth, ready)
        return ready if depth or busy_pods is None else busy_pods

    def see(self, situation: Situation, backlog: Backlog, arrivals: float | None, job_seconds: float) -> None:
        """Take in a sample. `arrivals` is None where they are not measured."""
        self._weigh(situation, backlog, arrivals, job_seconds)
        self.span = _SPAN_IN_JOBS * job_seconds
        completing = self._busy(backlog, situation.busy_pods) / job_seconds
        if not self._arrivals:
            # One reading is not a rate either, so the time before it is taken to have been as the workers are now.
            # What came before a restart is not known, and may have kept all of them busy.
            all_busy = backlog.serving / job_seconds
            self._add(self.span, all_busy if self._restarted else max(completing, min(arrivals or 0.0, all_busy)))
        self._add(backlog.elapsed, completing + backlog.growth if arrivals is None else arrivals)
        self.workers = max(0.0, self._messages / self._seconds * job_seconds)

    def worth_keeping(self, depth: float, busy_pods: int | None) -> int:
        """The workers to keep for jobs that have not come yet. Load that is over must not pass for arrivals."""
        if not self.sure:
            return round(self.workers)
        # Where the busy pods are seen too, one spare is enough. Otherwise, as many as chance could have left idle.
        return round(min(self.workers, (sqrt(depth + 1) + 1) ** 2 if busy_pods is None else depth + 1))

    def for_stall_check(self, now: float, backlog: Backlog, arrivals: float | None) -> Sample | None:
        """The samples of a backlog joined into one, once they cover enough jobs."""
        parts = self._unchecked
        if parts and parts[-1][1].at < now - 2 * backlog.elapsed:
            parts.clear()
        parts.append((backlog.elapsed, Sample(now, backlog.serving, backlog.growth, arrivals)))
        seconds = sum(elapsed for elapsed, _ in parts)
        if seconds < _STALL_SAMPLE * self.span:
            return None
        self._unchecked = []
        return Sample(
            at=now,
            serving=sum(elapsed * part.serving for elapsed, part in parts) / seconds,
            growth=sum(elapsed * part.growth for elapsed, part in parts) / seconds,
            arrivals=None if arrivals is None else sum(each * (part.arrivals or 0.0) for each, part in parts) / seconds,
        )

    def _busy(self, backlog: Backlog, busy_pods: int | None) -> float:
        if self.in_depth:
            return min(backlog.mean_depth, backlog.serving)
        if backlog.depth:
            return backlog.serving
        # Under random arrivals, a queue stays empty when about the square root of the workers are idle.
        return backlog.serving - sqrt(backlog.serving) if busy_pods is None else busy_pods

    def _add(self, seconds: float, rate: float) -> None:
        self._arrivals.append((seconds, rate))
        self._seconds += seconds
        self._messages += seconds * rate
        while (excess := self._seconds - self.span) > 0:
            seconds, rate = self._arrivals.popleft()
            if seconds > excess:
                self._arrivals.appendleft((seconds - excess, rate))
                self._seconds, self._messages = self.span, self._messages - excess * rate
            else:
                self._seconds, self._messages = self._seconds - seconds, self._messages - seconds * rate

    def _weigh(self, situation: Situation, backlog: Backlog, arrivals: float | None, job_seconds: float) -> None:
        depth, in_jobs = backlog.depth, backlog.elapsed / job_seconds
        if backlog.growth > 0:
            self._rose_at = situation.now
        if depth == 0:
            self._empty_at = situation.now
        evidence = 0.0
        added, self._serving = backlog.ready - self._serving, backlog.ready
        arriving = min((arrivals or 0.0) * job_seconds, self.workers)
        if 2 * depth < (situation.busy_pods or 0):
            evidence = -1.0
        elif -backlog.growth * backlog.elapsed >= added > max(1.0, 2 * backlog.serving * in_jobs):
            # The depth fell as soon as new workers took jobs, and by more than can have ended.
            evidence = -1.0
        elif depth == 0 and backlog.growth < 0:
            evidence = -1.0 if situation.now - self._rose_at < _WAITED_ONLY * job_seconds else 0.0
        elif depth < arriving - _STANDARD_DEVIATIONS * sqrt(arriving):
            evidence = -in_jobs
        elif 0 < depth <= backlog.serving and situation.now - self._empty_at > _WAITED_ONLY * job_seconds:
            evidence = in_jobs
        self._evidence = max(-_SURE, min(_SURE, self._evidence + evidence))
