"""The CustomResourceDefinitions, generated from the models."""

from typing import Any

import yaml
from pydantic import BaseModel

from seawall.api import names
from seawall.api.bulkhead import Bulkhead, BulkheadStatus, ClusterBulkhead
from seawall.api.policy import ScalingPolicy
from seawall.api.schema import Schema, structural_schema
from seawall.api.status import PolicyStatus


def _column(name: str, kind: str, path: str, description: str, *, wide: bool = False) -> dict[str, Any]:
    return {"name": name, "type": kind, "jsonPath": path, "description": description} | (
        {"priority": 1} if wide else {}
    )


def _condition(kind: str, description: str, *, wide: bool = False) -> dict[str, Any]:
    return _column(kind, "string", f'.status.conditions[?(@.type=="{kind}")].status', description, wide=wide)


_AGE = _column("Age", "date", ".metadata.creationTimestamp", "How long ago this was created.")
_POLICY_COLUMNS = [
    _column("Target", "string", ".spec.scaleTargetRef.name", "The workload."),
    _column("Mode", "string", ".spec.mode", "Active scales; Observe only reports."),
    _column("Min", "integer", ".spec.minReplicas", "The floor."),
    _column("Max", "integer", ".spec.maxReplicas", "The ceiling."),
    _column("Current", "integer", ".status.currentReplicas", "The workload's replica count."),
    _column("Desired", "integer", ".status.desiredReplicas", "The count that Seawall wants."),
    _condition("Ready", "Whether the configuration works."),
    _condition("MetricsAvailable", "Whether every signal has data.", wide=True),
    _condition("BreakerOpen", "Whether a dependency is failing."),
    _column("Limit", "string", ".status.limit", "The limit that binds.", wide=True),
    # A date column shows an age, which for a time to come is "<invalid>".
    _column("Next-Scale-In", "string", ".status.nextScaleIn.time", "When the count will next fall."),
    _column("Falls-To", "integer", ".status.nextScaleIn.replicas", "What the count will next fall to."),
    _AGE,
    _column("Read", "date", ".status.readAt", "How long ago the readings behind the reason were taken."),
    _column("Reason", "string", ".status.reason", "Why the count is what it is."),
]
_BULKHEAD_COLUMNS = [
    _column("Capacity", "number", ".spec.capacity", "How much there is."),
    _column("Used", "number", ".status.used", "What the members hold."),
    _column("Wanted", "number", ".status.wanted", "What the members would use with no quota."),
    _condition("Ready", "Whether the configuration works."),
    _condition("Limited", "Whether a member gets less than it wants."),
    _AGE,
]


def resource_schema(model: type[BaseModel], status: type[BaseModel]) -> Schema:
    schema = structural_schema(model)
    schema["required"] = ["spec"]
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
        # To kstatus, a resource with no status is healthy. This one shows that the controller has not seen it yet.
        "status": structural_schema(status) | {"default": {"observedGeneration": -1}},
    }
    return schema


def _definition(
    model: type[BaseModel], status: type[BaseModel], plural: str, short_name: str, columns: list[dict[str, Any]]
) -> dict[str, Any]:
    kind = model.__name__
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Cluster" if model is ClusterBulkhead else "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "plural": plural,
                "singular": kind.lower(),
                "shortNames": [short_name],
                # `kubectl get seawall` must keep working for people who have rights in one namespace only.
                **({} if model is ClusterBulkhead else {"categories": ["seawall"]}),
            },
            "versions": [
                {
                    "name": names.VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": resource_schema(model, status)},
                }
            ],
        },
    }


def custom_resource_definitions() -> list[dict[str, Any]]:
    return [
        _definition(ScalingPolicy, PolicyStatus, names.POLICY_PLURAL, "spol", _POLICY_COLUMNS),
        _definition(Bulkhead, BulkheadStatus, names.BULKHEAD_PLURAL, "bh", _BULKHEAD_COLUMNS),
        _definition(ClusterBulkhead, BulkheadStatus, names.CLUSTER_BULKHEAD_PLURAL, "cbh", _BULKHEAD_COLUMNS),
    ]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def crds_yaml() -> str:
    return yaml.dump_all(custom_resource_definitions(), Dumper=_Dumper, sort_keys=False, width=120, explicit_start=True)
