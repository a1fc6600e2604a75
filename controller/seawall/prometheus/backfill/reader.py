"""One server's histories: one query at a time, with rests between them, and the most useful part first."""

import heapq
import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import structlog

from seawall.decision.forecast.history import SPAN, History
from seawall.decision.inputs import Key
from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.backfill.past import STEP, Source, read_past, samples_of
from seawall.prometheus.client import MAX_PAGE_POINTS, Client
from seawall.promql.merging import Template
from seawall.promql.syntax import longest_range
from seawall.resilience.backoff import backoff

RECENT_SPAN = 4 * 3600
"""Every signal gets this first. It shows bursts and hourly rises, for a fortieth of the work of a week."""
_WEEKS_TOGETHER = 5
"""Signals in one query. Their week is 2 MB as text, and Prometheus holds it all at once too."""
_RECENT_TOGETHER = 40
"""The last hours of so many are a fifth as much."""
_SMALL_PAGE_POINTS = 720
"""After a failure, since a week at once may be more than the server will load."""
_ATTEMPTS = 4
_HEAD_START = 2.0
"""Live readings get the first seconds after a start to themselves."""
_IDLE_REST = 0.25
_REST_PER_SECOND_OF_WORK = 0.5
"""This keeps the reading to about two thirds of one core of Prometheus."""
_LONGEST_REST = 60.0
_REST_PER_CPU_SECOND = 2
"""This keeps it to a third of a core here, so that the pass is not held up."""
_SHARE_OF_QPS = 0.1
"""Of the server's rate limit, which the live readings need too."""

_log = structlog.get_logger()


@dataclass(eq=False)
class Wish:
    """A signal whose history is wanted."""

    key: Key
    signal: str
    source: Source
    settled: bool = False
    """Its week has been read, cannot be read, or is no longer wanted."""


@dataclass
class _Job:
    wishes: list[Wish]
    span: int = RECENT_SPAN
    failures: int = 0


class Reader:
    """`add` is thread-safe. `deliver` is called from the reader's own thread."""

    def __init__(self, client: Client, clock: Callable[[], float], deliver: Callable[[Wish, History], None]) -> None:
        self._client, self._clock, self._deliver = client, clock, deliver
        self._lock = threading.Lock()
        self._new: list[Wish] = []
        self._jobs: list[tuple[int, int, _Job]] = []
        """A heap, with the recent parts first."""
        self._put_off: list[tuple[float, _Job]] = []
        self._order = itertools.count()
        self._quickest = inf
        """Seconds that the quickest answer took. So much of a query's time is distance, and not work for the server."""

    def add(self, wish: Wish) -> None:
        with self._lock:
            self._new.append(wish)

    def run(self, stopped: threading.Event) -> None:
        rest = _HEAD_START
        while not stopped.wait(rest):
            job = self._next()
            rest = self._attempt(job) if job else _IDLE_REST

    def _next(self) -> _Job | None:
        with self._lock:
            new, self._new = self._new, []
        alike: defaultdict[Template, list[Wish]] = defaultdict(list)
        for wish in sorted(new, key=lambda wish: wish.source.values):
            alike[wish.source.template].append(wish)
        for template, wishes in alike.items():
            for some in _parts(wishes, _RECENT_TOGETHER if template.keys else 1):
                self._queue(_Job(some))
        now, put_off, self._put_off = time.monotonic(), self._put_off, []
        for due, job in put_off:
            if due <= now:
                self._queue(job)
            else:
                self._put_off.append((due, job))
        while self._jobs:
            job = heapq.heappop(self._jobs)[2]
            job.wishes = [wish for wish in job.wishes if not wish.settled]
            if job.wishes:
                return job
        return None

    def _queue(self, job: _Job) -> None:
        heapq.heappush(self._jobs, (job.span, next(self._order), job))

    def _attempt(self, job: _Job) -> float:
        """Gives the seconds to rest after it."""
        started, cpu_started = time.monotonic(), time.thread_time()
        try:
            self._read(job)
        except PrometheusError as error:
            self._try_later(job, error)
        except Exception:
            for wish in job.wishes:
                wish.settled = True
                _log.exception("cannot rebuild a forecast", policy="/".join(wish.key), signal=wish.signal)
        cpu = time.thread_time() - cpu_started
        work = time.monotonic() - started - cpu - (self._quickest if self._quickest < inf else 0.0)
        return max(
            1 / (_SHARE_OF_QPS * self._client.connection.max_qps),
            min(_LONGEST_REST, _REST_PER_SECOND_OF_WORK * work),
            _REST_PER_CPU_SECOND * cpu,
        )

    def _read(self, job: _Job) -> None:
        started, end = time.monotonic(), int(self._clock()) // STEP * STEP
        times = range(end - job.span + STEP, end + 1, STEP)
        page_points = _SMALL_PAGE_POINTS if job.failures else MAX_PAGE_POINTS
        past = read_past(self._client, [wish.source for wish in job.wishes], times, page_points)
        self._quickest = min(self._quickest, time.monotonic() - started)
        if job.span == RECENT_SPAN:
            for some in _parts(job.wishes, _WEEKS_TOGETHER):
                alone = past.has_strangers_among([wish.source for wish in some])
                for wishes in _parts(some, 1) if alone else [some]:
                    self._queue(_Job(wishes, SPAN))
        for wish, series in zip(job.wishes, past.series, strict=True):
            history = History.rebuild(samples_of(wish.source, series, times), longest_range(wish.source.query))
            if history.recent:
                self._deliver(wish, history)
            if job.span == SPAN:
                wish.settled = True

    def _try_later(self, job: _Job, error: PrometheusError) -> None:
        own_fault = error.fault in (Fault.QUERY, Fault.TIMEOUT)
        if own_fault and len(job.wishes) > 1:
            # One signal's trouble must not cost the others their history.
            for some in _parts(job.wishes, _WEEKS_TOGETHER if len(job.wishes) > _WEEKS_TOGETHER else 1):
                self._queue(_Job(some, job.span))
            return
        job.failures += own_fault
        if job.failures < _ATTEMPTS:
            self._put_off.append((time.monotonic() + backoff(job.failures + 1, first=5.0, longest=60.0), job))
            return
        wish = job.wishes[0]
        wish.settled = True
        _log.warning(
            "a week of history cannot be read", policy="/".join(wish.key), signal=wish.signal, problem=str(error)
        )


def _parts(wishes: list[Wish], size: int) -> list[list[Wish]]:
    return [wishes[first : first + size] for first in range(0, len(wishes), size)]
