"""Runs of Seawall and its peers on one trace, and how they are compared."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from math import log
from pathlib import Path
from typing import Any, NamedTuple

import numpy

from seawall.api.policy import PolicySpec
from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import Contender, run
from seawall.simulation.recorded_load import world_from_trace
from seawall.simulation.traces.reading import read_trace

MEAN_REPLICAS = 20
SWEEP = [step / 20 for step in range(4, 23)]
"""A peer's targets, as shares of the capacity."""
FLOOR = 1e-5
"""Added to every figure that is compared, so that a loss of nothing has a logarithm."""

Fields = dict[str, Any]


class Point(NamedTuple):
    cost: float
    unserved: float
    wait: float
    starts: int


Curve = list[Point]


class Bench:
    """One trace. Every run on it meets the same load. `peers` has the peers' earlier runs, and gains the new ones."""

    def __init__(self, path: Path, peers: dict[str, Point]) -> None:
        trace = read_trace(path)
        known = [value for value in trace.values if value is not None]
        self.name, self.days = path.stem, trace.duration / 86400
        self.capacity = sum(known) / len(known) / MEAN_REPLICAS
        self._digest, self._peers = sha256(path.read_bytes()).hexdigest()[:16], peers
        self._world = world_from_trace(trace, {("bench", "app"): _policy(self.rate(1, "Pods"))}, capacity=self.capacity)

    def rate(self, target: float | None, counted_at: str) -> Fields:
        """With no target, the policy gives only the capacity."""
        size = {"targetPerReplica": target * self.capacity} if target else {"capacityPerReplica": self.capacity}
        return {"requestRate": {"query": "sum(rate(requests[30s]))", "countedAt": counted_at, **size}}

    def queue(self, **more: str) -> Fields:
        return {"queueDepth": {"query": "sum(depth)", "throughputPerReplica": self.capacity, **more}}

    def seawall(self, signal: Fields) -> Point:
        return self._run(Seawall(), signal)

    def peer(self, contender: Contender, signal: Fields) -> Point:
        key = f"{self._digest} {contender!r} {json.dumps(signal)}"
        if key not in self._peers:
            self._peers[key] = self._run(contender, signal)
        return self._peers[key]

    def sweep(self, contender: Contender, counted_at: str) -> Curve:
        return [self.peer(contender, self.rate(target, counted_at)) for target in SWEEP]

    def _run(self, contender: Contender, signal: Fields) -> Point:
        result = run(replace(self._world, services=[self._world.services[0].under(_policy(signal))]), contender)
        total = result.total
        return Point(result.mean_replicas / MEAN_REPLICAS, total.unserved_share, total.mean_wait, total.pod_starts)


def _policy(signal: Fields) -> PolicySpec:
    fields = {"scaleTargetRef": {"name": "app"}, "maxReplicas": 1000, "signals": [{"name": "load", **signal}]}
    return PolicySpec.model_validate(fields)


def at_cost(curves: Sequence[Curve], cost: float, figure: str) -> float:
    """The least that any curve gives at this cost, with FLOOR added. A curve that costs more throughout is not used."""
    cheap_enough = [curve for curve in curves if min(point.cost for point in curve) <= cost] or curves
    values = []
    for curve in cheap_enough:
        points = sorted(curve)
        logs = [log(getattr(point, figure) + FLOOR) for point in points]
        values.append(float(numpy.exp(numpy.interp(cost, [point.cost for point in points], logs))))
    return min(values)
