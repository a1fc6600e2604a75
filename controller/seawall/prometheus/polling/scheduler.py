"""The thread that hands each group to a worker when it is due."""

import heapq
import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from math import inf

from prometheus_client import Gauge, Histogram

from seawall.prometheus.client import Client
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.grouping import Grouping
from seawall.prometheus.polling.groups import Group, Lane, Turn
from seawall.resilience.pool import Pool

# Prometheus runs 20 queries at once by default, and has other users.
_WORKERS = 16
_LANE_WORKERS = {Lane.QUICK: _WORKERS, Lane.UNTRIED: 8, Lane.SLOW: 4}
_HELPERS = 4
"""More workers, for a slow server. They send the queries of one poll that need not wait for each other."""
_TIDY_EVERY = 5.0

_QUERIES = Gauge(
    "seawall_prometheus_queries", "Queries that are being polled, after merging, by lane.", ["lane", "server"]
)
_LATENESS = Histogram(
    "seawall_prometheus_poll_delay_seconds",
    "How long after it was due each query was sent. It grows when --prometheus-max-qps is too low.",
    buckets=(0.1, 0.5, 2, 10, 60),
)

_Queue = list[tuple[float, int, Group]]


class Scheduler:
    """Thread-safe. Keeps one server's feeds read, and passes those with news to `tell`, from a worker's thread."""

    def __init__(self, client: Client, clock: Callable[[], float], tell: Callable[[list[Feed]], None]) -> None:
        self._client, self._clock, self._tell = client, clock, tell
        self._changed = threading.Condition()
        self._grouping = Grouping(self._schedule)
        self._waiting: _Queue = []
        self._due: dict[Lane, _Queue] = {lane: [] for lane in Lane}
        self._running: set[Group] = set()
        self._in_lane: Counter[Lane] = Counter()
        self._order = itertools.count()
        self._pool = Pool(client.connection.dependency, _WORKERS, on_free=self._notify)
        self._helpers = Pool(f"{client.connection.dependency} helpers", _HELPERS)
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="prometheus-scheduler", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._pool.close()
        self._helpers.close()
        self._notify()

    def add(self, feed: Feed) -> None:
        with self._changed:
            self._grouping.add(feed, time.monotonic())

    def remove(self, feed: Feed) -> None:
        with self._changed:
            self._grouping.remove(feed)

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify()

    def _schedule(self, group: Group) -> None:
        heapq.heappush(self._waiting, (group.due, next(self._order), group))
        self._changed.notify()

    def _run(self) -> None:
        tidy_at = 0.0
        with self._changed:
            while not self._stopped:
                now = time.monotonic()
                if now >= tidy_at:
                    self._tidy(now)
                    tidy_at = now + _TIDY_EVERY
                self._dispatch(now)
                self._changed.wait(min(tidy_at, self._waiting[0][0] if self._waiting else inf) - time.monotonic())

    def _tidy(self, now: float) -> None:
        self._grouping.tidy(now, self._running)
        lanes = Counter(group.lane for group in self._grouping.groups)
        for lane in Lane:
            _QUERIES.labels(lane.value, self._client.connection.name).set(lanes[lane])

    def _dispatch(self, now: float) -> None:
        # About how long the rate limit takes to let every group through once, with its probes.
        round_seconds = 2 * len(self._grouping.groups) / self._client.connection.max_qps
        while self._waiting and self._waiting[0][0] <= now:
            due, order, group = heapq.heappop(self._waiting)
            if group.feeds:
                # At the limit, single queries take turns, and a merged one goes ahead by the number that it serves.
                heapq.heappush(self._due[group.lane], (due + round_seconds / len(group.feeds), order, group))
        while self._pool.free and (queue := self._first_queue()):
            group = heapq.heappop(queue)[2]
            if group.feeds:
                self._grouping.close(group)
                self._running.add(group)
                self._in_lane[group.lane] += 1
                _LATENESS.observe(now - group.due)
                slack = 2 * max(round_seconds, now - group.due)
                turn = Turn(
                    client=self._client,
                    clock=self._clock,
                    tell=self._tell,
                    slack=slack,
                    feeds_on_server=self._grouping.feed_count,
                    start=self._helpers.start,
                )
                self._pool.submit(partial(self._poll, group, turn))

    def _first_queue(self) -> _Queue | None:
        ready = (queue for lane, queue in self._due.items() if queue and self._in_lane[lane] < _LANE_WORKERS[lane])
        return min(ready, key=lambda queue: queue[0][0], default=None)

    def _poll(self, group: Group, turn: Turn) -> None:
        lane = group.lane
        group.due = time.monotonic() + _TIDY_EVERY  # This stands only if the poll raises.
        try:
            group.poll(turn)
        finally:
            with self._changed:
                self._running.remove(group)
                self._in_lane[lane] -= 1
                if group.troubled:
                    self._grouping.cut_up(group, time.monotonic())
                else:
                    self._schedule(group)
