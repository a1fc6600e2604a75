"""Searches for the cheapest settings that meet a goal, on one part of the history, and checks them on the rest."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from seawall.api.base import to_camel
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import SignalKind
from seawall.errors import InputError
from seawall.files.documents import FieldPath
from seawall.simulation import engine, wording
from seawall.simulation.contenders import Seawall
from seawall.simulation.results import Figures, Run
from seawall.simulation.scenarios.expectations import goal_checks
from seawall.simulation.scenarios.format import format_percent
from seawall.simulation.world import Service, World

FITTED_SHARE = 0.7
WINDOWS = (60.0, 300.0, 900.0, 3600.0)
_SHORTEST = 1800
_UTILISATIONS = [percent / 100 for percent in (5, 7, *range(10, 101, 2))]
_QUEUE_TARGET_SECONDS = [0.5 * 1.25**power for power in range(36)]
_DRAIN_TIMES = (10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0, 180.0, 300.0, 600.0, 900.0, 1800.0)
_WORTH_AN_EDIT = 0.99
_SUMS = ("requests", "over_capacity", "failed", "shed", "messages", "waited", "replica_hours", "pod_starts")


@dataclass(frozen=True)
class Goal:
    """A limit on the unserved share, or for a queue, on the mean wait."""

    limit: float
    on_wait: bool

    @classmethod
    def from_options(cls, world: World, *, max_unserved: str | None, max_wait: str | None) -> "Goal":
        service = world.services[0]
        queue = service.lead_signal.kind is SignalKind.QUEUE
        if (max_unserved if queue else max_wait) is not None:
            given, fitting = ("--max-unserved", "--max-wait") if queue else ("--max-wait", "--max-unserved")
            cause = f"{service.lead_signal.name} is {'a' if queue else 'not a'} queue, so its goal is {fitting}"
            raise InputError(cause, field=given)
        if queue:
            limit = goal_checks([service], max_unserved=None, max_wait=max_wait or "5s")[0].limits.max_wait
        else:
            limit = goal_checks([service], max_unserved=max_unserved or "0.1%", max_wait=None)[0].limits.max_unserved
        assert limit is not None
        return cls(limit, queue)

    def met_by(self, figures: Figures) -> bool:
        return (figures.mean_wait if self.on_wait else figures.unserved_share) <= self.limit + 1e-12

    def shown(self, figures: Figures) -> str:
        return wording.wait(figures.mean_wait) if self.on_wait else wording.percent(figures.unserved_share)

    def __str__(self) -> str:
        if self.on_wait:
            return f"a mean wait of at most {format_duration(self.limit)}"
        return f"at most {format_percent(self.limit)} unserved"


class Setting(NamedTuple):
    value: float
    """Of the knob."""
    window: float


class Knob:
    """The field of the lead signal that trades cost for service. A throughput is a fact, so then it is drainWithin."""

    def __init__(self, service: Service) -> None:
        self._spec, signal, capacity = service.spec, service.lead_signal, service.lead.capacity
        self._index = self._spec.signals.index(signal)
        self._source = next(name for name, value in signal if value is signal.source)
        self._drains = signal.source.target_per_replica is None
        self._field = "drain_within" if self._drains else "target_per_replica"
        shares = _QUEUE_TARGET_SECONDS if signal.queue_depth else _UTILISATIONS
        self.values = _DRAIN_TIMES if self._drains else [float(f"{capacity * share:.3g}") for share in shares]
        """From the safest to the cheapest."""
        self.current = Setting(getattr(signal.source, self._field), self._spec.scale_in.sustained_for)

    @property
    def path(self) -> FieldPath:
        return "spec", "signals", self._index, to_camel(self._source), to_camel(self._field)

    def written(self, value: float) -> str | float:
        """As in a policy file."""
        return format_duration(value) if self._drains else int(value) if value == int(value) else value

    def spec_with(self, setting: Setting) -> PolicySpec:
        signals = list(self._spec.signals)
        source = signals[self._index].source.model_copy(update={self._field: setting.value})
        signals[self._index] = signals[self._index].model_copy(update={self._source: source})
        scale_in = self._spec.scale_in.model_copy(update={"sustained_for": setting.window})
        return self._spec.model_copy(update={"signals": signals, "scale_in": scale_in})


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
    """The cheapest that meets the goal on the fitted part, or if none does, the safest of all."""
    safer: Trial | None
    """If the best misses the goal on the later part: the cheapest with its window that meets it on both."""

    @property
    def reachable(self) -> bool:
        return self.goal.met_by(self.best.fitted)

    @property
    def holds(self) -> bool:
        return self.reachable and self.goal.met_by(self.best.later)


def search(world: World, goal: Goal, progress: engine.Progress | None = None) -> Advice:
    if world.duration < _SHORTEST:
        length, least = format_duration(world.duration), format_duration(_SHORTEST)
        raise InputError(f"the history is {length} long; fitting and checking need at least {least}, better days")
    service = world.services[0]
    knob, split = Knob(service), round(world.duration * FITTED_SHARE)
    windows = sorted({*WINDOWS, knob.current.window})
    parts = engine.in_parts(progress, (len(windows) + 1) * len(knob.values).bit_length())

    def run(setting: Setting, until: float) -> Run:
        changed = replace(world.under({service.key: knob.spec_with(setting)}), duration=until)
        return engine.run(changed, Seawall(), progress=parts.pop(0) if parts else None)

    @cache
    def fitted(setting: Setting) -> Figures:
        return run(setting, split).total

    @cache
    def trial(setting: Setting) -> Trial:
        return _split(setting, fitted(setting), run(setting, world.duration))

    found = [_cheapest(knob.values, window, lambda setting: goal.met_by(fitted(setting))) for window in windows]
    choice = min(filter(None, found), key=lambda setting: fitted(setting).replica_hours, default=None)
    as_it_is = run(knob.current, world.duration)
    current = _split(knob.current, fitted(knob.current), as_it_is)
    saves = choice and fitted(choice).replica_hours < current.fitted.replica_hours * _WORTH_AN_EDIT
    if goal.met_by(current.fitted) and not saves:
        choice = knob.current
    best = trial(choice or Setting(knob.values[0], windows[-1]))
    safer = None
    if choice and not goal.met_by(best.later):
        lower = [value for value in knob.values if value < choice.value]
        safer = _cheapest(lower, choice.window, lambda setting: all(map(goal.met_by, trial(setting)[1:])))
    return Advice(goal, knob, split, as_it_is, current, best, safer and trial(safer))


def _cheapest(values: Sequence[float], window: float, meets: Callable[[Setting], bool]) -> Setting | None:
    """Service gets worse along `values`, near enough for bisection. What is returned has been seen to meet the goal."""
    first_miss = bisect_left(values, True, key=lambda value: not meets(Setting(value, window)))
    return Setting(values[first_miss - 1], window) if first_miss else None


def _split(setting: Setting, fitted: Figures, whole: Run) -> Trial:
    """No decision depends on later load, so a whole run begins as the fitted one did; the rest is the difference."""
    later = {name: max(0, getattr(whole.total, name) - getattr(fitted, name)) for name in _SUMS}
    return Trial(setting, fitted, Figures(**later))
