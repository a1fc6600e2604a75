"""One breaker's incident: from its opening, through half-open and trials of its flags, to recovery."""

from enum import Enum, auto
from math import inf

from seawall.api.breakers import Breaker
from seawall.decision.circuit import CLOSED, HALF_OPEN, OPEN, UNKNOWN
from seawall.decision.inputs import BreakerReading
from seawall.decision.outages.memory import IncidentMemory
from seawall.decision.outages.votes import TRIPPED, PodVotes, RatioCircuit, no_verdict
from seawall.decision.outcome import BreakerReport
from seawall.decision.phrase import Phrase, Span

_GIVE_UP_AFTER = 600.0
"""A lost metric, or a breaker that rests in half-open, must not keep an app degraded for ever."""
_LONGEST_TRIAL_WAIT = 900.0
"""The wait between trials doubles up to this, which bounds how late a recovery is noticed."""
_MOST_DOUBLINGS = 10
"""Enough to reach the longest wait. It keeps the power small in an incident of any length."""


class IncidentState(Enum):
    """Where a breaker's incident stands.

    NONE                  -> DEGRADED           the breaker opens or is half-open
    DEGRADED              -> ON_TRIAL           for `trialAfter`, no call was seen, or it was closed without evidence
    ON_TRIAL              -> TRIAL_PASSED       it closes with evidence, or is closed when `trialFor` is over
    ON_TRIAL              -> DEGRADED           calls fail, or it is not closed when `trialFor` is over
    TRIAL_PASSED          -> DEGRADED           it opens again
    any of those three    -> NONE               it has been closed with evidence for `recoverAfter`, or without for 10m
    any of those three    -> GAVE_UP_UNKNOWN    its state has been unknown for 10 minutes
    any of those three    -> GAVE_UP_HALF_OPEN  it has been half-open with no calls for 10 minutes
    GAVE_UP_UNKNOWN       -> NONE               it has a state again
    GAVE_UP_HALF_OPEN     -> NONE               it opens or closes

    New pods start closed and, while degraded, may make no call. So a closed breaker needs evidence: a pod that closed
    after it had tripped, calls that succeed, or a trial.
    """

    NONE = auto()
    DEGRADED = auto()
    ON_TRIAL = auto()
    """The flags are normal for a short time, so that the app makes calls."""
    TRIAL_PASSED = auto()
    """The flags stay normal. To degrade them again until the recovery would only flap."""
    GAVE_UP_UNKNOWN = auto()
    GAVE_UP_HALF_OPEN = auto()


_ACTIVE = (IncidentState.DEGRADED, IncidentState.ON_TRIAL, IncidentState.TRIAL_PASSED)
_NO_RECOVERY = "so Seawall ended the incident without seeing a recovery"
_WARNINGS = {
    IncidentState.GAVE_UP_UNKNOWN: f"its state was unknown for 10m, {_NO_RECOVERY}",
    IncidentState.GAVE_UP_HALF_OPEN: f"it was half-open with no calls for 10m, {_NO_RECOVERY}",
}


def _remembered(memory: IncidentMemory) -> IncidentState:
    if memory.active:
        return IncidentState.TRIAL_PASSED if memory.passed_trial else IncidentState.DEGRADED
    if memory.given_up:
        return IncidentState.GAVE_UP_UNKNOWN if memory.given_up == "unknown" else IncidentState.GAVE_UP_HALF_OPEN
    return IncidentState.NONE


class Incident:
    """Follows one breaker."""

    def __init__(self, breaker: Breaker, memory: IncidentMemory | None) -> None:
        memory = memory or IncidentMemory()
        self.breaker = breaker
        self.state = _remembered(memory)
        self.wake = -inf
        self._judge = RatioCircuit(breaker.failure_ratio) if breaker.failure_ratio else PodVotes(breaker.open_pod_share)
        self._reading: BreakerReading | None = None
        self._verdict = no_verdict("not read yet")
        self._doubt_since: float | None = None
        self._closed_since: float | None = None
        self._closed_for = 0.0
        self._proven = memory.passed_trial
        """Since the breaker was last tripped, there has been evidence that the dependency works."""
        self._trials = memory.trials
        self._trial_until = inf
        self._quiet_since: float | None = None
        self.report = self._report()

    @property
    def active(self) -> bool:
        return self.state in _ACTIVE

    @property
    def memory(self) -> IncidentMemory | None:
        match self.state:
            case IncidentState.NONE:
                return None
            case IncidentState.GAVE_UP_UNKNOWN:
                return IncidentMemory(given_up="unknown")
            case IncidentState.GAVE_UP_HALF_OPEN:
                return IncidentMemory(given_up="halfOpen")
        return IncidentMemory(active=True, trials=self._trials, passed_trial=self.state is IncidentState.TRIAL_PASSED)

    def see(self, now: float, reading: BreakerReading, *, rollout: bool) -> None:
        if rollout and isinstance(self._judge, PodVotes):
            self._judge.pods_are_replaced(now)
        if reading is self._reading and now < self.wake:
            return
        before = self._verdict
        if now >= reading.fresh_until:
            self._verdict = no_verdict(reading.problem or "the last answer is too old")
        elif reading is not self._reading or now >= before.wake:
            self._verdict = self._judge.judge(now, reading, incident=self.active)
        self._reading = reading
        self.wake = min(self._verdict.wake, reading.fresh_until if now < reading.fresh_until else inf)
        self._begin_if_tripped()
        if self.active:
            self._weigh_evidence()
            if self.breaker.when_open.flags:
                self._finish_trial(now)
                self._start_trial(now, just_closed=self._verdict.state is CLOSED and before.state is not CLOSED)
            ends = min(self._recovers_at(now), self._gives_up_at(now))
            if now >= ends:
                self._end()
            else:
                self.wake = min(self.wake, ends)
        self.report = self._report()

    def _begin_if_tripped(self) -> None:
        breaker = self._verdict.state
        if self.state is IncidentState.GAVE_UP_HALF_OPEN and breaker is HALF_OPEN:
            # A breaker that rests in half-open must not start the incident that was just given up on.
            return
        if breaker in TRIPPED and self.state is not IncidentState.ON_TRIAL:
            self.state = IncidentState.DEGRADED
        elif breaker is CLOSED and not self.active:
            self.state = IncidentState.NONE

    def _weigh_evidence(self) -> None:
        verdict = self._verdict
        if verdict.state in TRIPPED:
            self._proven = False
        elif verdict.state is CLOSED:
            # With no flags nothing holds the app's calls back, so it is on trial all the time.
            calls_as_usual = not (self.breaker.when_open.flags or verdict.silent or verdict.failing)
            self._proven = self._proven or verdict.working or calls_as_usual

    def _recovers_at(self, now: float) -> float:
        """Closed time adds up across a gap, or a dropped query now and then would put recovery off for ever."""
        breaker = self._verdict.state
        if breaker is CLOSED and self._proven:
            if self._closed_since is None:
                self._closed_since = now - self._closed_for
            return self._closed_since + self.breaker.recover_after
        if breaker in TRIPPED:
            self._closed_for = 0.0
        elif self._closed_since is not None:
            self._closed_for = now - self._closed_since
        self._closed_since = None
        return inf

    def _gives_up_at(self, now: float) -> float:
        breaker = self._verdict.state
        certain = self._proven if breaker is CLOSED else breaker is OPEN or self._verdict.calling
        if certain:
            self._doubt_since = None
            return inf
        if self._doubt_since is None:
            self._doubt_since = now
        return self._doubt_since + _GIVE_UP_AFTER

    def _finish_trial(self, now: float) -> None:
        if self.state is not IncidentState.ON_TRIAL:
            return
        closed, failing, over = self._verdict.state is CLOSED, self._verdict.failing, now >= self._trial_until
        if closed and (self._proven or (over and not failing)):
            self.state, self._proven = IncidentState.TRIAL_PASSED, True
        elif failing or over:
            self.state, self._quiet_since = IncidentState.DEGRADED, now
        else:
            self.wake = min(self.wake, self._trial_until)

    def _start_trial(self, now: float, *, just_closed: bool) -> None:
        """Most breakers leave open only when a call arrives, and a degraded app may make none."""
        breaker, rule = self._verdict.state, self.breaker.when_open
        if self._quiet_since is None or self._verdict.calling or self._proven or just_closed:
            self._quiet_since = now
        if self.state is not IncidentState.DEGRADED or breaker is UNKNOWN or self._proven:
            return
        wait = rule.trial_after * 2 ** (0 if breaker is CLOSED else min(self._trials, _MOST_DOUBLINGS))
        due = self._quiet_since + min(wait, max(rule.trial_after, _LONGEST_TRIAL_WAIT))
        if now >= due:
            self.state, self._trial_until = IncidentState.ON_TRIAL, now + rule.trial_for
            self._trials += 1
        self.wake = min(self.wake, self._trial_until if now >= due else due)

    def _end(self) -> None:
        breaker = self._verdict.state
        if breaker is CLOSED:
            self.state = IncidentState.NONE
        else:
            self.state = IncidentState.GAVE_UP_UNKNOWN if breaker is UNKNOWN else IncidentState.GAVE_UP_HALF_OPEN
        self._doubt_since = self._closed_since = self._quiet_since = None
        self._closed_for, self._trials, self._proven = 0.0, 0, False

    def _report(self) -> BreakerReport:
        breaker, detail = self._verdict.state, self._verdict.detail
        if self.state is IncidentState.ON_TRIAL:
            detail = Phrase("{}; its flags are normal for a trial, to see whether the dependency works", detail)
        elif self.active and breaker is CLOSED and not self._proven:
            detail = Phrase("{}; waiting for a call or a trial to show that the dependency works", detail)
        elif self.active and breaker is CLOSED:
            detail = Phrase(
                "{}; the incident ends once it has been closed for {}", detail, Span(self.breaker.recover_after)
            )
        return BreakerReport(
            name=self.breaker.name,
            state=breaker,
            incident=self.active,
            detail=detail,
            on_trial=self.state is IncidentState.ON_TRIAL,
            warning=_WARNINGS.get(self.state),
        )
