"""Every policy's latest readings, kept fresh in the background."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from math import inf

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.circuit import HALF_OPEN, OPEN
from seawall.decision.inputs import NOT_READ, BreakerReading, Key, PodWork, SignalReading
from seawall.prometheus.answers import Series
from seawall.prometheus.client import Client
from seawall.prometheus.polling.breakers import RatioSource, StateSource, source_of
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.scheduler import Scheduler
from seawall.prometheus.servers import NoServerError, Servers
from seawall.promql.merging import template_of


@dataclass(slots=True)
class _SignalFeeds:
    load: Feed
    arrivals: Feed | None
    utilization: Feed | None

    def read(self) -> SignalReading:
        return SignalReading(
            self.load.reading,
            arrivals=self.arrivals.reading if self.arrivals else None,
            utilization=self.utilization.reading if self.utilization else None,
        )


@dataclass(slots=True)
class _Followed:
    signals: list[_SignalFeeds]
    breakers: list[tuple[RatioSource | StateSource, list[Feed]]]
    busy_pods: Feed | None

    def __iter__(self) -> Iterator[Feed]:
        for signal in self.signals:
            yield from filter(None, (signal.load, signal.arrivals, signal.utilization))
        for _, feeds in self.breakers:
            yield from feeds
        if self.busy_pods:
            yield self.busy_pods


class Poller:
    """No method waits on the network. They are for one thread; `wake` is called from others when there is news.

    Each server has its own scheduler and workers, so one that hangs delays only its own feeds.
    """

    def __init__(self, servers: Servers, clock: Callable[[], float], wake: Callable[[], object]) -> None:
        self._servers, self._wake = servers, wake
        self._schedulers = {client: Scheduler(client, clock, self._note) for client in servers.clients()}
        self._feeds: dict[tuple[Client, str, bool], Feed] = {}
        self._client_of: dict[Feed, Client] = {}
        self._policies: dict[Key, _Followed] = {}
        self._lock = threading.Lock()
        self._news: set[Feed] = set()

    def start(self) -> None:
        for scheduler in self._schedulers.values():
            scheduler.start()

    def stop(self) -> None:
        for scheduler in self._schedulers.values():
            scheduler.stop()

    def register(self, key: Key, spec: PolicySpec) -> None:
        """Follow a new or edited policy. Queries that it already had keep their readings."""
        namespace, busy_query = key[0], spec.scale_in.busy_pods_query
        feed_of = partial(self._feed, namespace, None)
        sources = (source_of(breaker, namespace) for breaker in spec.breakers)
        followed = _Followed(
            signals=[self._signal_feeds(namespace, signal) for signal in spec.signals],
            breakers=[(source, [feed_of(query, source.per_pod) for query in source.queries]) for source in sources],
            busy_pods=feed_of(busy_query, per_pod=True) if busy_query else None,
        )
        for source, feeds in followed.breakers:
            if isinstance(source, StateSource):
                feeds[0].is_urgent = partial(_is_tripped, source)
        self._leave(key, set(self._policies.get(key, ())) - set(followed))
        self._policies[key] = followed
        for feed in followed:
            feed.policies.add(key)

    def unregister(self, key: Key) -> None:
        self._leave(key, set(self._policies.pop(key, ())))

    def drain(self) -> set[Key]:
        """The policies that have had an answer since the last call."""
        with self._lock:
            news, self._news = self._news, set()
        return {key for feed in news for key in feed.policies}

    def signals(self, key: Key) -> list[SignalReading]:
        return [feeds.read() for feeds in self._policies[key].signals]

    def breakers(self, key: Key, pods: Collection[str] | None) -> list[BreakerReading]:
        """`pods` are the names of the target's pods, or None if they are not known."""
        readings = []
        for source, feeds in self._policies[key].breakers:
            # Looked at first: an answer may come in between, and must not make an unread reading pass for a read one.
            unread = any(feed.reading is NOT_READ for feed in feeds)
            readings.append(reading := source.read(feeds, pods))
            reading.unread = unread
        return readings

    def pod_work(self, key: Key, pods: Collection[str]) -> PodWork | None:
        """What the busyPodsQuery says of these pods, in their order. None if the policy has no such query."""
        if not (feed := self._policies[key].busy_pods):
            return None
        reading, series = feed.latest
        problem = reading.problem
        if series and not any("pod" in labels for labels, _ in series):
            problem = "its series have no pod label: write sum by (pod) (...)"
        work: dict[str, float] = {}
        unknown = set()
        for labels, value in () if problem else series:
            if (pod := labels.get("pod")) and labels.get("namespace", key[0]) == key[0]:
                work[pod] = work.get(pod, 0.0) + value
                if not 0 <= value < inf:
                    unknown.add(pod)
        by_pod = {pod: None if pod in unknown else work.get(pod) for pod in pods}
        return PodWork(by_pod, fresh_until=reading.fresh_until, problem=problem)

    def _signal_feeds(self, namespace: str, signal: Signal) -> _SignalFeeds:
        feed_of = partial(self._feed, namespace, signal.prometheus)
        return _SignalFeeds(
            load=feed_of(signal.source.query),
            arrivals=feed_of(query) if (query := signal.arrival_rate_query) else None,
            utilization=feed_of(query) if (query := signal.utilization_query) else None,
        )

    def _feed(self, namespace: str, server: str | None, query: str, per_pod: bool = False) -> Feed:
        try:
            client = self._servers.client(namespace, server)
        except NoServerError as error:
            refused = Feed(query, per_pod, *template_of(query))
            refused.fail(str(error), 0.0)
            return refused
        if (client, query, per_pod) not in self._feeds:
            feed = self._feeds[client, query, per_pod] = Feed(query, per_pod, *template_of(query))
            self._client_of[feed] = client
            self._schedulers[client].add(feed)
        return self._feeds[client, query, per_pod]

    def _leave(self, key: Key, feeds: set[Feed]) -> None:
        for feed in feeds:
            feed.policies.remove(key)
            if not feed.policies and (client := self._client_of.pop(feed, None)):
                del self._feeds[client, feed.query, feed.per_pod]
                self._schedulers[client].remove(feed)

    def _note(self, feeds: list[Feed]) -> None:
        if feeds:
            with self._lock:
                self._news.update(feeds)
            self._wake()


def _is_tripped(source: StateSource, series: Series) -> bool:
    return source.state_of(series) in (OPEN, HALF_OPEN)
