"""The cluster as the caches show it, indexed by policy. A standby keeps it up to date too, to take over at once."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from seawall.api import names
from seawall.api.bulkhead import BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.kube import kinds, records
from seawall.kube.cache import Cache, Watching
from seawall.kube.pods import Pods
from seawall.kube.records import Invalid, Quota, Resource
from seawall.kube.scale import Scalable, Target
from seawall.kube.selectors import SelectorIndex
from seawall.kube.targets import Targets

_Identity = tuple[str, str, str, str]
"""A workload's namespace, group, kind and name: the same whichever API version reaches it."""


class Wait(NamedTuple):
    """What the controller needs before it can start."""

    what: str
    routine: bool = False
    """It ends by itself in a moment, so it is no news."""


class _Seniority(NamedTuple):
    """Of the Active policies for one target, the lowest has it."""

    created: str
    stood_down: bool
    """Creation times are in whole seconds. Within one, the policy that already had the target keeps it."""
    arrival: int


@dataclass
class Changes:
    specs: set[Key] = field(default_factory=set)
    """Policies that were made, edited or deleted."""
    surroundings: set[Key] = field(default_factory=set)
    """Policies for which anything else that a decision depends on may have changed."""
    statuses: set[Key] = field(default_factory=set)
    bulkheads: set[Key] = field(default_factory=set)
    config_maps: set[Key] = field(default_factory=set)
    quotas: set[str] = field(default_factory=set)
    """Namespaces in which a ResourceQuota, or what is left of it, changed."""


class Cluster:
    def __init__(self, watching: Watching, lease_namespace: str) -> None:
        self._namespaces, self._pause_key = watching.namespaces, (lease_namespace, names.PAUSE_CONFIG_MAP)
        self._policies = Cache(watching, kinds.POLICIES, records.slim_policy)
        self._bulkheads = Cache(watching, kinds.BULKHEADS, records.slim_bulkhead)
        self._autoscalers = Cache(watching, kinds.HPAS, records.slim_autoscaler)
        self._budgets = Cache(watching, kinds.BUDGETS, records.slim_budget)
        self._quotas = Cache(watching, kinds.QUOTAS, records.slim_quota)
        self._pause = Cache(
            replace(watching, namespaces=[lease_namespace]),
            kinds.CONFIG_MAPS,
            records.slim_config_map,
            {"fieldSelector": f"metadata.name={names.PAUSE_CONFIG_MAP}"},
        )
        ours = {"labelSelector": f"{names.MANAGED_BY_LABEL}={names.FIELD_MANAGER},{names.POLICY_LABEL}"}
        self.config_maps = Cache(watching, kinds.CONFIG_MAPS, records.slim_config_map, ours)
        self.targets, self.pods = Targets(watching), Pods(watching)

        self.policies: dict[Key, Resource[PolicySpec]] = {}
        self.bulkheads: dict[Key, Resource[BulkheadSpec]] = {}
        self.paused: str | None = None
        self.synced = False
        """The policies have been read, and everything that guards a write has been read or refused."""
        self._target_of: dict[Key, Target] = {}
        self._claims: dict[_Identity, dict[Key, _Seniority]] = {}
        self._arrivals = itertools.count()
        self._autoscaled: dict[_Identity, dict[Key, str]] = {}
        self._autoscaler_targets: dict[Key, _Identity] = {}
        self._budget_index: SelectorIndex[Key] = SelectorIndex()
        self._quotas_in: dict[str, dict[str, Quota]] = {}
        self._refused: tuple[tuple[str, str], ...] = ()

    def start(self) -> None:
        for cache in (self._policies, *self._guards(), self._quotas, self._pause, self.config_maps):
            cache.start()

    def refresh(self) -> Changes:
        """Take in what the watches have seen since the last call."""
        # Asked first, so that whatever made the answer true is among the changes taken below.
        self.synced = self.synced or self.waiting_for() is None
        changes = Changes(config_maps=set(self.config_maps.changes()))
        if not self.synced:
            return changes
        for key, policy in self._policies.changes().items():
            self._note_policy(key, policy, changes)
        for key, bulkhead in self._bulkheads.changes().items():
            changes.bulkheads.add(key)
            if bulkhead:
                self.bulkheads[key] = bulkhead
            else:
                self.bulkheads.pop(key, None)
        for key, autoscaler in self._autoscalers.changes().items():
            self._note_autoscaler(key, autoscaler, changes)
        for target in self.targets.changes():
            changes.surroundings.update(self._claims.get(_identity(target), ()))
        changes.surroundings |= self.pods.changes()
        self._note_namespace_wide(changes)
        return changes

    def everything(self) -> Changes:
        """The changes that bring a new leader up to date."""
        return Changes(set(self.policies), bulkheads=set(self.bulkheads), config_maps=set(self.config_maps.keys()))

    def lacks_policy(self, key: Key) -> bool:
        """Whether it is certain that there is no such policy."""
        return self._policies.listed(key[0]) and self._policies.get(key) is None

    @property
    def policies_current(self) -> bool:
        return all(self._policies.current(where) or self._policies.refusal(where) for where in self._namespaces)

    def target(self, key: Key) -> Target:
        return self._target_of[key]

    def rival(self, key: Key) -> str | None:
        """The HPA or the older Active policy that has this policy's target."""
        identity = _identity(self._target_of[key])
        if autoscalers := self._autoscaled.get(identity):
            return min(autoscalers.values())
        claims = self._claims[identity]
        if len(claims) == 1:
            return None
        first = min(filter(self._is_active, claims), key=claims.__getitem__, default=key)
        return None if first == key else f"ScalingPolicy {first[1]}"

    def disruption_floor(self, namespace: str, workload: Scalable) -> tuple[int, str]:
        """The highest minAvailable among the PodDisruptionBudgets that match, and whose it is."""
        keys = self._budget_index.matching(namespace, dict(workload.pod_labels))
        return max(((b.min_available, key[1]) for key in keys if (b := self._budgets.get(key))), default=(0, ""))

    def quotas(self, namespace: str) -> dict[str, Quota]:
        return self._quotas_in.get(namespace, {})

    def current(self, key: Key) -> bool:
        """Whether nothing that could forbid a scale-in of this policy's target is out of date or unseen."""
        home = self._pause_key[0]
        return (
            self._policies.current(key[0])
            and self.targets.current(self._target_of[key])
            and all(cache.current(key[0]) for cache in self._guards())
            and (self._pause.current(home) or self._pause.refusal(home) is not None)
        )

    def waiting_for(self) -> Wait | None:
        """What must still be read before anything may be scaled. A namespace that is refused holds up no other."""
        refusals = [cache.refusal(self._namespaces[0]) for cache in (self._policies, self._bulkheads)]
        if any(refusal and refusal.status == 404 for refusal in refusals):
            return Wait("the CRDs: seawall crds | kubectl apply --server-side -f -")
        if all(self._policies.refusal(namespace) for namespace in self._namespaces):
            return Wait(f"a right: {refusals[0]}")
        needed = (self._policies, *self._guards(), self.config_maps)
        watched = [(cache, namespace) for cache in needed for namespace in self._namespaces]
        for cache, namespace in (*watched, (self._pause, self._pause_key[0])):
            if not cache.listed(namespace) and not cache.refusal(namespace):
                return Wait(f"the list of {cache.kind.plural}", routine=True)
        return None

    def unseen(self, namespace: str) -> list[str]:
        """What cannot be done in a namespace, for want of a right."""
        return [loss for where, loss in self._refused if where in ("", namespace)]

    def watches(self) -> Iterator[tuple[str, bool]]:
        """Each kind that is being watched, and whether its cache is up to date."""
        others: tuple[Cache[Any], ...] = (self._quotas, self.config_maps, self.pods.cache, *self.targets.caches())
        for cache in (self._policies, *self._guards(), *others):
            if cache.started:
                yield cache.kind.plural, all(map(cache.current, self._namespaces))

    def _guards(self) -> tuple[Cache[Any], ...]:
        return self._bulkheads, self._autoscalers, self._budgets

    def _is_active(self, key: Key) -> bool:
        spec = self.policies[key].spec
        return isinstance(spec, PolicySpec) and spec.mode == "Active"

    def _note_policy(self, key: Key, policy: Resource[PolicySpec] | None, changes: Changes) -> None:
        before = self.policies.pop(key, None)
        if policy:
            self.policies[key] = policy
        if before and policy and (before.uid, before.generation) == (policy.uid, policy.generation):
            changes.statuses.add(key)
            if before.pin != policy.pin:
                changes.surroundings.add(key)
            return
        changes.specs.add(key)
        target = _target(key, policy) if policy else None
        if before and policy and (before.uid, self._target_of[key]) == (policy.uid, target):
            changes.surroundings.update(self._claims[_identity(self._target_of[key])])
            return
        if before:
            self._release(key, changes)
        if policy and target:
            self._claim(key, policy, target, changes)

    def _claim(self, key: Key, policy: Resource[PolicySpec], target: Target, changes: Changes) -> None:
        claims = self._claims.setdefault(_identity(target), {})
        if all(self._target_of[other] != target for other in claims):
            self.targets.want(target)
        self._target_of[key] = target
        claims[key] = _Seniority(policy.created, "rival" in json.loads(policy.status), next(self._arrivals))
        changes.surroundings.update(claims)

    def _release(self, key: Key, changes: Changes) -> None:
        target = self._target_of.pop(key)
        claims = self._claims[_identity(target)]
        del claims[key]
        changes.surroundings.update(claims)
        if all(self._target_of[other] != target for other in claims):
            self.targets.drop(target)
        if not claims:
            del self._claims[_identity(target)]

    def _note_autoscaler(self, key: Key, autoscaler: records.Autoscaler | None, changes: Changes) -> None:
        if before := self._autoscaler_targets.pop(key, None):
            del self._autoscaled[before][key]
            if not self._autoscaled[before]:
                del self._autoscaled[before]
            changes.surroundings.update(self._claims.get(before, ()))
        if autoscaler:
            identity = self._autoscaler_targets[key] = (key[0], autoscaler.group, autoscaler.kind, autoscaler.name)
            self._autoscaled.setdefault(identity, {})[key] = autoscaler.description
            changes.surroundings.update(self._claims.get(identity, ()))

    def _note_namespace_wide(self, changes: Changes) -> None:
        for (namespace, name), quota in self._quotas.changes().items():
            changes.quotas.add(namespace)
            quotas = self._quotas_in.pop(namespace, {})
            quotas.pop(name, None)
            if quotas := quotas | ({name: quota} if quota else {}):
                self._quotas_in[namespace] = quotas
        budgets = self._budgets.changes()
        for key, budget in budgets.items():
            if budget:
                self._budget_index.set(key, key[0], budget.selector)
            else:
                self._budget_index.remove(key)
        if namespaces := {namespace for namespace, _ in budgets}:
            changes.surroundings.update(key for key in self.policies if key[0] in namespaces)

        paused = None
        if pause := self._pause.get(self._pause_key):
            why = pause.data.get("reason", "")[:200] or "no reason given"
            paused = f"{why}; end it with `seawall resume -n {self._pause_key[0]}`"
        refused = tuple(self._refusals())
        if (paused, refused) != (self.paused, self._refused):
            self.paused, self._refused = paused, refused
            changes.surroundings.update(self.policies)

    def _refusals(self) -> Iterator[tuple[str, str]]:
        losses: list[tuple[Cache[Any], str]] = [
            (self._bulkheads, "Bulkheads are not enforced, and nothing is scaled in"),
            (self._autoscalers, "a rival HPA is not noticed, and nothing is scaled in"),
            (self._budgets, "nothing is scaled in"),
            (self._quotas, "a full ResourceQuota may go unreported"),
            (self.pods.cache, "Bulkheads and breakers do not see single pods, and pods are not told of flag changes"),
            *((cache, "those cannot be scaled") for cache in self.targets.caches()),
        ]
        for cache, loss in losses:
            for namespace in filter(cache.refusal, self._namespaces):
                yield namespace, f"cannot watch {cache.kind.plural}, so {loss}"
        if self._pause.refusal(self._pause_key[0]):
            yield "", f"cannot watch configmaps in {self._pause_key[0]}, so `seawall pause` has no effect"


def _target(key: Key, policy: Resource[PolicySpec]) -> Target:
    if isinstance(policy.spec, Invalid):
        given = policy.spec.spec.get("scaleTargetRef") or {}
        return Target(
            key[0], given.get("apiVersion", "apps/v1"), given.get("kind", "Deployment"), given.get("name", "")
        )
    reference = policy.spec.scale_target_ref
    return Target(key[0], reference.api_version, reference.kind, reference.name)


def _identity(target: Target) -> _Identity:
    return target.namespace, target.api_version.rpartition("/")[0], target.kind, target.name
