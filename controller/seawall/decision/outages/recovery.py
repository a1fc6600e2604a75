"""An outage is not demand: what an incident, and the recovery from it, do to the count.

Connections and queue depth swell when a dependency slows, so here they are "pressure". Request rate, forecasts and
schedules do not, and are "traffic".
"""

from enum import Enum, auto
from math import inf
from typing import NamedTuple

from seawall.decision.outages.memory import OutageMemory
from seawall.decision.outages.relapses import QUICK, Relapses
from seawall.decision.outages.run_up import RunUp
from seawall.decision.outcome import DEMANDS, Cause, Choice, OpenQuota
from seawall.decision.phrase import Phrase, Span

_LONGEST_HOLD = 3600.0
"""After this long in one incident, low load is the new normal, and no longer a dip before a rebound."""
_MOST_PRESSURE_PERCENT = 50
"""All that pressure may add in one incident. Connections that stay swollen would otherwise add without end."""
_LONGEST_BLIND_RECOVERY = 600.0
"""A signal with no data may have demand that is not met yet, so the ramp waits this long for it."""


def _raised(count: int, percent: int) -> int:
    return count + max(1, count * percent // 100)


class Pace(NamedTuple):
    """How fast pressure may add replicas."""

    percent: int
    every: float

    def step_from(self, count: int) -> int:
        return _raised(count, self.percent)

    @property
    def why(self) -> Phrase:
        return Phrase("{}% every {}", self.percent, Span(self.every))


_INCIDENT_PACE = Pace(percent=10, every=60.0)
"""Some of the pressure may be real load, so it is not shut out altogether."""
_RECOVERY_PACE = Pace(percent=50, every=30.0)
"""A backlog that is let loose at once knocks the dependency over again."""


class OutageState(Enum):
    """What a policy's incidents are doing to its count.

    NONE, PROBATION, RECOVERING     -> TAKING_BACK  an incident begins
    TAKING_BACK                     -> HOLDING      the run-up is gone, or someone else set the count
    HOLDING                         -> TAKING_BACK  a write from before the incident lands late
    HOLDING                         -> PROLONGED    the incident has lasted for an hour
    TAKING_BACK, HOLDING, PROLONGED -> RECOVERING   the last incident ends
    TAKING_BACK, HOLDING, PROLONGED -> PROBATION    it ends, and there have been relapses
    PROBATION                       -> RECOVERING   no breaker has opened for the whole probation
    RECOVERING                      -> NONE         demand is met, or the ramp's steps go unused
    """

    NONE = auto()
    TAKING_BACK = auto()
    HOLDING = auto()
    PROLONGED = auto()
    """Pressure is still limited, but low load may remove replicas."""
    PROBATION = auto()
    """The incident is over, but its limits stay on."""
    RECOVERING = auto()


def _remembered(memory: OutageMemory) -> OutageState:
    if memory.baseline is not None:
        return OutageState.PROLONGED if memory.prolonged else OutageState.HOLDING
    if memory.recovering:
        return OutageState.PROBATION if memory.relapses else OutageState.RECOVERING
    return OutageState.NONE


class Outage:
    """Remembers the count from before an incident, and paces what pressure may add."""

    __slots__ = ("_held_back", "_next_step", "_since", "_was_blind", "baseline", "relapses", "run_up", "state", "wake")

    def __init__(self, memory: OutageMemory) -> None:
        self.state = _remembered(memory)
        self.baseline = memory.baseline
        """The count from before the incident. None outside one."""
        self.run_up = RunUp(memory.run_up)
        self.relapses = Relapses(memory.relapses)
        self.wake = inf
        self._was_blind = False
        self._held_back = False
        """The probation is keeping replicas from being added."""
        self._next_step: float | None = None
        self._since: float | None = None
        """When the incident began, or once it is over, when it ended."""

    @property
    def floor(self) -> int:
        """What low load may not take away. One pod always stays, since with none no breaker could be seen to close."""
        baseline = self.baseline or 0
        return min(1, baseline) if self.state is OutageState.PROLONGED else baseline

    def pressure_added(self, now: float, before: int) -> None:
        if self.baseline is None:
            self.run_up.pressure_added(now, before)
            self._next_step = now + (_INCIDENT_PACE if self.state is OutageState.PROBATION else _RECOVERY_PACE).every
        elif self.state is not OutageState.PROLONGED and self._next_step is not None and now < self._next_step:
            # No step was due, so this write was already under way when the breaker opened.
            self.state = OutageState.TAKING_BACK
        else:
            self._next_step = now + _INCIDENT_PACE.every

    def overruled(self) -> None:
        """The count is someone else's, and that is not Seawall's to take back."""
        self.run_up.clear()
        if self.state is OutageState.TAKING_BACK:
            self.state = OutageState.HOLDING

    def begin(self, now: float, count: int, quota: OpenQuota | None) -> None:
        self.run_up.follow(now, 0)
        before = self.run_up.without_pressure
        self.baseline = count if before is None else min(count, max(1, before))
        self.run_up.clear()
        over_quota = quota is not None and quota.replicas < count
        self.relapses.incident_began(now, costly=self.baseline < count or over_quota or self._held_back)
        self._held_back = False
        self.state, self._since, self._next_step = OutageState.TAKING_BACK, now, now + _INCIDENT_PACE.every

    def end(self, now: float) -> None:
        self.relapses.incident_ended(now)
        self.relapses.forget_old(now)
        self.baseline, self._since = None, now
        if self.relapses.count:
            self.state, self._next_step = OutageState.PROBATION, now + _INCIDENT_PACE.every
        else:
            self.state, self._next_step = OutageState.RECOVERING, now

    def during(self, now: float, choice: Choice, *, count: int, traffic: Choice, breaker: str, unsure: bool) -> Choice:
        """`choice` is the count with no incident. While it is `unsure` what traffic needs, the take-back waits."""
        baseline = self.baseline or 0
        needed = max(baseline, traffic.replicas)
        if self.state is OutageState.TAKING_BACK and count <= (baseline if unsure else needed):
            self.state = OutageState.HOLDING
        if self.state is OutageState.TAKING_BACK and not unsure:
            self.wake = inf
            template = "breaker {} is open, so what connections, backlog or full pods just added is taken back: {}"
            why = Phrase("without that the count is {}", baseline) if baseline >= traffic.replicas else traffic.why
            return Choice(needed, Cause.OUTAGE, Phrase(template, breaker, why))
        self.wake = inf
        if self.state is OutageState.HOLDING and self._has_lasted(now, _LONGEST_HOLD):
            self.state = OutageState.PROLONGED
        # A relapse adds nothing, since what it added would be in the next one's baseline.
        most = baseline if self.relapses.count else _raised(baseline, _MOST_PRESSURE_PERCENT)
        ceiling = max(needed, count, min(most, self._paced(now, count, _INCIDENT_PACE)))
        if choice.replicas > ceiling:
            if count < most:
                limit = Phrase("add at most {}", _INCIDENT_PACE.why)
            else:
                limit = Phrase("may not raise the count above {}", most)
            why = Phrase("{}, but breaker {} is open, so connections and backlog {}", choice.why, breaker, limit)
            return _limited(ceiling, Cause.OUTAGE, why, traffic)
        floor = self.floor
        if choice.replicas < floor or (choice.replicas == floor and choice.cause not in DEMANDS):
            if floor < baseline:
                return Choice(floor, Cause.OUTAGE, Phrase("breaker {} is open, so 1 replica stays to test it", breaker))
            template = "breaker {} is open, so the count stays at the {} from before the incident"
            return Choice(floor, Cause.OUTAGE, Phrase(template, breaker, floor))
        return choice

    def on_probation(self, now: float, choice: Choice, *, count: int, traffic: Choice, quota: int | None) -> Choice:
        """Keep the incident's limits on. Once the probation is over, the state changes and `choice` is untouched."""
        self.wake, self._held_back, probation = inf, False, self.relapses.probation
        if self._has_lasted(now, probation):
            self.state, self._next_step = OutageState.RECOVERING, now
            return choice
        ceiling = max(traffic.replicas, self._paced(now, count, _INCIDENT_PACE))
        # The quota costs real traffic, so it stays on only while the replicas would be started for nothing.
        if quota is not None and self._has_lasted(now, QUICK):
            quota = None
        self._held_back = choice.replicas > (ceiling if quota is None else min(ceiling, quota))
        if not self._held_back:
            return choice
        template = "{}, but a breaker keeps opening, so until {} after its last incident {}"
        if quota is not None and quota <= ceiling:
            limit = Phrase("its whenOpen.maxReplicas of {} still applies", quota)
            return Choice(quota, Cause.OPEN_QUOTA, Phrase(template, choice.why, Span(QUICK), limit))
        limit = Phrase("connections and backlog add at most {}", _INCIDENT_PACE.why)
        return _limited(ceiling, Cause.RECOVERY, Phrase(template, choice.why, Span(probation), limit), traffic)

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
        self.wake = over if now < over else inf
        met = min(choice.replicas, most) <= count and not blind
        if met or now >= over:
            self.state = OutageState.NONE
            return choice
        ceiling = max(traffic.replicas, self._paced(now, count, _RECOVERY_PACE))
        if choice.replicas <= ceiling:
            return choice
        template = "{}, but the dependency has just recovered, so the count grows by at most {}"
        return Choice(ceiling, Cause.RECOVERY, Phrase(template, choice.why, _RECOVERY_PACE.why))

    def _has_lasted(self, now: float, seconds: float) -> bool:
        """Whether the incident, or the time since it, has. After a restart it counts as just begun."""
        if self._since is None:
            self._since = now
        if now >= self._since + seconds:
            return True
        self.wake = min(self.wake, self._since + seconds)
        return False

    def _paced(self, now: float, count: int, pace: Pace) -> int:
        """The most that pressure may raise the count to now."""
        due = self._due(now, pace)
        if now >= due:
            return pace.step_from(count)
        self.wake = min(self.wake, due)
        return count

    def _due(self, now: float, pace: Pace) -> float:
        """When pressure may next add. After a restart, the last step counts as just taken."""
        if self._next_step is None:
            self._next_step = now + pace.every
        return self._next_step


def _limited(ceiling: int, cause: Cause, why: Phrase, traffic: Choice) -> Choice:
    return Choice(ceiling, cause, Phrase("{}; {}", traffic.why, why) if ceiling == traffic.replicas else why)
