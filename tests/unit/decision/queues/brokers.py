"""Queues for the core to scale, with metrics as Prometheus gives them."""

from collections import deque

from seawall.decision.inputs import PodWork, Reading
from seawall.simulation.jobs import JobModel, JobQueue, draw_jobs
from seawall.simulation.load import Load
from tests.unit.decision.timeline import START, Timeline, spec
from tests.unit.simulation.making import trace

RANGE = 60
ARRIVALS = {"arrivalRateQuery": f"rate(published[{RANGE}s])"}


def queue(throughput=10, **fields):
    stated = {"throughputPerReplica": throughput} if throughput else {}
    return {"name": "jobs", "queueDepth": {"query": "jobs", **stated, **fields}}


class Scraped:
    """Replicas are ready `startup` seconds after they are asked for. Metrics change every `period` seconds."""

    def __init__(self, policy, replicas, startup, period):
        self.t = Timeline(policy, replicas)
        self.counts = [replicas] * startup
        self.causes = set()
        self._startup, self._period = startup, period

    def ready(self, early=0):
        return min(self.counts[len(self.counts) - self._startup + early :])

    def tick(self, depth, arrivals):
        t, now = self.t, START + self.t.second
        facts = {"ready": self.ready()}
        scraped = t.second % self._period == 0
        if scraped:
            t.app.values["jobs"] = Reading(depth, now, period=self._period)
            t.app.values["arrivals"] = Reading(arrivals, now, period=self._period)
        if scraped or facts != t.app.facts:
            t.app.facts = facts
            t.run()
            self.causes.add(t.decision.cause)
        else:
            t.second += 1
        self.counts.append(t.app.replicas)


class Stream(Scraped):
    """Many short messages. Pods work `early` seconds before they are Ready, and all `pause` at each change of size."""

    def __init__(self, signal, replicas, *, startup=30, period=15, early=0, pause=0, **fields):
        super().__init__(spec(signal, **fields), replicas, startup, period)
        self.depth, self.depths, self.blind = 0.0, [], False
        self._early, self._pause, self._paused_until = early, pause, 0
        self._working, self._recent = replicas, deque(maxlen=RANGE)

    def run(self, seconds, arrivals, *, throughput=10, most=1e9, in_flight=0):
        """Gives the count at each second."""
        for _ in range(seconds):
            working = self.ready(self._early)
            if working != self._working:
                self._working, self._paused_until = working, self.t.second + self._pause
            done = 0 if self.t.second < self._paused_until else min(most, working * throughput)
            self.depth = max(0.0, self.depth + arrivals - done)
            self.depths.append(self.depth)
            self._recent.append(arrivals)
            self.tick(self.depth + in_flight, None if self.blind else sum(self._recent) / len(self._recent))
        return self.counts[-seconds:]


class Workers(Scraped):
    """Separate jobs of about `length` seconds. `busy` is the workers that they need in each `step` seconds."""

    def __init__(self, signal, replicas, busy, *, length=180, step=3600, seed=0, waiting_only=False, **fields):
        super().__init__(spec(signal, **{"minReplicas": 1} | fields), replicas, 60, 15)
        model = JobModel(seed=seed)
        self.jobs = JobQueue(draw_jobs(Load(trace(busy, step)), 1 / length, model), model)
        self.length, self._waiting_only = length, waiting_only

    def run(self, seconds):
        jobs, t = self.jobs, self.t
        for _ in range(seconds):
            first = t.decision.remove_first if t.decision else ()
            jobs.change(t.second, ready=self.ready(), throughput=1 / self.length, remove_first=first)
            pods = jobs.busy_pods()
            if t.app.spec.scale_in.busy_pods_query:
                t.app.outside = {"pod_work": PodWork(pods)}
            self.tick(jobs.depth - self._waiting_only * sum(pods.values()), jobs.arrival_rate(RANGE))
        return self.counts[-seconds:]
