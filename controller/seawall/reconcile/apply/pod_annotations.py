"""Annotates a workload's pods after its flags change, which makes the kubelet refresh the mounted ConfigMap at once."""

from dataclasses import dataclass
from functools import partial

import structlog

from seawall.api.names import FLAGS_VERSION_ANNOTATION
from seawall.decision.inputs import Key
from seawall.kube.client import ApiError, Client
from seawall.kube.kinds import PODS
from seawall.kube.pods import Pods
from seawall.reconcile.writer import Priority, Writer, passing
from seawall.resilience.guard import CallError

log = structlog.get_logger()

_QUEUED = 250  # Over a second's worth. The writer sets the pace.
_RETRY_SECONDS = 1.0
_DELAY_SECONDS = 0.5  # The kubelet's own watch must have seen the new ConfigMap first.
_WAIT_FOR_PODS_SECONDS = 30.0


@dataclass
class _Round:
    version: str
    due: float


class PodAnnotations:
    def __init__(self, pods: Pods, writer: Writer, *, enabled: bool) -> None:
        self._pods, self._writer, self._enabled = pods, writer, enabled
        self._rounds: dict[Key, _Round] = {}
        self._paused_until = 0.0
        self._again: dict[Key, str] = {}
        """The version for each pod that could not be reached."""
        self._warned = False

    def start(self, now: float, key: Key, version: str) -> None:
        if self._enabled:
            self._rounds[key] = _Round(version, now + _DELAY_SECONDS)

    def pending(self, key: Key) -> bool:
        return key in self._rounds

    def flush(self, now: float) -> None:
        if now < self._paused_until:
            return
        while self._again:
            self._submit(now, *self._again.popitem())
        for key, round_ in list(self._rounds.items()):
            if self._writer.waiting(Priority.ANNOTATION) >= _QUEUED:
                return
            if now < round_.due or (self._pods.loading(key) and now < round_.due + _WAIT_FOR_PODS_SECONDS):
                continue
            del self._rounds[key]
            for name in self._pods.staying(key) or ():
                self._submit(now, (key[0], name), round_.version)

    def _submit(self, now: float, pod: Key, version: str) -> None:
        send, done = partial(_annotate, pod, version), partial(self._sent, now, pod, version)
        self._writer.submit(Priority.ANNOTATION, ("annotation", pod), send, done)

    def _sent(self, submitted: float, pod: Key, version: str, result: CallError | None) -> None:
        if result and passing(result):
            self._again[pod], self._paused_until = version, max(self._paused_until, submitted + _RETRY_SECONDS)
        elif isinstance(result, ApiError) and result.status in (403, 422) and not self._warned:
            self._warned = True
            log.warning("cannot annotate pods, so mounted flags lag by up to two minutes", error=str(result))


def _annotate(pod: Key, version: str, client: Client) -> None:
    client.patch(PODS.path(*pod), {"metadata": {"annotations": {FLAGS_VERSION_ANNOTATION: version}}})
