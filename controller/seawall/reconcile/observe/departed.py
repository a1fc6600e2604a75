"""A Bulkhead's members whose policy was deleted. Their workloads run on, and still use the Bulkhead's room."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from seawall.api.bulkhead import BulkheadSpec, BulkheadStatus, Member
from seawall.decision.inputs import Key
from seawall.kube.records import Resource
from seawall.kube.scale import Target
from seawall.kube.targets import Targets


class Departed(NamedTuple):
    target: Target | None
    """None if the Bulkhead's status does not say, as under the CRD of an earlier release."""
    replicas: int
    """What the status last showed. It stands for the workload for as long as that cannot be read."""


class DepartedMembers(dict[Key, Departed]):
    """By the policy's key. A new process finds them in the Bulkheads' status."""

    def __init__(self, targets: Targets, lacks_policy: Callable[[Key], bool]) -> None:
        super().__init__()
        self._targets, self._lacks_policy = targets, lacks_policy

    def find(self, bulkheads: Mapping[Key, Resource[BulkheadSpec]], deleted: Mapping[Key, Target]) -> None:
        """`deleted` has the targets of the policies that have just gone."""
        found: dict[Key, Departed] = {}
        for bulkhead, resource in bulkheads.items():
            for key, member in resource.spec.member_keys(bulkhead).items() if resource.spec else ():
                if key not in found and self._lacks_policy(key):
                    last = self.get(key) or _last_seen(key, member, resource.status)
                    if (target := deleted.get(key, last.target)) or last.replicas:
                        found[key] = last._replace(target=target)
        for target in filter(None, (departed.target for departed in found.values())):
            self._targets.want(target)
        for target in filter(None, (departed.target for departed in self.values())):
            self._targets.drop(target)
        self.clear()
        self.update(found)


def _last_seen(key: Key, member: Member, status: str) -> Departed:
    with suppress(ValidationError):
        for share in BulkheadStatus.model_validate_json(status).members or ():
            if share.label == member.label:
                target = Target.of(key[0], share.target) if share.target else None
                return Departed(target, round(share.holds / member.cost_per_replica))
    return Departed(None, 0)
