"""The search. A run of a long history takes seconds, so it makes as few as it can."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import NamedTuple

from seawall.api.durations import format_duration
from seawall.errors import InputError
from seawall.simulation import engine
from seawall.simulation.contenders import Seawall
from seawall.simulation.results import Figures, Run
from seawall.simulation.tuning.estimate import targets_within
from seawall.simulation.tuning.goal import Goal
from seawall.simulation.tuning.knobs import Knob, Setting
from seawall.simulation.world import World

FITTED_SHARE = 0.7
WINDOWS = (60.0, 300.0, 900.0, 3600.0)
LEAST_SAVING = 0.05
"""Safety is given up only for at least this share of the cost. The model is not more exact than that."""
_WORTH_IT = 1 - LEAST_SAVING
_SHORTEST = 1800
_ESTIMATED_RUNS = 3
"""If so many estimates have not found the value, they are poor here, and bisection takes over."""
_ESTIMATE_AIM = 0.8
"""An estimate aims at this share of the goal, since a near miss costs another run."""
_USUAL_RUNS = 8
_SUMS = ("requests", "over_capacity", "failed", "shed", "messages", "waited", "replica_hours", "pod_starts")


class Trial(NamedTuple):
    """A setting, and how it did on each part of the history."""

    setting: Setting
    fitted: Figures
    later: Figures


@dataclass(frozen=True)
class Advice:
    goal: Goal
    knob: Knob
    split: int
    """The second at which the later part begins."""
    as_it_is: Run
    current: Trial
    best: Trial
    """The choice on the fitted part, or if nothing meets the goal there, the safest of all."""
    safer: Trial | None
    """If the best misses the goal on the later part: the cheapest with its window that meets it on both."""

    @property
    def contradictions(self) -> Sequence[str]:
        return self.as_it_is.world.contradictions

    @property
    def reachable(self) -> bool:
        return self.goal.met_by(self.best.fitted)

    @property
    def holds(self) -> bool:
        return self.reachable and self.goal.met_by(self.best.later) and not self.contradictions


def search(world: World, goal: Goal, knob: Knob, progress: engine.Progress | None = None) -> Advice:
    if world.duration < _SHORTEST:
        length, least = format_duration(world.duration), format_duration(_SHORTEST)
        raise InputError(f"the history is {length} long; fitting and checking need at least {least}, better days")
    runs = _Search(world, goal, knob, progress)
    # A model that the record contradicts can advise nothing.
    choice = knob.current if world.contradictions else runs.choose()
    best, safer = runs.trial(choice or runs.safest), None
    if choice and not world.contradictions and not goal.met_by(best.later):
        safer = runs.safer_than(choice)
    return Advice(
        goal=goal,
        knob=knob,
        split=runs.split,
        as_it_is=runs.run(knob.current, world.duration),
        current=runs.trial(knob.current),
        best=best,
        safer=safer and runs.trial(safer),
    )


class _Search:
    def __init__(self, world: World, goal: Goal, knob: Knob, progress: engine.Progress | None) -> None:
        self.split = round(world.duration * FITTED_SHARE)
        self._world, self._goal, self._knob = world, goal, knob
        self._windows = sorted({*WINDOWS, knob.current.window})
        self.safest = Setting(knob.values[0], self._windows[-1])
        self._progress = progress
        self._stages: dict[Setting, Iterator[Run]] = {}
        self._runs: dict[tuple[Setting, float], Run] = {}

    def run(self, setting: Setting, until: float) -> Run:
        """`until` is the split or the end. A run that has stopped at the split goes on from there."""
        if setting not in self._stages:
            world = self._world.under({self._knob.service.key: self._knob.spec_with(setting)})
            self._stages[setting] = engine.stages(world, Seawall(), (self.split, world.duration))
        while (setting, until) not in self._runs:
            run = next(self._stages[setting])
            self._runs[setting, run.world.duration] = run
            if self._progress:
                self._progress(len(self._runs) / max(_USUAL_RUNS, len(self._runs) + 1))
        return self._runs[setting, until]

    def trial(self, setting: Setting) -> Trial:
        fitted, whole = self._fitted(setting), self.run(setting, self._world.duration).total
        later = {name: max(0, getattr(whole, name) - getattr(fitted, name)) for name in _SUMS}
        return Trial(setting, fitted, Figures(**later))

    def choose(self) -> Setting | None:
        """Start from the policy as it is, and take each change that is needed or that saves enough."""
        current = self._knob.current
        if current.value <= self._knob.ceiling and self._meets(current):
            best = self._cheaper_with(current, current.window) or current
        elif found := self._cheapest(current) or self._cheapest(Setting(current.value, self.safest.window)):
            best = found
        else:
            return None
        shorter = [window for window in reversed(self._windows) if window < best.window]
        longer = [window for window in self._windows if window > best.window]
        for window in shorter:
            best = self._cheaper_with(best, window) or best
        # A longer window pays only if it allows a higher target.
        for window in longer if self._knob.sizes and best.window not in shorter else ():
            if best.value > _WORTH_IT * self._knob.values[-1] or not (found := self._cheaper_with(best, window)):
                break
            best = found
        return best

    def safer_than(self, choice: Setting) -> Setting | None:
        def meets_on_both(setting: Setting) -> bool:
            trial = self.trial(setting)
            return self._goal.met_by(trial.fitted) and self._goal.met_by(trial.later)

        lower = [value for value in self._knob.values if value < choice.value]
        return self._highest(lower, choice, meets_on_both, since=self.split, until=self._world.duration)

    def _cheaper_with(self, best: Setting, window: float) -> Setting | None:
        return self._cheapest(Setting(best.value, window), under=_WORTH_IT * self._cost(best))

    def _cheapest(self, start: Setting, under: float = inf) -> Setting | None:
        """The cheapest setting with this one's window that meets the goal on the fitted part, and costs `under`."""
        values = self._knob.values
        if self._knob.sizes:
            estimated = values[max(0, self._estimate(values, start, 0, self.split) - 1)]
            least_cost = self._cost(start) * start.value / estimated
        else:
            least_cost = self._cost(Setting(values[-1], start.window)) if under < inf else 0.0
        if least_cost > under:
            return None
        found = self._highest(values, start, self._meets, since=0, until=self.split)
        if found is None or self._cost(found) > under:
            return None
        return found if self._knob.sizes else self._safest_like(found, under)

    def _safest_like(self, cheapest: Setting, under: float) -> Setting:
        """A wait can be doubled to save almost nothing. So go back to the safest value that costs about as little."""
        most = min(under, self._cost(cheapest) / _WORTH_IT)
        safer = [Setting(value, cheapest.window) for value in self._knob.values if value < cheapest.value]
        index = bisect_left(safer, True, key=lambda setting: self._cost(setting) <= most)
        return safer[index] if index < len(safer) and self._meets(safer[index]) else cheapest

    def _highest(
        self, values: Sequence[float], start: Setting, meets: Callable[[Setting], bool], *, since: float, until: float
    ) -> Setting | None:
        """Service gets worse along `values`, near enough to narrow it down. What is returned has been seen to meet."""
        good, bad, latest = -1, len(values), start
        for attempt in count():
            index = (good + bad) // 2
            if self._knob.sizes and attempt < _ESTIMATED_RUNS:
                index = self._estimate(values, latest, since, until) - 1
                index = min(max(index, good, 0), bad - 1)
                if good >= 0 and values[good] > _WORTH_IT * values[index]:
                    break
            if index <= good:
                break
            latest = Setting(values[index], start.window)
            good, bad = (index, bad) if meets(latest) else (good, index)
        return Setting(values[good], start.window) if good >= 0 else None

    def _estimate(self, values: Sequence[float], setting: Setting, since: float, until: float) -> int:
        run, share = self.run(setting, until), _ESTIMATE_AIM * self._goal.limit
        return targets_within(run, setting.value, values, share, since=since)

    def _fitted(self, setting: Setting) -> Figures:
        return self.run(setting, self.split).total

    def _meets(self, setting: Setting) -> bool:
        return self._goal.met_by(self._fitted(setting))

    def _cost(self, setting: Setting) -> float:
        return self._fitted(setting).replica_hours
