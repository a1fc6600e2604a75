"""Leader election on a Lease, by this process's monotonic clock alone.

The client library's election has no timeouts, trusts the wall clock and never releases, so it is not used.
"""

import hashlib
import random
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

import structlog

from seawall.api import names
from seawall.kube.client import TIMEOUT_SECONDS, ApiError, Client, Json
from seawall.kube.kinds import LEASES, NAMESPACES

log = structlog.get_logger()

LEASE_SECONDS = 15
_WRITE_FOR_SECONDS = LEASE_SECONDS - TIMEOUT_SECONDS  # So that the last write is over before a successor starts.
_RENEW_SECONDS = 2.0
_POLL_SECONDS = 1.0
_CALL_TIMEOUT_SECONDS = 3.0
NAMESPACES_ANNOTATION = f"{names.GROUP}/namespaces"


def lease_name(namespaces: Sequence[str]) -> str:
    """Each set of namespaces is a shard with a Lease of its own."""
    shard = ",".join(sorted(set(namespaces)))
    return f"seawall-{hashlib.sha256(shard.encode()).hexdigest()[:10]}" if shard else "seawall"


class Shard(NamedTuple):
    """What a controller and its standbys share."""

    home: str
    """The namespace of the Lease and of the pause."""
    namespaces: tuple[str, ...]
    """Those that it scales in; none means all."""

    @classmethod
    def of(cls, home: str, namespaces: Iterable[str]) -> Self:
        return cls(home, tuple(sorted(set(namespaces))))

    @property
    def lease(self) -> str:
        return lease_name(self.namespaces)

    def covers(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def __str__(self) -> str:
        return f"{self.home}/{self.lease}"


def default_namespace(client: Client) -> str:
    """Where the Lease and the pause are, if nobody says.

    That is the install namespace if it exists and may be used, so that a run by hand stands by for an installed
    controller and does not fight it. Otherwise it is the client's own.
    """
    probes = {LEASES.path(names.INSTALL_NAMESPACE, "seawall"): 403, NAMESPACES.path(name=names.INSTALL_NAMESPACE): 404}
    for path, unusable in probes.items():
        try:
            client.get(path)
        except ApiError as error:
            if error.status == unusable:
                return client.namespace
            if error.status not in (403, 404):
                raise
    return names.INSTALL_NAMESPACE


class Election:
    def __init__(self, client: Client, shard: Shard, wake: Callable[[], None]) -> None:
        self._client, self._shard, self._wake = client, shard, wake
        self._path = LEASES.path(shard.home, shard.lease)
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self.problem: ApiError | None = None
        self.term: int | None = None
        """Counts the times that this process took the Lease. None once another is seen to have it."""
        self._terms, self._write_until = 0, 0.0
        self._held: Json | None = None
        self._seen: tuple[Json, float] = ({}, 0.0)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._campaign, name="lease", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def may_write(self, term: int | None) -> bool:
        """Whether that term still lasts. It reads the clock, so it is right even in a process that was just resumed."""
        return term == self.term and time.monotonic() < self._write_until

    def release(self) -> None:
        """Hand over at once. Call it when the last write is over."""
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(1)
        self._write_until = 0.0
        if self.term is None:
            return
        try:
            lease = self._client.get(self._path, timeout=1)
            if lease["spec"].get("holderIdentity") == self.identity:
                del lease["spec"]["holderIdentity"]
                self._client.update(self._path, lease, timeout=1)
        except ApiError as error:
            log.warning("cannot release the Lease, so it will expire", error=str(error))

    def _campaign(self) -> None:
        while not self._stop.is_set():
            try:
                self._try_to_lead()
                self.problem = None
            except ApiError as error:
                self._held = None
                if error.status != 409:  # Someone else was quicker, which the next read shows.
                    if not self.problem or self.problem.status != error.status:
                        log.warning("cannot use the Lease", lease=str(self._shard), error=str(error))
                    self.problem = error
            except Exception:
                self._held = None
                log.exception("using the Lease failed unexpectedly")
            self._stop.wait(_RENEW_SECONDS if self._held else _POLL_SECONDS * random.uniform(0.8, 1))

    def _try_to_lead(self) -> None:
        lease = self._held or self._read()
        spec = lease.get("spec") or {}
        ours = spec.get("holderIdentity") == self.identity
        if not ours:
            self.term, self._write_until = None, 0.0
            if not self._is_free(lease):
                return
        asked_at = time.monotonic()
        claim = self._claim(lease, ours=ours)
        if "resourceVersion" in claim["metadata"]:
            self._held = self._client.update(self._path, claim, timeout=_CALL_TIMEOUT_SECONDS)
        else:
            self._held = self._client.create(LEASES.path(self._shard.home), claim, timeout=_CALL_TIMEOUT_SECONDS)
        self._seen = (self._held["spec"], asked_at)
        self._write_until = asked_at + _WRITE_FOR_SECONDS
        if self.term is None:
            self.term = self._terms = self._terms + 1
            self._wake()

    def _read(self) -> Json:
        try:
            return self._client.get(self._path, timeout=_CALL_TIMEOUT_SECONDS)
        except ApiError as error:
            if error.status != 404:
                raise
        # Whoever held a deleted Lease may still be writing, so the last holder seen keeps its time.
        return {"metadata": {"name": self._shard.lease}, "spec": self._seen[0]}

    def _is_free(self, lease: Json) -> bool:
        spec = lease.get("spec") or {}
        holder = spec.get("holderIdentity")
        if not holder:
            return True
        if spec != self._seen[0]:
            if holder != self._seen[0].get("holderIdentity"):
                log.info("standing by", leader=holder, lease=str(self._shard))
            self._seen = (spec, time.monotonic())
        return bool(time.monotonic() - self._seen[1] >= spec.get("leaseDurationSeconds", LEASE_SECONDS))

    def _claim(self, lease: Json, *, ours: bool) -> Json:
        stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # For people; here it only has to change.
        spec: Json = (lease.get("spec") or {}) | {"renewTime": stamp, "leaseDurationSeconds": LEASE_SECONDS}
        if not ours:
            transitions = spec.get("leaseTransitions", -1) + 1
            spec |= {"holderIdentity": self.identity, "acquireTime": stamp, "leaseTransitions": transitions}
        notes = {NAMESPACES_ANNOTATION: ",".join(self._shard.namespaces)}
        metadata = lease["metadata"] | {
            "labels": (lease["metadata"].get("labels") or {}) | {names.MANAGED_BY_LABEL: names.FIELD_MANAGER},
            "annotations": (lease["metadata"].get("annotations") or {}) | notes,
        }
        return {"apiVersion": LEASES.api_version, "kind": "Lease", "metadata": metadata, "spec": spec}
