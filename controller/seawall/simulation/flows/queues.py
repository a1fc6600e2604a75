"""Queues: of messages so many that they flow, or of separate jobs."""

from collections.abc import Sequence

from seawall.api.signals import Signal
from seawall.decision.inputs import PodWork, Reading, SignalReading
from seawall.simulation.flows.flow import NO_METRICS, Flow, Serving
from seawall.simulation.jobs import JobQueue
from seawall.simulation.steps import Steps
from seawall.simulation.world import Service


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
        return SignalReading(
            self._blind(now) if depth is None else Reading(depth, now, period=self._period),
            arrivals=self._reading(self._arrival_rate(scrape, second), second, now),
        )

    def _arrival_rate(self, scrape: int, second: int) -> float | None:
        rate = self._samples[scrape]
        return None if rate is None else rate * self._scale


class Jobs(Queue):
    """Each pod runs one job at a time, and the depth counts those that run. A removed pod's job may be killed."""

    def __init__(self, service: Service, signal: Signal, interval: int) -> None:
        super().__init__(service, signal, interval)
        assert self.demand.jobs
        self.queue = JobQueue(self.demand.jobs.drawn, self.demand.jobs.model)
        self.remove_first: Sequence[str] = ()
        self._scraped_work: dict[str, float] | None = None

    def change(self, second: int, serving: Serving) -> None:
        super().change(second, serving)
        throughput = self._capacity * (1 - serving.health.failing) / serving.ready if serving.ready else 0.0
        self.queue.change(second, ready=serving.ready, throughput=throughput, remove_first=self.remove_first)

    def serve(self, until: float) -> None:
        self.queue.serve(until)
        self.offered, self.waited, self.backlog = self.queue.offered, self.queue.waited, self.queue.depth

    def read(self, scrape: int, second: int, now: float) -> SignalReading:
        reading = super().read(scrape, second, now)
        reached = list(self.queue.busy_pods().items())[: self._serving.scraped]
        self._scraped_work = None if reading.load.value is None else dict(reached)
        return reading

    def pod_work(self, not_ready: int) -> PodWork:
        """The pods as they are now, with the jobs that they had at the last scrape. One that is not ready has none."""
        scraped = self._scraped_work
        by_pod = {pod: (scraped or {}).get(pod) for pod in self.queue.busy_pods()}
        by_pod |= {f"starting-{number}": 0.0 for number in range(not_ready)}
        return PodWork(by_pod, problem=NO_METRICS if scraped is None else "")

    def _arrival_rate(self, scrape: int, second: int) -> float | None:
        """Before the start, jobs are taken to have come at the first load's rate."""
        if self._samples[scrape] is None:
            return None
        before_start = max(0.0, 1 - second / self._range) * self.demand.load.values[0] * self._scale
        return self.queue.arrival_rate(self._range) + before_start
