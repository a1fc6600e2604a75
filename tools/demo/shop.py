"""The application of the story: its Deployment, its policy and the metrics that its pods would export."""

from pathlib import Path

from tests.rig.kubelet import condition
from tests.rig.namespace import Namespace, Policy

POLICY = Path(__file__).with_name("policy.yaml")
NAME = "checkout"


class Shop:
    def __init__(self, stage):
        self.requests, self.latency, self.breaker = 150, 0.1, "closed"
        self.capacity = 100
        """Requests a second that one pod can serve. Seawall is not told."""
        self.namespace = Namespace(stage.cluster, "shop")
        self.workload = self.namespace.deployment(NAME, startup_seconds=2)
        self.namespace.apply(POLICY.read_text())
        self.policy = Policy(self.namespace, "scalingpolicies", NAME)
        self._exporter, self._pods = stage.exporter, set()
        self._exporter.gauge("requests_per_second", self.served, app=NAME)
        self._exporter.gauge("busy_share", lambda: self.served() / self._room(), app=NAME)
        self._exporter.gauge("http_server_active_requests", self.connections, app=NAME)

    def served(self) -> float:
        """Pods count only the requests that they take."""
        return min(self.requests, self._room())

    def connections(self):
        return self.served() * self.latency

    def learnt(self) -> int:
        """What Seawall believes that a pod can serve, or 0."""
        signals = self.policy.status().get("signals", [{}])
        return round(signals[0].get("capacity", {}).get("perReplica", 0))

    def settled(self) -> bool:
        """Seawall sees the whole load, the count is what that asks for, and every pod is ready."""
        policy = self.policy.get()  # Once, or the count of one moment could be judged by the condition of the next.
        status, http = policy["status"], policy["status"]["signals"][0]
        seen = http.get("value") == self.requests and condition(policy, "Saturated")["status"] == "False"
        return seen and http["replicas"] == status["desiredReplicas"] == self.workload.ready()

    def _room(self) -> float:
        return self.capacity * max(1, self.workload.ready())

    def export_breakers(self):
        """Give each pod that exists now its own breaker, as Resilience4j would."""
        pods = set(self.workload.pod_names())
        for pod in self._pods - pods:
            self._exporter.remove(pod=pod)
        for pod in pods - self._pods:
            for state in ("closed", "open", "half_open"):
                labels = {"namespace": self.namespace.name, "pod": pod, "name": "database", "state": state}
                self._exporter.gauge("resilience4j_circuitbreaker_state", self._reader(state), **labels)
        self._pods = pods

    def _reader(self, state):
        return lambda: int(self.breaker == state)
