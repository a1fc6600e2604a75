"""Rebuilding forecast history from Prometheus, one query at a time and with rests between them."""

import heapq
import itertools
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import structlog
from prometheus_client import Gauge

from seawall.api.policy import PolicySpec
from seawall.decision.forecast.history import SPAN, History
from seawall.decision.inputs import Key
from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import MAX_PAGE_POINTS, Client
from seawall.resilience.backoff import backoff

_STEP = 60
_SMALL_PAGE_POINTS = 720
_ATTEMPTS = 4
# Live readings get the first seconds after a start to themselves.
_HEAD_START = 2.0
_LEAST_REST = 0.25
# A rest this many times as long keeps the fetching to a fifth of a query slot there, and a fortieth of a core here.
_REST_PER_SECOND_WAITED = 4
_REST_PER_CPU_SECOND = 40

_PENDING = Gauge("seawall_forecast_history_pending", "Signals whose history is still to be read from Prometheus.")
_log = structlog.get_logger()


@dataclass(eq=False)
class _Wish:
    key: Key
    signal: str
    query: str
    failures: int = 0


class HistoryFetcher:
    """Thread-safe. `wake` is called when `drain` has something."""

    def __init__(self, client: Client, clock: Callable[[], float], wake: Callable[[], object]) -> None:
        self._client, self._clock, self._wake = client, clock, wake
        self._lock = threading.Lock()
        self._wishes: dict[Key, dict[str, _Wish]] = {}
        self._queue: list[tuple[float, int, _Wish]] = []
        self._order = itertools.count()
        self._done: list[tuple[_Wish, History]] = []
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="prometheus-history", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def register(self, key: Key, spec: PolicySpec) -> None:
        """Fetch the history of each signal that can teach a forecast, unless its query is as it was."""
        with self._lock:
            before = self._wishes.get(key, {})
            wishes = self._wishes[key] = {}
            for signal in spec.signals if spec.forecast else ():
                if signal.name in before and before[signal.name].query == signal.forecast_query:
                    wishes[signal.name] = before[signal.name]
                elif signal.forecast_query:
                    wishes[signal.name] = _Wish(key, signal.name, signal.forecast_query)
                    self._enqueue(wishes[signal.name], 0.0)

    def unregister(self, key: Key) -> None:
        with self._lock:
            self._wishes.pop(key, None)

    def drain(self) -> list[tuple[Key, str, History]]:
        with self._lock:
            done, self._done = self._done, []
            return [(wish.key, wish.signal, history) for wish, history in done if self._stands(wish)]

    def _stands(self, wish: _Wish) -> bool:
        return self._wishes.get(wish.key, {}).get(wish.signal) is wish

    def _enqueue(self, wish: _Wish, delay: float) -> None:
        heapq.heappush(self._queue, (time.monotonic() + delay, next(self._order), wish))

    def _next(self) -> _Wish | None:
        with self._lock:
            _PENDING.set(len(self._queue))
            while self._queue and self._queue[0][0] <= time.monotonic():
                if self._stands(wish := heapq.heappop(self._queue)[2]):
                    return wish
        return None

    def _run(self) -> None:
        rest = _HEAD_START
        while not self._stopped.wait(rest):
            started, cpu_started = time.monotonic(), time.thread_time()
            if wish := self._next():
                try:
                    self._fetch(wish)
                except PrometheusError as error:
                    self._try_later(wish, error)
                except Exception:
                    _log.exception("cannot rebuild a forecast", policy="/".join(wish.key), signal=wish.signal)
            rest = max(
                _LEAST_REST,
                min(60.0, _REST_PER_SECOND_WAITED * (time.monotonic() - started)),
                _REST_PER_CPU_SECOND * (time.thread_time() - cpu_started),
            )

    def _fetch(self, wish: _Wish) -> None:
        end = self._clock() // _STEP * _STEP
        # A week at once may be more than the server will load.
        page_points = _SMALL_PAGE_POINTS if wish.failures else MAX_PAGE_POINTS
        answer = self._client.query_range(wish.query, end - SPAN + _STEP, end, _STEP, page_points=page_points)
        if answer.warnings:
            raise PrometheusError(f"Prometheus warns: {answer.warnings[0]}", Fault.QUERY)
        # As in a live reading, several series at one time are no data. One after another, they are fine.
        values: dict[float, float] = {}
        for series in answer.series:
            for at, value in series.points:
                values[at] = math.nan if at in values else value
        if samples := sorted((at, value) for at, value in values.items() if 0 <= value < math.inf):
            history = History.rebuild(samples)
            with self._lock:
                self._done.append((wish, history))
            self._wake()

    def _try_later(self, wish: _Wish, error: PrometheusError) -> None:
        wish.failures += error.fault in (Fault.QUERY, Fault.TIMEOUT)
        if wish.failures < _ATTEMPTS:
            with self._lock:
                self._enqueue(wish, backoff(wish.failures + 1, first=5.0, longest=60.0))
        else:
            policy = "/".join(wish.key)
            _log.warning("the forecast starts with no history", policy=policy, signal=wish.signal, problem=str(error))
