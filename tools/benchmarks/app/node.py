"""Runs a server process for each pod, and keeps HAProxy's servers and Prometheus's targets in line with the pods."""

import contextlib
import json
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from seawall.simulation.troubles import Spell
from tests.rig.api import Watch, path
from tests.rig.kubelet import condition
from tests.rig.namespace import Namespace
from tests.rig.process import LOOPBACK, Process
from tools.benchmarks.app import server
from tools.benchmarks.app.balancer import Balancer
from tools.benchmarks.app.cases import CAPACITY, FLAG

_LISTENS_BEFORE_READY_SECONDS = 3
_DRAIN_SECONDS = 5


def image(speed: float) -> str:
    """The tag says how fast that version of the app is."""
    return f"app:{speed}"


@dataclass
class _Pod:
    workload: str
    process: Process
    unreachable_file: Path
    ports: tuple[int, ...] = ()
    """For requests and for metrics, once the server has printed them."""
    slot: int | None = None
    """Its place in HAProxy, while it is ready."""


class Node(contextlib.ExitStack):
    """`tend` must be called several times a second."""

    def __init__(self, folder: Path, namespace: Namespace, balancer: Balancer, targets_file: Path) -> None:
        super().__init__()
        self.lost_scrapes: dict[str, Spell | None] = {}
        """By workload."""
        self._folder, self._namespace, self._balancer, self._targets_file = folder, namespace, balancer, targets_file
        self._wanted: dict[str, Any] = {}
        self._pods: dict[str, _Pod] = {}
        self._draining: list[tuple[float, Process]] = []
        self._targets: list[dict[str, Any]] = []

    def __enter__(self) -> Self:
        for plural, note in (("pods", self._note_pod), ("configmaps", self._note_flags)):
            self.callback(Watch(self._namespace.api, path(plural, self._namespace.name), note).close)
        return self

    def pods_of(self, workload: str) -> int:
        """Ready or starting."""
        return sum(pod.workload == workload for pod in self._pods.values())

    def ready_of(self, workload: str) -> int:
        return len(self._ready(workload))

    def is_degraded(self, workload: str) -> bool:
        return self._degraded_file(workload).exists()

    def tend(self) -> None:
        wanted = dict(self._wanted)
        for name in self._pods.keys() - wanted.keys():
            self._drain(self._pods.pop(name))
        for name, manifest in wanted.items():
            if name not in self._pods:
                self._pods[name] = self._start(name, manifest)
            pod = self._pods[name]
            pod.ports = pod.ports or tuple(map(int, pod.process.logs().split()))
            if pod.slot is None and pod.ports and condition(manifest, "Ready").get("status") == "True":
                pod.slot = self._balancer.add(pod.workload, pod.ports[0])
        while self._draining and self._draining[0][0] < time.monotonic():
            self._draining.pop(0)[1].kill()
        for workload, spell in self.lost_scrapes.items():
            ready = self._ready(workload)
            for index, pod in enumerate(ready):
                _set_file(pod.unreachable_file, exists=spell is not None and index < spell.pods_of(len(ready)))
        self._publish_targets()

    def _ready(self, workload: str) -> list[_Pod]:
        return [pod for pod in self._pods.values() if pod.workload == workload and pod.slot is not None]

    def _note_pod(self, change: str, manifest: Mapping[str, Any]) -> None:
        if change == "DELETED" or "deletionTimestamp" in manifest["metadata"]:
            self._wanted.pop(manifest["metadata"]["name"], None)
        else:
            self._wanted[manifest["metadata"]["name"]] = manifest

    def _note_flags(self, _change: str, config_map: Mapping[str, Any]) -> None:
        workload = config_map["metadata"]["name"].removesuffix("-flags")
        _set_file(self._degraded_file(workload), exists=config_map.get("data", {}).get(FLAG) == "false")

    def _degraded_file(self, workload: str) -> Path:
        return self._folder / f"{workload}.degraded"

    def _start(self, name: str, manifest: Mapping[str, Any]) -> _Pod:
        workload = manifest["metadata"]["labels"]["app"]
        speed = float(manifest["spec"]["containers"][0]["image"].partition(":")[2])
        startup = self._namespace.cluster.kubelet.behaviours[self._namespace.name, workload].startup_seconds
        unreachable_file = self._folder / f"{name}.unreachable"
        arguments = [
            max(0, startup - _LISTENS_BEFORE_READY_SECONDS),
            server.THREADS / (CAPACITY * speed),
            self._degraded_file(workload),
            unreachable_file,
        ]
        process = Process([sys.executable, "-I", "-S", server.__file__, *arguments], self._folder / f"{name}.log")
        return _Pod(workload, self.enter_context(process), unreachable_file)

    def _drain(self, pod: _Pod) -> None:
        if pod.slot is not None:
            self._balancer.remove(pod.workload, pod.slot)
        self._draining.append((time.monotonic() + _DRAIN_SECONDS, pod.process))

    def _publish_targets(self) -> None:
        """As in a cluster, a pod is a target from when it has an address."""
        targets = [
            {
                "targets": [f"{LOOPBACK}:{pod.ports[1]}"],
                "labels": {"namespace": self._namespace.name, "app": pod.workload, "pod": name},
            }
            for name, pod in self._pods.items()
            if pod.ports
        ]
        if targets != self._targets:
            self._targets, draft = targets, self._folder / "targets.draft"
            draft.write_text(json.dumps(targets))
            draft.replace(self._targets_file)


def _set_file(file: Path, *, exists: bool) -> None:
    if exists:
        file.touch()
    else:
        file.unlink(missing_ok=True)
