"""Whether low load may remove replicas now, and how many."""

from math import inf

from seawall.api.base import MAX_REPLICAS
from seawall.api.policy import ScaleIn
from seawall.decision.inputs import Workload
from seawall.decision.outcome import Cause, Choice, Hold, NextScaleIn
from seawall.decision.phrase import Phrase, Span
from seawall.decision.scale_in.steps import StepLimit
from seawall.decision.scale_in.window import Window
from seawall.decision.signals.combined import Signals


def budget_floor(workload: Workload, wanted: int) -> int:
    """At a budget's minAvailable no pod may be evicted, so one more stays. An idle worker may still reach 0."""
    return workload.disruption_floor + 1 if workload.disruption_floor and wanted else 0


class ScaleInRule:
    """Holds the count until load has been seen low for long enough, and then lets it fall in steps."""

    def __init__(self, rule: ScaleIn, *, stepping: bool) -> None:
        self.wake = inf
        """When the last result of `brake` may change."""
        self._steps = StepLimit()
        self._was_stepping = stepping
        self._hold: Hold | None = None
        self._peak = self._keep = 0
        self._not_before = 0.0
        self.edit(rule, 0.0)

    def edit(self, rule: ScaleIn, longest_range: float) -> None:
        """Needs under another spec say nothing about this one, so the window starts anew."""
        self._rule, self._range, self._edited = rule, longest_range, True
        self._window, self._stale = Window(rule.sustained_for), inf

    def restart(self, now: float, count: int) -> None:
        self._window.restart(now, count)

    def removed(self, now: float, count: int) -> None:
        self._steps.removed(now, count, self._rule)

    def stepping(self, now: float) -> bool:
        return self._was_stepping or self._steps.stepping(now, self._rule)

    def record(self, now: float, signals: Signals, count: int, hold: Hold | None) -> None:
        if now > self._stale:
            # Nothing was decided when the last readings expired, as in a frozen process. It has been blind since.
            self._window.record(self._stale, self._keep, seen=False, count=count, patience=signals.patience)
        doubt, self._keep = signals.doubt, signals.keep
        self._stale = inf if doubt else max(now, signals.fresh_until)
        if self._was_stepping:
            # When and how large the last step before the restart was is not known, so it counts as a whole one now.
            self._was_stepping = False
            self.removed(now, MAX_REPLICAS)
        if self._edited:
            self._window.restart(now, count)
            # Prometheus may have come back just before, and a rate would then still be refilling its range.
            self._not_before, self._edited = now + self._range, False
        self._hold = Hold(Cause.NO_DATA, doubt) if doubt else hold
        seen = doubt is None and (hold is None or hold.cause is Cause.ROLLOUT)
        self._peak = self._window.record(now, signals.keep, seen=seen, count=count, patience=signals.patience)

    def brake(self, now: float, choice: Choice, count: int, floor: int, workload: Workload) -> Choice:
        """What becomes of a choice that is lower than the count."""
        self.wake = inf
        if choice.replicas >= count:
            return choice
        if self._hold:
            return Choice(count, self._hold.cause, Phrase("holding at {}: {}", count, self._hold.why))
        if count <= floor:
            return choice
        if count <= budget_floor(workload, max(floor, choice.replicas)):
            return self._budget(count, choice.why, workload)
        return self._wait(now, choice.why, count) or self._step(now, choice, count, floor, workload)

    def _wait(self, now: float, why: Phrase, count: int) -> Choice | None:
        """The hold, while load has not been low for long enough."""
        if self._keep >= count:
            template = "holding at {}: the forecast expects that the load's usual noise will need them again ({})"
            return Choice(count, Cause.FORECAST, Phrase(template, count, why))
        if self._peak < count and now >= self._not_before:
            return None
        template = "holding at {} until load has been low for {} ({})"
        seconds, self.wake = self._rule.sustained_for, self._window.falls_below(count)
        if self._not_before > self.wake:
            template = "holding at {} until the query's range of {} has passed since the start or the edit ({})"
            seconds, self.wake = self._range, self._not_before
        return Choice(count, Cause.WINDOW, Phrase(template, count, Span(seconds), why))

    def _step(self, now: float, choice: Choice, count: int, floor: int, workload: Workload) -> Choice:
        rule = self._rule
        lowest = self._steps.lowest(now, count, rule)
        if lowest >= count:
            self.wake = self._steps.next_step(now, count, rule)
            template = "holding at {} between steps of at most {}% each {} ({})"
            why = Phrase(template, count, rule.step_percent, Span(rule.step_every), choice.why)
            return Choice(count, Cause.STEP, why)
        why = Phrase("load has needed at most {} for {} ({})", self._peak, Span(rule.sustained_for), choice.why)
        wanted = max(choice.replicas, self._peak)
        if (budget := budget_floor(workload, max(wanted, floor))) > max(wanted, lowest):
            return self._budget(min(count, budget), why, workload)
        if lowest > max(wanted, floor):
            why = Phrase("{}; one step removes at most {}%", why, rule.step_percent)
        return Choice(max(wanted, lowest), Cause.SUSTAINED_LOW, why)

    def next(self, now: float, count: int, lowest: int) -> NextScaleIn | None:
        """When and to what the count will fall, if load stays as it is."""
        if lowest >= count:
            return None
        when = self._steps.next_step(max(now, self._not_before, self._window.falls_below(count)), count, self._rule)
        return NextScaleIn(when, max(lowest, self._window.peak_at(when), self._steps.lowest(when, count, self._rule)))

    @staticmethod
    def _budget(count: int, why: Phrase, workload: Workload) -> Choice:
        template = "PodDisruptionBudget {} has minAvailable {}, and one more lets a node be drained ({})"
        return Choice(
            count,
            Cause.DISRUPTION_BUDGET,
            Phrase(template, workload.disruption_budget, workload.disruption_floor, why),
        )
