"""The fleet in the API server. No controller manager runs, since its upkeep would swamp what is measured."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.rig import hpa
from tests.rig.api import Watch, path
from tests.rig.cluster import Cluster
from tests.rig.namespace import Namespace, workload_spec
from tools.benchmarks.fleet.realistic.apps import STARTUP_SECONDS, TARGET_PER_REPLICA, App

_BREAKER = {
    "name": "payments",
    "resilience4j": {"metricLabels": {"name": "payments"}},
    "whenOpen": {"flags": {"payments-enabled": {"normal": True, "degraded": False}}},
}


class Objects:
    def __init__(self, cluster: Cluster, apps: list[App]) -> None:
        self._api = cluster.api
        self._apps = {app.name: app for app in apps}
        self._namespaces = {name: Namespace(cluster, name) for name in {app.namespace for app in apps}}
        self._reported: dict[App, tuple[int, int]] = {}
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._create, apps))

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Record each new count, and have its pods serve and show as ready after their start-up."""
        stopped = threading.Event()
        reporter = threading.Thread(target=self._keep_reporting, args=[stopped])
        with contextlib.closing(Watch(self._api, path("deployments"), self._note)):
            reporter.start()
            try:
                yield
            finally:
                stopped.set()
                reporter.join()

    def _create(self, app: App) -> None:
        namespace, spec = self._namespaces[app.namespace], workload_spec(app.name, app.replicas)
        namespace.create("deployments", app.name, spec=spec)
        self._report(app, len(app.pods))
        for pod in app.pods:
            metadata = spec["template"]["metadata"] | {"name": pod.name}
            self._api.create(path("pods", app.namespace), spec["template"] | {"metadata": metadata})
        if app.under_hpa:
            hpa.create_hpa(namespace, app.name, TARGET_PER_REPLICA)
        else:
            signal = {"name": "http", "requestRate": {"query": app.query, "targetPerReplica": TARGET_PER_REPLICA}}
            namespace.policy(app.name, signals=[signal], breakers=[_BREAKER] if app.has_breaker else [])

    def _note(self, _change: str, deployment: dict[str, Any]) -> None:
        app, count, now = self._apps[deployment["metadata"]["name"]], deployment["spec"]["replicas"], time.monotonic()
        if count != len(app.pods):
            app.writes.append((now, count))
            app.resize(count, now + STARTUP_SECONDS)

    def _keep_reporting(self, stopped: threading.Event) -> None:
        while not stopped.wait(1):
            for app in self._apps.values():
                if app.writes and self._reported[app] != (
                    len(app.writes),
                    ready := len(app.ready_pods(time.monotonic())),
                ):
                    self._report(app, ready)

    def _report(self, app: App, ready: int) -> None:
        self._reported[app] = len(app.writes), ready
        status = {
            "replicas": len(app.pods),
            "updatedReplicas": len(app.pods),
            "readyReplicas": ready,
            "availableReplicas": ready,
            "observedGeneration": 1 + len(app.writes),
        }
        self._api.patch(path("deployments", app.namespace, f"{app.name}/status"), {"status": status})
