"""The field of a policy that trades cost for service, and the values of it that may be advised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context
from math import inf
from typing import NamedTuple

from seawall.api.base import to_camel
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import RequestRate
from seawall.errors import InputError
from seawall.files.documents import FieldPath
from seawall.simulation.scenarios.format import format_percent, parse_percent
from seawall.simulation.tuning.goal import Goal
from seawall.simulation.wording import amount
from seawall.simulation.world import Service

_OPTION = "--max-utilization"
_MAX_UTILIZATION = parse_percent(RequestRate.model_fields["max_utilization"].default)
_UTILIZATIONS = [percent / 100 for percent in (5, 7, *range(10, 100, 2))]
_QUEUE_TARGET_SECONDS = [2.0**power for power in range(-1, 11)]
_DRAIN_TIMES = (10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0)
_SHARES_OF_GOAL = (0.1, 0.25, 0.5, 1.0)
_LEAST_OBJECTIVE = 1e-8
"""The lowest maxUnserved that a policy can state."""


class Setting(NamedTuple):
    value: float
    """Of the knob."""
    window: float


@dataclass(frozen=True)
class Knob:
    """A field of the lead signal."""

    service: Service
    field: str
    title: str
    values: Sequence[float]
    """From the safest to the cheapest."""
    written: Callable[[float], str | float]
    """A value as in a policy file."""
    sizes: bool = False
    """The count is the load over this value."""
    ceiling: float = inf
    """Any higher value leaves too little headroom."""
    note: str = ""

    @property
    def current(self) -> Setting:
        return Setting(getattr(self.service.lead_signal.source, self.field), self.service.spec.scale_in.sustained_for)

    @property
    def path(self) -> FieldPath:
        return "spec", "signals", self._index, to_camel(self._source), to_camel(self.field)

    def spec_with(self, setting: Setting) -> PolicySpec:
        spec, signal = self.service.spec, self.service.lead_signal
        signals = list(spec.signals)
        source = signal.source.model_copy(update={self.field: setting.value})
        signals[self._index] = signal.model_copy(update={self._source: source})
        scale_in = spec.scale_in.model_copy(update={"sustained_for": setting.window})
        return spec.model_copy(update={"signals": signals, "scale_in": scale_in})

    @property
    def _index(self) -> int:
        return self.service.spec.signals.index(self.service.lead_signal)

    @property
    def _source(self) -> str:
        signal = self.service.lead_signal
        return next(name for name, value in signal if value is signal.source)


def knob_for(service: Service, goal: Goal, max_utilization: str | None) -> Knob:
    signal = service.lead_signal
    target = signal.source.target_per_replica
    if target and not signal.queue_depth:
        return _target(service, target, max_utilization)
    if max_utilization is not None:
        cause = "is a queue" if signal.queue_depth else "has no targetPerReplica; set maxUtilization in the policy"
        raise InputError(f"limits a target for requests or connections, but {signal.name} {cause}", field=_OPTION)
    if target:
        values = [_rounded(service.lead.capacity * seconds) for seconds in _QUEUE_TARGET_SECONDS]
        return Knob(service, "target_per_replica", "Target", values, _number)
    if signal.queue_depth:
        # A throughput is a fact about the workers.
        return Knob(service, "drain_within", "Drain", _DRAIN_TIMES, format_duration)
    objectives = sorted({max(_LEAST_OBJECTIVE, round(goal.limit * share, 8)) for share in _SHARES_OF_GOAL})
    return Knob(service, "max_unserved", "maxUnserved", objectives, format_percent)


def _target(service: Service, target: float, max_utilization: str | None) -> Knob:
    signal, note = service.lead_signal, ""
    most = signal.request_rate.max_utilization if signal.request_rate else _MAX_UTILIZATION
    if max_utilization is not None:
        try:
            most = parse_percent(max_utilization)
        except ValueError as error:
            raise InputError(str(error), field=_OPTION) from None
        if not most:
            raise InputError("must be above 0%", field=_OPTION)
    # Where a replay saw the capacity change, the target is for the replicas as they are now.
    changes = service.troubles.capacity_changes
    capacity = service.lead.capacity * (changes[-1].factor if changes else 1.0)
    ceiling = capacity * most
    highest = _rounded(ceiling)
    if not (service.capacity_given or signal.stated_capacity) and target < ceiling:
        # The guess comes from the target, so each raise would justify the next.
        highest = target
        note = (
            f"The capacity is only a guess, so no target above {amount(target)} is tried. Give --capacity-per-replica."
        )
    values = [value for share in _UTILIZATIONS if (value := _rounded(capacity * share)) < highest]
    return Knob(
        service, "target_per_replica", "Target", [*values, highest], _number, sizes=True, ceiling=ceiling, note=note
    )


def _rounded(value: float) -> float:
    """Down to 3 digits, so that it stays under a ceiling."""
    return float(Context(prec=3, rounding=ROUND_DOWN).create_decimal(f"{value:.9g}"))


def _number(value: float) -> float:
    return int(value) if value == int(value) else value
