"""A bounded pool of threads."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Protocol, TypeVar

import structlog
from prometheus_client import Gauge

_BUSY = Gauge("seawall_pool_busy_workers", "Workers of a pool that are running a job.", ["pool"])
_SIZE = Gauge("seawall_pool_workers", "The most jobs that a pool runs at once.", ["pool"])
_log = structlog.get_logger()

T = TypeVar("T")


class Start(Protocol):
    """May start a job in the background. Call what it gives to get the job's result, or its exception."""

    def __call__(self, job: Callable[[], T], /) -> Callable[[], T]: ...


def when_needed(job: Callable[[], T], /) -> Callable[[], T]:
    """The `Start` that leaves each job to the thread that asks for its result."""
    return job


class Pool:
    """Runs at most `workers` jobs at once and queues none, so that its caller decides what goes next.

    Unlike ThreadPoolExecutor's, its threads are daemons: a call that hangs never holds up the exit.
    """

    def __init__(self, name: str, workers: int, on_free: Callable[[], object] = lambda: None) -> None:
        self._name, self._workers, self._on_free = name, workers, on_free
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._busy = self._threads = 0
        self._gauge = _BUSY.labels(name)
        _SIZE.labels(name).set(workers)

    @property
    def free(self) -> int:
        return max(0, self._workers - self._busy)

    def submit(self, job: Callable[[], object]) -> bool:
        """Start the job, or return False if every worker is busy or the pool is closed."""
        with self._lock:
            if not self.free:
                return False
            self._busy += 1
            self._gauge.inc()
            self._jobs.put(job)
            if self._threads < self._busy:
                self._threads += 1
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
        return True

    def start(self, job: Callable[[], T], /) -> Callable[[], T]:
        """A `Start` that uses a worker if one is free."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        return future.result if self.submit(run) else job

    def close(self) -> None:
        """Take no more jobs. Those under way run to their end, and nobody waits for them."""
        with self._lock:
            self._workers = 0
            for _ in range(self._threads):
                self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except Exception:
                _log.exception("a background job failed", pool=self._name)
            with self._lock:
                self._busy -= 1
                self._gauge.dec()
            self._on_free()
