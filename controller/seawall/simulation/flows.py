"""How ready replicas serve each kind of demand, and what its signal then reads.

Load is a step function, so each flow is integrated exactly, and only when something changes or is read.
"""

from bisect import bisect_right
from math import inf, log2
from typing import NamedTuple

from seawall.api.signals import Signal, SignalKind
from seawall.decision.inputs import Reading, SignalReading
from seawall.promql.syntax import longest_range
from seawall.simulation.steps import Meter, Steps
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


def rate_range(query: str) -> float:
    return longest_range(query) or DEFAULT_RATE_RANGE


class Flow:
    """The work behind one signal, and the totals of what became of it."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        self.demand = service.demands[signal.name]
        self.offered = self.over_capacity = self.failed = self.shed = 0.0
        self.unserved = Steps(0.0)
        self._gaps = [gap.span for gap in service.gaps if not gap.signals or signal.name in gap.signals]
        self._bad_samples = [each for each in service.troubles.bad_samples if each.signal == signal.name]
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
        for bad in self._bad_samples:
            if bad.at <= second < bad.at + max(self._range, self._period):
                reading.value, reading.counter_reset = value * bad.factor, self._range > 0
        return reading

    def _blind(self, now: float) -> Reading:
        return Reading(None, now, problem=NO_METRICS, period=self._period)


class Requests(Flow):
    """A gateway counts every request. Pods count only those that they serve, and only scraped pods are summed."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        super().__init__(service, signal, interval)
        assert signal.request_rate
        self._counted = Meter() if signal.request_rate.at_pods else None
        self._undercounted_until = -inf
        """Since then the pods have counted every request, so their rate is a gateway's."""
        self._all_gaps = self.demand.load.gaps_with(self._gaps)
        self._has_utilization = signal.utilization_query is not None
        self._utilization_range = longest_range(signal.utilization_query or "")
        self._busy = Meter() if self._utilization_range else None

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        rate, pods = self._samples[scrape], None
        if rate is not None:
            rate *= self._scale
            if self._counted:
                self._serve_through(second)
                pods = self._serving.scraped
                if second - self._range < self._undercounted_until:
                    rate = self._counted_rate(self._counted, second)
        reading = SignalReading(self._reading(rate, second, now, pods))
        if self._has_utilization:
            reading.utilization = self._utilization(scrape, second, now)
        return reading

    def _serve_through(self, second: int) -> None:
        self.serve(second)
        if not second:
            load = self.demand.load.values[0] * self._scale
            self._measure(0, load, self._excess(load) if load > self._capacity else 0.0)

    def _measure(self, second: float, load: float, lost: float) -> None:
        if self._counted:
            ready, scraped = self._serving.ready, self._serving.scraped
            counted = load - lost if scraped == ready else (load - lost) * scraped / ready
            self._counted.set(second, counted)
            if counted < load:
                self._undercounted_until = inf
            elif self._undercounted_until == inf:
                self._undercounted_until = second
        if self._busy:
            self._busy.set(second, self._busy_replicas(load))

    def _counted_rate(self, counted: Meter, second: int) -> float:
        """A counter bridges a gap that lies inside the range, but not one in which the range begins."""
        start = second - self._range
        earlier_gaps = bisect_right(self._all_gaps, (start, inf))
        if earlier_gaps and start < (resumed := self._all_gaps[earlier_gaps - 1][1]):
            return counted.mean(resumed, second) * (second - resumed) / self._range
        return counted.mean(start, second)

    def _busy_replicas(self, load: float) -> float:
        """A slow dependency holds each request longer, so it keeps more of a replica busy."""
        serving = self._serving
        return serving.ready * min(1.0, load * serving.health.latency / self._capacity) if self._capacity else 0.0

    def _utilization(self, scrape: int, second: int, now: float) -> Reading:
        """Busy replicas over ready ones. With a range, it is like CPU over requests: only the upper part is a mean."""
        load, serving = self._gauge[scrape], self._serving
        if load is None:
            return self._blind(now)
        if not serving.scraped:
            return Reading(None, now, absent=True, period=self._period, pods=0)
        if self._busy:
            self._serve_through(second)
            busy = self._busy.mean(second - self._utilization_range, second)
        else:
            busy = self._busy_replicas(load * self._scale)
        span = self._utilization_range or None
        return Reading(busy / serving.ready, now, period=self._period, span=span, pods=serving.scraped)


class Connections(Flow):
    """Connections are load times latency. A request that finds no room holds its connection twice as long."""

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        load, serving = self._gauge[scrape], self._serving
        if load is None:
            return SignalReading(self._blind(now))
        load *= self._scale
        slowness = serving.ready / serving.power if serving.power else 1.0
        held = load * serving.health.latency * slowness + max(0.0, load - self._capacity)
        seen = held * (serving.scraped / serving.ready) if serving.ready else 0.0
        return SignalReading(self._reading(seen, second, now, serving.scraped))


class Queue(Flow):
    """Nothing is dropped: what replicas cannot take waits, and a message that fails goes back on the queue."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        super().__init__(service, signal, interval)
        self.backlog = self.waited = 0.0
        self.depths = Steps(0.0)

    def serve(self, until: float) -> None:
        edges, values, scale = self.demand.load.edges, self.demand.load.values, self._scale
        throughput = self._capacity * (1 - self._serving.health.failing)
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
        depth = None if self._gauge[scrape] is None else self.backlog
        if not self._range:
            return SignalReading(self._reading(depth, second, now))
        rate = self._samples[scrape]
        return SignalReading(
            self._blind(now) if depth is None else Reading(depth, now, period=self._period),
            arrivals=self._reading(None if rate is None else rate * self._scale, second, now),
        )


_FLOWS = {SignalKind.REQUESTS: Requests, SignalKind.CONNECTIONS: Connections, SignalKind.QUEUE: Queue}


def flow_for(service: Service, signal: Signal, interval: int) -> Flow:
    return _FLOWS[signal.kind](service, signal, interval)
