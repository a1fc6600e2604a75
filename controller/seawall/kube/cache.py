"""A local copy of one kind of object, kept by list and watch in the background, as slim records."""

import json
import threading
import time
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import structlog

from seawall.decision.inputs import Key
from seawall.kube.client import ApiError, Client, Json, Query
from seawall.kube.kinds import Kind, group_path
from seawall.resilience.backoff import backoff

Record = TypeVar("Record")

log = structlog.get_logger()

_PAGE_SIZE = 250
_PAGE_TIMEOUT_SECONDS = 15.0
_OBJECTS_PER_REQUEST = 25  # One small request costs about as much as listing this many objects.
_SHORTEST_WATCH_SECONDS = 10
_WATCH_GRACE_SECONDS = 3
_LONGEST_BACKOFF_SECONDS = 4.0
_FORBIDDEN_RETRY_SECONDS = 10.0
_REFUSALS = (403, 404, 405)
_REFUSAL_LASTS_SECONDS = 2.0  # An API server that has just started refuses everyone until it has read its roles.


@dataclass(frozen=True)
class Watching:
    """What all the caches of one process share."""

    client: Client
    namespaces: Sequence[str]
    """The empty string stands for all namespaces."""
    wake: Callable[[], None]
    stop: threading.Event

    @property
    def watch_seconds(self) -> int:
        """A watch is short, so that one that does not end on time is known to be dead.

        There is one for each kind and namespace, so with many namespaces they last longer, to spare the server.
        """
        return max(_SHORTEST_WATCH_SECONDS, 5 * len(self.namespaces))


@dataclass
class _Stream:
    """How the list and watch of one namespace is doing."""

    listed: bool = False
    error: ApiError | None = None
    heard_at: float = field(default_factory=time.monotonic)
    erring_since: float = 0.0
    size: int = 0

    @property
    def refused(self) -> bool:
        lasting = self.heard_at - self.erring_since >= _REFUSAL_LASTS_SECONDS
        return lasting and self.error is not None and self.error.status in _REFUSALS


class Cache(Generic[Record]):
    """`slim` turns an object and its earlier record into the record to keep, or None to keep nothing.

    An `optional` kind need not be installed. Its refusal is then always a 404. No refusal of it is logged here.
    """

    def __init__(
        self, watching: Watching, kind: Kind, slim: Callable[[Json, Record | None], Record | None],
        query: Query | None = None, *, optional: bool = False,
    ) -> None:  # fmt: skip
        self.kind, self._optional = kind, optional
        self._watching, self._slim, self._query = watching, slim, dict(query or {})
        self._streams = {namespace: _Stream() for namespace in watching.namespaces}
        self._lock = threading.Lock()
        self._records: dict[Key, Record] = {}
        self._changed: dict[Key, None] = {}
        self._listing = threading.Lock()
        self._seen_while_listing: set[Key] | None = None
        self._unloaded: dict[Key, tuple[str, Query]] = {}
        self._loaded: list[Key] = []
        self._load_asked = threading.Event()
        self.started = False

    def start(self) -> None:
        if self.started:
            return
        self.started = True
        for namespace in self._streams:
            threading.Thread(target=self._follow, args=(namespace,), name=self.kind.plural, daemon=True).start()
        threading.Thread(target=self._load_parts, name=self.kind.plural, daemon=True).start()

    def get(self, key: Key) -> Record | None:
        return self._records.get(key)

    def keys(self) -> list[Key]:
        with self._lock:
            return list(self._records)

    def records_in(self, namespaces: Container[str]) -> dict[Key, Record]:
        with self._lock:
            return {key: record for key, record in self._records.items() if key[0] in namespaces}

    def changes(self) -> dict[Key, Record | None]:
        """The records that changed since the last call, in order; None for those that went."""
        with self._lock:
            changed, self._changed = self._changed, {}
            return {key: self._records.get(key) for key in changed}

    def load(self, part: Key, namespace: str, query: Query) -> None:
        """List some objects again, because `slim` now keeps what it used to pass over."""
        with self._lock:
            self._unloaded[part] = (namespace, query)
        self._load_asked.set()

    def loaded(self) -> list[Key]:
        """The parts that finished loading since the last call. Call it before `changes`, which then includes them."""
        with self._lock:
            parts, self._loaded = self._loaded, []
            return parts

    def forget(self, key: Key) -> None:
        with self._lock:
            self._records.pop(key, None)

    def refusal(self, namespace: str) -> ApiError | None:
        """Why the kind cannot be watched there: a missing right, or a server that does not have the kind."""
        stream = self._streams.get(namespace) or self._streams[""]
        return stream.error if stream.refused else None

    def listed(self, namespace: str) -> bool:
        return (self._streams.get(namespace) or self._streams[""]).listed

    def current(self, namespace: str) -> bool:
        """Whether the records follow the server: listed, and watched with no sign of trouble."""
        stream = self._streams.get(namespace) or self._streams[""]
        silence = time.monotonic() - stream.heard_at
        return stream.listed and not stream.error and silence < self._watching.watch_seconds + _WATCH_GRACE_SECONDS

    def _follow(self, namespace: str) -> None:
        stream, version, failures = self._streams[namespace], "", 0
        while not self._watching.stop.is_set():
            began = time.monotonic()
            try:
                version = version or self._relist(namespace)
                for newer in self._watch(namespace, version):
                    version, failures = newer, 0
                failures = 0 if time.monotonic() - began > 1 else failures + 1
            except ApiError as error:
                self._note(namespace, ApiError(404, str(error)) if self._is_absent(error) else error)
                unconfirmed = error.status in _REFUSALS and not stream.refused
                failures = 2 if unconfirmed else failures + 1  # However long the outage before it was, ask again soon.
                if error.status not in (0, 429, 503):  # Such as 410: the version is too old to go on from.
                    version = ""
            except Exception:
                log.exception("a watch failed unexpectedly", kind=self.kind.plural)
                self._note(namespace, ApiError(500, "the API server sent something unreadable"))
                version, failures = "", failures + 1
            if failures:
                lasting = stream.error and (stream.error.status == 403 or (self._optional and stream.refused))
                pause = backoff(failures, longest=_FORBIDDEN_RETRY_SECONDS if lasting else _LONGEST_BACKOFF_SECONDS)
                asked = stream.error.retry_after if stream.error else None
                self._watching.stop.wait(max(pause, min(asked or 0, 60)))

    def _is_absent(self, error: ApiError) -> bool:
        """The server checks rights first, so a 403 does not show that it has the kind."""
        if not self._optional or error.status != 403:
            return False
        try:
            resources = self._watching.client.get(group_path(self.kind.api_version))["resources"]
        except ApiError:
            return False
        return all(resource["name"] != self.kind.plural for resource in resources)

    def _note(self, namespace: str, error: ApiError | None) -> None:
        stream = self._streams[namespace]
        before, stream.error, stream.heard_at = stream.error, error, time.monotonic()
        if (before and before.status) == (error and error.status):
            return
        stream.erring_since = stream.heard_at
        routine = (410, *_REFUSALS) if self._optional else (410,)
        if error and error.status not in routine:
            log.warning("cannot watch", kind=self.kind.plural, namespace=namespace or "all", error=str(error))
        elif not error and before and before.status not in routine:
            log.info("watching again", kind=self.kind.plural, namespace=namespace or "all")
        self._watching.wake()

    def _watch(self, namespace: str, version: str) -> Iterator[str]:
        """Apply events until the server ends the watch, giving the version reached after each."""
        seconds = self._watching.watch_seconds
        query = {**self._query, "resourceVersion": version, "allowWatchBookmarks": "true", "timeoutSeconds": seconds}
        lines = self._watching.client.watch(self.kind.path(namespace), query, silence=seconds + _WATCH_GRACE_SECONDS)
        self._note(namespace, None)
        for line in lines:
            event = json.loads(line)
            body = event["object"]
            if event["type"] == "ERROR":
                raise ApiError(body.get("code", 500), body.get("message", "the watch failed"))
            if event["type"] != "BOOKMARK":
                key = key_of(body)
                record = None if event["type"] == "DELETED" else self._record_of(key, body)
                with self._lock:
                    if self._seen_while_listing is not None:
                        self._seen_while_listing.add(key)
                    changed = self._store(key, record)
                if changed:
                    self._watching.wake()
            self._streams[namespace].heard_at = time.monotonic()
            yield body["metadata"]["resourceVersion"]

    def _relist(self, namespace: str) -> str:
        with self._listing:
            parts = self._parts_in(namespace)
            version, present, size = self._list(namespace, {})
            with self._lock:
                for key in [key for key in self._records if key not in present and namespace in ("", key[0])]:
                    self._store(key, None)
            self._finish(parts, present)
        self._streams[namespace].listed, self._streams[namespace].size = True, size
        self._watching.wake()
        return version

    def _load_parts(self) -> None:
        while not self._watching.stop.is_set():
            self._load_asked.wait(1 if self._unloaded else None)
            self._load_asked.clear()
            for namespace in filter(self.current, self._streams):
                try:
                    with self._listing:
                        self._load(namespace)
                except Exception as error:  # Whatever went wrong, what was asked for is still needed.
                    log.warning("cannot list", kind=self.kind.plural, error=str(error))
                    self._watching.stop.wait(_LONGEST_BACKOFF_SECONDS)

    def _load(self, namespace: str) -> None:
        parts = self._parts_in(namespace)
        if len(parts) > max(10, self._streams[namespace].size // _OBJECTS_PER_REQUEST):
            _, kept, self._streams[namespace].size = self._list(namespace, {})
            self._finish(parts, kept)
            return
        for part, where in parts.items():
            _, kept, _ = self._list(*where)
            self._finish({part: where}, kept)

    def _parts_in(self, namespace: str) -> dict[Key, tuple[str, Query]]:
        with self._lock:
            return {part: where for part, where in self._unloaded.items() if namespace in ("", where[0])}

    def _finish(self, parts: dict[Key, tuple[str, Query]], kept: set[Key]) -> None:
        with self._lock:
            if parts:
                self._changed |= dict.fromkeys(kept)  # News to whoever asked, even if already kept for another.
            for part, where in parts.items():
                if self._unloaded.get(part) is where:  # Otherwise it was asked for again in the meantime.
                    del self._unloaded[part]
                    self._loaded.append(part)
        self._watching.wake()

    def _list(self, namespace: str, query: Query) -> tuple[str, set[Key], int]:
        """Store what a list returns. Gives its version, the keys kept, and how many objects it had."""
        kept: set[Key] = set()
        size, query = 0, {**self._query, **query, "limit": _PAGE_SIZE}
        newer = self._seen_while_listing = set()
        try:
            while True:
                page = self._watching.client.get(self.kind.path(namespace), query, timeout=_PAGE_TIMEOUT_SECONDS)
                for body in page.get("items") or ():
                    key, size = key_of(body), size + 1
                    if (record := self._record_of(key, body)) is not None:
                        kept.add(key)
                        with self._lock:
                            if key not in newer:
                                self._store(key, record)
                if not page["metadata"].get("continue"):
                    return page["metadata"]["resourceVersion"], kept, size
                query = {**query, "continue": page["metadata"]["continue"]}
        finally:
            with self._lock:
                self._seen_while_listing = None

    def _record_of(self, key: Key, body: Json) -> Record | None:
        before = self._records.get(key)
        try:
            return self._slim(body, before)
        except Exception:  # Whatever one object holds, the watch of all the others must go on.
            log.exception("reading an object failed unexpectedly", kind=self.kind.plural, namespace=key[0], name=key[1])
            return before

    def _store(self, key: Key, record: Record | None) -> bool:
        if record == self._records.get(key):
            return False
        if record is None:
            del self._records[key]
        else:
            self._records[key] = record
        self._changed[key] = None
        return True


def is_older(version: str, other: str) -> bool:
    """Compares two resource versions of one object."""
    return version.isdecimal() and other.isdecimal() and int(version) < int(other)


def key_of(body: Json) -> Key:
    return body["metadata"].get("namespace", ""), body["metadata"]["name"]
