import json

import pytest

from seawall.files.parsing import parse_documents
from seawall.migration.importing import import_autoscalers


def _imported(api_version, kind, spec):
    metadata = {"name": "web", "namespace": "shop"}
    source = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
    [result] = import_autoscalers(parse_documents(json.dumps(source, indent=1), "in.yaml"))
    return result


@pytest.fixture
def hpa():
    """Import an HPA with these metrics and further fields."""

    def hpa(*metrics, api_version="autoscaling/v2", **spec):
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
        spec = {"scaleTargetRef": target, "maxReplicas": 40, "metrics": metrics} | spec
        return _imported(api_version, "HorizontalPodAutoscaler", spec)

    return hpa


@pytest.fixture
def keda():
    """Import a ScaledObject with these triggers and further fields."""

    def keda(*triggers, **spec):
        spec = {"scaleTargetRef": {"name": "web"}, "triggers": triggers} | spec
        return _imported("keda.sh/v1alpha1", "ScaledObject", spec)

    return keda
