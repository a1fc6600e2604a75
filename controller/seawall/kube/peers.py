"""The other controllers in the cluster, from their Leases."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import structlog

from seawall.api import names
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import LEASES
from seawall.kube.lease import LEASE_SECONDS, NAMESPACES_ANNOTATION, Shard

log = structlog.get_logger()

_LOOK_SECONDS = 5.0
_ALIVE_SECONDS = 2 * LEASE_SECONDS  # Long enough for its standby to take over.
_HANDOVER_SECONDS = 3.0  # A standby takes a released Lease within a second.
_LONG_DEAD_SECONDS = 300.0  # By the wall clock, which may differ between nodes.
_LOOKS_BETWEEN_RETRIES = 60
_OURS = {"labelSelector": f"{names.MANAGED_BY_LABEL}={names.FIELD_MANAGER}"}


class _Sighting(NamedTuple):
    renewal: str
    alive_until: float


class Peers:
    """Lists the Leases in the background: everywhere if it may, or else at home and in the shard's namespaces."""

    def __init__(self, client: Client, own: Shard, wake: Callable[[], None], stop: threading.Event) -> None:
        self._client, self._own, self._wake, self._stop = client, own, wake, stop
        self._sightings: dict[Shard, _Sighting] = {}
        self._forbidden: dict[str, int] = {}
        """The look at which each namespace is to be tried again."""
        self._looks = 0
        self.alive: frozenset[Shard] | None = None
        """None until the first look."""

    def start(self) -> None:
        threading.Thread(target=self._follow, name="peers", daemon=True).start()

    def _follow(self) -> None:
        while not self._stop.is_set():
            try:
                self.look(time.monotonic())
            except ApiError:
                pass  # The watches report the same outage. What was last seen stands.
            except Exception:
                log.exception("looking for other controllers failed unexpectedly")
            self.alive = self.alive or frozenset()
            self._stop.wait(_LOOK_SECONDS * max(1, len(self._own.namespaces) // 5))

    def look(self, now: float) -> None:
        self._looks += 1
        sightings = {}
        for lease in self._leases():
            metadata = lease["metadata"]
            watched = metadata.get("annotations", {}).get(NAMESPACES_ANNOTATION, "")
            shard = Shard.of(metadata["namespace"], filter(None, watched.split(",")))
            if shard != self._own and shard.lease == metadata["name"]:
                sightings[shard] = _sighting(now, lease.get("spec") or {}, self._sightings.get(shard))
        self._sightings = sightings
        alive = frozenset(shard for shard, sighting in sightings.items() if now < sighting.alive_until)
        if alive != self.alive:
            self.alive = alive
            self._wake()

    def _leases(self) -> Iterator[Json]:
        if (everywhere := self._list("")) is not None:
            yield from everywhere
            return
        for namespace in {self._own.home, *self._own.namespaces}:
            yield from self._list(namespace) or ()

    def _list(self, namespace: str) -> list[Json] | None:
        if self._looks < self._forbidden.get(namespace, 0):
            return None
        try:
            return list(self._client.get(LEASES.path(namespace), _OURS)["items"])
        except ApiError as error:
            if error.status != 403:
                raise
        if namespace == self._own.home and namespace not in self._forbidden:
            log.warning("cannot list Leases, so another controller for the same namespaces is not noticed")
        # A server that has just started refuses everyone for a moment, so the first refusal is not believed for long.
        self._forbidden[namespace] = self._looks + (_LOOKS_BETWEEN_RETRIES if namespace in self._forbidden else 1)
        return None


def _sighting(now: float, spec: Json, before: _Sighting | None) -> _Sighting:
    renewal = spec.get("renewTime", "")
    if not spec.get("holderIdentity"):
        return _Sighting(renewal, min(before.alive_until, now + _HANDOVER_SECONDS) if before else now)
    if before:
        return before if renewal == before.renewal else _Sighting(renewal, now + _ALIVE_SECONDS)
    with suppress(ValueError):
        if time.time() - datetime.fromisoformat(renewal).timestamp() < _LONG_DEAD_SECONDS:
            return _Sighting(renewal, now + _ALIVE_SECONDS)
    return _Sighting(renewal, now)
