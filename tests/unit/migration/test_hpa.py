import pytest

CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}}
PODS = 'namespace="shop", pod=~"web-[a-z0-9]+-[a-z0-9]{5}"'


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
    assert result.notes[0].startswith("spec.metrics[0]: left out. Seawall scales on demand, not on CPU. Add a")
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
