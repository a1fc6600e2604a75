"""Workloads at 0 whose policy has just been deleted.

Only a policy's state says that the 0 is Seawall's. Without it, a policy that is replaced, as by `kubectl replace
--force`, would take its workload for parked and never wake it.
"""

from collections import OrderedDict

from seawall.kube.scale import Target
from seawall.reconcile.policy_record import PolicyRecord

_REMEMBERED_SECONDS = 600.0


class Sleepers:
    def __init__(self) -> None:
        self._states: OrderedDict[Target, tuple[str, float]] = OrderedDict()

    def leave(self, now: float, policy: PolicyRecord) -> None:
        self.take(now, policy.target)
        if policy.state and policy.workload and policy.workload.replicas == 0:
            self._states[policy.target] = policy.state, now + _REMEMBERED_SECONDS

    def take(self, now: float, target: Target) -> str | None:
        """The state that the target's last policy left, if any."""
        while self._states and next(iter(self._states.values()))[1] <= now:
            self._states.popitem(last=False)
        return self._states.pop(target, (None,))[0]
