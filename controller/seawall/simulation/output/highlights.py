"""Picks the decisions that mattered out of a run."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from seawall.api.durations import format_duration
from seawall.decision.inputs import Key
from seawall.decision.phrase import Phrase
from seawall.simulation.results import Moment, Outcome

_SAME_MOVE_SECONDS = 180
_FLAGS = "Flags"


@dataclass(frozen=True)
class Highlight:
    """A hold, a switch of flags, or changes in one direction for one cause. `why` is that of the last of them."""

    key: Key
    second: float
    until: float
    before: int
    replicas: int
    cause: str
    why: Phrase
    steps: int = 1

    @property
    def change(self) -> str:
        if self.cause == _FLAGS:
            return "flags"
        return f"{self.before} → {self.replicas}" if self.before != self.replicas else f"holds {self.replicas}"

    @property
    def reason(self) -> str:
        length = format_duration(round(self.until - self.second))
        if self.steps > 1:
            return f"{self.why}; the last of {self.steps} steps in {length}"
        return f"{self.why}; for {length}" if self.until > self.second else str(self.why)

    @property
    def size(self) -> tuple[int, float]:
        return abs(self.replicas - self.before), self.until - self.second


def highlights(outcomes: Sequence[Outcome], end: float, most: int) -> list[Highlight]:
    """The largest of each kind of decision, and then the largest of the rest. In order of time."""
    kinds: dict[tuple[str, bool], list[Highlight]] = {}
    for outcome in outcomes:
        for each in (*_moves(outcome, end), *_switches(outcome)):
            degrades = each.cause == _FLAGS and outcome.history.degraded.at(each.second)
            kinds.setdefault((each.cause, each.replicas > each.before or degrades), []).append(each)
    ranked = [_largest_first(alike) for alike in kinds.values()]
    firsts = _largest_first(alike[0] for alike in ranked)
    rest = _largest_first(each for alike in ranked for each in alike[1:])
    return sorted([*firsts, *rest][:most], key=attrgetter("second"))


def _largest_first(some: Iterable[Highlight]) -> list[Highlight]:
    return sorted(some, key=attrgetter("size"), reverse=True)


def _moves(outcome: Outcome, end: float) -> list[Highlight]:
    moves: list[Highlight] = []
    for moment in outcome.history.moments[1:]:
        if moves and _continues(moves[-1], moment):
            if moment.replicas != moment.before:
                steps = moves[-1].steps + 1
                moves[-1] = replace(
                    moves[-1], until=moment.second, replicas=moment.replicas, why=moment.why, steps=steps
                )
        else:
            moves.append(Highlight(outcome.service.key, moment.second, *moment))
    ends = {start: stop for start, stop, _ in outcome.history.causes.spans(end)}
    return [
        replace(each, until=ends.get(each.second, each.until)) if each.replicas == each.before else each
        for each in moves
    ]


def _continues(move: Highlight, moment: Moment) -> bool:
    change = moment.replicas - moment.before
    alike = moment.cause == move.cause and (not change or change * (move.replicas - move.before) > 0)
    return alike and moment.second - move.until <= _SAME_MOVE_SECONDS


def _switches(outcome: Outcome) -> Iterator[Highlight]:
    history = outcome.history
    for second, (before, after) in zip(history.flags.seconds[1:], pairwise(history.flags.values), strict=True):
        changes = ", ".join(f"{name} = {json.dumps(value)}" for name, value in after.items() if value != before[name])
        why = Phrase("{}: {}", "degraded" if history.degraded.at(second) else "back to normal", changes)
        count = history.replicas.at(second)
        yield Highlight(outcome.service.key, second, second, count, count, _FLAGS, why)
