import pytest

from seawall.kube.kinds import Kind
from seawall.kube.records import slim_autoscaler, slim_budget
from seawall.kube.scale import slim_workload

DEPLOYMENTS, STATEFULSETS = Kind("apps/v1", "deployments"), Kind("apps/v1", "statefulsets")


def workload(kind, status, revision="2", managed=(), **spec):
    annotations = {"deployment.kubernetes.io/revision": revision}
    metadata = {"uid": "u", "resourceVersion": "1", "annotations": annotations, "managedFields": managed}
    return slim_workload(kind, {"metadata": metadata, "spec": {"replicas": 4, "selector": {}} | spec, "status": status})


def progressing(reason, updated):
    return {"replicas": 4, "updatedReplicas": updated, "conditions": [{"type": "Progressing", "reason": reason}]}


@pytest.mark.parametrize(
    ("status", "revision", "rollout"),
    [
        (progressing("NewReplicaSetAvailable", 4), "2", None),
        (progressing("ReplicaSetUpdated", 1), "2", 1),
        (progressing("ReplicaSetUpdated", 4), "2", 4),
        (progressing("ReplicaSetUpdated", 4), "1", None),
        (progressing("ProgressDeadlineExceeded", 1), "2", None),
    ],
)
def test_a_deployment_rolls_out_until_it_is_done_or_has_given_up(status, revision, rollout):
    assert workload(DEPLOYMENTS, status, revision).rollout == rollout


@pytest.mark.parametrize(
    ("strategy", "rollout"), [({}, 1), ({"type": "OnDelete"}, None), ({"rollingUpdate": {"partition": 3}}, None)]
)
def test_a_statefulset_that_waits_for_a_person_is_not_rolling_out(strategy, rollout):
    status = {"replicas": 4, "updatedReplicas": 1, "currentRevision": "a", "updateRevision": "b"}
    assert workload(STATEFULSETS, status, updateStrategy=strategy).rollout == rollout


def test_a_custom_resource_may_use_the_usual_field_names_for_anything():
    odd = workload(Kind("example.com/v1", "widgets"), {"readyReplicas": "all", "conditions": "fine"}, template="big")
    assert (odd.ready, odd.rollout, odd.pod_labels) == (None, None, ())


@pytest.mark.parametrize(("manager", "other"), [("seawall", ""), ("helm", "helm")])
def test_the_manager_of_the_count_is_named_unless_it_is_seawall(manager, other):
    managed = [
        {"manager": "kube-controller-manager", "fieldsV1": {"f:status": {"f:replicas": {}}}},
        {"manager": manager, "fieldsV1": {"f:spec": {"f:replicas": {}}}},
    ]
    assert workload(DEPLOYMENTS, {}, managed=managed).other_manager == other


def test_an_hpa_that_keda_made_names_its_scaled_object():
    metadata = {"name": "keda-hpa-web", "ownerReferences": [{"kind": "ScaledObject", "name": "web"}]}
    hpa = slim_autoscaler({"metadata": metadata, "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "w"}}}, None)
    assert hpa.group == "apps"
    assert hpa.description == "HorizontalPodAutoscaler keda-hpa-web (of KEDA's ScaledObject web)"


@pytest.mark.parametrize("spec", [{"minAvailable": "50%", "selector": {}}, {"maxUnavailable": 1, "selector": {}}])
def test_only_a_whole_min_available_is_a_floor(spec):
    assert slim_budget({"spec": spec}, None) is None
