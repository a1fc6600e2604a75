"""Which signals want their history, and the histories that are ready."""

import threading
from collections.abc import Callable
from contextlib import suppress

from prometheus_client import Gauge

from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.forecast.history import History
from seawall.decision.inputs import Key
from seawall.prometheus.backfill.past import Source
from seawall.prometheus.backfill.reader import Reader, Wish
from seawall.prometheus.client import Client
from seawall.prometheus.servers import NoServerError, Servers

_PENDING = Gauge("seawall_forecast_history_pending", "Signals whose history is still to be read from Prometheus.")


class HistoryFetcher:
    """Thread-safe. `wake` is called when `drain` has something. Each server has a thread, so none waits for another."""

    def __init__(self, servers: Servers, clock: Callable[[], float], wake: Callable[[], object]) -> None:
        self._servers = servers
        self._wake = wake
        self._readers = {client: Reader(client, clock, self._deliver) for client in self._servers.clients()}
        self._lock = threading.Lock()
        self._wishes: dict[Key, dict[tuple[Client, str], Wish]] = {}
        """By policy, and then by server and signal."""
        self._ready: dict[Wish, History] = {}
        self._stopped = threading.Event()

    def start(self) -> None:
        _PENDING.set_function(self.pending)
        for reader in self._readers.values():
            threading.Thread(target=reader.run, args=(self._stopped,), name="prometheus-history", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        _PENDING.set_function(int)

    def pending(self) -> int:
        """How many signals still wait for their week."""
        with self._lock:
            return sum(not wish.settled for wishes in self._wishes.values() for wish in wishes.values())

    def register(self, key: Key, spec: PolicySpec) -> None:
        """Fetch the history of each signal that learns from it, unless its query and server are as they were."""
        with self._lock:
            before, wishes = self._wishes.get(key, {}), {}
            for signal in spec.signals:
                # A signal with no server has no readings either, and its policy's status says why.
                with suppress(NoServerError):
                    if source := _source_of(signal, spec):
                        client = self._servers.client(key[0], signal.prometheus)
                        wish = before.get((client, signal.name))
                        if wish is None or wish.source != source:
                            self._readers[client].add(wish := Wish(key, signal.name, source))
                        wishes[client, signal.name] = wish
            self._wishes[key] = wishes
            for wish in set(before.values()) - set(wishes.values()):
                wish.settled = True

    def unregister(self, key: Key) -> None:
        with self._lock:
            for wish in self._wishes.pop(key, {}).values():
                wish.settled = True

    def drain(self) -> list[tuple[Key, str, History]]:
        """A signal comes twice: first with its last hours, and then with its week."""
        with self._lock:
            ready, self._ready = self._ready, {}
            return [
                (wish.key, wish.signal, history)
                for wish, history in ready.items()
                if wish in self._wishes.get(wish.key, {}).values()
            ]

    def _deliver(self, wish: Wish, history: History) -> None:
        with self._lock:
            self._ready[wish] = history
        self._wake()


def _source_of(signal: Signal, spec: PolicySpec) -> Source | None:
    chooses_headroom = signal.request_rate and not signal.request_rate.target_per_replica
    if signal.forecast_query and (spec.forecast or chooses_headroom):
        return Source(signal.forecast_query, signal.absent_means_zero)
    return None
