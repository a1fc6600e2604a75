"""Policies and Bulkheads as the API server gives them. Their specs stay JSON, since one may be invalid."""

import json
from dataclasses import dataclass
from functools import cached_property

from seawall.api.bulkhead import CLUSTER_SCOPE, BulkheadStatus
from seawall.api.status import Condition, PolicyStatus
from seawall.decision.inputs import Key
from seawall.kube.client import Client, Json
from seawall.kube.kinds import BULKHEADS, CLUSTER_BULKHEADS
from seawall.oncall.access import list_if_allowed
from seawall.oncall.wording import epoch

OLD_AFTER_SECONDS = 120
"""A small fleet's statuses are written again about every minute."""
_ROUTINE_CONDITIONS = ("Ready", "Stalled", "MetricsAvailable", "Limited", "Saturated", "BreakerOpen")


@dataclass(frozen=True)
class Policy:
    raw: Json

    @property
    def key(self) -> Key:
        return self.raw["metadata"]["namespace"], self.raw["metadata"]["name"]

    @property
    def spec(self) -> Json:
        spec: Json = self.raw["spec"]
        return spec

    @property
    def observes(self) -> bool:
        return bool(self.raw["spec"]["mode"] == "Observe")

    @cached_property
    def status(self) -> PolicyStatus:
        return PolicyStatus.model_validate(self.raw.get("status", {}))

    def condition(self, kind: str, status: str) -> Condition | None:
        """The condition of this type, if it has this status."""
        return next((c for c in self.status.conditions or () if (c.type, c.status) == (kind, status)), None)

    @property
    def faults(self) -> list[Condition]:
        """The conditions that are there only while they are true, those of a later release too."""
        conditions = self.status.conditions or ()
        return [each for each in conditions if each.type not in _ROUTINE_CONDITIONS and each.status == "True"]

    @property
    def unseen(self) -> str | None:
        """Why the status does not describe the spec."""
        if self.status.observed_generation < 0:
            return "No controller has seen this policy. Check that Seawall is running and watches this namespace."
        if self.status.observed_generation != self.raw["metadata"]["generation"]:
            return "The controller has not yet seen the last edit. This status is from before it."
        return None

    @property
    def read_at(self) -> float | None:
        return epoch(self.status.read_at) if self.status.read_at else None

    @property
    def degraded_flags(self) -> dict[str, str]:
        """The flags that are not at their normal value, with that value."""
        spec, now = self.spec, self.status.flags or {}
        owners = [
            *(breaker.get("whenOpen", {}) for breaker in spec.get("breakers", ())),
            spec.get("whenOverloaded", {}),
        ]
        normal = {
            name: flag["normal"] if isinstance(flag["normal"], str) else json.dumps(flag["normal"])
            for owner in owners
            for name, flag in owner.get("flags", {}).items()
        }
        return {name: value for name, value in normal.items() if now.get(name, value) != value}

    @property
    def overload(self) -> str | None:
        """Said where overload is all that can have degraded a flag."""
        flags = self.spec.get("whenOverloaded", {}).get("flags", {}).keys() & self.degraded_flags.keys()
        if not flags or self.condition("BreakerOpen", "True"):
            return None
        return "the demand went above what the ready replicas can serve; flags stay degraded until there is room"


@dataclass(frozen=True)
class Quota:
    """A Bulkhead or a ClusterBulkhead."""

    raw: Json

    @property
    def key(self) -> Key:
        return self.raw["metadata"].get("namespace", CLUSTER_SCOPE), self.raw["metadata"]["name"]

    @property
    def members(self) -> list[Key]:
        return [(member.get("namespace", self.key[0]), member["policy"]) for member in self.raw["spec"]["members"]]

    @property
    def capacity(self) -> float:
        return float(self.raw["spec"]["capacity"])

    @cached_property
    def status(self) -> BulkheadStatus:
        return BulkheadStatus.model_validate(self.raw.get("status", {}))

    @property
    def usage(self) -> str:
        used, wanted = self.status.used, self.status.wanted
        if used is None or wanted is None:
            return f"capacity {self.capacity:g}, no status yet"
        return f"{used:g} of {self.capacity:g} units in use, {wanted:g} wanted"

    @property
    def problems(self) -> list[str]:
        """Being full is not one: `usage` shows that."""
        conditions = (each for each in self.status.conditions or () if each.type != "Limited")
        return [each.message for each in conditions if each.status == ("False" if each.type == "Ready" else "True")]


def list_quotas(client: Client, namespace: str) -> list[Quota]:
    """Those that the user may list and that have a member in the namespace. No namespace means any."""
    paths = BULKHEADS.path(namespace), CLUSTER_BULKHEADS.path()
    quotas = (Quota(raw) for path in paths for raw in list_if_allowed(client, path))
    return [quota for quota in quotas if not namespace or any(home == namespace for home, _ in quota.members)]
