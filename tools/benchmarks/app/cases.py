"""What is run. Each trial is a scenario and a policy, from which both the real run and the prediction are made."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import yaml

from seawall.api.policy import PolicySpec
from seawall.files.parsing import parse_documents
from seawall.simulation import engine
from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.contenders import Seawall
from seawall.simulation.results import Run
from seawall.simulation.scenarios.building import stage
from seawall.simulation.world import Service, World
from tools.benchmarks.app.server import DEGRADED_SPEEDUP

NAMESPACE = "bench"
FLAG = "full-pages"
CAPACITY, TARGET = 5, 4
"""Requests a second on one pod. They are slow, so that the run takes little CPU."""
HPA_UTILIZATION = 0.7
MAX_REPLICAS = 60
STARTUP_SECONDS, SCRAPE_SECONDS, RANGE_SECONDS = 30, 15, 60
EVENT_SECOND = 150
"""Late enough for a policy with no number to have learnt the capacity."""

_EVENT = f"{EVENT_SECOND}s"


class Scaler(StrEnum):
    SEAWALL = "Seawall"
    WITH_FLAGS = "Seawall with flags"
    HPA = "HPA"


@dataclass(frozen=True)
class Case:
    """`workload` is as in a scenario file."""

    workload: Mapping[str, Any]
    on_utilization: bool = False
    """The policy has no number, and the HPA aims at a utilization. Otherwise both have the same query and target."""
    scalers: tuple[Scaler, ...] = (Scaler.SEAWALL, Scaler.HPA)


def _rise(load: int, times: int) -> dict[str, Any]:
    return {"load": [{"at": "0s", "value": load}, {"at": _EVENT, "value": load * times}]}


_SLOW_DEPLOY = {"load": 30, "capacityChanges": [{"at": _EVENT, "factor": 0.5}]}
CASES = {
    "step": Case(_rise(15, 5)),
    "slow-deploy": Case(_SLOW_DEPLOY),
    "lost-scrapes": Case({"load": 38, "lostScrapes": [{"at": _EVENT, "for": "1d", "share": "50%"}]}),
    "learnt-step": Case(_rise(15, 5), on_utilization=True),
    "learnt-slow-deploy": Case(_SLOW_DEPLOY, on_utilization=True),
    "learnt-steady": Case({"load": 59}, on_utilization=True),
    "learnt-crowd": Case(_rise(19, 3), on_utilization=True, scalers=tuple(Scaler)),
}


@dataclass(frozen=True)
class Trial:
    """One case under one scaler: a Deployment of its own."""

    case_name: str
    scaler: Scaler
    seconds: int

    @property
    def case(self) -> Case:
        return CASES[self.case_name]

    @property
    def name(self) -> str:
        return f"{self.case_name}-{self.scaler.name.lower().replace('_', '-')}"

    @property
    def rate_query(self) -> str:
        return f'sum(rate(http_requests_total{{app="{self.name}"}}[{RANGE_SECONDS}s]))'

    @property
    def utilization_query(self) -> str:
        return f'sum(busy_threads{{app="{self.name}"}}) / sum(max_threads{{app="{self.name}"}})'

    @property
    def policy(self) -> dict[str, Any]:
        size = (
            {"utilizationQuery": self.utilization_query} if self.case.on_utilization else {"targetPerReplica": TARGET}
        )
        flags = {"whenOverloaded": {"flags": {FLAG: {"normal": True, "degraded": False}}}}
        return {
            "scaleTargetRef": {"name": self.name},
            "maxReplicas": MAX_REPLICAS,
            "signals": [{"name": "http", "requestRate": {"query": self.rate_query, **size}}],
            **(flags if self.scaler is Scaler.WITH_FLAGS else {}),
        }

    @cached_property
    def world(self) -> World:
        scenario = {
            "duration": f"{self.seconds}s",
            "startup": f"{STARTUP_SECONDS}s",
            "scrapeInterval": f"{SCRAPE_SECONDS}s",
            "workloads": [
                {"capacityPerReplica": CAPACITY, "speedupWhenDegraded": DEGRADED_SPEEDUP, **self.case.workload}
            ],
        }
        document = parse_documents(yaml.safe_dump(scenario), self.case_name)[0]
        return stage(document, {(NAMESPACE, self.name): PolicySpec.model_validate(self.policy)}, {}).world

    @property
    def service(self) -> Service:
        return self.world.services[0]

    @cached_property
    def prediction(self) -> Run:
        return engine.run(self.world, Hpa() if self.scaler is Scaler.HPA else Seawall())
