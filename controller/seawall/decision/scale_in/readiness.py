"""What a workload's pods tell: how long they take to start, and when they are in no state to lose any."""

from math import inf

from seawall.decision.inputs import Workload
from seawall.decision.outcome import Cause, Hold
from seawall.decision.phrase import Phrase

_LONGEST_HOLD = 600.0
_LONGEST_STARTUP = 900.0
_USUAL_STARTUP = 60.0
_STARTUP_WEIGHT = 0.3


class Readiness:
    """Follows the ready count and rollouts."""

    __slots__ = (
        "_awaited",
        "_collapse",
        "_progressed_at",
        "_replicas",
        "_rollout_stages",
        "_workload",
        "hold",
        "most_ready",
        "observed_startup",
        "wake",
    )

    def __init__(self, *, served: bool, startup: float | None) -> None:
        self.hold: Hold | None = None
        """Why no replica may go now."""
        self.wake = inf
        self.most_ready = int(served)
        """The most of today's replicas that have been ready at once."""
        self.observed_startup = startup
        self._workload: Workload | None = None
        self._replicas: int | None = None
        self._awaited: tuple[float, int] | None = None
        self._collapse: tuple[float, bool] | None = None
        """When most pods became unready, and whether a rollout was under way."""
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
            self._collapse = None
            return
        since, in_rollout = self._collapse = self._collapse or (now, bool(self._rollout_stages))
        until = since + _LONGEST_HOLD if ready or in_rollout else inf
        if now < until:
            why = Phrase("only {} of {} pods are still ready, so low load may be an outage", ready, replicas)
            self.hold, self.wake = Hold(Cause.UNREADY, why), min(self.wake, until)

    def _time_startup(self, now: float, replicas: int, ready: int) -> None:
        """From a scale-out with every pod ready, until half of the added pods are too."""
        before = self._replicas
        if self._awaited is None and before is not None and replicas > before <= ready:
            self._awaited = now, (before + replicas + 1) // 2
        if self._awaited is None:
            return
        since, count = self._awaited
        if ready >= count and now - since <= _LONGEST_STARTUP:
            known = now - since if self.observed_startup is None else self.observed_startup
            self.observed_startup = known + _STARTUP_WEIGHT * (now - since - known)
        if ready >= count or replicas < count:
            self._awaited = None
