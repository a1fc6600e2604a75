"""The real controller, when Prometheus is up and the series that it scraped are gone."""

from tests.rig.waiting import wait_for


def test_a_rate_that_drains_after_its_exporter_is_lost_removes_no_replica(
    namespace, exporter, prometheus, start_controller
):
    query = f'sum(rate(draining_total{{namespace="{namespace.name}"}}[30s]))'
    web = namespace.deployment("web", replicas=4)
    exporter.counter("draining_total", 350, namespace=namespace.name)
    wait_for(lambda: (prometheus.value(query) or 0) > 320)
    signal = {"name": "http", "requestRate": {"query": query, "targetPerReplica": 100}}
    policy = namespace.policy("web", signals=[signal], scaleIn={"sustainedFor": "5s"}, forecast=False)
    start_controller()
    wait_for(lambda: policy.status()["desiredReplicas"], 4)

    exporter.remove("draining_total")
    wait_for(lambda: "no longer being scraped" in str(policy.status()))
    wait_for(lambda: (prometheus.value(query) or 0) < 150)
    assert web.history == [4]
