"""Decides when to write the status of one kind of resource: news at once, and fresher readings within a budget."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

import structlog
from pydantic import ValidationError

from seawall.api.status import Report
from seawall.decision.inputs import Key
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import Kind
from seawall.kube.records import Resource
from seawall.reconcile.faults import contained
from seawall.reconcile.writer import Priority, Writer, passing
from seawall.resilience.guard import CallError

Status = TypeVar("Status", bound=Report)

log = structlog.get_logger()

_QUEUED = 32  # Few enough that a status is still fresh when its turn comes.
_LOOKS_A_PASS = 100
_LOOKS_FOR_EACH_REFRESH = 10
_REFRESH_GAP_SECONDS = 1.5
_RETRY_SECONDS = 1.0
_REFUSED_RETRY_SECONDS = 3.0


@dataclass(frozen=True, kw_only=True)
class Reporting(Generic[Status]):
    """How one kind of resource reports."""

    model: type[Status]
    refreshes_a_second: int
    draft: Callable[[Key, Status], Status | None]
    """The status as it should be now, given the last one. None if there is nothing to say yet."""
    is_news: Callable[[Status, Status], bool]
    announce: Callable[[Key, Status, Status], None]
    """Called once for each new status, even if it cannot be written."""


class Statuses(Generic[Status]):
    """With no writer, as in a dry run, each new status is announced but not written."""

    def __init__(self, reporting: Reporting[Status], resources: Mapping[Key, Resource[Any]], writer: Writer | None):
        self._reporting, self._resources, self._writer = reporting, resources, writer
        self._changed: dict[Key, None] = {}
        self._moved: dict[Key, None] = {}
        self._drifted: dict[Key, None] = {}
        self._announced: dict[Key, tuple[str, str]] = {}
        """The uid and the latest status of each resource whose cached status is not yet that one."""
        self._unsent: dict[Key, float] = {}
        self._sent_at: dict[Key, float] = {}
        self._paused_until = 0.0
        self._refused_in: set[str] = set()
        self._dropped: set[str] = set()

    def changed(self, key: Key) -> None:
        """There may be news."""
        self._changed[key] = None

    def moved(self, key: Key) -> None:
        """Nothing urgent, but more than a reading has changed. It goes ahead of the other refreshes."""
        self._moved[key] = None

    def drifted(self, key: Key) -> None:
        """Only a reading may have changed. It is written when the budget has room."""
        self._drifted[key] = None

    def stored(self, key: Key) -> Status:
        """The status as the API server is known to hold it."""
        return self._parse(self._resources[key].status)

    def echoed(self, key: Key) -> None:
        """The stored status changed, through a write from here or by another hand."""
        if key not in self._announced:
            self.changed(key)
        elif self._writer and key in self._resources and self.stored(key) == self._parse(self._announced[key][1]):
            del self._announced[key]

    def forget(self, key: Key) -> None:
        self._announced.pop(key, None)
        self._unsent.pop(key, None)

    @property
    def settled(self) -> bool:
        return not self._changed

    def flush(self, now: float) -> None:
        """Write what is news."""
        if now < self._paused_until:
            return
        for key in list(islice(self._changed, _LOOKS_A_PASS)):
            if self._writer and self._writer.waiting(Priority.STATUS) >= _QUEUED:
                return
            if not self._busy(key):
                del self._changed[key]
                self._report(now, key, news_only=True)

    def refresh(self, now: float) -> None:
        """Spend one second's budget, on the statuses that have waited longest."""
        self._moved |= {key: None for key, due in self._unsent.items() if due <= now}
        self._sent_at = {key: time for key, time in self._sent_at.items() if now - time < _REFRESH_GAP_SECONDS}
        if now < self._paused_until or (self._writer and self._writer.waiting(Priority.STATUS)):
            return
        budget = self._reporting.refreshes_a_second
        budget -= self._refresh(now, self._moved, max(1, budget - 1))
        self._refresh(now, self._drifted, budget)

    def _refresh(self, now: float, queue: dict[Key, None], budget: int) -> int:
        spent = 0
        for key in list(islice(queue, budget * _LOOKS_FOR_EACH_REFRESH)):
            if spent < budget and key not in self._sent_at and not self._busy(key):
                del queue[key]
                spent += self._report(now, key, news_only=False)
        return spent

    def _busy(self, key: Key) -> bool:
        return self._writer is not None and self._writer.busy((self, key))

    def _report(self, now: float, key: Key, *, news_only: bool) -> bool:
        """Gives whether there was a new status."""
        with contained("describing a resource", key):
            return self._draft_and_send(now, key, news_only=news_only)
        return False

    def _draft_and_send(self, now: float, key: Key, *, news_only: bool) -> bool:
        if not (resource := self._resources.get(key)):
            self.forget(key)
            return False
        uid, text = self._announced.get(key, ("", ""))
        before = self._parse(text if uid == resource.uid else resource.status)
        if (after := self._reporting.draft(key, before)) is None:
            return False
        if key not in self._unsent:
            if after == before:
                return False
            if news_only and not self._reporting.is_news(before, after):
                self.moved(key)
                return False
        self._announced[key] = (resource.uid, after.model_dump_json(exclude_none=True))
        self._reporting.announce(key, before, after)
        if self._writer and self._unsent.get(key, now) <= now:
            self._unsent.pop(key, None)
            self._sent_at[key] = now
            send = partial(_write, resource.kind, key, resource.uid, after.model_dump(exclude_none=True))
            self._writer.submit(Priority.STATUS, (self, key), send, partial(self._sent, now, key, resource.kind))
        return True

    def _sent(self, now: float, key: Key, kind: Kind, result: set[str] | CallError) -> None:
        if not isinstance(result, CallError):
            self._refused_in.discard(key[0])
            # What was announced stays the base for the next status, so a field that is never stored is not sent again.
            if dropped := result - self._dropped:
                self._dropped |= dropped
                message = "upgrade them: seawall crds | kubectl apply --server-side --force-conflicts -f -"
                log.warning("the CRDs are out of date", kind=kind.plural, dropped=sorted(dropped), message=message)
            return
        if passing(result):
            self._unsent[key], self._paused_until = now, now + _RETRY_SECONDS
            self.changed(key)
            return
        # It is tried again within the budget, since a missing right refuses a whole fleet's worth.
        self._unsent[key] = now + _REFUSED_RETRY_SECONDS
        gone = isinstance(result, ApiError) and (result.status == 404 or result.failed_test)
        if not gone and key[0] not in self._refused_in:
            self._refused_in.add(key[0])
            log.warning("cannot write status", kind=kind.plural, namespace=key[0], name=key[1], error=str(result))

    def _parse(self, text: str) -> Status:
        try:
            return self._reporting.model.model_validate_json(text)
        except ValidationError:
            return self._reporting.model()  # Written by hand, or by a release that meant something else by a field.


def _write(kind: Kind, key: Key, uid: str, status: Json, client: Client) -> set[str]:
    """Gives the fields that the API server did not keep, because its CRD is older."""
    # The test keeps a deleted object's status from landing on a new one of the same name.
    change: list[Json] = [
        {"op": "test", "path": "/metadata/uid", "value": uid},
        {"op": "add", "path": "/status", "value": status},
    ]
    stored: Json = client.patch(kind.path(*key, "status"), change).get("status", {})
    return status.keys() - stored.keys()
