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

_SEASONING = 60.0
"""A pod that has been closed for this long has had its chance to trip."""
_SEASONING_AFTER_RESTART = 300.0
"""After a restart in an incident, a closed pod may be new or may have recovered. By now it has been through trials."""


class Verdict(NamedTuple):
    state: BreakerState
    detail: Phrase
    calling: bool = False
    """There is a sign that calls reach the dependency."""
    wake: float = inf


def no_verdict(problem: str) -> Verdict:
    return Verdict(UNKNOWN, Phrase("no data: {}", problem or "no series match"))


def _rate(value: float | None) -> float | None:
    return value if value is not None and 0 <= value < inf else None


class PodVotes:
    """A breaker in each pod. Every new pod starts closed, so its word counts only once it could have tripped."""

    def __init__(self, open_share: float) -> None:
        self._open_share = open_share
        self._states: Mapping[str, BreakerState] = {}
        self._voters: set[str] = set()
        self._closed_since: dict[str, float] = {}
        self._founders: set[str] | None = None
        """The pods of the first reading, whose age is not known."""

    def judge(self, now: float, reading: BreakerReading, *, incident: bool) -> Verdict:
        pods = reading.pods
        if not pods or all(state is UNKNOWN for state in pods.values()):
            return no_verdict(reading.problem)
        wake = self._enrol(now, pods, incident=incident)
        probed = any({state, self._states.get(pod)} == {OPEN, HALF_OPEN} for pod, state in pods.items())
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
        return Verdict(state, Phrase(detail), probed or bool(_rate(reading.calls)), wake)

    def _enrol(self, now: float, pods: Mapping[str, BreakerState], *, incident: bool) -> float:
        """Decide who votes, and say when that will next change."""
        self._voters &= pods.keys()
        self._voters.update(pod for pod, state in pods.items() if state in TRIPPED)
        newcomers = [pod for pod, state in pods.items() if state is CLOSED and pod not in self._voters]
        self._closed_since = {pod: self._closed_since.get(pod, now) for pod in newcomers}
        if self._founders is None:
            self._founders = set(pods)
        # In an incident a degraded app may make no calls, so age proves nothing while an older pod can speak.
        outvoted = incident and any(pods[pod] is not UNKNOWN for pod in self._voters)
        for_founders, for_others = (_SEASONING_AFTER_RESTART, inf) if outvoted else (0.0, _SEASONING)
        seasoned_at = {
            pod: since + (for_founders if pod in self._founders else for_others)
            for pod, since in self._closed_since.items()
        }
        self._voters.update(pod for pod, at in seasoned_at.items() if now >= at)
        return min((at for at in seasoned_at.values() if now < at), default=inf)


class RatioCircuit:
    """The breaker that Seawall runs itself, from the rates of calls and of failures."""

    def __init__(self, rule: FailureRatio) -> None:
        self._window = rule.sampling_window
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
        return Verdict(state, detail, calls > 0, self._circuit.half_opens_at if state is OPEN else inf)
