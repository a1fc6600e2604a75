"""An outage is not demand: what an incident, and the recovery from it, do to the count.

Connections and queue depth swell when a dependency slows, so here they are "pressure". Request rate, forecasts and
schedules do not, and are "traffic".
"""

from enum import Enum, auto
from math import inf
from typing import NamedTuple

from seawall.decision.outcome import DEMANDS, Cause, Choice
from seawall.decision.phrase import Phrase, Span

_RUN_UP = 120.0
"""Breakers open late. What pressure added in this many seconds before one opened was the outage too."""
_LONGEST_BLIND_RECOVERY = 600.0
"""A signal with no data may have demand that is not met yet, so the ramp waits this long for it."""


class Pace(NamedTuple):
    """How fast pressure may add replicas."""

    percent: int
    every: float

    def step_from(self, count: int) -> int:
        return count + max(1, count * self.percent // 100)

    @property
    def why(self) -> Phrase:
        return Phrase("{}% every {}", self.percent, Span(self.every))


_INCIDENT_PACE = Pace(percent=10, every=60.0)
"""Some of the pressure may be real load, so it is not shut out altogether."""
_RECOVERY_PACE = Pace(percent=50, every=30.0)
"""A backlog that is let loose at once knocks the dependency over again."""


class Addition(NamedTuple):
    """A rise of the count that pressure caused."""

    at: float
    without: int
    """The count before it, or the most that traffic has needed since if that is more."""


class RunUp:
    """The count as it would be if pressure had added nothing lately."""

    __slots__ = ("_additions", "_remembered")

    def __init__(self, remembered: int | None) -> None:
        self._remembered = remembered
        self._additions: list[Addition] = []

    @property
    def without_pressure(self) -> int | None:
        """None if it has added nothing."""
        return self._additions[0].without if self._additions else self._remembered

    def pressure_added(self, now: float, before: int) -> None:
        self._additions.append(Addition(now, before))

    def follow(self, now: float, traffic: int) -> None:
        if self._remembered is not None:
            self._additions, self._remembered = [Addition(now, self._remembered)], None
        if self._additions:
            recent = (each for each in self._additions if each.at >= now - _RUN_UP)
            self._additions = [each if each.without >= traffic else Addition(each.at, traffic) for each in recent]

    def clear(self) -> None:
        self._additions, self._remembered = [], None


class OutageState(Enum):
    """What a policy's incidents are doing to its count.

    NONE, RECOVERING      -> TAKING_BACK  an incident begins
    TAKING_BACK           -> HOLDING      the run-up is gone, or someone else set the count
    HOLDING               -> TAKING_BACK  a write from before the incident lands late
    TAKING_BACK, HOLDING  -> RECOVERING   the last incident ends
    RECOVERING            -> NONE         demand is met, or the ramp's steps go unused
    """

    NONE = auto()
    TAKING_BACK = auto()
    HOLDING = auto()
    RECOVERING = auto()


class Outage:
    """Remembers the count from before an incident, and paces what pressure may add."""

    __slots__ = ("_next_step", "_was_blind", "baseline", "run_up", "state", "wake")

    def __init__(self, *, baseline: int | None, recovering: bool, run_up: int | None) -> None:
        self.baseline = baseline
        """The count from before the incident. None outside one."""
        if baseline is not None:
            self.state = OutageState.HOLDING
        else:
            self.state = OutageState.RECOVERING if recovering else OutageState.NONE
        self.run_up = RunUp(run_up)
        self.wake = inf
        self._was_blind = False
        self._next_step: float | None = None

    def pressure_added(self, now: float, before: int) -> None:
        if self.baseline is None:
            self.run_up.pressure_added(now, before)
            self._next_step = now + _RECOVERY_PACE.every
        elif self._next_step is not None and now < self._next_step:
            # No step was due, so this write was already under way when the breaker opened.
            self.state = OutageState.TAKING_BACK
        else:
            self._next_step = now + _INCIDENT_PACE.every

    def overruled(self) -> None:
        """The count is someone else's, and that is not Seawall's to take back."""
        self.run_up.clear()
        if self.state is OutageState.TAKING_BACK:
            self.state = OutageState.HOLDING

    def begin(self, now: float, count: int) -> None:
        self.run_up.follow(now, 0)
        before = self.run_up.without_pressure
        # One pod stays, since with none no breaker could be seen to close.
        self.baseline = count if before is None else min(count, max(1, before))
        self.run_up.clear()
        self.state, self._next_step = OutageState.TAKING_BACK, now + _INCIDENT_PACE.every

    def end(self, now: float) -> None:
        self.state, self.baseline, self._next_step = OutageState.RECOVERING, None, now

    def during(self, now: float, choice: Choice, *, count: int, traffic: Choice, breaker: str, unsure: bool) -> Choice:
        """`choice` is the count with no incident. While it is `unsure` what traffic needs, the take-back waits."""
        baseline = self.baseline or 0
        needed = max(baseline, traffic.replicas)
        if self.state is OutageState.TAKING_BACK and count <= (baseline if unsure else needed):
            self.state = OutageState.HOLDING
        if self.state is OutageState.TAKING_BACK and not unsure:
            self.wake = inf
            template = "breaker {} is open, so the replicas that connections or backlog just added are taken back: {}"
            why = Phrase("without them the count is {}", baseline) if baseline >= traffic.replicas else traffic.why
            return Choice(needed, Cause.OUTAGE, Phrase(template, breaker, why))
        due = self._due(now, _INCIDENT_PACE)
        self.wake = due if now < due else inf
        ceiling = max(needed, count if now < due else _INCIDENT_PACE.step_from(count))
        if choice.replicas > ceiling:
            template = "{}, but breaker {} is open, so connections and backlog add at most {}"
            why = Phrase(template, choice.why, breaker, _INCIDENT_PACE.why)
            return Choice(
                ceiling, Cause.OUTAGE, Phrase("{}; {}", traffic.why, why) if ceiling == traffic.replicas else why
            )
        if choice.replicas < baseline or (choice.replicas == baseline and choice.cause not in DEMANDS):
            template = "breaker {} is open, so the count stays at the {} from before the incident"
            return Choice(baseline, Cause.OUTAGE, Phrase(template, breaker, baseline))
        return choice

    def after(self, now: float, choice: Choice, *, count: int, traffic: Choice, most: int, blind: bool) -> Choice:
        """Grow in steps until demand is met.

        A step that goes unused for two more ends the ramp too, since something else is then setting the count. While a
        signal is `blind` its demand may be unmet, and that takes longer.
        """
        due = self._due(now, _RECOVERY_PACE)
        if self._was_blind and not blind:
            due = self._next_step = max(due, now)
        self._was_blind = blind
        over = due + (_LONGEST_BLIND_RECOVERY if blind else 2 * _RECOVERY_PACE.every)
        self.wake = due if now < due else over if now < over else inf
        met = min(choice.replicas, most) <= count and not blind
        if met or now >= over:
            self.state = OutageState.NONE
            return choice
        ceiling = max(traffic.replicas, count if now < due else _RECOVERY_PACE.step_from(count))
        if choice.replicas <= ceiling:
            return choice
        template = "{}, but the dependency has just recovered, so the count grows by at most {}"
        return Choice(ceiling, Cause.RECOVERY, Phrase(template, choice.why, _RECOVERY_PACE.why))

    def _due(self, now: float, pace: Pace) -> float:
        """When pressure may next add. After a restart, the last step counts as just taken."""
        if self._next_step is None:
            self._next_step = now + pace.every
        return self._next_step
