"""What the controller's identity may and may not do, under the shipped RBAC and admission policy."""

import pytest

from tests.rig.api import Refused, path

FLAGS_VERSION = "seawall.dev/flags-version"
DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
OWN_LABELS = {"app.kubernetes.io/managed-by": "seawall", "seawall.dev/policy": "web"}
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "1"}


@pytest.fixture
def seawall(cluster):
    return cluster.api_as(cluster.token())


@pytest.fixture
def pod(namespace):
    metadata = {"name": "web-1", "labels": {"app": "web"}, "annotations": {"team": "shop"}}
    spec = {"containers": [{"name": "app", "image": "app:1"}]}
    return namespace.create("pods", "web-1", metadata=metadata, spec=spec)


@pytest.mark.parametrize("annotation", [FLAGS_VERSION, DELETION_COST])
def test_it_may_set_change_and_remove_its_annotations_on_a_pod(seawall, namespace, annotation):
    web = namespace.deployment("web", replicas=1)
    pod = namespace.resource("pods", web.pod_names()[0])

    for version in ("1", "2", None):
        seawall.patch(pod.path, {"metadata": {"annotations": {annotation: version}}})
        assert pod.get()["metadata"].get("annotations", {}).get(annotation) == version


@pytest.mark.parametrize(
    "change",
    [
        {"spec": {"containers": [{"name": "app", "image": "other:1"}]}},
        {"spec": {"activeDeadlineSeconds": 1}},
        {"metadata": {"labels": {"app": "other"}}},
        {"metadata": {"labels": None}},
        {"metadata": {"annotations": {"team": "other"}}},
        {"metadata": {"annotations": {"team": None}}},
        {"metadata": {"annotations": {FLAGS_VERSION: "1", "other": "1"}}},
        {"metadata": {"annotations": {DELETION_COST: "1", f"{DELETION_COST}s": "1"}}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
        {"metadata": {"ownerReferences": [OWNER]}},
    ],
    ids=str,
)
def test_it_may_change_nothing_else_on_a_pod(seawall, pod, change):
    with pytest.raises(Refused, match="nothing on a pod but the annotation"):
        seawall.patch(pod.path, change)


def test_others_are_not_confined(pod):
    assert pod.patch({"metadata": {"labels": {"app": "other"}}})["metadata"]["labels"] == {"app": "other"}


@pytest.mark.parametrize("policy", ["web", "longer-than-a-label-may-be" * 3])
def test_it_may_make_and_change_its_own_flags_but_not_disown_them(seawall, namespace, policy):
    flags = namespace.resource("configmaps", f"{policy}-flags")
    labels = OWN_LABELS | {"seawall.dev/policy": policy[:63]}
    seawall.create(path("configmaps", namespace.name), {"metadata": {"name": flags.name, "labels": labels}})

    assert seawall.patch(flags.path, {"data": {"on": "false"}})["data"] == {"on": "false"}
    with pytest.raises(Refused, match="only its own flag ConfigMaps"):
        seawall.patch(flags.path, {"metadata": {"labels": None}})


@pytest.mark.parametrize("metadata", [{"name": "web-flags"}, {"name": "settings", "labels": OWN_LABELS}], ids=str)
def test_it_may_make_no_other_config_map(seawall, namespace, metadata):
    with pytest.raises(Refused, match="only its own flag ConfigMaps"):
        seawall.create(path("configmaps", namespace.name), {"metadata": metadata})


@pytest.mark.parametrize("change", [{"data": {"on": "false"}}, {"metadata": {"labels": OWN_LABELS}}], ids=str)
def test_it_may_neither_change_nor_claim_a_config_map_of_someone_else(seawall, namespace, change):
    theirs = namespace.create("configmaps", "web-flags", data={"on": "true"})

    with pytest.raises(Refused, match="only its own flag ConfigMaps"):
        seawall.patch(theirs.path, change)


@pytest.mark.parametrize(
    ("verb", "group", "resource"),
    [
        ("get", "", "secrets"),
        ("list", "", "secrets"),
        ("create", "", "pods"),
        ("delete", "", "pods"),
        ("create", "", "pods/exec"),
        ("patch", "", "pods/ephemeralcontainers"),
        ("patch", "", "pods/status"),
        ("delete", "", "configmaps"),
        ("patch", "apps", "deployments"),
        ("patch", "autoscaling", "horizontalpodautoscalers"),
        ("patch", "seawall.dev", "scalingpolicies"),
        ("patch", "seawall.dev", "clusterbulkheads"),
        ("update", "coordination.k8s.io", "leases"),
    ],
)
def test_rights_that_it_does_not_have(seawall, verb, group, resource):
    assert seawall.allowed("patch", "apps", "deployments/scale", "default")
    assert not seawall.allowed(verb, group, resource, "default")
