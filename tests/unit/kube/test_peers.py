import threading
from datetime import UTC, datetime, timedelta

from seawall.kube.lease import NAMESPACES_ANNOTATION, Shard
from seawall.kube.peers import Peers
from tests.unit.reconcile.desk import EVERYWHERE, Objects

SHOP = Shard("shop", ("shop",))


def renew(objects, *, holder="pod", age=timedelta()):
    spec = {"holderIdentity": holder, "renewTime": (datetime.now(UTC) - age).isoformat()}
    objects.put("leases", SHOP.lease, metadata={"annotations": {NAMESPACES_ANNOTATION: "shop"}}, spec=spec)


def looking(objects):
    peers = Peers(objects, EVERYWHERE, lambda: None, threading.Event())

    def alive_at(now):
        peers.look(now)
        return SHOP in peers.alive

    return alive_at


def test_a_peer_is_alive_while_it_renews_and_for_as_long_as_a_failover_takes():
    alive_at = looking(objects := Objects())
    renew(objects)
    assert [alive_at(now) for now in (0, 29, 31)] == [True, True, False]
    renew(objects)
    assert alive_at(35)
    renew(objects, holder=None)
    assert [alive_at(now) for now in (40, 45)] == [True, False]


def test_the_lease_of_a_controller_that_died_long_ago_is_passed_over_until_it_moves():
    alive_at = looking(objects := Objects())
    renew(objects, age=timedelta(hours=1))
    assert not alive_at(0)
    renew(objects, age=timedelta(minutes=59))
    assert alive_at(5)
