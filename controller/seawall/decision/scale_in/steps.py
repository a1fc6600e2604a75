"""Replicas go in limited steps."""

from seawall.api.policy import ScaleIn


class StepLimit:
    """No stretch of `stepEvery` loses more than `stepPercent` of the replicas to low load."""

    __slots__ = ("_removals",)

    def __init__(self) -> None:
        self._removals: list[tuple[float, int]] = []

    def removed(self, now: float, count: int, rule: ScaleIn) -> None:
        self._removals = [*self._recent(now, rule), (now, count)]

    def stepping(self, now: float, rule: ScaleIn) -> bool:
        return bool(self._removals) and self._removals[-1][0] + rule.step_every > now

    def lowest(self, now: float, count: int, rule: ScaleIn) -> int:
        """The fewest replicas that may be left now."""
        gone = sum(removed for _, removed in self._recent(now, rule))
        return min(count, count + gone - max(1, (count + gone) * rule.step_percent // 100))

    def next_step(self, now: float, count: int, rule: ScaleIn) -> float:
        """The first time from now at which a replica may go."""
        times = (now, *(at + rule.step_every for at, _ in self._recent(now, rule)))
        return next(when for when in times if self.lowest(when, count, rule) < count)

    def _recent(self, now: float, rule: ScaleIn) -> list[tuple[float, int]]:
        return [removal for removal in self._removals if removal[0] + rule.step_every > now]
