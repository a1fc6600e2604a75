"""The dashboard, the alerts and the commands that read metrics, on a real Prometheus that scrapes the controller."""

import json
import re

import pytest
import yaml
from typer.testing import CliRunner

from seawall.cli import app
from tests.rig import chart
from tests.rig.prometheus import Prometheus, scrape_job
from tests.rig.waiting import wait_for

BREAKER = {
    "name": "database",
    "custom": {"query": "vector(1)", "states": {"1": "open"}},
    "whenOpen": {"flags": {"enabled": {"normal": True, "degraded": False}}},
}
POLICIES = {"healthy": {}, "blind": {}, "limited": {"maxReplicas": 3}, "degraded": {"breakers": [BREAKER]}, "lost": {}}
# These have series only in states that test_alerts.py covers.
RARE = re.compile(r"saturated|missing_pods|implausible|objective_missed|overloaded|signal_capacity|overlap|=\"Parked")
VARIABLES = {"$namespace": ".*", "$policy": ".*", "$__rate_interval": "1m"}


@pytest.fixture
def controller(namespace, exporter, start_controller):
    """Has a policy in each kind of trouble."""
    for name, spec in POLICIES.items():
        namespace.load_policy(name, 100, **spec)
        if name != "blind":
            exporter.gauge("load", 400, namespace=namespace.name, app=name)
        if name != "lost":
            namespace.deployment(name, wait=False)
    namespace.bulkhead("database", capacity=10, members=[{"policy": "healthy"}])
    return start_controller()


@pytest.fixture
def monitor(tmp_path, exporter, controller):
    jobs = [scrape_job("seawall", controller.address)]
    with Prometheus(tmp_path / "monitor", exporter, jobs=jobs, rules=[chart.ALERTS]) as prometheus:
        yield prometheus


def dashboard_queries():
    dashboard = json.loads(chart.DASHBOARD.read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            queries.append(re.sub(r"label_values\((.*), \w+\)", r"\1", variable["query"]))
    return [re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query) for query in queries]


def without_data(monitor, queries):
    # A fallback would hide a misspelt metric.
    expected = (query.removesuffix(" or vector(0)") for query in queries if not RARE.search(query))
    return [query for query in expected if not monitor.query(query)]


def test_every_expression_of_the_dashboard_has_data(controller, monitor):
    wait_for(lambda: without_data(monitor, dashboard_queries()), [])
    for query in dashboard_queries():
        monitor.query(query)
    declared = set(re.findall(r"# TYPE (\w+)", controller.get("/metrics").text))
    used = re.findall(r"seawall_\w+", chart.DASHBOARD.read_text() + chart.ALERTS.read_text())
    assert {name.removesuffix("_bucket") for name in used} <= declared


def test_the_past_is_explained_and_reported_from_the_real_metrics(namespace, exporter, monitor):
    def seawall(*arguments):
        result = CliRunner().invoke(app, [*arguments, f"--prometheus-url={monitor.url}"], catch_exceptions=False)
        return " ".join(result.output.split())

    ready = 'seawall_policy_ready_replicas{policy="healthy"}'
    wait_for(lambda: monitor.value(f"min_over_time({ready}[4s]) and {ready} offset 3s"), 4)
    exporter.gauge("load", 700, namespace=namespace.name, app="healthy")
    wait_for(lambda: monitor.value(f"{ready} offset 1s"), 7)

    text = seawall("explain", "healthy", "--at=now")
    assert "Then 7 replicas, 7 ready" in text
    assert "4 to 7: the load needs this count (http: read 700, asked for 7)" in text
    report = json.loads(seawall("report", "--since=1m", "-ojson"))
    limited = next(each for each in report["policies"] if each["name"] == "limited")
    assert limited["measured"]["limitedSeconds"] > 0
    assert limited["estimated"]["shortSeconds"] > 0


def test_alerts_name_the_policies_in_trouble_and_a_controller_that_has_gone(namespace, controller, monitor):
    def alerts():
        """Pending ones too, so that the test need not wait for minutes."""
        found = monitor.ask("alerts")["alerts"]
        return {(alert["labels"]["alertname"], alert["labels"].get("policy")): alert["annotations"] for alert in found}

    expected = {
        ("SeawallSignalBlind", "blind"),
        ("SeawallHeldAtLimit", "limited"),
        ("SeawallDegradedForLong", "degraded"),
        ("SeawallPolicyNotReady", "lost"),
    }
    wait_for(lambda: set(alerts()), expected)
    summary = alerts()["SeawallHeldAtLimit", "limited"]["summary"]
    assert summary == f"{namespace.name}/limited has fewer replicas than it needs: MaxReplicas."

    rules = [rule for group in yaml.safe_load(chart.ALERTS.read_text())["groups"] for rule in group["rules"]]
    watched = [re.sub(r" (==|>) \d+", "", rule["expr"]) for rule in rules]
    wait_for(lambda: without_data(monitor, watched), [])

    controller.kill()
    wait_for(lambda: ("SeawallNoLeader", None) in alerts())
