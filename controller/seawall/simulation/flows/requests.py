"""Requests, as a rate and as open connections."""

from bisect import bisect_right
from collections import deque
from math import inf

from seawall.api.signals import Signal
from seawall.decision.inputs import Reading, SignalReading
from seawall.promql.syntax import longest_range
from seawall.simulation.flows.flow import Flow, Serving
from seawall.simulation.steps import Meter
from seawall.simulation.world import Service


class Requests(Flow):
    """A gateway counts every request. Pods count only those that they serve, and only scraped pods are summed."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        super().__init__(service, signal, interval)
        assert signal.request_rate
        self._counted = Meter() if signal.request_rate.at_pods else None
        self._undercounted_until = -inf
        """Since then the pods have counted every request, so their rate is a gateway's."""
        self._all_gaps = self.demand.load.gaps_with(self._gaps)
        self._busy = Meter() if signal.utilization_query else None
        self._utilization_range = longest_range(signal.utilization_query or "")
        self._new_pods: deque[tuple[int, int]] = deque()
        """When each batch became ready, and its size, until all of it has been scraped twice."""

    def change(self, second: int, serving: Serving) -> None:
        if (self._counted or self._busy) and serving.became_ready > self._serving.became_ready:
            self._new_pods.append((second, serving.became_ready - self._serving.became_ready))
        super().change(second, serving)

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        rate, pods = self._samples[scrape], None
        while self._new_pods and self._new_pods[0][0] + 2 * self._period <= second:
            self._new_pods.popleft()
        if self._counted or self._busy:
            self._serve_through(second)
        if rate is not None:
            rate *= self._scale
            if self._counted:
                pods = self._serving.scraped
                if second - self._range < self._undercounted_until:
                    rate = self._counted_rate(self._counted, second)
                if self._new_pods:
                    rate = max(0.0, rate - self._unseen(self._counted, second, self._range))
        reading = SignalReading(self._reading(rate, second, now, pods))
        if self._busy:
            reading.utilization = self._utilization(self._busy, scrape, second, now)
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
            # A slow dependency holds each request longer, so it keeps more of a replica busy.
            share = min(1.0, load * self._serving.health.latency / self._capacity) if self._capacity else 0.0
            self._busy.set(second, share * self._serving.ready)

    def _counted_rate(self, counted: Meter, second: int) -> float:
        """A counter bridges a gap that lies inside the range, but not one in which the range begins."""
        start = second - self._range
        earlier_gaps = bisect_right(self._all_gaps, (start, inf))
        if earlier_gaps and start < (resumed := self._all_gaps[earlier_gaps - 1][1]):
            return counted.mean(resumed, second) * (second - resumed) / self._range
        return counted.mean(start, second)

    def _unseen(self, meter: Meter, second: int, over: float) -> float:
        """The part of a rate that is in new pods. One has no rate until its second scrape, 1 to 2 periods on."""
        unseen = 0.0
        for since, count in self._new_pods:
            share = count / max(count, self._serving.ready) * min(1.0, 2 - (second - since) / self._period)
            if span := min(second - since, over):
                unseen += share * meter.mean(second - span, second) * span / over
        return unseen

    def _utilization(self, busy: Meter, scrape: int, second: int, now: float) -> Reading:
        """Busy replicas over those that are ready now. As with CPU over requests, only the upper part is a mean."""
        serving, over = self._serving, self._utilization_range
        if self._gauge[scrape] is None:
            return self._blind(now)
        if not serving.scraped:
            return Reading(None, now, absent=True, period=self._period, pods=0)
        if over:
            replicas = max(0.0, busy.mean(second - over, second) - self._unseen(busy, second, over))
        else:
            # Each pod is scraped at its own moment, so the sum of their gauges is a mean over one period.
            replicas = busy.mean(second - self._period, second)
        return Reading(replicas / serving.ready, now, period=self._period, span=over or None, pods=serving.scraped)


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
