"""The kinds of object that Seawall reads or writes, and their paths on the API server."""

from dataclasses import dataclass
from urllib.parse import quote

from seawall.api import names


@dataclass(frozen=True, slots=True)
class Kind:
    api_version: str
    plural: str

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        """The path of a collection or an object. No namespace means all of them."""
        parts = ("namespaces", namespace) if namespace else ()
        parts_below = (*parts, self.plural, name, subresource)
        return "/".join((group_path(self.api_version), *(quote(part, safe="") for part in parts_below if part)))


def group_path(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"


POLICIES = Kind(names.API_VERSION, names.POLICY_PLURAL)
BULKHEADS = Kind(names.API_VERSION, names.BULKHEAD_PLURAL)
CLUSTER_BULKHEADS = Kind(names.API_VERSION, names.CLUSTER_BULKHEAD_PLURAL)
CONFIG_MAPS = Kind("v1", "configmaps")
EVENTS = Kind("v1", "events")
NAMESPACES = Kind("v1", "namespaces")
PODS = Kind("v1", "pods")
QUOTAS = Kind("v1", "resourcequotas")
HPAS = Kind("autoscaling/v2", "horizontalpodautoscalers")
BUDGETS = Kind("policy/v1", "poddisruptionbudgets")
LEASES = Kind("coordination.k8s.io/v1", "leases")
