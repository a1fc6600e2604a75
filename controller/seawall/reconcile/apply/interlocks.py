"""Whether what a decision was made from can be trusted enough to write it. If not, the core asks again in a second."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from seawall.decision.bulkheads.membership import Memberships
from seawall.decision.inputs import Key
from seawall.decision.outcome import Decision
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.policy_record import PolicyRecord

_WAIT_FOR_NEIGHBOURS_SECONDS = 15.0


@dataclass(frozen=True, kw_only=True)
class Interlocks:
    policies: Mapping[Key, PolicyRecord]
    cluster: Cluster
    memberships: Memberships
    stored_state: Callable[[Key], str | None]

    def allow(self, now: float, policy: PolicyRecord, decision: Decision) -> bool:
        if now < policy.write_after:
            return False
        if decision.replicas > decision.current:
            return all(self._counted(now, neighbour) for neighbour in self.memberships.neighbours(policy.key))
        # Without the stored state, a successor would take a workload at 0 for one that someone parked.
        remembered = decision.replicas > 0 or self.stored_state(policy.key) == policy.state
        return remembered and self.cluster.current(policy.key) and not self.cluster.pods.loading(policy.key)

    def _counted(self, now: float, member: Key) -> bool:
        """Whether a Bulkhead knows how much of its room this member uses, or has waited long enough to learn it."""
        policy = self.policies.get(member)
        if not policy or now > policy.since + _WAIT_FOR_NEIGHBOURS_SECONDS:
            return True
        return self.cluster.targets.get(policy.target) is not None and not self.cluster.pods.loading(member)
