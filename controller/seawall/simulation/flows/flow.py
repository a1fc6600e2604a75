"""What every kind of demand has in common: it is offered, served or lost, and read by a query."""

from collections import deque
from math import log2
from typing import NamedTuple

from seawall.api.signals import Signal
from seawall.decision.inputs import Reading, SignalReading
from seawall.promql.syntax import longest_range
from seawall.simulation.steps import Steps
from seawall.simulation.world import Service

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


class Serving(NamedTuple):
    """The state of a workload's pods, as far as its flows depend on it."""

    ready: int = 0
    power: float = 0.0
    """What the ready pods can serve together, in replicas as they were at the start."""
    scraped: int = 0
    """The ready pods that Prometheus can reach."""
    health: Health = Health()
    became_ready: int = 0
    """How many pods have, since the start."""


def rate_range(query: str) -> float:
    return longest_range(query) or DEFAULT_RATE_RANGE


class Flow:
    """The work behind one signal, and the totals of what became of it."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        self.demand = service.demands[signal.name]
        self.offered = self.over_capacity = self.failed = self.shed = 0.0
        self.unserved = Steps(0.0)
        self._gaps = [gap.span for gap in service.gaps if not gap.signals or signal.name in gap.signals]
        bad_samples = (each for each in service.troubles.bad_samples if each.signal == signal.name)
        self._bad_samples = deque(sorted(bad_samples, key=lambda each: each.at))
        self._goodput = service.troubles.overload_goodput
        self._scale = self.demand.scale
        self._period = float(interval)
        self._range = rate_range(signal.forecast_query) if signal.forecast_query else 0.0
        """That of the signal's rate, which for a queue is its arrivals. 0 if it has only a gauge."""
        self._samples = self.demand.load.samples(rate_range=self._range, interval=interval, gaps=self._gaps)
        self._gauge = self.demand.load.samples(rate_range=0.0, interval=interval, gaps=self._gaps)
        self._served_until = 0.0
        self._row = 0
        self._capacity = 0.0
        self._serving = Serving()

    def change(self, second: int, serving: Serving) -> None:
        self.serve(second)
        self._capacity, self._serving = serving.power * self.demand.capacity, serving

    def serve(self, until: float) -> None:
        """Requests above the ready capacity are lost. Those in a gap are unknown, and are not counted."""
        load, scale, capacity = self.demand.load, self._scale, self._capacity
        edges, values, known = load.edges, load.values, load.known
        second, row = self._served_until, self._row
        health, losses = self._serving.health, self.unserved.values
        failing = health.failing
        offered = excess = 0.0
        while second < until:
            end = edges[row + 1]
            span = (end if end < until else until) - second
            value = values[row] * scale
            above = self._excess(value) if value > capacity else 0.0
            self._measure(second, value, above)
            if not known[row]:
                value = above = 0.0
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
        self.shed += (offered - excess) * health.shed

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        raise NotImplementedError

    def _excess(self, load: float) -> float:
        """What is lost of a load that is above the capacity."""
        capacity = self._capacity
        return load - capacity * self._goodput ** log2(load / capacity) if capacity else load

    def _measure(self, second: float, load: float, lost: float) -> None:
        """From `second`, this much is offered and this much of it is lost."""

    def _reading(self, value: float | None, second: int, now: float, pods: int | None = None) -> Reading:
        """Of the signal's rate, or of its gauge if it has no rate. This is where a bad sample shows."""
        if value is None:
            return self._blind(now)
        if pods == 0 and not value:
            return Reading(None, now, absent=True, period=self._period, pods=0)
        reading = Reading(value, now, period=self._period, span=self._range or None, pods=pods)
        if pods == 0:
            reading.unscraped = True
        bad = self._bad_samples
        while bad and bad[0].at + max(self._range, self._period) <= second:
            bad.popleft()
        if bad and bad[0].at <= second:
            reading.value, reading.counter_reset = value * bad[0].factor, self._range > 0
        return reading

    def _blind(self, now: float) -> Reading:
        return Reading(None, now, problem=NO_METRICS, period=self._period)
