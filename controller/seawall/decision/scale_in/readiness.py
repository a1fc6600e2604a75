"""What a workload's pods tell: how long they take to start, and when they are in no state to lose any."""

from math import inf

from seawall.api.base import MAX_REPLICAS
from seawall.decision.inputs import Workload
from seawall.decision.outcome import Cause, Hold
from seawall.decision.phrase import Phrase

_LONGEST_HOLD = 600.0
"""A rollout or unready pods that stay as they are for this long may stay so for ever."""
_LONGEST_STARTUP = 900.0
"""Pods that took longer were stuck, which says nothing about the next ones."""
_USUAL_STARTUP = 60.0
_STARTUP_WEIGHT = 0.3
_OVERDUE_STARTUPS, _OVERDUE_SLACK = 2.0, 30.0
"""Pods are overdue when none has become ready for this many start-up times, and this many seconds more."""


class Readiness:
    """Follows the ready count and rollouts. `served` says that the workload had ready pods before a restart."""

    def __init__(self, *, served: bool, startup: float | None) -> None:
        self.hold: Hold | None = None
        """Why no replica may go now."""
        self.awaited = False
        """Some pods are not ready."""
        self.not_starting = False
        """They are overdue, or most pods have stopped being ready."""
        self.wake = inf
        # How many were ready before a restart is not known, so all are taken to have been.
        self.most_ready = MAX_REPLICAS if served else 0
        """The most of today's replicas that have been ready at once."""
        self.observed_startup = startup
        self._workload: Workload | None = None
        self._replicas: int | None = None
        self._timing: tuple[float, int] | None = None
        """When a scale-out began, and the ready count at which half of it has arrived."""
        self._waiting: tuple[float, int] | None = None
        """While pods are not ready: when the ready count last reached a new high, and that count."""
        self._collapsed_at: float | None = None
        self._collapse_has_rollout = False
        self._rollout_stages: set[int] = set()
        self._progressed_at = 0.0

    @property
    def startup(self) -> float:
        return _USUAL_STARTUP if self.observed_startup is None else self.observed_startup

    def see(self, now: float, workload: Workload) -> None:
        if now < self.wake and (workload is self._workload or workload == self._workload):
            return
        self._workload, self.hold, self.wake = workload, None, inf
        self._follow_rollout(now, workload.rollout)
        if workload.ready is not None:
            self._time_startup(now, workload.replicas, workload.ready)
            self._follow_readiness(now, workload.replicas, workload.ready)
            self._await_pods(now, workload.replicas, workload.ready)
        self._replicas = workload.replicas

    def _follow_rollout(self, now: float, stage: int | None) -> None:
        if stage is None:
            self._rollout_stages.clear()
            return
        if stage not in self._rollout_stages:
            self._rollout_stages.add(stage)
            self._progressed_at = now
        if now < self._progressed_at + _LONGEST_HOLD:
            self.hold, self.wake = (
                Hold(Cause.ROLLOUT, Phrase("a rollout is under way")),
                self._progressed_at + _LONGEST_HOLD,
            )

    def _follow_readiness(self, now: float, replicas: int, ready: int) -> None:
        """Pods that drop out of their Service take its traffic with them, which looks just like low load."""
        self.most_ready = min(replicas, max(self.most_ready, ready))
        if 2 * ready >= self.most_ready:
            self._collapsed_at, self._collapse_has_rollout = None, False
            return
        self._collapsed_at = self._collapsed_at or now
        self._collapse_has_rollout |= bool(self._rollout_stages)
        until = self._collapsed_at + _LONGEST_HOLD if ready or self._collapse_has_rollout else inf
        if now < until:
            why = Phrase("only {} of {} pods are still ready, so low load may be an outage", ready, replicas)
            self.hold, self.wake = Hold(Cause.UNREADY, why), min(self.wake, until)

    def _await_pods(self, now: float, replicas: int, ready: int) -> None:
        self.awaited, self.not_starting = ready < replicas, False
        if not self.awaited:
            self._waiting = None
            return
        if self._waiting is None or ready > self._waiting[1]:
            self._waiting = now, ready
        overdue = self._waiting[0] + _OVERDUE_STARTUPS * self.startup + _OVERDUE_SLACK
        self.not_starting = now >= overdue or self._collapsed_at is not None
        if now < overdue:
            self.wake = min(self.wake, overdue)

    def _time_startup(self, now: float, replicas: int, ready: int) -> None:
        """From a scale-out with every pod ready, until half of the added pods are too."""
        before = self._replicas
        if self._timing is None and before is not None and replicas > before <= ready:
            self._timing = now, (before + replicas + 1) // 2
        if self._timing is None:
            return
        since, count = self._timing
        if ready >= count and now - since <= _LONGEST_STARTUP:
            known = now - since if self.observed_startup is None else self.observed_startup
            self.observed_startup = known + _STARTUP_WEIGHT * (now - since - known)
        if ready >= count or replicas < count:
            self._timing = None
