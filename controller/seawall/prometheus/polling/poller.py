"""Every policy's latest readings, kept fresh in the background."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from seawall.api.policy import PolicySpec
from seawall.decision.inputs import BreakerReading, Key, SignalReading
from seawall.prometheus.client import Client
from seawall.prometheus.polling.breakers import RatioSource, StateSource, source_of
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.scheduler import Scheduler
from seawall.promql.merging import template_of


@dataclass(slots=True)
class _Followed:
    signals: list[tuple[Feed, Feed | None]]
    breakers: list[tuple[RatioSource | StateSource, list[Feed]]]

    def __iter__(self) -> Iterator[Feed]:
        for pair in self.signals:
            yield from filter(None, pair)
        for _, feeds in self.breakers:
            yield from feeds


class Poller:
    """No method waits on the network. They are for one thread; `wake` is called from others when there is news."""

    def __init__(self, client: Client, clock: Callable[[], float], wake: Callable[[], object]) -> None:
        self._wake = wake
        self._scheduler = Scheduler(client, clock, self._note)
        self._feeds: dict[tuple[str, bool], Feed] = {}
        self._policies: dict[Key, _Followed] = {}
        self._lock = threading.Lock()
        self._news: set[Feed] = set()

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.stop()

    def register(self, key: Key, spec: PolicySpec) -> None:
        """Follow a new or edited policy. Queries that it already had keep their readings."""
        signals = [
            (self._feed(signal.source.query), self._feed(query) if (query := signal.arrival_rate_query) else None)
            for signal in spec.signals
        ]
        sources = (source_of(breaker, key[0]) for breaker in spec.breakers)
        breakers = [(source, [self._feed(query, source.per_pod) for query in source.queries]) for source in sources]
        followed = _Followed(signals, breakers)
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
        pairs = self._policies[key].signals
        return [SignalReading(load.reading, arrivals.reading if arrivals else None) for load, arrivals in pairs]

    def breakers(self, key: Key, pods: Collection[str] | None) -> list[BreakerReading]:
        """`pods` are the names of the target's pods, or None if they are not known."""
        return [source.read(feeds, pods) for source, feeds in self._policies[key].breakers]

    def _feed(self, query: str, per_pod: bool = False) -> Feed:
        if (query, per_pod) not in self._feeds:
            feed = self._feeds[query, per_pod] = Feed(query, per_pod, *template_of(query))
            self._scheduler.add(feed)
        return self._feeds[query, per_pod]

    def _leave(self, key: Key, feeds: set[Feed]) -> None:
        for feed in feeds:
            feed.policies.remove(key)
            if not feed.policies:
                del self._feeds[feed.query, feed.per_pod]
                self._scheduler.remove(feed)

    def _note(self, feeds: list[Feed]) -> None:
        if feeds:
            with self._lock:
                self._news.update(feeds)
            self._wake()
