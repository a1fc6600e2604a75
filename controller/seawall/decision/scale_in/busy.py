"""Running work is not thrown away: a scale-in removes the least busy pods, and waits while every pod has a job."""

from itertools import takewhile
from math import inf

from seawall.decision.inputs import PodWork
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase


class BusyPods:
    """One answer to busyPodsQuery. A pod whose work is not known counts as busier than any other."""

    def __init__(self, now: float, answer: PodWork, earlier: "BusyPods | None") -> None:
        self._answer = answer
        self.problem = answer.problem or ("the last answer is too old" if now >= answer.fresh_until else "")
        self.wake = inf if self.problem else answer.fresh_until
        self._work = {
            pod: inf if self.problem or work is None or not work >= 0 else work for pod, work in answer.by_pod.items()
        }
        before = earlier._idle_since if earlier else {}
        self._idle_since: dict[str, float] = {pod: before.get(pod, now) for pod, work in self._work.items() if not work}

    @property
    def count(self) -> int | None:
        """How many pods are seen to have work."""
        return None if self.problem else sum(0 < work < inf for work in self._work.values())

    def in_order(self) -> list[str]:
        """The pods, starting with the one that should go first."""
        if self._answer.by_ordinal:
            return list(reversed(self._work))
        # Most brokers give the next job to the worker that has waited longest, so the one that just finished is safest.
        return sorted(self._work, key=lambda pod: (self._work[pod], -self._idle_since.get(pod, 0.0)))

    def spare_jobs(self, choice: Choice, count: int) -> Choice:
        """Let a scale-in remove only pods that have no job."""
        idle = sum(1 for _ in takewhile(lambda pod: self._work[pod] == 0, self.in_order()))
        lowest = count if self.problem else min(count, len(self._work) - idle)
        if choice.replicas >= lowest:
            return choice
        if lowest < count:
            return Choice(lowest, choice.cause, Phrase("{}; only {} pods are idle", choice.why, idle))
        return Choice(count, Cause.BUSY, Phrase("holding at {}: {} ({})", count, self._why_none_is_idle(), choice.why))

    def _why_none_is_idle(self) -> Phrase:
        if self.problem:
            return Phrase("busyPodsQuery has no data, so every pod counts as busy: {}", self.problem)
        if self._answer.by_ordinal:
            return Phrase("the next pod to go, {}, is busy", self.in_order()[0])
        if unknown := sum(work == inf for work in self._work.values()):
            return Phrase("every pod is busy, including {} that busyPodsQuery has no series for", unknown)
        return Phrase("every pod is busy")
