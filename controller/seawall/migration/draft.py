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
from seawall.migration.discovery.survey import Survey
from seawall.migration.discovery.utilization import CpuTarget
from seawall.migration.fields import Field
from seawall.migration.signals import Json
from seawall.migration.workload import Workload
from seawall.validation.schedules import never_lifts


@dataclass
class Draft:
    workload: Workload
    survey: Survey | None = None
    """The workload's metrics, if there is a Prometheus to ask."""
    min_replicas: int = 1
    max_replicas: int = 1
    signals: list[Json] = field(default_factory=list)
    schedules: list[Json] = field(default_factory=list)
    breakers: list[Json] = field(default_factory=list)
    scale_in: Json = field(default_factory=dict)
    scale_out: Json = field(default_factory=dict)
    resource_targets: list[tuple[Field, CpuTarget | None]] = field(default_factory=list)
    """The CPU and memory targets that the survey is to replace."""
    comments: dict[tuple[str | int, ...], str] = field(default_factory=dict)
    """Why a field has its value, by its path in the spec."""

    def add_resource_target(self, origin: Field, resource: str, cpu: CpuTarget | None) -> None:
        """`cpu` is None for memory."""
        origin.pass_over()
        self.resource_targets.append((origin, cpu))
        if cpu and not self.survey:
            origin.note(
                "left out. Seawall scales on demand, not on CPU. Add --prometheus-url to this command: it then finds "
                "the workload's request rate, and uses CPU to learn what a replica can serve."
            )
        elif not cpu:
            origin.note(f"left out. Seawall scales on demand, not on {resource}.")

    def add_breaker(self, breaker: Json) -> None:
        _name(breaker, self.breakers, "breaker")
        self.breakers.append(breaker)

    def add_signal(self, signal: Json, origin: Field) -> None:
        _add(self.signals, Signal, signal, origin)

    def add_schedule(self, schedule: Json, origin: Field) -> None:
        _add(self.schedules, Schedule, schedule, origin)
        if schedule in self.schedules and (cause := never_lifts(Schedule.model_validate(schedule))):
            self.schedules.pop()
            origin.drop(f"left out, because {cause}.")

    def keep_one_unless_woken(self, floor: Field) -> None:
        if self.min_replicas == 0 and not any(Signal.model_validate(signal).can_wake for signal in self.signals):
            self.min_replicas = 1
            floor.note(
                "0 became 1, since no signal is known to be measured while no replica runs. If a requestRate comes "
                "from a gateway, give it wakesFromZero: true and set minReplicas: 0."
            )

    def spec(self) -> Json:
        spec: Json = {
            "scaleTargetRef": self.workload.reference,
            "mode": "Observe",
            "minReplicas": self.min_replicas,
            "maxReplicas": self.max_replicas,
            "signals": self.signals,
        }
        optional = {
            "scaleIn": self.scale_in,
            "scaleOut": self.scale_out,
            "schedules": self.schedules,
            "breakers": self.breakers,
        }
        return spec | {key: value for key, value in optional.items() if value}


def read_target(reference: Field, namespace: str) -> Workload:
    defaults = ScaleTargetRef.model_fields
    api_version = reference["apiVersion"].read(str, defaults["api_version"].default)
    return Workload(
        # The HPA looks only at the group, so manifests still name versions that the API server has dropped.
        api_version="apps/v1" if re.fullmatch(r"(apps|extensions)/v1beta\d", api_version) else api_version,
        kind=reference["kind"].read(str, defaults["kind"].default),
        name=reference.either("name", "deploymentName").read(str),  # The second is KEDA 1's.
        namespace=namespace,
    )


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


def _name(item: Json, others: list[Json], default: str) -> None:
    name = re.sub(r"[^A-Za-z0-9]+", "-", item["name"])[-56:].strip("-") or default
    item["name"] = unused_name(name, {other["name"] for other in others})


def _add(items: list[Json], model: type[Model], item: Json, origin: Field) -> None:
    _name(item, items, model.__name__.lower())
    if cause := refusal(model, item):
        origin.drop(f"left out, because it does not make a valid {model.__name__.lower()} ({cause}).")
    else:
        items.append(item)
