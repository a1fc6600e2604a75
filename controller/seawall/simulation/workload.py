"""One simulated workload: its pods, the flows that they serve, and what a scaler sees of both."""

from collections.abc import Sequence
from math import ceil, prod

from seawall.api.signals import USUAL_UTILIZATION
from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import BreakerReading, Observation, SignalReading, Workload
from seawall.decision.outcome import DEMANDS, Cause, Decision
from seawall.decision.phrase import Phrase
from seawall.simulation.breakers import AppBreaker
from seawall.simulation.flows import NO_METRICS, Health, Jobs, Queue, Serving, flow_for
from seawall.simulation.pods import Pods
from seawall.simulation.results import Figures, History, Moment, Outcome
from seawall.simulation.steps import Steps
from seawall.simulation.world import Dependency, Service, World

_ROUTINE = DEMANDS | {Cause.WINDOW, Cause.STEP, Cause.MIN_REPLICAS}
_START = Phrase("the run starts at the count that the first load needs")


def first_count(service: Service) -> int:
    """The count that the first load needs: at the target, or for a queue, enough to keep up."""
    needs = []
    for signal in service.spec.signals:
        demand = service.demands[signal.name]
        target = signal.source.target_per_replica or demand.capacity * USUAL_UTILIZATION
        each = demand.capacity if signal.queue_depth else target
        needs.append(demand.load.values[0] * demand.scale / each)
    return max(service.spec.min_replicas, ceil(min(max(needs), service.spec.max_replicas) - 1e-9))


class SimulatedWorkload:
    """Joins pods to flows, and records what becomes of both."""

    def __init__(self, service: Service, world: World) -> None:
        self.service, self.key = service, service.key
        self.replicas = first_count(service)
        self.pods = Pods(service.troubles, world.startup)
        self.degraded = False
        self.history = History(Steps(self.replicas), Steps(0), Steps(0), Steps(service.spec.normal_flags))
        self.history.moments.append(Moment(0, self.replicas, self.replicas, Cause.DEMAND, _START))
        self._flows = [flow_for(service, signal, world.scrape_interval) for signal in service.spec.signals]
        self._jobs = next((flow for flow in self._flows if isinstance(flow, Jobs)), None)
        self._shows_pod_work = service.spec.scale_in.busy_pods_query is not None
        self._breakers = [AppBreaker(breaker, service.script) for breaker in service.spec.breakers]
        if self._breakers:
            blackouts = [gap.span for gap in service.gaps if not gap.signals]
            self._calls = service.lead.load.samples(rate_range=0, interval=world.scrape_interval, gaps=blackouts)
        self._serving, self._lead_capacity = Serving(), service.lead.capacity
        self._cause = Cause.DEMAND
        self._flags = self.history.flags.values[0]
        self._facts = Workload(self.replicas, 0)
        self._signals: Sequence[SignalReading] = ()
        self._breaker_readings: Sequence[BreakerReading] = ()

    def scrape(self, scrape: int, second: int, now: float) -> Observation:
        self._signals = [flow.read(scrape, second, now) for flow in self._flows]
        if self._breakers:
            self._breaker_readings = self._read_breakers(scrape, second)
        return self.observe()

    def observe(self) -> Observation:
        """The pods as they are now, with the readings of the last scrape."""
        observation = Observation(self._facts, self._signals, self._breaker_readings)
        if self._jobs and self._shows_pod_work:
            observation.pod_work = self._jobs.pod_work(not_ready=self.pods.count - self.pods.ready)
        return observation

    def obey(self, second: int, decision: Decision) -> bool:
        """Record a decision and set the count and flags. True if that changes the workload."""
        history = self.history
        changed = decision.replicas != self.replicas
        if changed or (decision.cause is not self._cause and decision.cause not in _ROUTINE):
            history.moments.append(Moment(second, self.replicas, decision.replicas, decision.cause, decision.why))
        if decision.cause is not self._cause:
            self._cause = decision.cause
            history.causes.set(second, decision.cause)
        if changed:
            self.replicas = decision.replicas
            history.replicas.set(second, self.replicas)
            if self._jobs:
                self._jobs.remove_first = decision.remove_first
        if decision.breakers:
            tripped = (BreakerState.OPEN, BreakerState.HALF_OPEN)
            history.open_breakers.set(second, tuple(b.name for b in decision.breakers if b.state in tripped))
        if decision.flags is not self._flags and decision.flags:
            self._flags = decision.flags
            history.flags.set(second, decision.flags)
            history.degraded.set(second, decision.degraded)
            changed = changed or decision.degraded != self.degraded
            self.degraded = decision.degraded
        return changed

    def settle(self, second: int, dependencies: Sequence[tuple[Dependency, Health]]) -> None:
        """From `second`, serve with the pods that are now ready, against dependencies in this health."""
        shed = self.service.flags_shed if self.degraded else 0.0
        health = Health(shed=shed)
        if dependencies:
            failing = 1 - prod(1 - each.failing for _, each in dependencies)
            slowest = max(each.latency for _, each in dependencies)
            health = Health((1 - shed) * failing, 1 + (1 - shed) * (slowest - 1), shed)
            self._tell_breakers(second, dependencies, calling=shed < 1)
        pods = self.pods
        power = pods.power * (self.service.degraded_speedup if self.degraded else 1.0)
        serving = Serving(
            ready=pods.ready, power=power, scraped=pods.scraped, health=health, became_ready=pods.became_ready
        )
        if serving != self._serving:
            self._serving = serving
            for flow in self._flows:
                flow.change(second, serving)
        running = pods.count + pods.surge
        self._facts = Workload(self.replicas, pods.ready, pods=running if pods.surge else 0, rollout=pods.rollout)
        self.history.ready.set(second, pods.ready)
        self.history.pods.set(second, running)
        self.history.capacity.set(second, power * self._lead_capacity)

    def finish(self, end: float) -> Outcome:
        """Of several flows of requests, or several queues, the figures are those of the one that fared worst."""
        history = self.history
        for flow in self._flows:
            flow.serve(end)
        totals: dict[str, float] = {}
        if direct := [flow for flow in self._flows if not isinstance(flow, Queue)]:
            direct.sort(key=lambda flow: flow.demand is not self.service.lead)
            worst = max(direct, key=lambda flow: flow.over_capacity / (flow.offered or 1))
            history.unserved = worst.unserved
            totals |= {"requests": worst.offered, "over_capacity": worst.over_capacity}
            totals |= {"failed": worst.failed, "shed": worst.shed}
        if queues := [flow for flow in self._flows if isinstance(flow, Queue)]:
            slowest = max(queues, key=lambda queue: queue.waited / (queue.offered or 1))
            history.backlog = slowest.depths
            totals |= {
                "messages": slowest.offered,
                "waited": slowest.waited,
                "peak_backlog": max(slowest.depths.values),
            }
        pod_seconds = sum((stop - start) * pods for start, stop, pods in history.pods.spans(end))
        jobs = self._jobs.queue if self._jobs else None
        figures = Figures(
            replica_hours=(pod_seconds + (jobs.draining_seconds if jobs else 0)) / 3600,
            jobs=jobs.offered if jobs else 0,
            jobs_killed=jobs.killed if jobs else 0,
            peak_replicas=max(history.replicas.values),
            pod_starts=self.pods.starts,
            degraded_seconds=sum(stop - start for start, stop, degraded in history.degraded.spans(end) if degraded),
            **totals,
        )
        return Outcome(self.service, history, figures)

    def _read_breakers(self, scrape: int, second: int) -> list[BreakerReading]:
        load = self._calls[scrape]
        if load is None:
            return [BreakerReading(problem=NO_METRICS) for _ in self._breakers]
        calls = load * self.service.lead.scale * (1 - self._serving.health.shed)
        return [breaker.read(second, calls) for breaker in self._breakers]

    def _tell_breakers(self, second: int, dependencies: Sequence[tuple[Dependency, Health]], *, calling: bool) -> None:
        for breaker in self._breakers:
            guarded = [
                (health.failing, each.breaker_delay)
                for each, health in dependencies
                if each.callers[self.key].breaker == breaker.name
            ]
            if guarded:
                failing, delay = max(guarded)
                breaker.change(second, failing=failing, delay=delay, calling=calling)
