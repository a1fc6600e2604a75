"""Each source of breaker state, read from the real Prometheus by the real controller."""

from tests.integration.apps import FLAGS, App, breaker
from tests.integration.stories import side_by_side
from tests.rig.waiting import stays, wait_for


def passes_through(app, report, *steps):
    for value, state in steps:
        report(value)
        wait_for(app.state, state)


@side_by_side
def test_all_six_states_of_resilience4j(namespace, exporter):
    app = App(namespace, exporter).govern(breaker())
    steps = [("open", "open"), ("disabled", "closed"), ("forced_open", "open"), ("metrics_only", "closed")]
    passes_through(app, app.breaker, *steps, ("open", "open"), ("half_open", "halfOpen"), ("closed", "closed"))


@side_by_side
def test_an_aspnet_health_check(namespace, exporter):
    def health(value):
        app.report("aspnetcore_healthcheck_status", value, name="payments")

    app = App(namespace, exporter)
    health(1)
    app.report("aspnetcore_healthcheck_status", 0, name="disk")
    app.govern(breaker(source="aspnetHealthCheck: {metricLabels: {name: payments}}"))
    passes_through(app, health, (0, "open"), (0.5, "halfOpen"), (1, "closed"))


@side_by_side
def test_envoy_s_ejections_count_and_its_full_concurrency_cap_does_not(namespace, exporter):
    def ejected(hosts):
        app.report("envoy_cluster_outlier_detection_ejections_active", hosts, **cluster)

    app, cluster = App(namespace, exporter), {"cluster_name": "outbound|80||payments.shop.svc.cluster.local"}
    ejected(0)
    app.report("envoy_cluster_membership_total", 4, **cluster)
    app.report("envoy_cluster_circuit_breakers_default_rq_pending_open", 1, **cluster)
    app.govern(breaker(source=f"envoy: {{metricLabels: {cluster}}}"))
    stays(app.state, "closed", seconds=3)
    passes_through(app, ejected, (2, "open"), (0, "closed"))

    # With Istio's default cap of 10%, none of the four hosts may be ejected.
    for pod in app.workload.pod_names():
        labels = {"namespace": namespace.name, "pod": pod, **cluster}
        exporter.counter("envoy_cluster_outlier_detection_ejections_overflow", 1, **labels)
    wait_for(app.state, "open")


@side_by_side
def test_a_custom_gauge_with_a_map_of_its_values(namespace, exporter):
    app = App(namespace, exporter)
    app.report("gobreaker_state", 0)
    app.govern(breaker(source="custom: {query: gobreaker_state, states: {'0': closed, '1': halfOpen, '2': open}}"))
    steps = [(2, "open"), (1, "halfOpen"), (7, "unknown"), (0, "closed")]
    passes_through(app, lambda value: app.report("gobreaker_state", value), *steps)


@side_by_side
def test_seawall_runs_the_breaker_for_an_app_with_no_library(namespace, exporter):
    app = App(namespace, exporter)
    app.load(calls=100, failures=10)
    queries = {"failureQuery": app.query("failures"), "totalQuery": app.query("calls")}
    app.govern(
        breaker(source=f"failureRatio: {queries | {'samplingWindow': '3s', 'breakDuration': '3s'}}", flags=FLAGS)
    )
    app.load(failures=90)
    wait_for(app.flag, "false")
    # Long enough for trial calls, which fail.
    stays(app.flag, "false", seconds=7)
    app.load(failures=0)
    wait_for(app.flag, "true")
    wait_for(app.in_incident, False)


@side_by_side
def test_a_neighbour_s_breaker_of_the_same_name_degrades_nobody_else(namespace, exporter):
    # One name starts with the other, so their pods cannot be told apart by a prefix.
    app, neighbour = (App(namespace, exporter, name).govern(breaker(flags=FLAGS)) for name in ("web", "web-admin"))
    for pod in app.workload.pod_names():
        exporter.gauge(
            "resilience4j_circuitbreaker_state", 1, namespace="elsewhere", pod=pod, name="payments", state="open"
        )
    neighbour.breaker("open")
    wait_for(neighbour.flag, "false")
    stays(lambda: (app.flag(), app.state()), ("true", "closed"), seconds=4)


@side_by_side
def test_one_pod_is_not_the_workload_and_new_closed_pods_are_not_recovery(namespace, exporter):
    app = App(namespace, exporter, replicas=4).govern(breaker(flags=FLAGS))
    pods = app.workload.pod_names()
    app.breaker("open", only=pods[:1])
    stays(app.flag, "true", seconds=4)
    app.breaker("open", only=pods)
    wait_for(app.flag, "false")

    app.load(requests=1200)
    wait_for(app.workload.ready, 12)
    stays(app.flag, "false", seconds=7)


@side_by_side
def test_neither_half_open_nor_a_missing_series_is_recovery(namespace, exporter):
    app = App(namespace, exporter).govern(breaker(flags=FLAGS))
    passes_through(app, app.breaker, ("open", "open"), ("half_open", "halfOpen"))
    stays(app.flag, "false", seconds=4)
    app.stop_reporting()
    wait_for(app.state, "unknown")
    stays(app.flag, "false", seconds=4)
    assert app.in_incident()
