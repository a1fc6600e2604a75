"""A Deployment with a policy, whose load and breakers a test sets."""

import threading

import yaml

from tests.rig.api import Watch, path
from tests.rig.waiting import wait_for

RESILIENCE4J_STATES = ("closed", "open", "half_open", "forced_open", "disabled", "metrics_only")
FLAGS = {"payments-enabled": {"normal": True, "degraded": False}}
_SIGNALS = {
    "requests": ("requestRate", {"targetPerReplica": 100}),
    "connections": ("activeConnections", {"targetPerReplica": 100}),
    "backlog": ("queueDepth", {"targetPerReplica": 100}),
}


def breaker(name="payments", source=None, recover_after="2s", **when_open):
    """A policy's breaker, which reads Resilience4j unless `source` is another, as YAML."""
    source = yaml.safe_load(source) if source else {"resilience4j": {"metricLabels": {"name": name}}}
    return {"name": name, **source, "recoverAfter": recover_after, "whenOpen": when_open}


class App:
    """`load` names its signals and their first values. Each asks for one replica for every 100."""

    def __init__(self, namespace, exporter, name="web", *, replicas=2, load=None, **behaviour):
        self.namespace, self.exporter, self.name = namespace, exporter, name
        self._load = load or {"requests": 100 * replicas}
        self.load(**self._load)
        self.workload = namespace.deployment(name, replicas, **behaviour)
        self.replicas, self.history = self.workload.replicas, self.workload.history
        self._pods, self._series, self._lock = set(), {}, threading.Lock()
        watch = Watch(namespace.api, path("pods", namespace.name), self._follow_pod, labelSelector=f"app={name}")
        namespace.callback(watch.close)

    def govern(self, *breakers, **spec):
        """Give it a policy that scales in quickly, and wait until the controller has read all that it names."""
        signals = [
            {"name": metric, _SIGNALS[metric][0]: {"query": self.query(metric), **_SIGNALS[metric][1]}}
            for metric in self._load
        ]
        for each in breakers:
            if "resilience4j" in each:
                self.breaker("closed", each["name"])
        quickly = {"sustainedFor": "5s", "stepEvery": "1s"}
        spec = {"signals": signals, "breakers": list(breakers), "scaleIn": quickly, "minReplicas": 1} | spec
        self.policy = self.namespace.policy(self.name, **spec)
        wait_for(lambda: self.policy.condition("MetricsAvailable")["status"], "True")
        wait_for(
            lambda: [each["state"] for each in self.policy.status().get("breakers", [])], ["closed"] * len(breakers)
        )
        if any("flags" in each["whenOpen"] for each in breakers):
            wait_for(self.policy.flags)
        return self

    def query(self, metric):
        return f'sum({metric}{{namespace="{self.namespace.name}",app="{self.name}"}})'

    def load(self, **values):
        for metric, value in values.items():
            self.exporter.gauge(metric, value, namespace=self.namespace.name, app=self.name)

    def report(self, metric, value, /, **labels):
        """Every pod, now or later, exports this series. `value` may be a function of the pod's name."""
        with self._lock:
            self._series[metric, tuple(labels.items())] = value
            for pod in self._pods:
                self._export(pod)

    def breaker(self, state, name="payments", *, only=None):
        """Put Resilience4j's breaker in this state in every pod; or in `only` these, and closed in the others."""

        def state_in(pod):
            return state if only is None or pod in only else "closed"

        for each in RESILIENCE4J_STATES:
            metric = "resilience4j_circuitbreaker_state"
            self.report(metric, lambda pod, each=each: int(state_in(pod) == each), name=name, state=each)

    def stop_reporting(self):
        with self._lock:
            self._series.clear()
            for pod in self._pods:
                self.exporter.remove(namespace=self.namespace.name, pod=pod)

    def state(self):
        return self.policy.status()["breakers"][0]["state"]

    def in_incident(self):
        return self.policy.condition("BreakerOpen")["status"] == "True"

    def flag(self, name="payments-enabled"):
        return self.policy.flags()[name]

    def _follow_pod(self, change, pod):
        name = pod["metadata"]["name"]
        with self._lock:
            if change == "DELETED":
                self._pods.discard(name)
                self.exporter.remove(namespace=self.namespace.name, pod=name)
            elif name not in self._pods:
                self._pods.add(name)
                self._export(name)

    def _export(self, pod):
        for (metric, labels), value in self._series.items():
            number = value(pod) if callable(value) else value
            self.exporter.gauge(metric, number, namespace=self.namespace.name, pod=pod, **dict(labels))
