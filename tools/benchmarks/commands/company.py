"""Workloads with a policy and an HPA each: in files, in the API server and in Prometheus."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import yaml

from seawall.api.pin import timestamp
from tests.rig import remote_write
from tests.rig.namespace import Namespace, deployment_reference, workload_spec
from tests.rig.stage import Stage

_DAY = 86_400
_HOUR = 3600
_IN_A_NAMESPACE = 10
_POD_SUFFIXES = ("5d8f7c6b9d-x2k4p", "5d8f7c6b9d-q7w9z", "5d8f7c6b9d-m5n8t")
_REASON = "http: 960 requests/s / 80 per replica = 12"
_CONDITIONS = {"Ready": "True", "MetricsAvailable": "True", "Saturated": "False", "BreakerOpen": "False"}

Series = tuple[dict[str, str], bytes]


class Workload(NamedTuple):
    namespace: str
    name: str


class Company:
    def __init__(self, stage: Stage, size: int) -> None:
        self.workloads = [Workload(f"team-{number // _IN_A_NAMESPACE}", f"app-{number}") for number in range(size)]
        self.policies, self.hpas = stage.folder / "policies.yaml", stage.folder / "hpas.yaml"
        self.policies.write_text(yaml.safe_dump_all(map(_policy, self.workloads)))
        self.hpas.write_text(yaml.safe_dump_all(map(_hpa, self.workloads)))
        self._namespaces = {name: Namespace(stage.cluster, name) for name in {name for name, _ in self.workloads}}
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._create, self.workloads))
        now = int(time.time())
        remote_write.write(stage.prometheus.url, self._week_of_the_controller(now))
        remote_write.write(stage.prometheus.url, self._hours_of_the_pods(now))

    def _create(self, workload: Workload) -> None:
        namespace = self._namespaces[workload.namespace]
        namespace.create("deployments", workload.name, spec=workload_spec(workload.name, 12))
        policy = namespace.policy(workload.name, **_policy(workload)["spec"])
        namespace.api.patch(f"{policy.path}/status", {"status": _busy_status(limited=workload.name.endswith("00"))})

    def _week_of_the_controller(self, now: int) -> Iterator[Series]:
        """A daily cycle, scraped once a minute. A tenth of the policies only observe."""
        filled = [(at, 9 + 5 * math.sin(math.tau * at / _DAY)) for at in range(now - 7 * _DAY, now + _HOUR, 60)]
        count = remote_write.samples((at, math.ceil(replicas / 0.8)) for at, replicas in filled)
        zero, one = (remote_write.samples((at, value) for at, _ in filled) for value in (0, 1))
        metrics = [(f"policy_{kind}_replicas", {}, count) for kind in ("current", "ready", "desired", "needed")]
        metrics += [
            ("policy_filled_replicas", {}, remote_write.samples(filled)),
            ("policy_cause", {"cause": "Demand"}, one),
            ("policy_degraded", {}, zero),
            ("signal_value", {"signal": "http"}, remote_write.samples((at, 100 * each) for at, each in filled)),
            ("signal_blind", {"signal": "http"}, zero),
        ]
        for namespace, name in self.workloads:
            observing = [("policy_observing", {}, one)] if name.endswith("0") else []
            for metric, labels, samples in metrics + observing:
                yield {"__name__": f"seawall_{metric}", "namespace": namespace, "policy": name, **labels}, samples

    def _hours_of_the_pods(self, now: int) -> Iterator[Series]:
        """They reach into the future, so that they are fresh for as long as the benchmark runs."""
        times = range(now - _HOUR, now + _HOUR, 15)
        metrics = [
            ("http_requests_total", {"code": "200"}, remote_write.samples((at, 80 * at) for at in times)),
            ("container_cpu_usage_seconds_total", {}, remote_write.samples((at, 0.6 * at) for at in times)),
            (
                "kube_pod_container_resource_requests",
                {"resource": "cpu"},
                remote_write.samples((at, 1) for at in times),
            ),
        ]
        for namespace, name in self.workloads:
            for suffix in _POD_SUFFIXES:
                own = {"namespace": namespace, "app": name, "pod": f"{name}-{suffix}", "container": "app"}
                yield from (({"__name__": metric, **own, **labels}, samples) for metric, labels, samples in metrics)


def _policy(workload: Workload) -> dict[str, Any]:
    query = f'sum(rate(http_requests_total{{namespace="{workload.namespace}",app="{workload.name}"}}[1m]))'
    signal = {"name": "http", "requestRate": {"query": query, "targetPerReplica": 80}}
    return _resource("seawall.dev/v1alpha1", "ScalingPolicy", workload, signals=[signal])


def _hpa(workload: Workload) -> dict[str, Any]:
    cpu = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}}
    each = {"type": "AverageValue", "averageValue": "80"}
    rate = {"type": "Pods", "pods": {"metric": {"name": "http_requests_per_second"}, "target": each}}
    return _resource("autoscaling/v2", "HorizontalPodAutoscaler", workload, metrics=[cpu, rate])


def _resource(version: str, kind: str, workload: Workload, **spec: object) -> dict[str, Any]:
    common = {"scaleTargetRef": deployment_reference(workload.name), "minReplicas": 2, "maxReplicas": 100}
    return {"apiVersion": version, "kind": kind, "metadata": workload._asdict(), "spec": common | spec}


def _busy_status(*, limited: bool) -> dict[str, Any]:
    """As large as that of a policy that has been scaling for a while."""
    now = timestamp(time.time())
    conditions = _CONDITIONS | {"Limited": str(limited)}
    return {
        "observedGeneration": 1,
        "readAt": now,
        **dict.fromkeys(("currentReplicas", "readyReplicas", "desiredReplicas"), 12),
        "reason": _REASON,
        "signals": [{"name": "http", "value": 960, "replicas": 12, "message": _REASON}],
        "recentChanges": [{"time": now, "fromReplicas": 11, "toReplicas": 12, "reason": _REASON}] * 5,
        "conditions": [
            {"type": kind, "status": status, "reason": kind, "message": _REASON, "lastTransitionTime": now}
            for kind, status in conditions.items()
        ],
    }
