"""How ready replicas serve each kind of demand, and what its signal then reads.

Load is a step function, so each flow is integrated exactly, and only when something changes or is read.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from seawall.api.signals import Signal
from seawall.decision.inputs import Reading, SignalReading
from seawall.promql.syntax import longest_range
from seawall.simulation.load import Gap
from seawall.simulation.steps import Steps
from seawall.simulation.world import Demand, Kind

DEFAULT_RATE_RANGE = 30.0
"""For a rate whose query names no range, such as a recording rule."""
NO_METRICS = "a gap in the metrics"


class Health(NamedTuple):
    """What a workload's dependencies do to its requests."""

    failing: float = 0.0
    """The share that fail."""
    latency: float = 1.0
    """How long they take, as a multiple of the usual."""
    shed: float = 0.0
    """The share that are answered without the dependencies."""


def rate_range(query: str) -> float:
    return longest_range(query) or DEFAULT_RATE_RANGE


class Flow:
    """The work behind one signal, and the totals of what became of it."""

    def __init__(self, demand: Demand, *, sampled_over: float, interval: int, gaps: Sequence[Gap]) -> None:
        self.demand = demand
        self.offered = self.over_capacity = self.failed = self.shed = 0.0
        self.unserved = Steps(0.0)
        self._samples = demand.load.samples(rate_range=sampled_over, interval=interval, gaps=gaps)
        self._scale = demand.scale
        self._period = float(interval)
        self._served_until = 0.0
        self._row = 0
        self._capacity = 0.0
        self._health = Health()

    def change(self, second: int, ready: int, health: Health) -> None:
        self.serve(second)
        self._capacity, self._health = ready * self.demand.capacity, health

    def serve(self, until: float) -> None:
        """Requests above the ready capacity are lost. Those in a gap are unknown, and are not counted."""
        load, scale, capacity = self.demand.load, self._scale, self._capacity
        edges, values, known = load.edges, load.values, load.known
        second, row = self._served_until, self._row
        failing, losses = self._health.failing, self.unserved.values
        offered = excess = 0.0
        while second < until:
            end = edges[row + 1]
            span = (end if end < until else until) - second
            value = values[row] * scale if known[row] else 0.0
            above = value - capacity if value > capacity else 0.0
            offered += value * span
            excess += above * span
            if above or failing or losses[-1]:
                self.unserved.set(second, above + (value - above) * failing)
            if end > until:
                break
            second, row = end, row + 1
        self._served_until, self._row = until, row
        self.offered += offered
        self.over_capacity += excess
        self.failed += (offered - excess) * failing
        self.shed += (offered - excess) * self._health.shed

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        sample = self._samples[scrape]
        if sample is None:
            return self._blind(now)
        return SignalReading(Reading(sample * self._scale, now, inf, "", False, self._period))

    def _blind(self, now: float) -> SignalReading:
        return SignalReading(Reading(None, now, problem=NO_METRICS, period=self._period))


class Connections(Flow):
    """Connections are load times latency. A request that finds no room holds its connection twice as long."""

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        reading = super().read(scrape, second, now)
        if (healthy := reading.load.value) is not None:
            reading.load.value = healthy * self._health.latency + max(0.0, healthy - self._capacity)
        return reading


class Queue(Flow):
    """Nothing is dropped: what replicas cannot take waits, and a message that fails goes back on the queue."""

    def __init__(self, demand: Demand, *, arrivals_query: str | None, interval: int, gaps: Sequence[Gap]) -> None:
        super().__init__(demand, sampled_over=0.0, interval=interval, gaps=gaps)
        self.backlog = self.waited = 0.0
        self.depths = Steps(0.0)
        self._arrivals = None
        if arrivals_query:
            self._arrivals = demand.load.samples(rate_range=rate_range(arrivals_query), interval=interval, gaps=gaps)

    def serve(self, until: float) -> None:
        edges, values, scale = self.demand.load.edges, self.demand.load.values, self._scale
        throughput = self._capacity * (1 - self._health.failing)
        second, row, backlog = self._served_until, self._row, self.backlog
        while second < until:
            end = edges[row + 1]
            span = (end if end < until else until) - second
            arriving = values[row] * scale
            self.offered += arriving * span
            after = backlog + (arriving - throughput) * span
            if after > 0:
                self.waited += (backlog + after) / 2 * span
                backlog = after
            elif backlog:
                self.waited += backlog * backlog / (throughput - arriving) / 2
                backlog = 0.0
            if end > until:
                break
            second, row = end, row + 1
        self._served_until, self._row, self.backlog = until, row, backlog

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        self.serve(second)
        self.depths.set(second, self.backlog)
        if self._samples[scrape] is None:
            reading = self._blind(now)
        else:
            reading = SignalReading(Reading(self.backlog, now, inf, "", False, self._period))
        if self._arrivals:
            rate = self._arrivals[scrape]
            if rate is None:
                reading.arrivals = self._blind(now).load
            else:
                reading.arrivals = Reading(rate * self._scale, now, inf, "", False, self._period)
        return reading


def flow_for(signal: Signal, demand: Demand, *, interval: int, gaps: Sequence[Gap]) -> Flow:
    if demand.kind is Kind.QUEUE:
        return Queue(demand, arrivals_query=signal.arrival_rate_query, interval=interval, gaps=gaps)
    if demand.kind is Kind.CONNECTIONS:
        return Connections(demand, sampled_over=0.0, interval=interval, gaps=gaps)
    return Flow(demand, sampled_over=rate_range(signal.source.query), interval=interval, gaps=gaps)
