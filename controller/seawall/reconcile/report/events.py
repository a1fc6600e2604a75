"""Kubernetes Events. One that repeats raises its count, so that it does not bury the others."""

import hashlib
from collections import OrderedDict
from functools import partial
from typing import NamedTuple

import structlog

from seawall.api import names
from seawall.api.pin import timestamp
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import EVENTS
from seawall.reconcile.clock import Clock
from seawall.reconcile.report.announcements import Announcement
from seawall.reconcile.report.conditions import MAX_MESSAGE_LENGTH
from seawall.reconcile.writer import Priority, Writer
from seawall.resilience.guard import CallError

log = structlog.get_logger()

_REMEMBERED = 2000
_QUEUED = 16
_REFUSED_PAUSE_SECONDS = 10.0


class Subject(NamedTuple):
    kind: str
    namespace: str
    name: str
    uid: str


class Events:
    """Best effort: when too many wait, the oldest are dropped. With no writer, as in a dry run, none is sent."""

    def __init__(self, writer: Writer | None, clock: Clock) -> None:
        self._writer, self._clock = writer, clock
        self._seen: OrderedDict[str, tuple[int, str]] = OrderedDict()
        self._waiting: OrderedDict[str, Json] = OrderedDict()
        self._refused_until: dict[str, float] = {}

    def announce(self, subject: Subject, announcement: Announcement, *, log_only: bool = False) -> None:
        """Log it, and record it too."""
        name = {"policy" if subject.kind == "ScalingPolicy" else "bulkhead": subject.name}
        (log.warning if announcement.warning else log.info)(
            announcement.reason, namespace=subject.namespace, **name, message=announcement.message
        )
        if not log_only:
            self.record(subject, announcement.reason, announcement.message, warning=announcement.warning)

    def record(self, subject: Subject, reason: str, message: str, *, warning: bool = False) -> None:
        namespace = subject.namespace or "default"  # Where Kubernetes keeps the Events of cluster-scoped objects.
        if not self._writer or self._clock.now() < self._refused_until.get(namespace, 0):
            return
        digest = hashlib.sha256(f"{subject.uid}{reason}{message}".encode()).hexdigest()[:16]
        name, time = f"{subject.name[:200].rstrip('.-')}.{digest}", timestamp(self._clock.wall())
        count, first = self._seen.pop(name, (0, time))
        self._seen[name] = (count + 1, first)
        self._waiting[name] = {
            "metadata": {"name": name, "namespace": namespace},
            "involvedObject": {"apiVersion": names.API_VERSION, **subject._asdict()},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:MAX_MESSAGE_LENGTH],
            "source": {"component": names.FIELD_MANAGER},
            "count": count + 1,
            "firstTimestamp": first,
            "lastTimestamp": time,
        }
        for bounded in (self._seen, self._waiting):
            if len(bounded) > _REMEMBERED:
                bounded.popitem(last=False)

    def flush(self) -> None:
        while self._writer and self._waiting and self._writer.waiting(Priority.EVENT) < _QUEUED:
            name, event = self._waiting.popitem(last=False)
            done = partial(self._sent, event["metadata"]["namespace"])
            self._writer.submit(Priority.EVENT, ("event", name), partial(_send, event), done)

    def _sent(self, namespace: str, result: Json | CallError) -> None:
        if isinstance(result, ApiError) and result.status == 403 and "being terminated" not in str(result):
            if namespace not in self._refused_until:
                log.warning("cannot record Events; status and this log have the same news", error=str(result))
            self._refused_until[namespace] = self._clock.now() + _REFUSED_PAUSE_SECONDS


def _send(event: Json, client: Client) -> Json:
    namespace, name = event["metadata"]["namespace"], event["metadata"]["name"]
    create = partial(client.create, EVENTS.path(namespace), event)
    repeat = partial(
        client.patch, EVENTS.path(namespace, name), {key: event[key] for key in ("count", "lastTimestamp")}
    )
    likely, other = (create, repeat) if event["count"] == 1 else (repeat, create)
    try:
        return likely()
    except ApiError as error:
        if error.status not in (404, 409):  # It has expired, or an earlier leader recorded it.
            raise
    return other()
