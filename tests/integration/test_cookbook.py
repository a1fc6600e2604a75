"""Each example in policies/ validates, simulates, applies, and reads the right load from its source's metrics."""

import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from seawall.cli import app
from seawall.validation import load_resources
from tests import markdown
from tests.integration.apps import App
from tests.rig import REPOSITORY
from tests.rig.waiting import wait_for

COOKBOOK = REPOSITORY / "policies"
FILES = sorted(COOKBOOK.glob("*.yaml"))
# What each query should make of cookbook.prom, in the order in which its policy has them.
VALUES = {
    "assistant": [50],
    "basket": [300, 40],
    "catalog": [120, 0.75],
    "chat": [500],
    "checkout": [160],
    "clickstream": [901, 700],
    "invoice-worker": [120, 22],
    "order-worker": [60],
    "orders-api": [160, 30],
    "product-page": [200],
    "reports": [10],
    "search": [200, 5, 100],
    "storefront": [160, 30],
    "thumbnails": [130, 2],
    "tickets": [160],
    "video-worker": [4],
}


def seawall(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_an_example_is_listed_valid_and_can_be_simulated(file):
    assert file.name in markdown.links(COOKBOOK / "README.md")
    assert seawall("validate", "--strict", file).startswith("Valid")
    summary = seawall("simulate", file, "--scenario", "flash-crowd")
    assert all(policy.metadata.name in summary for policy in load_resources([file]).policies)


@pytest.fixture
def samples(exporter):
    """Exports the series that are about no pod, and gives the others."""
    of_pods = []
    for family in text_string_to_metric_families(Path(__file__).with_name("cookbook.prom").read_text()):
        for name, labels, value, *_ in family.samples:
            if workload := labels.pop("pods_of", None):
                of_pods.append((workload, name, value, labels))
            else:
                (exporter.counter if labels.pop("rising", None) else exporter.gauge)(name, value, **labels)
    return of_pods


def queries(spec):
    for signal in spec.signals:
        yield from filter(None, [signal.source.query, signal.arrival_rate_query, signal.utilization_query])
    for breaker in spec.breakers:
        if breaker.failure_ratio:
            yield from (breaker.failure_ratio.failure_query, breaker.failure_ratio.total_query)


def test_the_queries_count_each_request_and_message_once(samples, prometheus):
    for policy in load_resources([COOKBOOK]).policies:
        for query, value in zip(queries(policy.spec), VALUES[policy.metadata.name], strict=True):
            # A short range, so as not to wait for a long one to fill.
            quick = re.sub(r"\[\d+[sm]\]", "[3s]", query)
            wait_for(lambda quick=quick: prometheus.value(quick), pytest.approx(value, rel=0.02))


def test_an_empty_redis_list_is_zero_only_while_redis_is_up(exporter, prometheus):
    query = load_resources([COOKBOOK / "job-workers.yaml"]).policies[0].spec.signals[0].source.query
    exporter.remove("redis_key_size")
    exporter.remove("jobs_running")
    exporter.gauge("redis_up", 1, job="redis")
    wait_for(lambda: prometheus.value(query), 0)
    exporter.gauge("redis_up", 0, job="redis")
    wait_for(lambda: prometheus.value(query) is None)


def test_the_controller_reads_every_signal_and_breaker_of_the_applied_examples(
    samples, namespace, exporter, prometheus, start_controller
):
    start_controller()
    apps = {name: App(namespace, exporter, name, replicas=1) for name in VALUES}
    for workload, metric, value, labels in samples:
        apps[workload].report(metric, value, **labels)
    namespace.kubectl("apply", "-f", COOKBOOK)

    for policy in load_resources([COOKBOOK]).policies:
        applied = namespace.resource("scalingpolicies", policy.metadata.name)

        def health(applied=applied):
            conditions = [applied.condition(kind)["status"] for kind in ("Ready", "MetricsAvailable")]
            return applied.name, conditions, [each["state"] for each in applied.status().get("breakers", [])]

        wait_for(health, (applied.name, ["True", "True"], ["closed"] * len(policy.spec.breakers)))
    wait_for(lambda: namespace.resource("bulkheads", "orders-db").condition("Ready")["status"], "True")

    live = seawall("validate", COOKBOOK, "--namespace", namespace.name, "--prometheus-url", prometheus.url)
    assert "Valid" in live


def test_a_live_check_names_the_line_of_a_query_that_finds_nothing(prometheus, tmp_path):
    (tmp_path / "p.yaml").write_text((COOKBOOK / "request-rate.yaml").read_text().replace('"checkout"', '"chekout"'))
    result = CliRunner().invoke(app, ["validate", str(tmp_path), "--prometheus-url", prometheus.url])
    assert result.exit_code == 1
    assert "p.yaml:14: spec.signals[0].requestRate.query: " in result.output
