"""`seawall import --prometheus-url` and `seawall init`, on a real Prometheus that scrapes a small made-up shop."""

import random

import pytest
import yaml
from typer.testing import CliRunner

from seawall.cli import app
from seawall.errors import InputError
from tests.rig.exporter import Exporter
from tests.rig.namespace import Namespace
from tests.rig.prometheus import Prometheus
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import wait_for

SPRING = "http_server_requests_seconds_count"
NGINX = "nginx_ingress_controller_requests"

# The labels that each gateway gives the requests for the Service {} in the namespace market.
GATEWAYS = {
    "istio_requests_total": {"reporter": "source", "destination_service": "{}.market.svc.cluster.local"},
    "traefik_service_requests_total": {"service": "market-{}-8080@kubernetes"},
    "haproxy_backend_http_requests_total": {"proxy": "market_{}_http"},
    "envoy_cluster_upstream_rq_total": {"envoy_cluster_name": "market_{}_80"},
}


def behind(gateway):
    return gateway.partition("_")[0]


def pods(name, count=2):
    return [{"namespace": "market", "pod": f"{name}-7d9f8b6c5d-x2k4{letter}"} for letter in "bcdf"[:count]]


def cpu(exporter, name, cores):
    """Each pod requests 1 core, in two containers."""
    for pod in pods(name):
        for container, share in (("app", 0.9), ("proxy", 0.1), ("", 1)):
            exporter.counter("container_cpu_usage_seconds_total", share * cores, container=container, **pod)
    for pod in pods(name, 3):  # The third is still Pending.
        for container in ("app", "proxy"):
            exporter.gauge("kube_pod_container_resource_requests", 0.5, resource="cpu", container=container, **pod)


def open_the_shop(exporter):
    for pod in pods("cart"):
        for uri, rate in (("/cart", 50), ("/healthcare", 10), ("/actuator/health", 7), ("/status", 20)):
            exporter.counter(SPRING, rate, uri=uri, endpoint="metrics", **pod)
        exporter.counter("http_client_requests_total", 900, **pod)
        exporter.gauge("resilience4j_circuitbreaker_state", 1, name="payments", state="closed", **pod)
    exporter.counter(SPRING, 5000, uri="/admin", **pods("cart-admin")[0])
    exporter.counter(SPRING, 5000, uri="/cart", **pods("cart")[0] | {"namespace": "other"})
    exporter.counter(NGINX, 30, exported_namespace="market", exported_service="cart")  # Most calls come from inside.
    for pod in pods("web"):
        exporter.counter("shop_http_requests_total", 100, **pod)
    for service, rate in (("web", 200), ("web-admin", 900)):
        exporter.counter(NGINX, rate, exported_namespace="market", exported_service=service)
    for pod in pods("mailer"):
        exporter.counter(SPRING, 1, uri="/actuator/health", **pod)
        exporter.counter("http_requests_total", 0.2, **pod)
    for metric, labels in GATEWAYS.items():
        cpu(exporter, behind(metric), 0.5)
        for service, rate in ((behind(metric), 40), (f"{behind(metric)}-admin", 900)):
            exporter.counter(metric, rate, **{label: value.format(service) for label, value in labels.items()})
    for name, busy in (("legacy", 50), ("virtual", -1)):
        for pod in pods(name):
            exporter.counter(SPRING, 30, uri="/", **pod)
            exporter.gauge("tomcat_threads_busy_threads", busy, **pod)
            exporter.gauge("tomcat_threads_config_max_threads", 200, **pod)
    for pod in pods("legacy"):
        for check in ("self", "bank-circuit"):
            exporter.gauge("aspnetcore_healthcheck_status", 1, name=check, **pod)
        for service, calls in (("stock", 5), ("unused", 0)):
            cluster = {"cluster_name": f"outbound|80||{service}.market.svc.cluster.local"}
            exporter.gauge("envoy_cluster_outlier_detection_ejections_active", 0, **cluster, **pod)
            exporter.counter("envoy_cluster_upstream_rq_total", calls, **cluster, **pod)
    noise = random.Random(1)
    for pod in pods("chat"):
        old = {"kubernetes_namespace": "market", "kubernetes_pod_name": pod["pod"]}
        exporter.gauge("signalr_server_active_connections", 400, **old)
        exporter.gauge("sessions_total", lambda: noise.randint(1, 1000), **old)
        exporter.counter("messages_count", 9, **old)
    for name, cores in (("cart", 0.6), ("cart-admin", 0.1), ("web", 0.3), ("mailer", 0.5)):
        cpu(exporter, name, cores)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Exporter() as exporter:
        open_the_shop(exporter)
        with Prometheus(tmp_path_factory.mktemp("shop"), exporter, scrape_interval="500ms") as prometheus:
            wait_for(lambda: (prometheus.value("count_over_time(up[1m])") or 0) >= 8)
            yield prometheus


def comes_to(prometheus, query, value):
    """With a range that this young server has filled. A late scrape can spoil so short a one for a moment."""
    wait_for(lambda: prometheus.value(query.replace("[1m]", "[3s]")), pytest.approx(value, rel=0.05))


def on_cpu(**target):
    return {"type": "Resource", "resource": {"name": "cpu", "target": target or {"averageUtilization": 70}}}


def hpa(name, metric):
    spec = {"scaleTargetRef": {"name": name}, "minReplicas": 2, "maxReplicas": 30, "metrics": [metric]}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}, "spec": spec}


def seawall(*arguments, url, stdin=None):
    return CliRunner().invoke(app, [*arguments, f"--prometheus-url={url}"], input=stdin, catch_exceptions=False)


def imported(shop, name, metric=None):
    return seawall("import", "-", "-n", "market", url=shop.url, stdin=yaml.dump(hpa(name, metric or on_cpu())))


def source(result):
    [signal] = yaml.safe_load(result.stdout)["spec"]["signals"]
    return signal.get("requestRate") or signal["activeConnections"]


def test_a_cpu_target_becomes_the_utilization_of_the_workloads_own_requests(shop):
    result = imported(shop, "cart")
    rate = source(result)

    comes_to(shop, rate["query"], 2 * (50 + 10 + 20))
    comes_to(shop, rate["utilizationQuery"], 0.6)
    assert (rate["maxUtilization"], rate.get("countedAt"), "[1m]" in rate["query"]) == ("70%", None, True)
    assert yaml.safe_load(result.stdout)["spec"]["breakers"] == [
        {"name": "payments", "resilience4j": {"metricLabels": {"name": "payments"}}}
    ]
    lines = [line.strip() for line in result.stdout.splitlines()]
    for field in ("query:", "utilizationQuery:", "maxUtilization:", "- name: payments"):
        assert next(lines[row - 1] for row, line in enumerate(lines) if line.startswith(field)).startswith("# ")
    assert seawall("validate", "--strict", "-", url=shop.url, stdin=result.stdout).exit_code == 0


@pytest.mark.parametrize("target", [{"averageUtilization": 120}, {"averageValue": "1200m"}])
def test_a_target_above_the_request_or_in_cores_stands_for_80_percent(shop, target):
    rate = source(imported(shop, "cart", on_cpu(**target)))
    comes_to(shop, rate["utilizationQuery"], 0.4)
    assert rate["maxUtilization"] == "80%"


def test_a_gateway_is_chosen_if_it_sees_all_the_requests(shop):
    rate = source(imported(shop, "web"))
    comes_to(shop, rate["query"], 200)
    assert rate["countedAt"] == "Gateway"


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_each_gateway_gives_the_rate_of_the_workloads_own_service(shop, gateway):
    rate = source(imported(shop, behind(gateway)))
    comes_to(shop, rate["query"], 40)
    assert rate["countedAt"] == "Gateway"


def test_without_cpu_busy_threads_are_the_utilization_unless_they_are_virtual(shop):
    rate = source(imported(shop, "legacy"))
    assert (shop.value(rate["utilizationQuery"]), rate.get("maxUtilization")) == (0.25, None)
    assert source(imported(shop, "virtual")).keys() == {"query", "targetPerReplica"}


def test_only_real_breakers_and_the_dependencies_that_are_called_are_added(shop):
    breakers = yaml.safe_load(imported(shop, "legacy").stdout)["spec"]["breakers"]
    assert [breaker["name"] for breaker in breakers] == ["bank-circuit", "stock"]


def test_a_server_that_refuses_a_selector_with_no_name_gives_the_same_policy(shop):
    with FaultProxy(shop.url) as proxy:
        proxy.refuse(400, only="__name__")
        result = seawall("import", "-", "-n", "market", url=proxy.url, stdin=yaml.dump(hpa("cart", on_cpu())))
        assert proxy.count("__name__") > 0
    assert yaml.safe_load(result.stdout) == yaml.safe_load(imported(shop, "cart").stdout)


def test_with_only_connections_the_target_is_what_a_pod_has_carried(shop):
    connections = source(imported(shop, "chat"))
    assert (shop.value(connections["query"]), connections["targetPerReplica"]) == (800, 400)


@pytest.mark.parametrize(("name", "advice"), [("mailer", "Add one: for a service"), ("absent", "Check the namespace")])
def test_with_no_metric_of_load_it_says_what_to_do_and_that_the_hpa_should_stay(shop, name, advice):
    result = imported(shop, name)
    assert (result.exit_code, yaml.safe_load(result.stdout)) == (1, None)
    assert advice in " ".join(result.stderr.split())
    assert "keep the HorizontalPodAutoscaler" in " ".join(result.stderr.split())


@pytest.mark.parametrize(("name", "is_rate"), [("sessions_total", False), ("messages_count", True)])
def test_the_samples_and_not_the_name_tell_a_counter_from_a_gauge(shop, name, is_rate):
    metric = {"type": "Pods", "pods": {"metric": {"name": name}, "target": {"averageValue": 5}}}
    query = source(imported(shop, "chat", metric))["query"]
    assert ("rate(" in query, shop.value(query) > 0) == (is_rate, True)


def test_a_prometheus_that_is_down_ends_the_command(prometheus_proxy):
    prometheus_proxy.refuse(401)
    with pytest.raises(InputError, match="401"):
        seawall("import", "-", url=prometheus_proxy.url, stdin=yaml.dump(hpa("cart", on_cpu())))


def test_init_also_uses_what_the_cluster_knows(shop, cluster, tmp_path):
    kubeconfig = cluster.write_kubeconfig(
        tmp_path / "config", {"token": cluster.api_server.admin_token}, namespace="market"
    )

    def init(target):
        return seawall("init", target, f"--kubeconfig={kubeconfig}", url=shop.url)

    with Namespace(cluster, "market") as namespace:
        cart = namespace.deployment("cart", replicas=5, wait=False)
        probe = {"httpGet": {"path": "/status", "port": 80}}
        cart.edit(template={"spec": {"containers": [{"name": "app", "image": "app:1", "readinessProbe": probe}]}})
        result = init("deploy/cart")
        spec = yaml.safe_load(result.stdout)["spec"]
        assert (spec["mode"], spec["maxReplicas"]) == ("Observe", 20)
        comes_to(shop, source(result)["query"], 2 * (50 + 10))
        namespace.apply(result.stdout)

        service = {"metadata": {"name": "web-admin"}, "spec": {"selector": {"app": "cart"}, "ports": [{"port": 80}]}}
        namespace.apply({"apiVersion": "v1", "kind": "Service"} | service)
        autoscaler = hpa("cart", on_cpu(type="Utilization", averageUtilization=55))
        autoscaler["spec"]["scaleTargetRef"] |= {"apiVersion": "apps/v1", "kind": "Deployment"}
        namespace.apply(autoscaler)
        rate = source(init("Deployment.apps/cart"))
        comes_to(shop, rate["query"], 900)
        assert rate["maxUtilization"] == "55%"

        with pytest.raises(InputError, match="no Deployment carts in the namespace market; did you mean cart"):
            init("deployment/carts")


def test_init_needs_no_cluster(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    result = seawall("init", "deployment/web", "-n", "market", url=shop.url)
    comes_to(shop, source(result)["utilizationQuery"], 0.3)
    assert "Services, probes and HPA are not known" in result.stderr
