"""A load that a test sets by hand, and the things that stories about it wait for."""

import time


class Load:
    """Each unit of it needs one replica."""

    def __init__(self, exporter, namespace, name, value=None):
        self._exporter, self._labels = exporter, {"namespace": namespace.name, "app": name}
        self.query = f'sum(load{{namespace="{namespace.name}",app="{name}"}})'
        self.signal = {"name": name, "activeConnections": {"query": self.query, "targetPerReplica": 1}}
        if value is not None:
            self.set(value)

    def set(self, value):
        self._exporter.gauge("load", value, **self._labels)

    def vanish(self):
        self._exporter.remove("load", **self._labels)


def quick(window):
    """A scale-in after this window, in one step."""
    return {"sustainedFor": window, "stepPercent": 100, "stepEvery": "1s"}


def is_spared(proxy, text, seconds=3):
    """Whether no request with this text comes in the next few seconds."""
    before = proxy.count(text)
    time.sleep(seconds)
    return proxy.count(text) == before


def reason(resource, condition):
    """Something to wait for: the reason of one of a resource's conditions."""
    return lambda: resource.condition(condition).get("reason")
