"""Sends writes in the background, most urgent first, and hands their results back to the pass."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from math import inf
from typing import Any, NamedTuple, TypeVar

import structlog

from seawall.kube.client import Client, fenced
from seawall.reconcile.faults import contained
from seawall.resilience.guard import CallError, Guard
from seawall.resilience.pool import Pool

Result = TypeVar("Result")

log = structlog.get_logger()

_SCALING_WORKERS = 8
_KEPT_FOR_SCALE_OUTS = 4
_REPORTING_WORKERS = 3
_ANNOTATING_WORKERS = 6
_SCALING_WRITES_A_SECOND = 1000
_REPORTS_A_SECOND = 200
_ANNOTATIONS_A_SECOND = 200  # A shared dependency that fails may change the flags of thousands of pods at once.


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


class _Lane(NamedTuple):
    pool: Pool
    guard: Guard
    kept_free: int = 0
    """Workers of the pool that are left for more urgent writes."""


class Writer:
    """Reports and annotations have workers and circuits of their own, so that they never hold up scaling."""

    def __init__(self, client: Client, may_write: Callable[[], bool], wake: Callable[[], None]) -> None:
        self._client, self._may_write, self._wake = client, may_write, wake
        self._lock = threading.RLock()
        self._queues: dict[Priority, OrderedDict[Hashable, _Job]] = {priority: OrderedDict() for priority in Priority}
        self._busy: set[Hashable] = set()
        self._finished: deque[tuple[Hashable, _Job, Any]] = deque()
        scaling = self._lane("scaling", _SCALING_WORKERS, "kubernetes", _SCALING_WRITES_A_SECOND)
        reporting = self._lane("reporting", _REPORTING_WORKERS, "kubernetes-reports", _REPORTS_A_SECOND)
        self._lanes = {
            Priority.SCALE_OUT: scaling,
            Priority.FLAGS: scaling._replace(kept_free=_KEPT_FOR_SCALE_OUTS),
            Priority.SCALE_IN: scaling._replace(kept_free=_KEPT_FOR_SCALE_OUTS),
            Priority.ANNOTATION: self._lane(
                "annotating", _ANNOTATING_WORKERS, "kubernetes-pods", _ANNOTATIONS_A_SECOND
            ),
            Priority.STATUS: reporting,
            Priority.EVENT: reporting,
        }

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
            with contained("handling the result of a write"):
                job.done(result)

    def close(self) -> None:
        with self._lock:
            for queue in self._queues.values():
                queue.clear()
        for pool in {lane.pool for lane in self._lanes.values()}:
            pool.close()

    def _lane(self, pool: str, workers: int, dependency: str, writes_a_second: int) -> _Lane:
        return _Lane(Pool(pool, workers, on_free=self._dispatch), Guard(dependency, rate=writes_a_second, attempts=2))

    def _dispatch(self) -> None:
        with self._lock:
            for priority, queue in self._queues.items():
                pool, guard, kept_free = self._lanes[priority]
                while queue and pool.free > kept_free:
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
        self._check_lease()
        if time.monotonic() > job.expires:
            raise Withheld("it waited too long to be trusted")
        # A write may take several calls, and the Lease may lapse, or the process be frozen, between two of them.
        with fenced(self._check_lease):
            return job.send(self._client)

    def _check_lease(self) -> None:
        if not self._may_write():
            raise Withheld("the Lease has not been renewed")


def passing(error: CallError) -> bool:
    """Whether the same write may well succeed in a moment."""
    return error.transient or isinstance(error, Withheld)
