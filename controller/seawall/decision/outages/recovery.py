"""An outage is not demand: what an incident, and the recovery from it, do to the count.

Connections and queue depth swell when a dependency slows, so here they are "pressure". Request rate, forecasts and
schedules do not, and are "traffic".
"""

from math import inf

from seawall.decision.outcome import DEMANDS, Cause, Choice
from seawall.decision.phrase import Phrase

_RUN_UP = 120.0
_INCIDENT_STEP_EVERY = 60.0
_RECOVERY_STEP_EVERY = 30.0
_LONGEST_BLIND_RECOVERY = 600.0


class RunUp:
    """The count as it would be if pressure had added nothing lately."""

    __slots__ = ("_additions", "_remembered")

    def __init__(self, remembered: int | None) -> None:
        self._remembered = remembered
        self._additions: list[tuple[float, int]] = []
        """When pressure raised the count, and from what, or the most that traffic has needed since if that is more."""

    @property
    def without_pressure(self) -> int | None:
        """None if it has added nothing."""
        return self._additions[0][1] if self._additions else self._remembered

    def pressure_added(self, now: float, before: int) -> None:
        self._additions.append((now, before))

    def follow(self, now: float, traffic: int) -> None:
        if self._remembered is not None:
            self._additions, self._remembered = [(now, self._remembered)], None
        if self._additions:
            self._additions = [(at, max(count, traffic)) for at, count in self._additions if at >= now - _RUN_UP]

    def clear(self) -> None:
        self._additions, self._remembered = [], None


class Outage:
    """Remembers the count from before an incident, and paces what pressure may add."""

    __slots__ = ("_next_step", "_taking_back", "_was_blind", "baseline", "recovering", "run_up", "wake")

    def __init__(self, *, baseline: int | None, recovering: bool, run_up: int | None) -> None:
        self.baseline = baseline
        """The count from before the incident. None outside one."""
        self.recovering = recovering
        self.run_up = RunUp(run_up)
        self.wake = inf
        self._taking_back = self._was_blind = False
        self._next_step: float | None = None

    def pressure_added(self, now: float, before: int) -> None:
        if self.baseline is None:
            self.run_up.pressure_added(now, before)
            self._next_step = now + _RECOVERY_STEP_EVERY
        elif self._next_step is not None and now < self._next_step:
            # No step was due, so this write was already under way when the breaker opened.
            self._taking_back = True
        else:
            self._next_step = now + _INCIDENT_STEP_EVERY

    def overruled(self) -> None:
        """The count is someone else's, and that is not Seawall's to take back."""
        self.run_up.clear()
        self._taking_back = False

    def begin(self, now: float, count: int) -> None:
        self.run_up.follow(now, 0)
        before = self.run_up.without_pressure
        # One pod stays, since with none no breaker could be seen to close.
        self.baseline = count if before is None else min(count, max(1, before))
        self.run_up.clear()
        self._taking_back, self.recovering = True, False
        self._next_step = now + _INCIDENT_STEP_EVERY

    def end(self, now: float) -> None:
        self.baseline, self._taking_back, self.recovering, self._next_step = None, False, True, now

    def during(self, now: float, choice: Choice, *, count: int, traffic: Choice, breaker: str, unsure: bool) -> Choice:
        """`choice` is the count with no incident. While it is `unsure` what traffic needs, the take-back waits."""
        baseline = self.baseline or 0
        self._taking_back = self._taking_back and count > (baseline if unsure else max(baseline, traffic.replicas))
        if self._taking_back and not unsure:
            self.wake = inf
            template = "breaker {} is open, so what connections or backlog added in the run-up is taken back: {}"
            why = Phrase("without it the count is {}", baseline) if baseline >= traffic.replicas else traffic.why
            return Choice(max(baseline, traffic.replicas), Cause.OUTAGE, Phrase(template, breaker, why))
        due = self._due(now, _INCIDENT_STEP_EVERY)
        self.wake = due if now < due else inf
        ceiling = max(baseline, traffic.replicas, count if now < due else count + max(1, count // 10))
        if choice.replicas > ceiling:
            template = "{}, but breaker {} is open, so connections and backlog add at most a tenth a minute"
            why = Phrase(template, choice.why, breaker)
            return Choice(
                ceiling, Cause.OUTAGE, Phrase("{}; {}", traffic.why, why) if ceiling == traffic.replicas else why
            )
        if choice.replicas < baseline or (choice.replicas == baseline and choice.cause not in DEMANDS):
            template = "breaker {} is open, so the count stays at the {} from before the incident"
            return Choice(baseline, Cause.OUTAGE, Phrase(template, breaker, baseline))
        return choice

    def after(self, now: float, choice: Choice, *, count: int, traffic: Choice, most: int, blind: bool) -> Choice:
        """Grow by half at a time until demand is met, so that the backlog does not knock the dependency over.

        A step that goes unused for two more ends the ramp too, since something else is then setting the count. While a
        signal is `blind` its demand may be unmet, and that takes longer.
        """
        due = self._due(now, _RECOVERY_STEP_EVERY)
        if self._was_blind and not blind:
            due = self._next_step = max(due, now)
        self._was_blind = blind
        over = due + (_LONGEST_BLIND_RECOVERY if blind else 2 * _RECOVERY_STEP_EVERY)
        met = min(choice.replicas, most) <= count and not blind
        self.recovering, self.wake = not met and now < over, due if now < due else over if now < over else inf
        ceiling = max(traffic.replicas, count if now < due else count + max(1, count // 2))
        if choice.replicas <= ceiling or not self.recovering:
            return choice
        template = "{}, but the dependency has just recovered, so the count grows by half every 30s"
        return Choice(ceiling, Cause.RECOVERY, Phrase(template, choice.why))

    def _due(self, now: float, every: float) -> float:
        """When pressure may next add. After a restart, the last step counts as just taken."""
        if self._next_step is None:
            self._next_step = now + every
        return self._next_step
