"""An HPA's `behavior`, which a ScaledObject may hold too."""

from math import ceil
from typing import NamedTuple

from seawall.api.durations import format_duration
from seawall.api.policy import MAX_STEP_PERCENT
from seawall.migration.draft import Draft
from seawall.migration.fields import Field
from seawall.migration.signals import Json


class _Step(NamedTuple):
    """One of the HPA's `policies`."""

    in_pods: bool
    value: int
    seconds: int

    @property
    def fields(self) -> Json:
        return {"stepPercent": self.value, "stepEvery": format_duration(self.seconds)}

    def __str__(self) -> str:
        return f"{self.value}% (at least one replica) every {format_duration(self.seconds)}"


# The API server fills these in wherever `behavior` is given, so they are nobody's choice.
_ALL_AT_ONCE = _Step(in_pods=False, value=100, seconds=15)
_DEFAULT_UP = {_ALL_AT_ONCE, _Step(in_pods=True, value=4, seconds=15)}
_DEFAULT_DOWN = {_ALL_AT_ONCE}


def read_behavior(behavior: Field, draft: Draft) -> None:
    _read_scale_up(behavior["scaleUp"], draft)
    _read_scale_down(behavior["scaleDown"], draft)
    for direction in (behavior["scaleUp"], behavior["scaleDown"]):
        direction["tolerance"].drop("left out. Seawall has no dead band; scaleIn.sustainedFor keeps the count steady.")


def _read_scale_up(up: Field, draft: Draft) -> None:
    if (window := up["stabilizationWindowSeconds"]).read(int, 0):
        window.note("left out. Seawall scales out on the first reading that calls for it.")
    choice, steps = up["selectPolicy"].read(str, "Max"), _steps(up["policies"])
    if choice == "Disabled":
        up.drop("scale-out was disabled, and Seawall does scale out. Lower maxReplicas, or use seawall pin.")
    elif steps and (set(steps) != _DEFAULT_UP or choice == "Min"):
        floor = max(1, draft.min_replicas)
        percents = [ceil(100 * step.value / floor) if step.in_pods else step.value for step in steps]
        step = _chosen(steps, percents, choice, highest=MAX_STEP_PERCENT)
        draft.scale_out = step.fields
        how = " A number of pods is taken as a share of minReplicas, so that it is never slower." * step.in_pods
        up["policies"].note(f"became scaleOut: {step}.{how} Remove scaleOut to meet a crowd in one step.")


def _read_scale_down(down: Field, draft: Draft) -> None:
    if window := down["stabilizationWindowSeconds"]:
        draft.scale_in["sustainedFor"] = format_duration(max(0, window.read(int)))
    choice, steps = down["selectPolicy"].read(str, "Max"), _steps(down["policies"])
    if choice == "Disabled":
        down.drop("scale-in was disabled, and Seawall does scale in. Raise minReplicas or scaleIn.sustainedFor.")
    elif set(steps) == _DEFAULT_DOWN:
        down["policies"].note("100% every 15s is the HPA's default. Seawall's applies: 25% every 1m.")
    elif steps:
        percents = [100 * step.value // max(1, draft.max_replicas) if step.in_pods else step.value for step in steps]
        step = _chosen(steps, percents, choice, highest=100)
        draft.scale_in |= step.fields
        if len(steps) > 1 or step.in_pods:
            how = " A number of pods is taken as a share of maxReplicas, so that it is never exceeded." * step.in_pods
            down["policies"].note(f"became one step of {step}.{how}")


def _steps(policies: Field) -> list[_Step]:
    return [
        _Step(
            in_pods=policy["type"].read(str) == "Pods",
            value=max(0, min(policy["value"].read(int), MAX_STEP_PERCENT)),
            seconds=max(1, policy["periodSeconds"].read(int)),
        )
        for policy in policies
    ]


def _chosen(steps: list[_Step], percents: list[int], choice: str, *, highest: int) -> _Step:
    """The step that `selectPolicy` picks, with its value as a percentage."""
    steps = [step._replace(value=min(highest, max(1, percent))) for step, percent in zip(steps, percents, strict=True)]
    return (min if choice == "Min" else max)(steps, key=lambda step: step.value / step.seconds)
