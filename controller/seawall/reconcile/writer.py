"""Sends writes in the background, most urgent first, and hands their results back to the pass."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from math import inf
from typing import Any, TypeVar

import structlog

from seawall.kube.client import Client
from seawall.resilience.guard import CallError, Guard
from seawall.resilience.pool import Pool

Result = TypeVar("Result")

log = structlog.get_logger()

_SCALING_WORKERS = 8
_KEPT_FOR_SCALE_OUTS = 4
_REPORTING_WORKERS = 3
_SCALING_WRITES_A_SECOND = 1000
_REPORTS_A_SECOND = 200


class Priority(IntEnum):
    SCALE_OUT = 0
    FLAGS = 1
    SCALE_IN = 2
    ANNOTATION = 3
    STATUS = 4
    EVENT = 5


class Withheld(CallError):
    """The write was not sent, which says nothing about the API server."""


@dataclass(slots=True)
class _Job:
    send: Callable[[Client], Any]
    done: Callable[[Any], None]
    expires: float


class Writer:
    """Reports have workers and a circuit of their own, so that slow or failing ones never hold up scaling."""

    def __init__(self, client: Client, may_write: Callable[[], bool], wake: Callable[[], None]) -> None:
        self._client, self._may_write, self._wake = client, may_write, wake
        self._lock = threading.RLock()
        self._queues: dict[Priority, OrderedDict[Hashable, _Job]] = {priority: OrderedDict() for priority in Priority}
        self._busy: set[Hashable] = set()
        self._finished: deque[tuple[Hashable, _Job, Any]] = deque()
        self._scaling = Pool("scaling", _SCALING_WORKERS, on_free=self._dispatch)
        self._reporting = Pool("reporting", _REPORTING_WORKERS, on_free=self._dispatch)
        self._scaling_guard = Guard("kubernetes", rate=_SCALING_WRITES_A_SECOND, attempts=2)
        self._reporting_guard = Guard("kubernetes-reports", rate=_REPORTS_A_SECOND, attempts=2)

    def submit(
        self,
        priority: Priority,
        identity: Hashable,
        send: Callable[[Client], Result],
        done: Callable[[Result | CallError], None],
        *,
        within: float = inf,
    ) -> None:
        """Queue a write, in place of a waiting one with the same identity. It is withheld after `within` seconds."""
        self._busy.add(identity)
        with self._lock:
            self._queues[priority][identity] = _Job(send, done, time.monotonic() + within)
        self._dispatch()

    def cancel(self, identity: Hashable) -> bool:
        """Take a write back, unless it is already on its way."""
        with self._lock:
            cancelled = any(queue.pop(identity, None) for queue in self._queues.values())
        if cancelled:
            self._busy.discard(identity)
        return cancelled

    def busy(self, identity: Hashable) -> bool:
        """Whether such a write was submitted and its `done` has not yet been called."""
        return identity in self._busy

    def waiting(self, priority: Priority) -> int:
        return len(self._queues[priority])

    @property
    def idle(self) -> bool:
        return not self._busy

    def collect(self) -> None:
        """Call `done`, on this thread, for each write that has ended."""
        while self._finished:
            identity, job, result = self._finished.popleft()
            self._busy.discard(identity)
            job.done(result)

    def close(self) -> None:
        with self._lock:
            for queue in self._queues.values():
                queue.clear()
        self._scaling.close()
        self._reporting.close()

    def _dispatch(self) -> None:
        with self._lock:
            for priority, queue in self._queues.items():
                scaling = priority <= Priority.SCALE_IN
                pool, guard = (
                    (self._scaling, self._scaling_guard) if scaling else (self._reporting, self._reporting_guard)
                )
                kept = _KEPT_FOR_SCALE_OUTS if scaling and priority is not Priority.SCALE_OUT else 0
                while queue and pool.free > kept:
                    pool.submit(partial(self._run, guard, *queue.popitem(last=False)))
                if queue and priority is Priority.SCALE_OUT:
                    return

    def _run(self, guard: Guard, identity: Hashable, job: _Job) -> None:
        try:
            result = guard.call(partial(self._attempt, job))
        except CallError as error:
            result = error
        except Exception as error:
            log.exception("a write failed unexpectedly")
            result = CallError(repr(error))
        self._finished.append((identity, job, result))
        self._wake()

    def _attempt(self, job: _Job) -> Any:
        # Asked before each attempt, because the process may have been frozen since the last one.
        if not self._may_write():
            raise Withheld("the Lease has not been renewed")
        if time.monotonic() > job.expires:
            raise Withheld("it waited too long to be trusted")
        return job.send(self._client)


def passing(error: CallError) -> bool:
    """Whether the same write may well succeed in a moment."""
    return error.transient or isinstance(error, Withheld)
