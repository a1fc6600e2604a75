"""`seawall validate` and the API server agree on what a valid resource is."""

import copy
import json

import jsonschema
import pytest
import yaml

from seawall.api.schema import editor_schema
from seawall.validation import check_files
from tests.rig import REPOSITORY
from tests.rig.api import Refused, path

POLICY = yaml.safe_load("""
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  maxReplicas: 10
  signals:
    - {name: http, requestRate: {query: sum(load), targetPerReplica: 0.5}, whenBlind: {replicas: 4}}
    - {name: sockets, activeConnections: {query: sum(sockets), targetPerReplica: 200}}
    - {name: jobs, queueDepth: {query: sum(jobs), throughputPerReplica: 10, arrivalRateQuery: sum(arrivals)}}
  schedules: [{name: sale, start: 0 8 * * MON-FRI, duration: 1d, minReplicas: 5}]
  breakers:
    - name: a
      resilience4j: {metricLabels: {name: payments}}
      whenOpen:
        flags:
          enabled: {normal: true, degraded: false}
          calls: {normal: 10, degraded: 0.5}
          source: {normal: live, degraded: ""}
    - {name: b, aspnetHealthCheck: {metricLabels: {name: payments}}}
    - {name: c, envoy: {metricLabels: {cluster_name: payments}}}
    - {name: d, custom: {query: state, states: {"0": closed, "-1.5": open}}}
    - {name: e, failureRatio: {failureQuery: sum(failed), totalQuery: sum(calls)}}
""")
BULKHEAD = yaml.safe_load("""
apiVersion: seawall.dev/v1alpha1
kind: Bulkhead
metadata: {name: db}
spec:
  capacity: 30
  members: [{policy: web, guaranteed: 0.1}, {policy: reports, guaranteed: 0.2, costPerReplica: 2.5}]
""")
CLUSTER_BULKHEAD = yaml.safe_load("""
apiVersion: seawall.dev/v1alpha1
kind: ClusterBulkhead
metadata: {name: db}
spec:
  capacity: 30
  members: [{namespace: shop, policy: web, guaranteed: 20}, {namespace: billing, policy: web}]
""")
PATHS = {
    "ScalingPolicy": path("scalingpolicies", "default"),
    "Bulkhead": path("bulkheads", "default"),
    "ClusterBulkhead": path("clusterbulkheads"),
}
FLAG = "breakers.0.whenOpen.flags.enabled"

# Each is a resource and changes to its spec. None takes a field away.
ACCEPTED = [
    (POLICY, {}),
    (POLICY, {"minReplicas": 0}),
    (POLICY, {"minReplicas": 10, "mode": "Observe", "forecast": False}),
    (POLICY, {"scaleIn": {"sustainedFor": "0s", "stepEvery": "1h30m", "stepPercent": 100}}),
    (POLICY, {"scaleTargetRef": {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "a.b"}}),
    *[(POLICY, {"breakers.0.whenOpen.trialAfter": text}) for text in ("60s", "0.5m30s", "1d", "0.01d")],
    (POLICY, {"breakers.0.resilience4j.podLabel": "k8s.pod.name"}),
    (BULKHEAD, {}),
    (CLUSTER_BULKHEAD, {}),
    (BULKHEAD, {"capacity": 0.3}),
    (BULKHEAD, {"capacity": 2**40, "members.0.costPerReplica": 2**30, "members.1.weight": 0.001}),
    (POLICY, {"scaleIn": {"sustainedFor": "99999d", "stepEvery": "999999h"}}),
]
REFUSED = [
    (POLICY, changes)
    for changes in [
        *[{"maxReplicas": value} for value in (None, 0, 1, 2.5, "10", True, 100_001)],
        *[{"minReplicas": value} for value in (-1, 11)],
        {"minReplicas": 0, "signals.2": None},
        {"mode": "active"},
        {"maxReplica": 3},
        {"scaleTargetRef": None},
        {"scaleTargetRef.name": "Web"},
        {"scaleTargetRef.apiVersion": "apps/v1/deployments"},
        *[{"scaleIn": {"sustainedFor": value}} for value in (300, "5", "-5m", "5 m", "5w", "")],
        *[{"scaleIn": {"stepEvery": value}} for value in ("0s", "0.5ms", "999999d")],
        *[{"whenOverloaded": {"flags": {"a": {"normal": 1, "degraded": value}}}} for value in ("1", [1])],
        {"scaleIn": {"stepPercent": 101}},
        {"signals": []},
        {"signals.1.name": "http"},
        {"signals.1.name": "two words"},
        {"signals.0.requestRate": None},
        {"signals.0.activeConnections": {"query": "up", "targetPerReplica": 1}},
        {"signals.0.requestRate.query": ""},
        {"signals.0.requestRate.query": "x" * 8193},
        *[{"signals.0.requestRate.targetPerReplica": value} for value in (0, 1e-308, 1e308)],
        {"signals.2.queueDepth.targetPerReplica": 5},
        {"signals.2.queueDepth.throughputPerReplica": None, "signals.2.queueDepth.arrivalRateQuery": None},
        {"signals.2.queueDepth.throughputPerReplica": None, "signals.2.queueDepth.targetPerReplica": 5},
        {"signals.2.queueDepth.drainWithin": "0m"},
        {"schedules.0.start": "0 8 * *"},
        {"schedules.0.end": "0 9 * * *"},
        {"breakers.1.name": "a"},
        {"breakers.0.resilience4j": None},
        {"breakers.0.envoy": {"metricLabels": {"a": "b"}}},
        {"breakers.0.resilience4j.metricLabels": {}},
        {"breakers.0.resilience4j.metricLabels": {"not a label": "x"}},
        {"breakers.0.openPodShare": 1.5},
        {"breakers.0.whenOpen.maxReplicas": 0},
        *[{"breakers.0.whenOpen.trialAfter": text} for text in ("59s", "0d")],
        *[{"breakers.0.whenOpen.flags": {name: {"normal": 1, "degraded": 2}}} for name in ("a b", "flags.flagd.json")],
        *[{f"{FLAG}.degraded": value} for value in (None, 0, "false")],
        *[{FLAG: {"normal": value, "degraded": value}} for value in ([1], {"a": 1}, "x" * 1025)],
        *[{"breakers.3.custom.states": states} for states in ({"0": "closed"}, {"x": "open"}, {"1": "ajar"})],
        {"breakers.4.failureRatio.threshold": 50},
    ]
] + [
    (BULKHEAD, changes)
    for changes in [
        *[{"capacity": value} for value in (None, 0, 0.29)],
        {"members": []},
        {"members.1.policy": "web"},
        {"members.0.weight": 0},
        {"members.0.guaranteed": -1},
        *[{"members.0.costPerReplica": value} for value in (0, 1e-308, 1e308)],
        {"capacity": 1e308},
        {"members.0.weight": 1e308},
        {"members.0.namespace": "shop"},
    ]
]
REFUSED += [
    (CLUSTER_BULKHEAD, changes)
    for changes in [*[{"members.1.namespace": value} for value in (None, "shop", "Shop")], {"capacity": 19}]
]


def changed(resource, changes):
    resource = copy.deepcopy(resource)
    for where, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in where.split("."))
        parent = resource["spec"]
        for step in steps:
            parent = parent[step]
        if value is None:
            del parent[last]
        else:
            parent[last] = value
    return resource


def label(value):
    return value.get("kind") or json.dumps(value)[:90]


@pytest.fixture
def validate(tmp_path):
    def check(resource):
        (tmp_path / "resource.yaml").write_text(yaml.safe_dump(resource))
        return check_files([tmp_path / "resource.yaml"])

    return check


@pytest.fixture
def admit(cluster):
    return lambda resource: cluster.api.create(PATHS[resource["kind"]], resource, dryRun="All")


@pytest.mark.parametrize(("base", "changes"), ACCEPTED, ids=label)
def test_what_validate_accepts_comes_back_from_the_server_meaning_the_same(validate, admit, base, changes):
    resource = changed(base, changes)
    written, stored = validate(resource), validate(admit(resource))
    assert written.errors == stored.errors == []
    [before], [after] = written.policies + written.bulkheads, stored.policies + stored.bulkheads
    assert after.spec == before.spec
    jsonschema.validate(resource, editor_schema())


@pytest.mark.parametrize(("base", "changes"), REFUSED, ids=label)
def test_what_validate_refuses_the_server_refuses(validate, admit, base, changes):
    resource = changed(base, changes)
    assert validate(resource).errors
    with pytest.raises(Refused) as refusal:
        admit(resource)
    assert refusal.value.status in (400, 422)


def test_the_server_fills_in_the_defaults(admit):
    spec = admit(POLICY)["spec"]
    assert (spec["minReplicas"], spec["mode"], spec["scaleIn"]["sustainedFor"]) == (2, "Active", "5m")
    assert spec["scaleTargetRef"] == {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def test_the_server_adds_no_field_that_the_first_release_would_refuse(admit):
    """An upgrade applies the CRDs first, and a rollback leaves them. The older controller must go on scaling."""
    stored = yaml.safe_load((REPOSITORY / "tests/unit/stored/resources.yaml").read_text())["items"]
    for resource in stored:
        as_new = {**resource, "metadata": {"name": resource["metadata"]["name"]}}
        assert admit(as_new)["spec"] == resource["spec"]


def test_a_resource_that_no_controller_has_seen_does_not_look_healthy(namespace):
    for resource in (
        namespace.policy("web", **POLICY["spec"]),
        namespace.bulkhead("db", **BULKHEAD["spec"]),
    ):
        assert resource.status() == {"observedGeneration": -1}


def test_kubectl_get_shows_why_the_count_is_what_it_is_and_when_it_falls(namespace):
    policy = namespace.policy("web", **POLICY["spec"])
    falls = {"time": "2027-01-02T19:00:00Z", "replicas": 6}
    status = {"currentReplicas": 8, "desiredReplicas": 8, "nextScaleIn": falls, "reason": "load is low"}
    namespace.api.patch(f"{policy.path}/status", {"status": status})
    header, row = namespace.kubectl("get", "scalingpolicies").splitlines()
    cells = {name: row[header.index(name) :] for name in header.split()}
    assert [cells[name].split()[0] for name in ("DESIRED", "NEXT-SCALE-IN", "FALLS-TO")] == ["8", falls["time"], "6"]
    assert cells["REASON"] == "load is low"
