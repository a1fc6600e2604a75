"""The objects that bear on one policy."""

from dataclasses import dataclass

from seawall.kube.client import Client
from seawall.oncall.access import get_policy
from seawall.oncall.controllers import Controller, find_controllers, in_charge_of
from seawall.oncall.objects import Policy, Quota, list_quotas


@dataclass(frozen=True)
class Situation:
    """Only the policy is sure to be there. The rest is what the user may read."""

    policy: Policy
    quotas: list[Quota]
    """Those that it is a member of."""
    controller: Controller | None = None


def read_situation(client: Client, namespace: str, name: str) -> Situation:
    policy = Policy(get_policy(client, namespace, name))
    quotas = [quota for quota in list_quotas(client, namespace) if policy.key in quota.members]
    return Situation(policy, quotas, in_charge_of(namespace, find_controllers(client, namespace)))
