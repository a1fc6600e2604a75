"""From a breaker's readings to its state over the whole workload."""

from collections import Counter
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from seawall.api.breakers import FailureRatio
from seawall.decision.circuit import CLOSED, HALF_OPEN, OPEN, UNKNOWN, BreakerState, Circuit
from seawall.decision.inputs import BreakerReading
from seawall.decision.phrase import Phrase

TRIPPED = (OPEN, HALF_OPEN)

_WAIT_TO_VOTE = 60.0
"""A pod that has been closed for this long has had its chance to trip."""
_WAIT_TO_VOTE_AFTER_RESTART = 300.0
"""After a restart in an incident, a closed pod may be new or may have recovered. By now it has been through trials."""
_FAILING_SHARE = 0.5
"""Calls count as failing from this share on. It is the usual threshold of breaker libraries."""


class Verdict(NamedTuple):
    state: BreakerState
    detail: Phrase
    calling: bool = False
    """There is a sign that the app makes calls."""
    failing: bool = False
    """There is a sign that calls fail now."""
    working: bool = False
    """There is a sign that the dependency works. A closed breaker alone is none: it may have seen no call."""
    silent: bool = False
    """Calls are counted, and there are none."""
    wake: float = inf


def no_verdict(problem: str) -> Verdict:
    return Verdict(UNKNOWN, Phrase("no data: {}", problem or "no series match"))


def _rate(value: float | None) -> float | None:
    return value if value is not None and 0 <= value < inf else None


class PodVotes:
    """A breaker in each pod. Every new pod starts closed, so its state counts only once it could have tripped."""

    def __init__(self, open_share: float) -> None:
        self._open_share = open_share
        self._states: Mapping[str, BreakerState] = {}
        self._voters: set[str] = set()
        self._closed_since: dict[str, float] = {}
        self._first_pods: set[str] | None = None
        """The pods of the first reading, whose age is not known."""
        self._recovered: set[str] = set()
        """The pods that have tripped in this incident, and then closed again."""
        self._replacing_until = -inf

    def pods_are_replaced(self, now: float) -> None:
        """A series that closes in a rollout, or just after it, may only be a new process under the old name."""
        self._replacing_until = now + _WAIT_TO_VOTE

    def judge(self, now: float, reading: BreakerReading, *, incident: bool) -> Verdict:
        pods = reading.pods
        if not pods or all(state is UNKNOWN for state in pods.values()):
            return no_verdict(reading.problem)
        wake = self._update_voters(now, pods, incident=incident)
        probed = any({state, self._states.get(pod)} == {OPEN, HALF_OPEN} for pod, state in pods.items())
        just_opened = any(state is OPEN and self._states.get(pod) in (CLOSED, HALF_OPEN) for pod, state in pods.items())
        self._note_recoveries(now, pods, incident=incident)
        self._states = pods
        votes = Counter(pods[pod] for pod in self._voters)
        tripped, voters = votes[OPEN] + votes[HALF_OPEN], len(self._voters)
        enough = self._open_share - 1e-9
        if tripped and tripped >= enough * (voters - votes[UNKNOWN]):
            state = OPEN if votes[OPEN] >= votes[HALF_OPEN] else HALF_OPEN
        else:
            state = CLOSED if tripped + votes[UNKNOWN] < enough * voters else UNKNOWN
        counts = (votes[OPEN], votes[HALF_OPEN], votes[CLOSED], votes[UNKNOWN], len(pods) - voters)
        names = ("open", "half-open", "closed", "with no series", "too new to count")
        detail = "pods: " + ", ".join(f"{count} {name}" for count, name in zip(counts, names, strict=True) if count)
        calls, failures = _rate(reading.calls), _rate(reading.failures)
        if not calls:
            calls_fail = False
        elif failures is None:
            calls_fail = votes[OPEN] > 0 and votes[HALF_OPEN] == votes[CLOSED] == 0
        else:
            calls_fail = failures >= _FAILING_SHARE * calls
        return Verdict(
            state=state,
            detail=Phrase(detail),
            calling=probed or just_opened or bool(calls),
            failing=just_opened or calls_fail,
            working=bool(self._recovered) or (bool(calls) and not calls_fail),
            silent=calls == 0,
            wake=wake,
        )

    def _note_recoveries(self, now: float, pods: Mapping[str, BreakerState], *, incident: bool) -> None:
        if not incident:
            self._recovered.clear()
            return
        closed = {pod for pod, state in pods.items() if state is CLOSED}
        self._recovered &= closed
        if now >= self._replacing_until:
            self._recovered.update(pod for pod in closed if self._states.get(pod) in TRIPPED)

    def _update_voters(self, now: float, pods: Mapping[str, BreakerState], *, incident: bool) -> float:
        """Decide who votes, and say when that will next change."""
        self._voters &= pods.keys()
        self._voters.update(pod for pod, state in pods.items() if state in TRIPPED)
        newcomers = [pod for pod, state in pods.items() if state is CLOSED and pod not in self._voters]
        self._closed_since = {pod: self._closed_since.get(pod, now) for pod in newcomers}
        if self._first_pods is None:
            self._first_pods = set(pods)
        # In an incident a degraded app may make no calls, so age proves nothing while an older pod can speak.
        outvoted = incident and any(pods[pod] is not UNKNOWN for pod in self._voters)
        for_first_pods, for_others = (_WAIT_TO_VOTE_AFTER_RESTART, inf) if outvoted else (0.0, _WAIT_TO_VOTE)
        votes_from = {
            pod: since + (for_first_pods if pod in self._first_pods else for_others)
            for pod, since in self._closed_since.items()
        }
        self._voters.update(pod for pod, at in votes_from.items() if now >= at)
        return min((at for at in votes_from.values() if now < at), default=inf)


class RatioCircuit:
    """The breaker that Seawall runs itself, from the rates of calls and of failures."""

    def __init__(self, rule: FailureRatio) -> None:
        self._window, self._threshold = rule.sampling_window, rule.threshold
        self._circuit = Circuit(
            threshold=rule.threshold,
            minimum_throughput=rule.minimum_throughput,
            sampling_window=rule.sampling_window,
            break_duration=rule.break_duration,
            half_open_trials=rule.half_open_trials,
        )
        self._counted_until: float | None = None

    def judge(self, now: float, reading: BreakerReading, *, incident: bool) -> Verdict:
        calls, failures = _rate(reading.calls), _rate(reading.failures)
        if calls is None or failures is None:
            return no_verdict(reading.problem)
        if self._counted_until is None and incident:
            self._circuit.trip(now)
        seconds = 1.0 if self._counted_until is None else min(now - self._counted_until, self._window)
        self._counted_until = now
        self._circuit.record(now, calls=calls * seconds, failures=min(failures, calls) * seconds)
        state = self._circuit.state(now)
        detail = Phrase("{} of {} calls a second fail", failures, calls)
        return Verdict(
            state=state,
            detail=detail,
            calling=calls > 0,
            failing=calls > 0 and failures >= self._threshold * calls,
            working=state is CLOSED,
            wake=self._circuit.half_opens_at if state is OPEN else inf,
        )
