"""Who can be run through a world: Seawall, and the autoscalers that it is compared with."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from seawall.api.durations import parse_duration
from seawall.api.signals import USUAL_UTILIZATION
from seawall.decision.fleet import Fleet
from seawall.errors import InputError
from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.kpa import Kpa
from seawall.simulation.engine import Autoscaler, Contender
from seawall.simulation.results import Run
from seawall.simulation.world import World

BASELINES = ("hpa", "hpa-tuned", "kpa")
TUNED_WINDOWS = (60, 300, 900, 3600)
_SCALE_OUT_WINDOWS = (0, 30, 60)
_AS_GOOD = 1.01


@dataclass(frozen=True)
class Seawall:
    """The controller's own rules, on the world's policies and Bulkheads."""

    name: str = "seawall"
    settings: str = ""

    def scaler(self, world: World) -> Autoscaler:
        fleet = Fleet()
        for service in world.services:
            # The question is what a policy would do, so one that only observes is run as if it acted.
            fleet.set_policy(service.key, service.spec.model_copy(update={"mode": "Active"}), None)
        for key, bulkhead in world.bulkheads.items():
            fleet.set_bulkhead(key, bulkhead)
        return fleet


def is_baseline(name: str) -> bool:
    return name in BASELINES or name.startswith("hpa-tuned:")


def candidates(name: str, world: World) -> list[Contender]:
    """The settings of a baseline that are worth trying on this world. `best` picks among their runs."""
    if name == "hpa":
        return [Hpa()]
    if name == "kpa":
        return [Kpa()]
    measured = any(signal.arrival_rate_query for service in world.services for signal in service.spec.signals)
    utilisation = USUAL_UTILIZATION if measured else None
    if name != "hpa-tuned":
        try:
            return [Hpa(name, parse_duration(name.partition(":")[2]), queue_utilisation=utilisation)]
        except ValueError as error:
            raise InputError(str(error), field="--compare") from None
    outages = bool(world.dependencies) or any(service.script for service in world.services)
    breakers = outages and any(service.spec.breakers for service in world.services)
    tunings = product(TUNED_WINDOWS, _SCALE_OUT_WINDOWS if outages else (0,), (False, True) if breakers else (False,))
    return [Hpa(name, scale_in, scale_out, holds, utilisation) for scale_in, scale_out, holds in tunings]


def best(runs: Iterable[Run]) -> Run:
    """The run that served best, whatever it cost. Of those within 1% of it, the cheapest."""
    scored = [(run, run.total) for run in runs]
    for figure in ("unserved_share", "mean_wait"):
        least = min(getattr(total, figure) for _, total in scored)
        scored = [(run, total) for run, total in scored if getattr(total, figure) <= least * _AS_GOOD]
    return min(scored, key=lambda pair: pair[1].replica_hours)[0]
