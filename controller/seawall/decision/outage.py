"""An outage is not demand: what an incident, and the recovery from it, do to the count.

Connections and queue depth swell when a dependency slows, so here they are "pressure". Request rate, forecasts and
schedules do not, and are "traffic".
"""

from collections import deque
from math import inf

from seawall.decision.outcome import DEMANDS, Cause, Choice
from seawall.decision.phrase import Phrase

_RUN_UP = 120.0
_INCIDENT_STEP_EVERY = 60.0
_RECOVERY_STEP_EVERY = 30.0


class Outage:
    """Remembers the count from before an incident, and paces what pressure may add."""

    __slots__ = ("_next_step", "_run_up", "_taking_back", "baseline", "recovering", "wake")

    def __init__(self, *, baseline: int | None, recovering: bool) -> None:
        self.baseline = baseline
        """The count from before the incident. None outside one."""
        self.recovering = recovering
        self.wake = inf
        self._run_up: deque[tuple[float, int]] = deque()
        """When pressure raised the count, and from what."""
        self._taking_back = False
        self._next_step: float | None = None

    def pressure_added(self, now: float, before: int) -> None:
        if self.baseline is not None:
            self._next_step = now + _INCIDENT_STEP_EVERY
            return
        if self.recovering:
            self._next_step = now + _RECOVERY_STEP_EVERY
        self._forget_before(now - _RUN_UP)
        self._run_up.append((now, before))

    def overruled(self) -> None:
        """Someone else has raised the count, and that is not Seawall's to take back."""
        self._run_up.clear()
        self._taking_back = False

    def begin(self, now: float, count: int) -> None:
        self._forget_before(now - _RUN_UP)
        # One pod stays, since with none no breaker could be seen to close.
        self.baseline = min(count, max(1, self._run_up[0][1])) if self._run_up else count
        self._run_up.clear()
        self._taking_back, self.recovering = True, False
        self._next_step = now + _INCIDENT_STEP_EVERY

    def end(self, now: float) -> None:
        self.baseline, self._taking_back, self.recovering, self._next_step = None, False, True, now

    def during(self, now: float, choice: Choice, *, count: int, traffic: Choice, breaker: str) -> Choice:
        """`choice` is what the count would be with no incident."""
        baseline = self.baseline or 0
        self._taking_back = self._taking_back and count > max(baseline, traffic[0])
        if self._taking_back:
            self.wake = inf
            template = "breaker {} is open, so what connections or backlog added in the run-up is taken back: {}"
            why = Phrase("the count was {} before", baseline) if baseline >= traffic[0] else traffic[2]
            return max(baseline, traffic[0]), Cause.OUTAGE, Phrase(template, breaker, why)
        ceiling = max(baseline, traffic[0], self._ceiling(now, count, max(1, count // 10), _INCIDENT_STEP_EVERY))
        if choice[0] > ceiling:
            template = "{}, but breaker {} is open, so connections and backlog add at most a tenth a minute"
            why = Phrase(template, choice[2], breaker)
            return ceiling, Cause.OUTAGE, Phrase("{}; {}", traffic[2], why) if ceiling == traffic[0] else why
        if choice[0] < baseline or (choice[0] == baseline and choice[1] not in DEMANDS):
            template = "breaker {} is open, so the count stays at the {} from before the incident"
            return baseline, Cause.OUTAGE, Phrase(template, breaker, baseline)
        return choice

    def after(self, now: float, choice: Choice, *, count: int, traffic: Choice) -> Choice:
        """Grow by half at a time until demand is met, so that the backlog does not knock the dependency over."""
        ceiling = max(traffic[0], self._ceiling(now, count, max(1, count // 2), _RECOVERY_STEP_EVERY))
        if choice[0] <= ceiling:
            return choice
        template = "{}, but the dependency has just recovered, so the count grows by half every 30s"
        return ceiling, Cause.RECOVERY, Phrase(template, choice[2])

    def _ceiling(self, now: float, count: int, step: int, every: float) -> int:
        if self._next_step is None:
            self._next_step = now + every
        self.wake = self._next_step if now < self._next_step else inf
        return count if now < self._next_step else count + step

    def _forget_before(self, start: float) -> None:
        while self._run_up and self._run_up[0][0] < start:
            self._run_up.popleft()
