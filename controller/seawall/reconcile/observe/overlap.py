"""Which controller has a namespace that several were told to scale in.

Each works that out alone, by the same ranking, so they need no agreement. The one that is installed in the namespace
comes first, and then the one with fewer namespaces: those are the ones that may lack the right to see the other.
"""

from collections.abc import Set
from math import inf

import structlog
from prometheus_client import Gauge

from seawall.api.names import INSTALL_NAMESPACE
from seawall.kube.lease import Shard

log = structlog.get_logger()

_OVERLAP = Gauge(
    "seawall_overlap", "1 while this process leaves a namespace to another controller.", ["namespace", "lease"]
)


class Overlap:
    def __init__(self, own: Shard) -> None:
        self._own = own
        self._peers: Set[Shard] = frozenset()
        self._writers: dict[str, set[str]] = {}
        """For each namespace that has resources, the controllers that were seen to write their status."""
        self._unsettled: set[str] = set()
        self._ceded: dict[str, Shard] = {}

    def is_ceded(self, namespace: str) -> bool:
        return namespace in self._ceded

    def note(self, namespace: str, controller: str) -> None:
        """A resource was seen there, with a status from this controller."""
        writers = self._writers.setdefault(namespace, set())
        if controller not in writers:
            writers.add(controller)
            self._unsettled.add(namespace)

    def settle(self, peers: Set[Shard]) -> set[str]:
        """Take in the other controllers that are alive, and give the namespaces that changed hands."""
        unsettled = self._writers.keys() if peers != self._peers else self._unsettled
        self._peers, self._unsettled = peers, set()
        return {namespace for namespace in unsettled if self._hand_over(namespace)}

    def _hand_over(self, namespace: str) -> bool:
        rivals = [peer for peer in self._peers if peer.covers(namespace) and self._is_believed(peer, namespace)]
        owner = min([self._own, *rivals], key=lambda shard: _rank(shard, namespace))
        before = self._ceded.pop(namespace, self._own)
        if owner != self._own:
            self._ceded[namespace] = owner
        if owner == before:
            return False
        if before != self._own:
            _OVERLAP.remove(namespace, str(before))
        if owner == self._own:
            log.info("no longer standing down", namespace=namespace, lease=str(before))
        else:
            _OVERLAP.labels(namespace, str(owner)).set(1)
            message = "another controller has this namespace too; give each namespace to only one"
            log.warning("standing down", namespace=namespace, lease=str(owner), message=message)
        return True

    def _is_believed(self, peer: Shard, namespace: str) -> bool:
        """Any team may write a Lease in its own namespace, and that must not stop the scaling of another's."""
        return peer.home in (namespace, self._own.home, INSTALL_NAMESPACE) or str(peer) in self._writers[namespace]


def _rank(shard: Shard, namespace: str) -> tuple[object, ...]:
    return shard.home != namespace, len(shard.namespaces) or inf, shard.home != INSTALL_NAMESPACE, shard
