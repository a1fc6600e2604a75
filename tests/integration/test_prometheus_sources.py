"""Breaker sources, forecast history and live validation, on the real Prometheus."""

import time

import pytest
import yaml

from seawall.api.policy import PolicySpec
from seawall.decision.forecast.history import SPAN, History
from seawall.errors import InputError
from seawall.prometheus.backfill import HistoryFetcher
from seawall.prometheus.client import Client
from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.poller import Poller
from seawall.validation.live import check_live
from tests.rig.waiting import wait_for

KEY = ("shop", "checkout")
R4J_STATES = ("closed", "open", "half_open", "forced_open", "disabled", "metrics_only")


def policy(query="vector(1)", **fields):
    signals = [{"name": "http", "requestRate": {"query": query, "targetPerReplica": 10}}]
    return PolicySpec.model_validate({"scaleTargetRef": {"name": "a"}, "maxReplicas": 20, "signals": signals} | fields)


def with_breaker(source):
    return policy(breakers=[{"name": "payments", **(yaml.safe_load(source) if isinstance(source, str) else source)}])


@pytest.fixture
def client(prometheus_proxy):
    return Client(Connection(prometheus_proxy.url))


@pytest.fixture
def watch(client):
    poller = Poller(client, time.time, lambda: None)
    poller.start()

    def watch(source, pods=()):
        poller.register(KEY, with_breaker(source))
        return lambda: poller.breakers(KEY, pods)[0]

    yield watch
    poller.stop()


def test_resilience4j_gives_all_six_states_of_the_targets_own_pods(watch, exporter):
    name = 'pay"} or up{a="\\'
    for namespace, pod, current in [*(("shop", state, state) for state in R4J_STATES), ("other", "closed", "open")]:
        labels = {"name": name, "namespace": namespace, "pod": pod}
        exporter.counter("resilience4j_circuitbreaker_calls_seconds_count", 10, **labels)
        for state in R4J_STATES:
            exporter.gauge("resilience4j_circuitbreaker_state", int(state == current), state=state, **labels)
    exporter.gauge("resilience4j_circuitbreaker_state", 1, state="open", name=name, namespace="shop", pod="neighbour")
    exporter.counter(
        "resilience4j_circuitbreaker_calls_seconds_count", 900, name=name, namespace="shop", pod="neighbour"
    )
    reading = watch({"resilience4j": {"metricLabels": {"name": name}}}, [*R4J_STATES, "silent"])
    states = ["closed", "open", "halfOpen", "open", "closed", "closed", "unknown"]
    wait_for(lambda: reading().pods, dict(zip([*R4J_STATES, "silent"], states, strict=True)))
    wait_for(lambda: reading().calls, pytest.approx(60, rel=0.2))

    reading = watch({"resilience4j": {"metricLabels": {"name": name}, "scope": "AllSeries"}})
    wait_for(lambda: {"other/closed", "shop/neighbour"} <= set(reading().pods or ()))


def test_a_health_check_is_read_by_the_given_labels_and_a_partial_answer_is_not_closed(
    watch, exporter, prometheus_proxy
):
    for pod, status in (("a", 0), ("b", 0.5), ("c", 1)):
        exporter.gauge("aspnetcore_healthcheck_status", status, name="db", k8s_ns="shop", k8s_pod=pod)
    reading = watch("aspnetHealthCheck: {metricLabels: {name: db}}", "abc")
    wait_for(lambda: "see podLabel, namespaceLabel and scope" in reading().problem)
    reading = watch("aspnetHealthCheck: {metricLabels: {name: db}, podLabel: k8s_pod, namespaceLabel: k8s_ns}", "abc")
    wait_for(lambda: reading().pods, {"a": "open", "b": "halfOpen", "c": "closed"})
    prometheus_proxy.warn()
    wait_for(lambda: reading().pods, {"a": "open", "b": "halfOpen", "c": "unknown"})


def test_envoy_opens_on_ejections_and_not_on_a_full_cap(watch, exporter):
    for pod, ejected, hosts in (("a", 1, 10), ("b", 1, 50), ("c", 0, 0), ("d", 2, None)):
        labels = {"envoy_cluster_name": "db", "namespace": "shop", "pod": pod}
        exporter.gauge("envoy_cluster_outlier_detection_ejections_active", ejected, **labels)
        exporter.gauge("envoy_cluster_circuit_breakers_default_rq_open", 1, **labels)
        if hosts is not None:
            exporter.gauge("envoy_cluster_membership_total", hosts, **labels)
    reading = watch("envoy: {metricLabels: {envoy_cluster_name: db}}", "abcd")
    wait_for(lambda: reading().pods, {"a": "open", "b": "closed", "c": "closed", "d": "open"})


def test_a_custom_query_may_speak_for_each_pod_or_for_the_workload(watch, exporter):
    for pod, value in (("a", 2), ("b", 0), ("c", 7), ("neighbour", 0)):
        exporter.gauge("gobreaker", value, pod=pod)
    states = {"0": "closed", "2.0": "open"}
    reading = watch({"custom": {"query": "gobreaker", "states": states}}, "abc")
    wait_for(lambda: reading().pods, {"a": "open", "b": "closed", "c": "unknown"})
    reading = watch({"custom": {"query": "min(gobreaker)", "states": states, "callsQuery": "vector(3)"}}, "abc")
    wait_for(lambda: (reading().pods, reading().calls), ({"(workload)": "closed"}, 3))


def test_failure_ratio_reads_no_failure_series_as_none_but_no_total_as_unknown(watch):
    reading = watch("failureRatio: {failureQuery: no_failures, totalQuery: vector(8)}")
    wait_for(lambda: (reading().failures, reading().calls), (0, 8))
    reading = watch("failureRatio: {failureQuery: no_failures, totalQuery: no_calls}")
    wait_for(lambda: (reading().calls, reading().problem), (None, "totalQuery: the query gives no series"))


def test_history_is_fetched_once_with_bad_values_left_out(client, prometheus_proxy, monkeypatch):
    monkeypatch.setattr(History, "rebuild", list)
    now = 1_700_000_040
    fetcher = HistoryFetcher(client, lambda: now + 59, lambda: None)
    fetcher.register(("shop", "off"), policy(forecast=False))
    fetcher.register(("shop", "deleted"), policy())
    fetcher.unregister(("shop", "deleted"))
    for _ in range(2):
        fetcher.register(KEY, policy("vector(time() % 120 - 1)"))
    prometheus_proxy.html(times=1)
    fetcher.start()
    try:
        assert wait_for(fetcher.drain) == [(KEY, "http", [(at, 59) for at in range(now - SPAN + 60, now, 120)])]
    finally:
        fetcher.stop()
    assert prometheus_proxy.count("query_range") == 2


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (policy("sum(rate(live_requests_total[1m]))"), []),
        (policy("sum(live_nothing)"), [("query", "gives no series", True)]),
        (policy("live_level"), [("query", "2 series where one is expected", True)]),
        (policy("sum(live_requests_total)"), [("query", "use rate(live_requests_total[1m])", True)]),
        (policy("sum(rate(live_requests_total[1s]))"), [("query", "under two samples", True)]),
        (policy("vector(300)"), [("query", "asks for 30 replicas, and maxReplicas is 20", False)]),
        (policy("vector(5e6)"), [("query", "5,000,000, asks for 500,000 replicas", True)]),
        (with_breaker("resilience4j: {metricLabels: {name: none}}"), [("resilience4j", "state is unknown", True)]),
        (with_breaker("custom: {query: live_level, states: {'2': open}}"), [("custom", "the value 1 stands", False)]),
        (with_breaker("failureRatio: {failureQuery: a, totalQuery: b}"), [("totalQuery", "no series", True)]),
    ],
)
def test_live_validation_names_what_is_wrong(client, live_series, spec, expected):
    findings = check_live(client, spec, "shop")
    assert len(findings) == len(expected), findings
    for finding, (field, cause, error) in zip(findings, expected, strict=True):
        assert (finding.path[-1], finding.error) == (field, error)
        assert cause in finding.cause


@pytest.fixture(scope="module")
def live_series(shared_prometheus, shared_exporter):
    shared_prometheus.start()
    shared_exporter.counter("live_requests_total", 5)
    for pod in "ab":
        shared_exporter.gauge("live_level", 1, pod=pod)
    wait_for(lambda: (shared_prometheus.value("count_over_time(live_requests_total[1m])") or 0) >= 6)
    yield
    shared_exporter.remove()


def test_live_validation_stops_when_the_credentials_are_refused(client, prometheus_proxy):
    prometheus_proxy.refuse(401)
    with pytest.raises(InputError, match="401"):
        check_live(client, policy(), "shop")
