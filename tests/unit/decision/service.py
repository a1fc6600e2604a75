"""A web service under the decision core, with a counter in each pod that is scraped and rated as Prometheus does.

The simulator takes an exact mean over the range. Here scrapes are staggered, and pods that come and go disturb the sum.
"""

import random
from collections import deque
from dataclasses import dataclass, field

from seawall.decision.fleet import Fleet
from seawall.decision.inputs import BreakerReading, Observation, Reading, SignalReading, Workload
from tests.unit.decision.timeline import START, pods, spec

KEY = ("ns", "app")
SCRAPE, POLL = 15, 5
UTILIZATION = "sum(busy) / sum(threads)"


def policy(over=60, fields=None, **rate):
    rate = rate or {"targetPerReplica": 80}
    signal = {"name": "http", "requestRate": {"query": f"sum(rate(requests_total[{over}s]))", **rate}}
    return spec(signal, **{"maxReplicas": 400} | (fields or {}))


@dataclass
class Pod:
    ready_at: float
    offset: int
    counter: float = 0.0
    busy: float | None = None
    samples: deque = field(default_factory=deque)

    def rate(self, now, seconds):
        while self.samples and self.samples[0][0] <= now - seconds:
            self.samples.popleft()
        if len(self.samples) < 2:
            return 0.0
        (began, first), (ended, last) = self.samples[0], self.samples[-1]
        before, after = (gap if gap < 1.1 * SCRAPE else SCRAPE / 2 for gap in (began - now + seconds, now - ended))
        if last > first:
            before = min(before, (ended - began) * first / (last - first))
        return (last - first) * (ended - began + before + after) / (ended - began) / seconds


class Service:
    """Set the attributes, or pass them to `run`, to make things happen."""

    def __init__(self, spec, replicas=10, *, seed=0, startup=30, **facts):
        self.spec, self.replicas, self.startup = spec, replicas, startup
        self.load, self.capacity, self.noise = 800.0, 100.0, 0.0
        self.collapse = 0.0
        """How much of its work an overloaded pod wastes."""
        self.bottleneck = None
        """The most that a dependency can serve, however many pods wait for it."""
        self.unscraped, self.rolling_out, self.breaker, self.degraded_speed = 0, False, "closed", 1.0
        vars(self).update(facts)
        self.second, self.offered, self.lost, self.writes, self.decisions = 0, 0.0, 0.0, [], []
        self.fleet, self._random = Fleet(), random.Random(seed)
        self.fleet.set_policy(KEY, spec)
        self._range, self._gone, self._readings = spec.signals[0].range, [], None
        self._pods = [Pod(-1000, self._random.randrange(SCRAPE)) for _ in range(replicas)]
        for second in range(-int(self._range) - SCRAPE, 0):
            self._serve(second)
        self.offered = self.lost = 0.0

    @property
    def decision(self):
        return self.decisions[-1]

    @property
    def counts(self):
        return [count for _, count in self.writes]

    @property
    def learnt(self):
        return self.decision.signals[0].capacity

    def restart(self):
        old, self.fleet = self.fleet, Fleet()
        self.fleet.set_policy(KEY, self.spec, old.saved_state(KEY))

    def forget_samples(self):
        """As with a new Prometheus, the series begin now."""
        for pod in self._pods:
            pod.samples.clear()

    def run(self, seconds, **facts):
        vars(self).update(facts)
        for _ in range(seconds):
            ready = self._serve(self.second)
            if self.second % POLL == 0:
                self._decide(ready)
            self.second += 1
        return self.replicas

    def _serve(self, second):
        ready = [pod for pod in self._pods if pod.ready_at <= second]
        load = self.load * self._random.gauss(1, self.noise)
        speed = self.degraded_speed if self.decisions and self.decision.degraded else 1.0
        room = len(ready) * self.capacity * speed * self._random.gauss(1, self.noise / 3)
        room = min(room, self.bottleneck or room)
        served = load if load <= room else room * (room / load) ** self.collapse
        self.offered, self.lost = self.offered + load, self.lost + load - served
        for index, pod in enumerate(ready):
            pod.counter += served / len(ready)
            if second % SCRAPE == pod.offset:
                pod.busy = None if index < self.unscraped else min(1.0, load / room)
                if pod.busy is not None:
                    pod.samples.append((second, pod.counter))
        return len(ready)

    def _decide(self, ready):
        now, second = START + self.second, self.second
        self._gone = [pod for pod in self._gone if pod.samples]
        rate = sum(pod.rate(second, self._range) for pod in (*self._pods, *self._gone))
        busy = [pod.busy for pod in self._pods if pod.busy is not None]
        reading = SignalReading(
            Reading(rate, now, period=SCRAPE, pods=len(busy)),
            utilization=Reading(sum(busy) / len(busy) if busy else None, now, period=SCRAPE),
        )
        workload = Workload(self.replicas, ready, rollout=second // 30 if self.rolling_out else None)
        breakers = [BreakerReading(pods(**{self.breaker: 2}), calls=1.0) for _ in self.spec.breakers]
        self.decisions.append(self.fleet.step(now, {KEY: Observation(workload, [reading], breakers)})[KEY])
        assert not self.fleet.faults
        if (wanted := self.decision.replicas) != self.replicas:
            self.writes.append((second, wanted))
            new = [Pod(second + self.startup, self._random.randrange(SCRAPE)) for _ in range(wanted - self.replicas)]
            self._pods, self._gone = self._pods[:wanted] + new, self._gone + self._pods[wanted:]
            self.replicas = wanted
