"""A Deployment whose ready pods share a load, and count what they serve as real pods do."""

import threading
from math import inf

from tests.rig.api import Watch, path
from tests.rig.kubelet import condition
from tests.rig.waiting import wait_for

RANGE_SECONDS = 5
_LONG_LIVED = 1e6
"""What the first pods have served before the story begins."""


class Service:
    """Each pod exports `served_total` and `utilization`. It serves at most `capacity` requests a second."""

    def __init__(self, namespace, exporter, name="web", *, replicas, demand, capacity=inf, **behaviour):
        self._namespace, self._exporter, self._name = namespace, exporter, name
        self._demand, self._capacity = demand, capacity
        self._ready, self._hidden, self._lock = set(), set(), threading.Lock()
        selector = f'{{namespace="{namespace.name}",app="{name}"}}'
        self.rate_query = f"sum(rate(served_total{selector}[{RANGE_SECONDS}s]))"
        self.utilization_query = f"avg(utilization{selector})"
        self.statuses = []
        """Every status that the policy has had, so that a story cannot miss a brief one."""
        self.workload = namespace.deployment(name, replicas, **behaviour)
        self.replicas, self.history = self.workload.replicas, self.workload.history
        self._ready.update(self.workload.pod_names())
        for pod in self._ready:
            self._count_from(_LONG_LIVED, pod)
        self._watch("pods", self._follow_pod, labelSelector=f"app={name}")
        self._watch("scalingpolicies", self._follow_policy, fieldSelector=f"metadata.name={name}")

    def govern(self, prometheus, rate, **spec):
        """Give it a policy with these `requestRate` fields, once the range has filled. Waits for its first reading."""
        wait_for(lambda: self._is_demand(prometheus.value(self.rate_query) or 0))
        signal = {"name": "http", "requestRate": {"query": self.rate_query, **rate}}
        self.policy = self._namespace.policy(self._name, signals=[signal], **{"minReplicas": 2} | spec)
        wait_for(lambda: self.signal()["value"])
        return self

    def signal(self):
        return self.policy.status()["signals"][0]

    def conditions_seen(self, kind):
        return {condition({"status": status}, kind).get("reason") for status in list(self.statuses)}

    def set_demand(self, demand):
        with self._lock:
            self._demand = demand
            self._share_load()

    def set_capacity(self, capacity):
        with self._lock:
            self._capacity = capacity
            self._share_load()

    def hide(self, pods):
        """These pods go on serving, but are not scraped. All the others are."""
        with self._lock:
            self._hidden = set(pods)
            for pod in pods:
                self._exporter.remove(**self._labels(pod))
            self._share_load()

    def step_a_counter_back(self):
        with self._lock:
            self._count_from(_LONG_LIVED / 2, min(self._ready))

    def _is_demand(self, rate):
        return abs(rate / self._demand - 1) < 0.02

    def _watch(self, plural, follow, **selector):
        self._namespace.callback(
            Watch(self._namespace.api, path(plural, self._namespace.name), follow, **selector).close
        )

    def _follow_policy(self, _change, policy):
        self.statuses.append(policy.get("status", {}))

    def _follow_pod(self, change, pod):
        name = pod["metadata"]["name"]
        leaving = change == "DELETED" or "deletionTimestamp" in pod["metadata"]
        with self._lock:
            if not leaving and condition(pod, "Ready").get("status") == "True":
                self._ready.add(name)
            else:
                self._ready.discard(name)
                self._exporter.remove(**self._labels(name))
            self._share_load()

    def _share_load(self):
        for pod in self._ready - self._hidden:
            served = self._served_by_each()
            self._exporter.counter("served_total", served, **self._labels(pod))
            self._exporter.gauge("utilization", served / self._capacity, **self._labels(pod))

    def _count_from(self, total, pod):
        self._exporter.counter_from(total, "served_total", self._served_by_each(), **self._labels(pod))

    def _served_by_each(self):
        return min(self._capacity, self._demand / len(self._ready))

    def _labels(self, pod):
        return {"namespace": self._namespace.name, "app": self._name, "pod": pod}
