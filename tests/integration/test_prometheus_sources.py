"""Breaker sources, on the real Prometheus."""

import time

import pytest
import yaml

from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.poller import Poller
from seawall.prometheus.servers import Servers
from tests.integration.followed import spec_of
from tests.rig.waiting import wait_for

KEY = ("shop", "checkout")
R4J_STATES = ("closed", "open", "half_open", "forced_open", "disabled", "metrics_only")


def with_breaker(source):
    fields = yaml.safe_load(source) if isinstance(source, str) else source
    return spec_of("1", breakers=[{"name": "payments", **fields}])


@pytest.fixture
def watch(prometheus_proxy):
    poller = Poller(Servers(Connection(prometheus_proxy.url)), time.time, lambda: None)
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
