"""Stands in for the applications' metrics: a test sets series here and the real Prometheus scrapes them."""

import threading
import time
from dataclasses import dataclass

from prometheus_client.utils import floatToGoString

from tests.rig.web import LoopbackServer

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


@dataclass
class _Counter:
    total: float
    per_second: float
    since: float

    def __call__(self):
        return self.total + self.per_second * (time.monotonic() - self.since)


@dataclass
class _Series:
    metric: str
    labels: dict
    value: object


class Exporter(LoopbackServer):
    def __init__(self):
        super().__init__()
        self._series = {}
        self._lock = threading.Lock()

    def gauge(self, metric, value, /, **labels):
        """Set a series to a number, NaN and infinity included, or to a function that is called at each scrape."""
        with self._lock:
            self._series[_spell(metric, labels)] = _Series(metric, labels, value)

    def counter(self, metric, per_second, /, **labels):
        """Make a counter rise at this rate from now on."""
        earlier = self._series.get(_spell(metric, labels))
        self.counter_from(earlier.value() if earlier else 0, metric, per_second, **labels)

    def counter_from(self, total, metric, per_second, /, **labels):
        """Set a counter to this total, even a lower one, and make it rise from there."""
        self.gauge(metric, _Counter(total, per_second, time.monotonic()), **labels)

    def remove(self, metric=None, /, **labels):
        """Make every series with this name and these labels vanish; with no arguments, all of them."""
        with self._lock:
            self._series = {
                text: series
                for text, series in self._series.items()
                if not (metric in (None, series.metric) and labels.items() <= series.labels.items())
            }

    def answer(self, exchange):
        with self._lock:
            values = [(text, series.value) for text, series in self._series.items()]
        lines = (f"{text} {floatToGoString(value() if callable(value) else value)}\n" for text, value in values)
        exchange.reply(200, "".join(lines).encode(), "text/plain; version=0.0.4")


def _spell(metric, labels):
    pairs = ",".join(f'{name}="{str(value).translate(_ESCAPES)}"' for name, value in sorted(labels.items()))
    return f"{metric}{{{pairs}}}"
