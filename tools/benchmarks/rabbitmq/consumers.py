"""A Deployment with a real worker process for each ready pod."""

import sys
from pathlib import Path

from tests.rig.kubelet import condition
from tests.rig.process import Process

WORKER = Path(__file__).with_name("worker.py")


class Consumers:
    """They consume the queue that is named after the Deployment."""

    def __init__(self, folder, workload, broker, seconds_per_message):
        self.workload, self.pod_seconds = workload, 0
        self._command = [sys.executable, WORKER, broker.port, workload.name, seconds_per_message]
        self._folder, self._workers = folder, {}

    def follow_pods(self):
        """Start and kill workers to match the ready pods, and return how many pods there are."""
        pods = self.workload.pods()
        ready = {pod["metadata"]["name"] for pod in pods if condition(pod, "Ready").get("status") == "True"}
        for name in ready:
            self._workers.setdefault(name, Process(self._command, self._folder / f"{name}.log")).start()
        for name in self._workers.keys() - ready:
            self._workers[name].kill()
        return len(pods)

    def close(self):
        for worker in self._workers.values():
            worker.kill()

    def waits(self, published, end):
        """Seconds from each message's publishing until a worker last took it, or until `end` if none has."""
        lines = (line.split() for worker in self._workers.values() for line in worker.logs().splitlines())
        takings = sorted((float(words[1]), int(words[0])) for words in lines if len(words) == 2 and words[0].isdigit())
        taken = {number: when for when, number in takings}
        return [taken.get(number, end) - when for number, when in enumerate(published)]
