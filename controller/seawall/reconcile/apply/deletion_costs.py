"""Marks the pods that a scale-in should remove, with the deletion cost that their ReplicaSet obeys."""

from collections.abc import Callable, Collection
from functools import partial

from seawall.decision.inputs import Key
from seawall.decision.outcome import Decision
from seawall.kube.client import ApiError, Client
from seawall.kube.kinds import PODS
from seawall.kube.pods import DELETION_COST, Pods, deletion_cost
from seawall.reconcile.observe.pod_work import REMOVE_FIRST, has_foreign_cost
from seawall.reconcile.policy_record import PolicyRecord, Refusal
from seawall.reconcile.writer import Priority, Writer
from seawall.resilience.guard import CallError

_REMOVAL_SECONDS = 30.0  # The most that a ReplicaSet is given to act on a count. It usually needs a moment.
_REFUSAL_LASTS_SECONDS = 300.0


class DeletionCosts:
    """`on_refusal` is told of a policy whose pods may not be marked."""

    def __init__(self, pods: Pods, writer: Writer, on_refusal: Callable[[Key], None]) -> None:
        self._pods, self._writer, self._on_refusal = pods, writer, on_refusal

    def prepare(self, now: float, policy: PolicyRecord, decision: Decision) -> bool:
        """Mark the pods that the decision removes, and no others. Gives whether the count may be lowered now.

        It may once the watch shows the marks, because the ReplicaSet learns of them in the same way.
        """
        work = policy.observation.pod_work if policy.observation else None
        pods = self._pods.staying(policy.key) if work and work.can_choose and not work.by_ordinal else None
        if pods is None:
            return True
        if len(pods) > decision.current and now < policy.wrote_at + _REMOVAL_SECONDS:
            return False  # The last scale-in still needs its marks, and its pods must not be chosen twice.
        going: Collection[str] = set(decision.remove_first) if 0 < decision.replicas < decision.current else ()
        confirmed = True
        for name, pod in pods.items():
            key, marked = (policy.key[0], name), pod.deletion_cost == REMOVE_FIRST
            if self._writer.busy((DELETION_COST, key)):
                confirmed = False
            elif marked != (name in going) and not has_foreign_cost(pod):
                confirmed = False
                send = partial(_set_cost, key, None if marked else REMOVE_FIRST)
                self._writer.submit(Priority.SCALE_IN, (DELETION_COST, key), send, partial(self._sent, now, policy))
        return confirmed

    def _sent(self, now: float, policy: PolicyRecord, error: CallError | None) -> None:
        """After any other failure the pod is still as it was, and the next decision asks again."""
        if isinstance(error, ApiError) and error.status in (400, 403, 422):
            policy.marking_refused = Refusal(str(error), forgotten_at=now + _REFUSAL_LASTS_SECONDS)
            self._on_refusal(policy.key)


def _set_cost(pod: Key, cost: int | None, client: Client) -> None:
    live = client.get(PODS.path(*pod))
    if deletion_cost(live) in (None, REMOVE_FIRST):
        # The version makes sure that nobody has set a cost of their own since.
        annotations = {DELETION_COST: None if cost is None else str(cost)}
        metadata = {"resourceVersion": live["metadata"]["resourceVersion"], "annotations": annotations}
        client.patch(PODS.path(*pod), {"metadata": metadata})
