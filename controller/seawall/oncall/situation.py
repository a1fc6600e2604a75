"""The objects that bear on one policy."""

from dataclasses import dataclass

from seawall.kube.client import Client, Json
from seawall.kube.kinds import BULKHEADS
from seawall.oncall.access import get_policy, list_if_allowed
from seawall.oncall.controllers import Controller, find_controllers


@dataclass(frozen=True)
class Situation:
    """Only the policy is sure to be there. The rest is what the user may read."""

    policy: Json
    bulkheads: list[Json]
    """Those that it is a member of."""
    controller: Controller | None = None


def read_situation(client: Client, namespace: str, name: str) -> Situation:
    policy = get_policy(client, namespace, name)
    bulkheads = [
        bulkhead
        for bulkhead in list_if_allowed(client, BULKHEADS.path(namespace))
        if any(member["policy"] == name for member in bulkhead["spec"]["members"])
    ]
    watching = [controller for controller in find_controllers(client, namespace) if controller.watches(namespace)]
    controller = max(watching, key=lambda controller: (controller.held, controller.renewed), default=None)
    return Situation(policy, bulkheads, controller)
