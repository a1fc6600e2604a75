import re

import pytest

from seawall.migration.workload import Workload

CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}}
PODS = 'namespace="shop", pod=~"web-[4-9bcdf][0-9a-f]{5,9}-[a-z0-9]{5}"'


def metric(kind, name, average="10", selector=None, **fields):
    target = {"type": "AverageValue", "averageValue": average}
    return {"type": kind, kind.lower(): {"metric": {"name": name, "selector": selector}, "target": target} | fields}


LOAD = metric("External", "load")


def source_of(result):
    [signal] = result.policy["spec"]["signals"]
    return next(
        (kind, source["query"], source["targetPerReplica"]) for kind, source in signal.items() if kind != "name"
    )


def test_the_limits_carry_over_with_the_hpas_own_defaults(hpa):
    spec = hpa(LOAD).policy["spec"]
    assert (spec["mode"], spec["minReplicas"], spec["maxReplicas"]) == ("Observe", 1, 40)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (metric("Pods", "hits_total", "500m"), ("requestRate", f"sum(rate(hits_total{{{PODS}}}[2m]))", 0.5)),
        (
            metric("Pods", "http_server_active_requests", 200),
            ("activeConnections", f"sum(http_server_active_requests{{{PODS}}})", 200),
        ),
        (metric("Pods", "room_count"), ("activeConnections", f"sum(room_count{{{PODS}}})", 10)),
        (metric("Pods", "rpc_seconds_count"), ("requestRate", f"sum(rate(rpc_seconds_count{{{PODS}}}[2m]))", 10)),
        (
            {"type": "Pods", "pods": {"metricName": "sessions", "targetAverageValue": 5}},
            ("activeConnections", f"sum(sessions{{{PODS}}})", 5),
        ),
        (
            metric("External", "requests-per-second", "2k"),
            ("requestRate", "sum(requests_per_second) or sum(rate(requests_total[2m]))", 2000),
        ),
        (
            metric("Object", "rps", describedObject={"apiVersion": "v1", "kind": "Service", "name": "front"}),
            ("requestRate", 'sum(rps{namespace="shop", service="front"})', 10),
        ),
        (
            metric("External", "queue_messages", selector={"matchLabels": {"a.b/queue": 'x"} or y{'}}),
            ("queueDepth", r'sum(queue_messages{a_b_queue="x\"} or y{"})', 10),
        ),
    ],
)
def test_a_metric_becomes_a_total_and_is_marked_as_a_guess(hpa, given, expected):
    result = hpa(given)
    assert source_of(result) == expected
    assert ["is a guess" in note for note in result.notes] == [True]


@pytest.mark.parametrize(
    ("operator", "values", "matcher"),
    [
        ("In", ["a", "b"], 'k=~"a|b"'),
        ("NotIn", ["a", "b"], 'k!~"a|b"'),
        ("NotIn", ["a=b"], 'k!="a=b"'),
        ("Exists", None, 'k!=""'),
        ("DoesNotExist", None, 'k=""'),
    ],
)
def test_selector_expressions_become_matchers(hpa, operator, values, matcher):
    selector = {"matchExpressions": [{"key": "k", "operator": operator, "values": values}]}
    assert source_of(hpa(metric("External", "load", selector=selector)))[1] == f"sum(load{{{matcher}}})"


def test_cpu_and_value_targets_are_named_with_what_to_do(hpa):
    result = hpa(CPU, metric("External", "latency", target={"type": "Value", "value": "1"}), LOAD)
    assert source_of(result)[1] == "sum(load)"
    assert result.notes[0].startswith("spec.metrics[0]: left out. Seawall scales on demand, not on CPU. Add --prom")
    assert result.notes[1].startswith("spec.metrics[1]: latency is left out. A Value target")


def test_cpu_alone_gives_an_outline_and_no_policy(hpa):
    for result in (hpa(CPU), hpa(), hpa(api_version="autoscaling/v1", targetCPUUtilizationPercentage=50)):
        assert result.policy is None
        assert result.outline["spec"]["maxReplicas"] == 40
        assert "CPU" in result.notes[0]


@pytest.mark.parametrize(("choice", "step"), [("Max", (50, "1m")), ("Min", (10, "30s"))])
def test_scale_in_keeps_its_window_and_the_step_that_the_hpa_would_select(hpa, choice, step):
    policies = [
        {"type": "Pods", "value": 4, "periodSeconds": 30},
        {"type": "Percent", "value": 50, "periodSeconds": 60},
    ]
    down = {"stabilizationWindowSeconds": 0, "selectPolicy": choice, "policies": policies}
    result = hpa(LOAD, behavior={"scaleDown": down})
    assert result.policy["spec"]["scaleIn"] == {"sustainedFor": "0s", "stepPercent": step[0], "stepEvery": step[1]}
    assert "scaleDown.policies: became one step" in result.notes[-1]


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"behavior": {"scaleDown": {"selectPolicy": "Disabled"}}}, "spec.behavior.scaleDown"),
        (
            {"behavior": {"scaleUp": {"stabilizationWindowSeconds": 60}}},
            "spec.behavior.scaleUp.stabilizationWindowSeconds",
        ),
        ({"behavior": {"scaleUp": {"tolerance": "0.05"}}}, "spec.behavior.scaleUp.tolerance"),
        ({"behavior": {"scaleDown": {"newerField": False}}}, "spec.behavior.scaleDown.newerField"),
        ({"minReplicas": 0}, "spec.minReplicas"),
    ],
)
def test_what_does_not_carry_over_is_named(hpa, spec, field):
    assert [note.partition(":")[0] for note in hpa(LOAD, **spec).notes] == ["spec.metrics[0]", field]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"maxReplicas": None}, "spec.maxReplicas: is required"),
        ({"maxReplicas": "many"}, 'spec.maxReplicas: must be a whole number, not "many"'),
        ({"minReplicas": 41}, "must not be above maxReplicas"),
        ({"metrics": {"type": "Pods"}}, "spec.metrics: must be a list"),
        ({"metrics": [metric("Pods", "x", "lots")]}, "averageValue: must be a quantity"),
    ],
)
def test_a_broken_hpa_gets_its_place_and_cause(hpa, spec, message):
    error = hpa(LOAD, **spec).error
    assert message in str(error)
    assert error.source == "in.yaml"
    assert error.line


def step(kind, value, seconds):
    return {"type": kind, "value": value, "periodSeconds": seconds}


def test_the_steps_that_the_api_server_fills_in_are_nobodys_choice(hpa):
    up = {"stabilizationWindowSeconds": 0, "policies": [step("Percent", 100, 15), step("Pods", 4, 15)]}
    down = {"stabilizationWindowSeconds": 600, "selectPolicy": "Max", "policies": [step("Percent", 100, 15)]}
    spec = hpa(LOAD, behavior={"scaleUp": up, "scaleDown": down}).policy["spec"]
    assert spec["scaleIn"] == {"sustainedFor": "10m"}
    assert "scaleOut" not in spec


@pytest.mark.parametrize(
    ("up", "percent", "every"),
    [
        ({"policies": [step("Percent", 50, 60)]}, 50, "1m"),
        ({"policies": [step("Pods", 2, 30)]}, 50, "30s"),
        ({"policies": [step("Percent", 10, 60), step("Pods", 8, 60)]}, 200, "1m"),
        ({"policies": [step("Percent", 10, 60), step("Pods", 8, 60)], "selectPolicy": "Min"}, 10, "1m"),
    ],
)
def test_a_limit_on_scale_out_carries_over_and_is_never_slower(hpa, up, percent, every):
    spec = hpa(LOAD, minReplicas=4, behavior={"scaleUp": up}).policy["spec"]
    assert spec["scaleOut"] == {"stepPercent": percent, "stepEvery": every}


@pytest.mark.parametrize(("name", "at"), [("nginx_ingress_controller_requests", "Gateway"), ("hits_total", None)])
def test_a_gateways_rate_says_so(hpa, name, at):
    assert hpa(metric("External", name)).policy["spec"]["signals"][0]["requestRate"].get("countedAt") == at


@pytest.mark.parametrize(
    ("kind", "name", "own", "others"),
    [
        (
            "Deployment",
            "cart",
            ["cart-7d9f8b6c5d-x2k4p", "cart-58fb6c4d-qq9zl"],
            ["cart-admin-7d9f8b6c5d-x2k4p", "cart-worker-x2k4p", "cart-db-x2k4p", "cart-29474856-x2k4p", "cart-db-0"],
        ),
        ("Widget", "cart", ["cart-0", "cart-x2k4p", "cart-7d9f8b6c5d-x2k4p"], ["cart-admin-0", "cart-admin-x2k4p"]),
        ("StatefulSet", "cart", ["cart-0", "cart-12"], ["cart-db-0", "cart-7d9f8b6c5d-x2k4p"]),
        ("Deployment", "a" * 50, ["a" * 50 + "-7d9f8b6x2k4p"], ["a" * 50 + "-admin-7x2k4p"]),
        ("Deployment", "a" * 60, ["a" * 58 + "x2k4p"], []),
    ],
)
def test_a_namesakes_pods_are_never_selected(kind, name, own, others):
    pattern = Workload("apps/v1", kind, name).pods()[0].removeprefix('pod=~"').removesuffix('"')
    assert [pod for pod in (*own, *others) if re.fullmatch(pattern, pod)] == own
