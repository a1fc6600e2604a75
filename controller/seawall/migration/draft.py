"""A policy as it is put together from another autoscaler's fields."""

import re
from dataclasses import dataclass, field
from itertools import chain, count

from pydantic import ValidationError

from seawall.api.base import Model
from seawall.api.policy import ScaleTargetRef
from seawall.api.schedules import Schedule
from seawall.api.signals import Signal
from seawall.files.causes import cause_of
from seawall.files.documents import field_name
from seawall.migration.fields import Field
from seawall.migration.signals import Json


@dataclass
class Draft:
    target: dict[str, str]
    min_replicas: int
    max_replicas: int
    signals: list[Json] = field(default_factory=list)
    schedules: list[Json] = field(default_factory=list)
    scale_in: Json = field(default_factory=dict)

    def add_signal(self, signal: Json, origin: Field) -> None:
        _add(self.signals, Signal, signal, origin)

    def add_schedule(self, schedule: Json, origin: Field) -> None:
        _add(self.schedules, Schedule, schedule, origin)

    def keep_one_unless_woken(self, floor: Field) -> None:
        if self.min_replicas == 0 and not any(Signal.model_validate(signal).can_wake for signal in self.signals):
            self.min_replicas = 1
            floor.note(
                "0 became 1, since no signal is known to be measured while no replica runs. If a requestRate comes "
                "from a gateway, give it wakesFromZero: true and set minReplicas: 0."
            )

    def spec(self) -> Json:
        spec: Json = {
            "scaleTargetRef": self.target,
            "mode": "Observe",
            "minReplicas": self.min_replicas,
            "maxReplicas": self.max_replicas,
            "signals": self.signals,
        }
        return spec | {
            key: value for key, value in (("scaleIn", self.scale_in), ("schedules", self.schedules)) if value
        }


def read_target(reference: Field) -> dict[str, str]:
    defaults = ScaleTargetRef.model_fields
    target = {
        "apiVersion": reference["apiVersion"].read(str, defaults["api_version"].default),
        "kind": reference["kind"].read(str, defaults["kind"].default),
        "name": reference["name"].read(str),
    }
    # The HPA looks only at the group, so manifests still name versions that the API server has dropped.
    if re.fullmatch(r"(apps|extensions)/v1beta\d", target["apiVersion"]):
        target["apiVersion"] = "apps/v1"
    return target


def refusal(model: type[Model], data: Json) -> str | None:
    """Why Seawall would not accept this, if it would not."""
    try:
        model.model_validate(data)
    except ValidationError as failure:
        detail = failure.errors()[0]
        return f"{field_name(detail['loc'])}: {cause_of([detail])}".removeprefix(": ")
    return None


def unused_name(wanted: str, taken: set[str]) -> str:
    candidates = chain([wanted], (f"{wanted}-{number}" for number in count(len(taken) + 1)))
    return next(name for name in candidates if name not in taken)


def _add(items: list[Json], model: type[Model], item: Json, origin: Field) -> None:
    name = re.sub(r"[^A-Za-z0-9]+", "-", item["name"])[-56:].strip("-") or model.__name__.lower()
    item["name"] = unused_name(name, {other["name"] for other in items})
    if cause := refusal(model, item):
        origin.drop(f"left out, because it does not make a valid {model.__name__.lower()} ({cause}).")
    else:
        items.append(item)
