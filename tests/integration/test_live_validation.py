"""`seawall validate --prometheus-url`, on a real Prometheus that scrapes every second."""

import pytest
import yaml
from typer.testing import CliRunner

from seawall.api.policy import PolicySpec
from seawall.cli import app
from seawall.errors import InputError
from seawall.prometheus.connection import Connection
from seawall.prometheus.servers import Servers
from seawall.validation.live import check_live
from tests.rig.waiting import wait_for


def policy(query="vector(1)", rate=None, **fields):
    signals = [{"name": "http", "requestRate": {"query": query, "targetPerReplica": 10} | (rate or {})}]
    return {"scaleTargetRef": {"name": "a"}, "maxReplicas": 20, "signals": signals} | fields


def with_breaker(source):
    return policy(breakers=[{"name": "payments", **yaml.safe_load(source)}])


def slow_calls(bound):
    total = "sum(rate(live_requests_total[1m]))"
    failures = f'{total} - sum(rate(live_seconds_bucket{{le="{bound}"}}[1m]))'
    return policy(breakers=[{"name": "slow", "failureRatio": {"failureQuery": failures, "totalQuery": total}}])


def with_queue(**fields):
    return policy(signals=[{"name": "jobs", "queueDepth": {"query": "vector(1e6)", **fields}}])


def check(url, *specs):
    return check_live(Servers(Connection(url)), [(PolicySpec.model_validate(spec), "shop") for spec in specs])


@pytest.fixture(scope="module")
def url(shared_prometheus, shared_exporter):
    shared_prometheus.start()
    shared_exporter.counter("live_requests_total", 5)
    for bound in ("0.5", "1.0", "+Inf"):
        shared_exporter.counter("live_seconds_bucket", 1, le=bound)
    for pod in "ab":
        shared_exporter.gauge("live_level", 1, pod=pod)
    wait_for(lambda: (shared_prometheus.value("count_over_time(live_requests_total[1m])") or 0) >= 6)
    yield shared_prometheus.url
    shared_exporter.remove()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (policy("sum(rate(live_requests_total[4s]))"), []),
        (policy("sum(rate(live_requests_total[3s]))"), [("query", "under 4 samples, which come every 1s", False)]),
        (policy("sum(rate(live_requests_total[1s]))"), [("query", "use [4s] or longer", True)]),
        (policy("sum(live_nothing)"), [("query", "gives no series", True)]),
        (policy("live_level"), [("query", "2 series where one is expected", True)]),
        (policy("sum(live_requests_total)"), [("query", "use rate(live_requests_total[2m])", True)]),
        (policy("vector(300)"), [("query", "asks for 30 replicas, and maxReplicas is 20", False)]),
        (policy("vector(5e6)"), [("query", "5,000,000, asks for 500,000 replicas", True)]),
        (policy(rate={"utilizationQuery": "avg(live_level)"}), []),
        (policy(rate={"utilizationQuery": "vector(65)"}), [("utilizationQuery", "Divide a percentage", True)]),
        (policy(rate={"utilizationQuery": "avg(live_nothing)"}), [("utilizationQuery", "no series", True)]),
        (policy(scaleIn={"busyPodsQuery": "live_level"}), []),
        (policy(scaleIn={"busyPodsQuery": "sum(live_level)"}), [("busyPodsQuery", "no pod label", True)]),
        (with_queue(arrivalRateQuery="sum(live_nothing)"), [("arrivalRateQuery", "no series", True)]),
        (with_breaker("resilience4j: {metricLabels: {name: none}}"), [("resilience4j", "state is unknown", True)]),
        (with_breaker("custom: {query: live_level, states: {'2': open}}"), [("custom", "the value 1 stands", False)]),
        (with_breaker("failureRatio: {failureQuery: a, totalQuery: b}"), [("totalQuery", "no series", True)]),
        (slow_calls("1"), []),
        (slow_calls("2"), [("failureQuery", "this server has 0.5, 1.0, +Inf", True)]),
    ],
)
def test_it_names_what_is_wrong(url, spec, expected):
    [findings] = check(url, spec)
    assert [(finding.path[-1], finding.error) for finding in findings] == [
        (field, error) for field, _, error in expected
    ]
    for finding, (_, cause, _) in zip(findings, expected, strict=True):
        assert cause in finding.cause


def test_similar_queries_are_asked_together_and_each_has_the_findings_that_it_would_have_alone(url, prometheus_proxy):
    queries = [f'sum(live_level{{pod="{pod}"}}) * 250' for pod in ("a", "b", "missing")]
    queries += [f'sum(live_level{{pod=~"{pod}.*"}}) * 5000' for pod in "ab"]
    specs = [policy(query) for query in queries]
    together = check(prometheus_proxy.url, *specs)
    assert [query for query in queries if prometheus_proxy.count(query)] == [queries[2]]
    assert together == [check(url, spec)[0] for spec in specs]
    assert all(together)


def test_it_stops_when_the_credentials_are_refused(prometheus_proxy):
    prometheus_proxy.refuse(401)
    with pytest.raises(InputError, match="401"):
        check(prometheus_proxy.url, policy())


def test_each_signal_is_checked_on_its_own_server_and_on_none_of_another_team(url, prometheus_proxy, tmp_path):
    servers = [{"name": "shop", "url": url, "namespaces": ["shop"]}, {"name": "platform", "url": prometheus_proxy.url}]
    (tmp_path / "servers.yaml").write_text(yaml.dump({"servers": servers}))

    def validate(namespace, server=None):
        spec = policy("sum(live_level)")
        spec["signals"][0]["prometheus"] = server
        resource = {"apiVersion": "seawall.dev/v1alpha1", "kind": "ScalingPolicy", "metadata": {"name": "a"}}
        command = ["validate", "-", "-n", namespace, f"--prometheus-servers={tmp_path}/servers.yaml"]
        return CliRunner().invoke(app, command, input=yaml.dump(resource | {"spec": spec})).output

    assert validate("shop").startswith("Valid")
    assert prometheus_proxy.count("query") == 0
    assert validate("bank", "platform").startswith("Valid")
    assert prometheus_proxy.count("query") > 0
    assert 'signals[0].prometheus: the Prometheus server "shop" belongs to other' in validate("bank", "shop")
