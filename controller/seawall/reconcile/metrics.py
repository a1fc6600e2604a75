"""The metrics that describe the present. They are read from the controller's state at each scrape."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from seawall import __version__
from seawall.kube.client import Client
from seawall.reconcile import policy_metrics
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.reconciler import Reconciler
from seawall.reconcile.writer import Priority


@dataclass(frozen=True)
class Snapshot:
    cluster: Cluster | None
    reconciler: Reconciler | None
    leading: bool


class StateCollector(Collector):
    """Runs on the server's threads, so it only copies and reads."""

    def __init__(self, client: Client, lease: str, snapshot: Callable[[], Snapshot]) -> None:
        self._client, self._lease, self._snapshot = client, lease, snapshot

    def exposition(self) -> bytes:
        """The answer to a scrape."""
        reconciler = self._snapshot().reconciler
        policies = list(reconciler.policies.values()) if reconciler else []
        return generate_latest() + policy_metrics.exposition(policies, time.time()).encode()

    def collect(self) -> Iterator[Metric]:
        now = self._snapshot()
        yield _gauge("build_info", "The version that is running.", ["version"], [([__version__], 1)])
        yield _gauge("leader", "Whether this process may write.", ["lease"], [([self._lease], now.leading)])
        requests = CounterMetricFamily(
            "seawall_api_requests", "Requests to the API server. Code 0 is no answer.", labels=["method", "code"]
        )
        for (method, code), count in self._client.requests().items():
            requests.add_metric([method, str(code)], count)
        yield requests
        if cluster := now.cluster:
            yield _gauge("paused", "Whether all scaling is paused.", [], [([], bool(cluster.paused))])
            yield _gauge("policies", "The policies that this process sees.", [], [([], len(cluster.policies))])
            watches = (([kind], current) for kind, current in cluster.watches())
            yield _gauge("watch_current", "Whether the cache of a kind follows the API server.", ["kind"], watches)
        if reconciler := now.reconciler:
            queues = (([priority.name.lower()], reconciler.writer.waiting(priority)) for priority in Priority)
            yield _gauge("writes_waiting", "Writes that are queued.", ["priority"], queues)
            yield from _bulkheads(reconciler)


def _bulkheads(reconciler: Reconciler) -> Iterator[Metric]:
    labels, reports = ("namespace", "bulkhead"), reconciler.bulkheads.reports.copy().items()
    yield _gauge(
        "bulkhead_capacity", "How much there is.", labels, ((key, spec.capacity) for key, (spec, _) in reports)
    )
    used = ((key, sum(share.holds for share in report.shares)) for key, (_, report) in reports)
    yield _gauge("bulkhead_used", "What the members hold.", labels, used)
    wanted = ((key, sum(share.wants for share in report.shares)) for key, (_, report) in reports)
    yield _gauge("bulkhead_wanted", "What the members would use with no quota.", labels, wanted)


def _gauge(name: str, meaning: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], float]]) -> Metric:
    family = GaugeMetricFamily(f"seawall_{name}", meaning, labels=labels)
    for values, value in samples:
        family.add_metric(values, float(value))
    return family
