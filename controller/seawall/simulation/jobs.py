"""A queue of separate jobs, for work that takes so long that it matters which pod has a job when it is removed."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from math import inf, log, sqrt
from random import Random
from typing import NamedTuple

from seawall.errors import InputError
from seawall.simulation.load import Load

MAX_JOBS = 1_000_000
"""Each job is an event, so this bounds a run's time and memory."""


@dataclass(frozen=True)
class JobModel:
    """How the jobs and their workers behave. A job's mean length is 1 over a replica's throughput."""

    spread: float = 0.5
    """The standard deviation of a job's length, as a share of the mean."""
    grace: float = 30.0
    """Seconds that a removed pod has to finish its job. Then the job is killed, and goes back on the queue."""
    pause: float = 0.0
    """Seconds in which no work is done after each change of the ready count, as when a Kafka group rebalances."""
    seed: int = 0


class Job(NamedTuple):
    arrives: float
    size: float
    """Its length, as a multiple of the mean."""


def draw_jobs(load: Load, scale: float, model: JobModel) -> list[Job]:
    """Random arrivals at `scale` times the load a second, with log-normal sizes. One seed always gives the same."""
    ends = [*load.edges[1:-1], load.duration]
    rows = [(start, end, value * scale) for start, end, value in zip(load.edges, ends, load.values, strict=False)]
    expected = sum((end - start) * rate for start, end, rate in rows)
    if expected > MAX_JOBS:
        raise InputError(f"the load makes about {expected:,.0f} separate jobs, and the limit is {MAX_JOBS:,}")
    random, sigma = Random(model.seed), sqrt(log(1 + model.spread**2))
    jobs = []
    for second, end, rate in rows:
        while rate > 0 and (second := second + random.expovariate(rate)) < end:
            jobs.append(Job(arrives=second, size=random.lognormvariate(-(sigma**2) / 2, sigma)))
    return jobs


class JobQueue:
    """Each ready pod runs one job at a time. The pod that has been idle longest takes the next, as with Redis."""

    def __init__(self, jobs: Sequence[Job], model: JobModel) -> None:
        self.offered = self.completed = self.killed = 0
        self.waited = 0.0
        """Seconds that jobs have spent on the queue and not running."""
        self.draining_seconds = 0.0
        """Pod-seconds that removed pods spent on their last job."""
        self._jobs, self._model = jobs, model
        self._arrival_times = [job.arrives for job in jobs]
        self._waiting: deque[Job] = deque()
        self._pods: dict[str, None] = {}
        """The ready pods, oldest first."""
        self._idle: deque[str] = deque()
        self._running: dict[str, Job] = {}
        self._kill_at: dict[str, float] = {}
        """Removed pods that still have a job, earliest first."""
        self._ends: list[tuple[float, str]] = []
        """A heap of the progress at which each pod's job ends."""
        self._progress = 0.0
        """The mean jobs that a pod would have done if always busy. Counting in this lets the speed change mid-job."""
        self._second = self._throughput = self._paused_until = 0.0
        self._pods_started = 0

    @property
    def depth(self) -> int:
        """Jobs that are waiting or running."""
        return len(self._waiting) + len(self._running)

    def busy_pods(self) -> dict[str, float]:
        """The jobs on each ready pod, by name, oldest pod first."""
        return {pod: float(pod in self._running) for pod in self._pods}

    def arrival_rate(self, over: float) -> float:
        """Jobs a second in the last `over` seconds."""
        return (self.offered - bisect_right(self._arrival_times, self._second - over)) / over

    def change(self, second: float, *, ready: int, throughput: float, remove_first: Sequence[str] = ()) -> None:
        """From `second`, `ready` pods each do `throughput` jobs a second. After `remove_first`, the newest pods go."""
        self.serve(second)
        self._throughput = throughput
        if ready != len(self._pods) and second > 0:
            self._paused_until = second + self._model.pause
        if (surplus := len(self._pods) - ready) > 0:
            order = dict.fromkeys(pod for pod in (*remove_first, *reversed(self._pods)) if pod in self._pods)
            for pod in list(order)[:surplus]:
                del self._pods[pod]
                if pod in self._running:
                    self._kill_at[pod] = second + self._model.grace
            self._idle = deque(pod for pod in self._idle if pod in self._pods)
        while len(self._pods) < ready:
            self._pods_started += 1
            self._pods[pod := f"worker-{self._pods_started}"] = None
            self._idle.append(pod)

    def serve(self, until: float) -> None:
        """Go from one event to the next: an arrival, the end of a job, of a grace period or of a pause."""
        while True:
            paused = self._second < self._paused_until
            while self._waiting and self._idle and not paused:
                self._start(self._idle.popleft(), self._waiting.popleft())
            speed = 0.0 if paused else self._throughput
            ends = self._second + max(0.0, self._ends[0][0] - self._progress) / speed if self._ends and speed else inf
            arrives = self._arrival_times[self.offered] if self.offered < len(self._jobs) else inf
            kills = next(iter(self._kill_at.values()), inf)
            second = min(ends, arrives, kills, self._paused_until if paused else inf)
            self._pass_time(min(second, until), speed)
            if second > until:
                return
            if second == ends:
                self._complete(heappop(self._ends)[1])
            elif second == kills:
                self._kill(next(iter(self._kill_at)))
            elif second == arrives:
                self._waiting.append(self._jobs[self.offered])
                self.offered += 1

    def _pass_time(self, until: float, speed: float) -> None:
        span, self._second = until - self._second, until
        self._progress += speed * span
        self.waited += len(self._waiting) * span
        self.draining_seconds += len(self._kill_at) * span

    def _start(self, pod: str, job: Job) -> None:
        self._running[pod] = job
        heappush(self._ends, (self._progress + job.size, pod))

    def _complete(self, pod: str) -> None:
        del self._running[pod]
        self.completed += 1
        if self._kill_at.pop(pod, None) is None:
            self._idle.append(pod)

    def _kill(self, pod: str) -> None:
        del self._kill_at[pod]
        self.killed += 1
        self._waiting.appendleft(self._running.pop(pod))
        self._ends = [end for end in self._ends if end[1] != pod]
        heapify(self._ends)
