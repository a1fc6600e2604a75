"""Add only what helps: the limits on how far load may raise the count."""

from math import ceil, inf

from seawall.api.policy import ScaleOut
from seawall.decision.inputs import Situation
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase, Span
from seawall.decision.scale_in.readiness import Readiness

_LONGEST_WARM_UP = 120.0
"""A new pod is taken to be slow for as long as it took to start, up to this many seconds."""
_SWELLING = 1.5
"""While pods start, connections may ask for this many times what they asked for at first."""


class ScaleOutRule:
    def __init__(self, rule: ScaleOut | None) -> None:
        self.rule = rule
        self.wake = inf
        """When the last result of `limit` may change."""
        self._additions: list[tuple[float, int]] = []
        """When replicas were added, and how many."""
        self._swelling_ceiling = 0
        self._warm_at = -inf

    def added(self, now: float, *, before: int, count: int) -> None:
        if self.rule:
            self._additions = [*self._recent(now, self.rule), (now, count - before)]
        if now >= self._warm_at:
            self._swelling_ceiling, self._warm_at = max(2 * before, ceil(_SWELLING * count)), inf

    def limit(self, situation: Situation, choice: Choice, readiness: Readiness, beside_connections: int) -> Choice:
        """`beside_connections` is what everything but connections asks for."""
        self.wake = inf
        if self._warm_at == inf and not readiness.awaited:
            self._warm_at = situation.now + min(readiness.observed_startup or 0.0, _LONGEST_WARM_UP)
        adding = choice.replicas > situation.count or (choice.replicas == situation.count and readiness.not_starting)
        if not adding or choice.cause is Cause.SCHEDULE:
            return choice
        if readiness.not_starting:
            return self._in_steps(situation, self._not_starting(situation, choice, readiness))
        return self._in_steps(situation, self._while_warming(situation, choice, beside_connections))

    def _not_starting(self, situation: Situation, choice: Choice, readiness: Readiness) -> Choice:
        """The pods that are not ready stay, as the standing trial of whether new ones can start."""
        ceiling = max(situation.count, 2 * readiness.most_ready)
        template = "{}, but only {} of {} pods are ready, so no more than {} until they are"
        why = Phrase(template, choice.why, situation.workload.ready, situation.workload.replicas, ceiling)
        return Choice(min(choice.replicas, ceiling), Cause.NOT_STARTING, why)

    def _while_warming(self, situation: Situation, choice: Choice, beside_connections: int) -> Choice:
        """Connections pile up while there are too few pods, and clear by themselves once the new ones are warm."""
        ceiling = max(situation.count, self._swelling_ceiling, beside_connections)
        if situation.now >= self._warm_at or choice.replicas <= ceiling:
            return choice
        self.wake = self._warm_at
        template = "{}, but connections pile up while new pods start, so no more than {} until those are warm"
        return Choice(ceiling, Cause.WARMING_UP, Phrase(template, choice.why, ceiling))

    def _in_steps(self, situation: Situation, choice: Choice) -> Choice:
        rule, count = self.rule, situation.count
        if not rule or choice.replicas <= count:
            return choice
        recent = self._recent(situation.now, rule)
        start = max(0, count - sum(added for _, added in recent))
        most = max(count, start + max(1, ceil(start * rule.step_percent / 100)))
        if choice.replicas <= most:
            return choice
        if recent:
            self.wake = min(self.wake, recent[0][0] + rule.step_every)
        why = Phrase("{}, but scaleOut adds at most {}% each {}", choice.why, rule.step_percent, Span(rule.step_every))
        return Choice(most, Cause.SCALE_OUT_STEP, why)

    def _recent(self, now: float, rule: ScaleOut) -> list[tuple[float, int]]:
        return [addition for addition in self._additions if addition[0] + rule.step_every > now]
