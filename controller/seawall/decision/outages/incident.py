"""One breaker's incident: from its opening, through half-open and trials of its flags, to recovery."""

from math import inf
from typing import Literal

from seawall.api.breakers import Breaker
from seawall.decision.circuit import CLOSED, HALF_OPEN, OPEN, UNKNOWN
from seawall.decision.inputs import BreakerReading
from seawall.decision.outages.memory import IncidentMemory
from seawall.decision.outages.votes import TRIPPED, PodVotes, RatioCircuit, no_verdict
from seawall.decision.outcome import BreakerReport
from seawall.decision.phrase import Phrase, Span

_GIVE_UP_AFTER = 600.0
_LONGEST_TRIAL_WAIT = 900.0
_WARNINGS = {
    "unknown": "its state was unknown for 10m, so the incident was ended without a recovery being seen",
    "halfOpen": "it was half-open with no calls for 10m, so the incident was ended without a recovery being seen",
}


class Incident:
    """Follows one breaker."""

    def __init__(self, breaker: Breaker, memory: IncidentMemory | None) -> None:
        memory = memory or IncidentMemory()
        self.breaker = breaker
        self.active = memory.active
        self.wake = -inf
        self._judge = RatioCircuit(breaker.failure_ratio) if breaker.failure_ratio else PodVotes(breaker.open_pod_share)
        self._reading: BreakerReading | None = None
        self._verdict = no_verdict("not read yet")
        self._given_up: Literal["unknown", "halfOpen"] | None = memory.given_up
        self._doubt_since: float | None = None
        self._closed_since: float | None = None
        self._closed_for = 0.0
        self._trials = memory.trials
        self._passed_trial = memory.passed_trial
        self._trial_until: float | None = None
        self._quiet_since: float | None = None
        self.report = self._report()

    @property
    def on_trial(self) -> bool:
        return self._trial_until is not None

    @property
    def degrades(self) -> bool:
        """After a trial that closed the breaker, degrading again until the recovery would only flap."""
        return self.active and not self._passed_trial

    @property
    def memory(self) -> IncidentMemory | None:
        if not self.active and self._given_up is None:
            return None
        return IncidentMemory(
            active=self.active, trials=self._trials, passed_trial=self._passed_trial, given_up=self._given_up
        )

    def see(self, now: float, reading: BreakerReading) -> None:
        if reading is self._reading and now < self.wake:
            return
        before = self._verdict
        if now >= reading.fresh_until:
            self._verdict = no_verdict(reading.problem or "the last answer is too old")
        elif reading is not self._reading or now >= before.wake:
            self._verdict = self._judge.judge(now, reading, incident=self.active)
        self._reading = reading
        state = self._verdict.state
        self.wake = min(self._verdict.wake, reading.fresh_until if now < reading.fresh_until else inf)
        # A breaker that rests in half-open must not start the incident that was just given up on.
        if state in (OPEN, CLOSED) or (state is HALF_OPEN and self._given_up == "unknown"):
            self._given_up = None
        self.active = self.active or (state in TRIPPED and self._given_up is None)
        if self.active:
            if self.breaker.when_open.flags:
                self._run_trials(now, reopened=state is OPEN and before.state is HALF_OPEN)
            ends = min(self._recovers_at(now), self._gives_up_at(now))
            if now >= ends:
                self._end()
            else:
                self.wake = min(self.wake, ends)
        self.report = self._report()

    def _recovers_at(self, now: float) -> float:
        """Closed time adds up across a gap, or a dropped query now and then would put recovery off for ever."""
        state = self._verdict.state
        if state is CLOSED:
            if self._closed_since is None:
                self._closed_since = now - self._closed_for
            return self._closed_since + self.breaker.recover_after
        if state in TRIPPED:
            self._closed_for = 0.0
        elif self._closed_since is not None:
            self._closed_for = now - self._closed_since
        self._closed_since = None
        return inf

    def _gives_up_at(self, now: float) -> float:
        state, _, calling, _ = self._verdict
        if state in (OPEN, CLOSED) or calling:
            self._doubt_since = None
            return inf
        if self._doubt_since is None:
            self._doubt_since = now
        return self._doubt_since + _GIVE_UP_AFTER

    def _run_trials(self, now: float, *, reopened: bool) -> None:
        """Most breakers leave open only when a call arrives, and a degraded app may make none."""
        state, _, calling, _ = self._verdict
        rule = self.breaker.when_open
        if state in TRIPPED:
            self._passed_trial = False
        if self._trial_until is not None and (state is CLOSED or reopened or now >= self._trial_until):
            self._passed_trial, self._trial_until, self._quiet_since = state is CLOSED, None, now
        if self._quiet_since is None or calling or state is CLOSED:
            self._quiet_since = now
        due = self._quiet_since + min(
            rule.trial_after * 2 ** min(self._trials, 10), max(rule.trial_after, _LONGEST_TRIAL_WAIT)
        )
        if self._trial_until is None and state in TRIPPED and now >= due:
            self._trial_until = now + rule.trial_for
            self._trials += 1
        if self._trial_until is not None or state in TRIPPED:
            self.wake = min(self.wake, self._trial_until or due)

    def _end(self) -> None:
        state = self._verdict.state
        self._given_up = None if state is CLOSED else "unknown" if state is UNKNOWN else "halfOpen"
        self.active = self._passed_trial = False
        self._doubt_since = self._closed_since = self._trial_until = self._quiet_since = None
        self._closed_for, self._trials = 0.0, 0

    def _report(self) -> BreakerReport:
        state, detail, _, _ = self._verdict
        if self.on_trial:
            detail = Phrase("{}; its flags are normal for a trial, since no calls were being made", detail)
        elif self.active and state is CLOSED:
            detail = Phrase("{}; recovered once closed for {}", detail, Span(self.breaker.recover_after))
        warning = _WARNINGS[self._given_up] if self._given_up else None
        return BreakerReport(self.breaker.name, state, self.active, detail, self.on_trial, warning)
