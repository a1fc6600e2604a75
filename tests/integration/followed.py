"""A running poller with one policy for each query."""

import time

from seawall.api.policy import PolicySpec
from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.poller import Poller
from seawall.prometheus.servers import Servers


def spec_of(query, *, server=None, utilization=None, **more):
    rate = {"query": query, "targetPerReplica": 1, "utilizationQuery": utilization}
    signal = {"name": "load", "prometheus": server, "requestRate": rate}
    return PolicySpec.model_validate({"scaleTargetRef": {"name": "a"}, "maxReplicas": 9, "signals": [signal], **more})


class Followed:
    def __init__(self, url, queries, others=(), **settings):
        self.on_news = lambda: None
        self.poller = Poller(Servers(Connection(url, **settings), others), time.time, lambda: self.on_news())
        self.queries = list(queries)
        for query in self.queries:
            self.add(query)

    def __enter__(self):
        self.poller.start()
        return self

    def __exit__(self, *_):
        self.poller.stop()

    def add(self, query):
        self.poller.register(("shop", query), spec_of(query))

    def reading(self, query=None):
        return self.poller.signals(("shop", query or self.queries[0]))[0].load

    def values(self):
        now = time.time()
        return [item.value if now < item.fresh_until else None for item in map(self.reading, self.queries)]
