"""A Deployment with a real RQ worker for each pod, which is ended as a kubelet would end it."""

import signal
import sys
import time
from dataclasses import dataclass
from functools import partial
from math import inf

from rq import Queue, Worker
from rq.job import Job, JobStatus

from tests.rig.kubelet import condition
from tests.rig.namespace import Workload
from tests.rig.process import Process
from tests.rig.stage import Stage
from tools.benchmarks.workers.redis_server import RedisServer


@dataclass
class Order:
    """One job as its sender sees it. It may take several runs."""

    sent_at: float
    seconds: float
    run: Job
    """The latest."""


class Pool:
    """The workers of the queue that is named after the Deployment, and the metrics that an exporter would give."""

    def __init__(self, stage: Stage, server: RedisServer, workload: Workload, grace: float) -> None:
        self.workload, self.killed, self.pod_seconds = workload, 0, 0.0
        self._stage, self._server, self._grace = stage, server, grace
        self._queue = Queue(workload.name, connection=server.client)
        self._orders: list[Order] = []
        self._workers: dict[str, Process] = {}
        self._kill_at: dict[str, float] = {}
        self._followed_at: float | None = None
        stage.exporter.gauge("jobs_waiting", lambda: self._queue.count, queue=workload.name)

    def send(self, seconds: float) -> None:
        self._orders.append(Order(sent_at=time.time(), seconds=seconds, run=self._enqueue(seconds, at_front=False)))

    def follow_pods(self) -> None:
        """Start a worker for each ready pod. Send SIGTERM when its pod is deleted, and SIGKILL after the grace."""
        pods, now = self.workload.pods(), time.monotonic()
        if self._orders and self._followed_at is not None:
            self.pod_seconds += (len(pods) + len(self._kill_at)) * (now - self._followed_at)
        self._followed_at = now
        ready = {pod["metadata"]["name"] for pod in pods if condition(pod, "Ready").get("status") == "True"}
        for pod in ready - self._workers.keys():
            self._start(pod)
        for pod in self._workers.keys() - ready - self._kill_at.keys():
            self._workers[pod].signal(signal.SIGTERM)
            self._kill_at[pod] = now + self._grace
        for pod, worker in list(self._workers.items()):
            assert worker.running() or pod in self._kill_at, f"the worker of {pod} ended:\n{worker.logs()}"
            if not worker.running() or now >= self._kill_at.get(pod, inf):
                self._end(pod)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()

    def waits(self, end: float) -> list[float]:
        """Seconds from each job's sending until the start of its last run, or until `end` if that has not started."""
        for order in self._orders:
            order.run.refresh()
        return [(o.run.started_at.timestamp() if o.run.started_at else end) - o.sent_at for o in self._orders]

    def _enqueue(self, seconds: float, *, at_front: bool) -> Job:
        return self._queue.enqueue(time.sleep, seconds, at_front=at_front, result_ttl=-1, job_timeout=-1)

    def _start(self, pod: str) -> None:
        # SimpleWorker does not fork, so killing the process kills its job, as the end of a container does.
        options = ["--url", self._server.url, "--name", pod, "--worker-class", "rq.worker.SimpleWorker"]
        command = [sys.executable, "-m", "rq.cli", "worker", *options, self._queue.name]
        self._workers[pod] = Process(command, self._stage.folder / f"{pod}.log")
        self._workers[pod].start()
        self._stage.exporter.gauge("jobs_running", partial(self._jobs_of, pod), queue=self._queue.name, pod=pod)

    def _end(self, pod: str) -> None:
        self._workers.pop(pod).kill()
        del self._kill_at[pod]
        self._stage.exporter.remove("jobs_running", pod=pod)
        for order in self._orders:
            if order.run.get_status() is JobStatus.STARTED:
                order.run.refresh()
                if order.run.worker_name == pod:
                    self.killed += 1
                    # RQ would retry it only after its heartbeat ran out. Sending it again at once favours the killer.
                    order.run = self._enqueue(order.seconds, at_front=True)

    def _jobs_of(self, pod: str) -> int:
        return int(self._server.client.hget(Worker.redis_worker_namespace_prefix + pod, "state") == b"busy")
