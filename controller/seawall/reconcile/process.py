"""The controller's process: it keeps the caches, stands for election, and runs passes while it leads."""

import signal
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import structlog
from prometheus_client import REGISTRY, disable_created_metrics

from seawall import __version__
from seawall.kube import lease
from seawall.kube.cache import Watching
from seawall.kube.client import ApiError, Client
from seawall.kube.peers import Peers
from seawall.prometheus.servers import Servers
from seawall.reconcile import memory_use, server
from seawall.reconcile.clock import Clock
from seawall.reconcile.faults import contained
from seawall.reconcile.instruments import PASS_DURATION
from seawall.reconcile.metrics import Snapshot, StateCollector
from seawall.reconcile.observe.cluster import Cluster, Wait
from seawall.reconcile.reconciler import Reconciler, Surroundings

log = structlog.get_logger()

_PASS_GAP_SECONDS = 0.04  # Changes that come close together share a pass.
_AFTER_FAULT_SECONDS = 1.0
_STUCK_SECONDS = 60.0
_WIND_DOWN_SECONDS = 0.7


@dataclass(frozen=True, kw_only=True)
class Options:
    namespaces: Sequence[str]
    lease_namespace: str | None
    listen: str
    dry_run: bool
    annotate_pods: bool
    leader_elect: bool


class Controller:
    def __init__(self, client: Client, servers: Servers, options: Options) -> None:
        self._client, self._servers, self._options = client, servers, options
        self._clock, self._woken, self._stop = Clock(), threading.Event(), threading.Event()
        self._cluster: Cluster | None = None
        self._election: lease.Election | None = None
        self._peers: Peers | None = None
        self._reconciler: Reconciler | None = None
        self._term_number: int | None = None
        self._waiting_for: str | None = "the API server"
        self._alive_at = self._clock.now()
        self._stopping = False

    def run(self) -> None:
        """Until SIGTERM or SIGINT."""
        options = self._options
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._ask_to_stop)
        disable_created_metrics()  # type: ignore[no-untyped-call]
        collector = StateCollector(self._client, lease.lease_name(options.namespaces), self._snapshot)
        REGISTRY.register(collector)
        memory_use.look_after(self._stop)
        server.serve(options.listen, health=self._health, readiness=self._readiness, metrics=collector.exposition)
        try:
            if home := options.lease_namespace or self._find_home():
                self._start(home)
            while self._cluster and not self._stopping:
                self._sleep_until(self._guarded_pass(self._cluster))
            self._wind_down()
        finally:
            self._stop.set()
            self._end_term()
            if self._election:
                self._election.release()
        log.info("stopped")

    def _ask_to_stop(self, *_: object) -> None:
        # The handler interrupts this very thread, which may hold the Event's lock, so another must set it.
        self._stopping = True
        threading.Thread(target=self._woken.set).start()

    def _find_home(self) -> str | None:
        while not self._stopping:
            self._alive_at = self._clock.now()
            try:
                return lease.default_namespace(self._client)
            except ApiError as error:
                self._note_wait(Wait(f"the API server ({error})"))
                self._woken.wait(1)
        return None

    def _start(self, home: str) -> None:
        options = self._options
        shard = lease.Shard.of(home, options.namespaces)
        namespaces = list(shard.namespaces)
        log.info(
            "starting",
            version=__version__,
            namespaces=namespaces or "all",
            lease_namespace=home,
            listen=options.listen,
            dry_run=options.dry_run,
        )
        self._cluster = Cluster(Watching(self._client, namespaces or [""], self._woken.set, self._stop), shard)
        self._cluster.start()
        if options.leader_elect and not options.dry_run:
            self._election = lease.Election(self._client, shard, self._woken.set)
            self._peers = Peers(self._client, shard, self._woken.set, self._stop)
            self._peers.start()

    def _guarded_pass(self, cluster: Cluster) -> float:
        with contained("a pass"):
            return self._pass(cluster)
        # A pass that was cut short may have lost changes, so the next one starts again from the cluster's objects.
        self._end_term()
        time.sleep(_AFTER_FAULT_SECONDS)
        return self._clock.now()

    def _pass(self, cluster: Cluster) -> float:
        began = self._alive_at = self._clock.now()
        self._woken.clear()
        peers = self._peers.alive if self._peers else frozenset()
        if peers is None:
            return began + 1  # Another controller may have some of the namespaces.
        changes = cluster.refresh(peers)
        if not cluster.synced:
            self._note_wait(cluster.waiting_for())
            return began + 1
        if self._waiting_for and self._election:
            self._election.start()  # Not before, so that a process that cannot work does not keep the Lease.
        self._waiting_for = None
        number = self._election.term if self._election else 1
        if self._reconciler and number != self._term_number:
            log.warning("no longer leading")
            self._end_term()
        # A term starts from the state in status, so that must not come from a cache that has fallen behind.
        if not self._reconciler and number and cluster.policies_current:
            self._begin_term(cluster, number)
            changes = cluster.everything()
        if not self._reconciler:
            return began + 1
        due = self._reconciler.run_pass(changes)
        PASS_DURATION.observe(self._clock.now() - began)
        return due

    def _sleep_until(self, due: float) -> None:
        time.sleep(_PASS_GAP_SECONDS)
        if not self._stopping:
            self._woken.wait(max(0.0, due - self._clock.now()))

    def _begin_term(self, cluster: Cluster, number: int) -> None:
        options = self._options
        around = Surroundings(
            cluster=cluster,
            client=self._client,
            servers=self._servers,
            clock=self._clock,
            wake=self._woken.set,
            dry_run=options.dry_run,
            annotate_pods=options.annotate_pods,
        )
        self._reconciler, self._term_number = Reconciler(around, partial(self._may_write, number)), number
        identity = {"identity": self._election.identity} if self._election else {}
        log.info(
            "deciding, and writing nothing" if options.dry_run else "leading",
            policies=len(cluster.policies),
            **identity,
        )

    def _may_write(self, number: int | None) -> bool:
        if self._options.dry_run or self._stop.is_set() or number is None:
            return False
        return self._election is None or self._election.may_write(number)

    def _wind_down(self) -> None:
        deadline = self._clock.now() + _WIND_DOWN_SECONDS
        while self._reconciler and not self._reconciler.wind_down() and self._clock.now() < deadline:
            time.sleep(_PASS_GAP_SECONDS)

    def _end_term(self) -> None:
        reconciler, self._reconciler = self._reconciler, None
        if reconciler:
            reconciler.close()

    def _note_wait(self, wait: Wait | None) -> None:
        if not wait:
            return
        if wait.what != self._waiting_for and not wait.routine:
            log.warning(f"waiting for {wait.what}")
        self._waiting_for = wait.what

    def _health(self) -> str | None:
        """Only a stuck loop is mended by a restart, so neither Prometheus nor the API server plays a part."""
        stuck = self._clock.now() - self._alive_at
        return f"no pass for {stuck:.0f}s" if stuck > _STUCK_SECONDS else None

    def _readiness(self) -> str | None:
        if self._waiting_for:
            return f"waiting for {self._waiting_for}"
        if self._election and (problem := self._election.problem) and problem.status in (403, 404):
            return f"cannot use the Lease: {problem}"
        return None

    def _snapshot(self) -> Snapshot:
        return Snapshot(
            self._cluster, self._reconciler, self._may_write(self._term_number if self._reconciler else None)
        )
