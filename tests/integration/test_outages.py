"""An outage is not demand, and a quiet spell during one is not low load."""

import time

from tests.integration.apps import FLAGS, App, breaker
from tests.integration.stories import side_by_side
from tests.rig.waiting import stays, wait_for


def settle(app):
    """Let the controller see the ordinary load for a while, as it would have before any real outage."""
    stays(app.replicas, app.history[0], seconds=5)


@side_by_side
def test_what_ballooning_connections_added_is_taken_back_when_the_breaker_opens_late(namespace, exporter):
    app = App(namespace, exporter, replicas=10, load={"requests": 1000, "connections": 500}).govern(breaker())
    database = namespace.bulkhead("database", capacity=200, members=[{"policy": "web", "costPerReplica": 10}])
    wait_for(lambda: database.status()["used"], 100)
    settle(app)

    began = time.monotonic()
    app.load(connections=lambda: min(6000, 500 + 500 * (time.monotonic() - began)))
    wait_for(app.replicas, 20)
    stays(app.replicas, 20, seconds=began + 20 - time.monotonic())
    app.breaker("open")
    wait_for(app.replicas, 10)

    assert app.history[-2:] == [20, 10]
    stays(lambda: app.replicas() <= 11, seconds=10)
    assert max(app.history) == 20


@side_by_side
def test_traffic_that_falls_during_an_outage_removes_nothing_until_it_is_over(namespace, exporter):
    app = App(namespace, exporter, replicas=10).govern(breaker())
    app.breaker("open")
    app.load(requests=150)
    wait_for(app.in_incident)
    stays(app.replicas, 10, seconds=12)
    app.breaker("half_open")
    stays(app.replicas, 10, seconds=8)
    assert "payments" in app.policy.status()["reason"]

    app.breaker("closed")
    wait_for(lambda: app.replicas() < 10)


@side_by_side
def test_real_traffic_that_triples_during_a_long_outage_is_served(namespace, exporter):
    app = App(namespace, exporter, replicas=4).govern(breaker())
    app.breaker("open")
    wait_for(app.in_incident)
    stays(app.replicas, 4, seconds=20)
    app.load(requests=1200)
    wait_for(app.replicas, 12)
    assert app.history == [4, 12]
    assert app.in_incident()


@side_by_side
def test_a_queue_worker_shrinks_to_its_quota_and_ramps_back(namespace, exporter):
    app = App(namespace, exporter, replicas=12, load={"backlog": 1200}).govern(breaker(maxReplicas=3))
    app.breaker("open")
    wait_for(app.replicas, 3)
    app.load(backlog=1600)
    stays(app.replicas, 3, seconds=4)
    assert app.policy.condition("Limited")["status"] == "True"

    app.breaker("closed")
    wait_for(lambda: len(app.history) >= 4, timeout=70)
    before, quota, first_step, second_step = app.history[:4]
    assert (before, quota) == (12, 3)
    assert quota < first_step < second_step <= 16


@side_by_side
def test_an_outage_that_fails_every_readiness_probe_removes_nothing(namespace, exporter):
    # With no breaker to tell of it: the traffic goes because the Service has no endpoints.
    app = App(namespace, exporter, replicas=6).govern()
    app.workload.behaviour.pass_readiness = False
    wait_for(app.workload.ready, 0)
    app.load(requests=0)
    stays(app.replicas, 6, seconds=20)


@side_by_side
def test_a_retry_storm_stays_within_the_quotas(namespace, exporter):
    app = App(namespace, exporter, replicas=6).govern(breaker(maxReplicas=8))
    database = namespace.bulkhead("database", capacity=12, members=[{"policy": "web"}])
    wait_for(lambda: database.status()["used"], 6)
    app.load(requests=1800)
    wait_for(app.replicas, 12)
    app.breaker("open")
    wait_for(app.replicas, 8)
    stays(app.replicas, 8, seconds=10)
    assert app.history == [6, 12, 8]


@side_by_side
def test_an_app_whose_flag_stops_the_calls_that_would_close_its_breaker_recovers(namespace, exporter):
    app = App(namespace, exporter).govern(breaker(flags=FLAGS))
    opened = time.monotonic()
    app.breaker("open")
    wait_for(app.flag, "false")

    # The dependency is well again at once, but the app finds that out only when the flag lets it make a call.
    wait_for(app.flag, "true", timeout=100)
    assert time.monotonic() - opened >= 60
    app.breaker("closed")
    wait_for(app.in_incident, False)
    assert app.flag() == "true"
