"""Annotates a workload's pods after its flags change, which makes the kubelet refresh the mounted ConfigMap at once."""

from dataclasses import dataclass
from functools import partial

import structlog

from seawall.api.names import FLAGS_VERSION_ANNOTATION
from seawall.decision.inputs import Key
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import PODS
from seawall.kube.pods import Pods
from seawall.reconcile.writer import Priority, Writer
from seawall.resilience.guard import CallError

log = structlog.get_logger()

_PODS_A_SECOND = 20
_DELAY_SECONDS = 0.5  # The kubelet's own watch must have seen the new ConfigMap first.
_WAIT_FOR_PODS_SECONDS = 30.0


@dataclass
class _Round:
    version: str
    due: float
    pods: list[str] | None = None


class PodAnnotations:
    def __init__(self, pods: Pods, writer: Writer, *, enabled: bool) -> None:
        self._pods, self._writer, self._enabled = pods, writer, enabled
        self._rounds: dict[Key, _Round] = {}
        self._next_batch = 0.0
        self._warned = False

    def start(self, now: float, key: Key, version: str) -> None:
        if self._enabled:
            self._rounds[key] = _Round(version, now + _DELAY_SECONDS)

    def pending(self, key: Key) -> bool:
        return key in self._rounds

    def flush(self, now: float) -> None:
        if now < self._next_batch or not self._rounds:
            return
        room = _PODS_A_SECOND - self._writer.waiting(Priority.ANNOTATION)
        for key, round_ in list(self._rounds.items()):
            if now < round_.due or (self._pods.loading(key) and now < round_.due + _WAIT_FOR_PODS_SECONDS):
                continue
            if round_.pods is None:
                round_.pods = [name for name, pod in (self._pods.of(key) or {}).items() if not pod.deleted_at]
            while round_.pods and room > 0:
                pod = (key[0], round_.pods.pop())
                room, self._next_batch = room - 1, now + 1
                self._writer.submit(
                    Priority.ANNOTATION, ("annotation", key, pod), partial(_annotate, pod, round_.version), self._sent
                )
            if not round_.pods:
                del self._rounds[key]

    def _sent(self, result: Json | CallError) -> None:
        if isinstance(result, ApiError) and result.status in (403, 422) and not self._warned:
            self._warned = True
            log.warning("cannot annotate pods, so mounted flags lag by up to two minutes", error=str(result))


def _annotate(pod: Key, version: str, client: Client) -> Json:
    return client.patch(PODS.path(*pod), {"metadata": {"annotations": {FLAGS_VERSION_ANNOTATION: version}}})
