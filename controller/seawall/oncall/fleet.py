"""Every policy and Bulkhead of a namespace, or of the cluster, with the trouble first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from seawall.decision.outcome import Cause
from seawall.errors import InputError
from seawall.kube.client import ApiError, Client
from seawall.kube.kinds import POLICIES
from seawall.oncall.controllers import Controller, find_controllers, in_charge_of
from seawall.oncall.objects import Policy, Quota, list_quotas
from seawall.oncall.troubles import URGENCY, Trouble, troubles

_LIST_SECONDS = 60


class Entry(NamedTuple):
    policy: Policy
    troubles: Sequence[Trouble]


@dataclass(frozen=True, kw_only=True)
class Fleet:
    namespace: str
    """Empty for all."""
    entries: Sequence[Entry]
    quotas: Sequence[Quota]
    warnings: Sequence[str]
    """What is wrong with a controller, and so with all of its policies."""


def read_fleet(client: Client, namespace: str, now: float) -> Fleet:
    try:
        # Version 0 is served from the API server's cache, which spares etcd a read of every policy.
        listed = client.get(POLICIES.path(namespace), {"resourceVersion": "0"}, timeout=_LIST_SECONDS)
    except ApiError as error:
        if error.status == 404:
            raise InputError("Seawall's CRDs are not installed in this cluster") from None
        raise
    policies = [Policy(raw) for raw in listed["items"]]
    controllers = find_controllers(client, namespace or client.namespace)
    return assess(namespace, policies, list_quotas(client, namespace), controllers, now)


def assess(
    namespace: str, policies: Sequence[Policy], quotas: Sequence[Quota], controllers: Sequence[Controller], now: float
) -> Fleet:
    entries = [Entry(policy, troubles(policy, now)) for policy in policies]
    return Fleet(
        namespace=namespace,
        entries=sorted(entries, key=_worst_first),
        quotas=sorted(quotas, key=lambda quota: (not quota.problems, -(quota.status.wanted or 0) / quota.capacity)),
        warnings=list(_warnings(policies, controllers, now)),
    )


def _worst_first(entry: Entry) -> tuple[bool, float, tuple[str, str]]:
    """What a policy only observes is not Seawall's to mend, so it comes after the trouble of those that scale."""
    policy = entry.policy
    scales = not policy.observes and not policy.status.rival
    return not (entry.troubles and scales), URGENCY[entry.troubles[0].state] if entry.troubles else inf, policy.key


def _warnings(policies: Sequence[Policy], controllers: Sequence[Controller], now: float) -> Iterator[str]:
    in_charge = (in_charge_of(namespace, controllers) for namespace in sorted({each.key[0] for each in policies}))
    yield from dict.fromkeys(each.silence(now) for each in in_charge if each and not each.is_alive(now))
    if paused := sum(policy.status.limit == Cause.PAUSED for policy in policies):
        yield f"Scaling is paused for {paused} of them. End the pause with: seawall resume"
