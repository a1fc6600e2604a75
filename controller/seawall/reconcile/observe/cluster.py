"""The cluster as the caches show it, indexed by policy. A standby keeps it up to date too, to take over at once."""

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import structlog

from seawall.api import names
from seawall.api.bulkhead import CLUSTER_SCOPE, BulkheadSpec
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.kube import kinds, records
from seawall.kube.cache import Cache, Watching
from seawall.kube.lease import Shard
from seawall.kube.pods import Pods
from seawall.kube.records import Resource
from seawall.kube.scale import Target
from seawall.kube.targets import Targets
from seawall.reconcile.faults import contained
from seawall.reconcile.observe.departed import DepartedMembers
from seawall.reconcile.observe.limits import DisruptionBudgets, ResourceQuotas
from seawall.reconcile.observe.overlap import Overlap
from seawall.reconcile.observe.rivals import Rivals

log = structlog.get_logger()

_NO_CLUSTER_BULKHEADS = "cannot watch clusterbulkheads, so they do not limit this controller's workloads"


class Wait(NamedTuple):
    """What the controller needs before it can start."""

    what: str
    routine: bool = False
    """It ends by itself in a moment, so it is no news."""


@dataclass(kw_only=True)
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
    """The policies and Bulkheads of a namespace that is left to another controller are not in it."""

    def __init__(self, watching: Watching, shard: Shard) -> None:
        self.shard = shard
        self._namespaces, self._pause_key = watching.namespaces, (shard.home, names.PAUSE_CONFIG_MAP)
        self._policies = Cache(watching, kinds.POLICIES, records.slim_policy)
        self._bulkheads = Cache(watching, kinds.BULKHEADS, records.slim_bulkhead)
        self._cluster_bulkheads = Cache(
            replace(watching, namespaces=[CLUSTER_SCOPE]), kinds.CLUSTER_BULKHEADS, records.slim_bulkhead, optional=True
        )
        self._autoscalers = Cache(watching, kinds.HPAS, records.slim_autoscaler)
        self._pause = Cache(
            replace(watching, namespaces=[shard.home]),
            kinds.CONFIG_MAPS,
            records.slim_config_map,
            {"fieldSelector": f"metadata.name={names.PAUSE_CONFIG_MAP}"},
        )
        ours = {"labelSelector": f"{names.MANAGED_BY_LABEL}={names.FIELD_MANAGER},{names.POLICY_LABEL}"}
        self.config_maps = Cache(watching, kinds.CONFIG_MAPS, records.slim_config_map, ours)
        self.targets, self.pods = Targets(watching), Pods(watching)
        self.budgets, self.quotas = DisruptionBudgets(watching), ResourceQuotas(watching)

        self.policies: dict[Key, Resource[PolicySpec]] = {}
        self.bulkheads: dict[Key, Resource[BulkheadSpec]] = {}
        """ClusterBulkheads too."""
        self.departed = DepartedMembers(self.targets, self.lacks_policy)
        self.paused: str | None = None
        self.synced = False
        """The policies have been read, and everything that guards a write has been read or refused."""
        self._target_of: dict[Key, Target] = {}
        self._rivals, self._overlap = Rivals(self.policies), Overlap(shard)
        self._listed: set[str] = set()
        """The watched namespaces whose policies have been read."""
        self._cluster_bulkheads_forbidden = False
        self._refused: tuple[tuple[str, str], ...] = ()

    def start(self) -> None:
        for cache in (
            self._policies,
            *self._guards(),
            self._cluster_bulkheads,
            self.quotas.cache,
            self._pause,
            self.config_maps,
        ):
            cache.start()

    def refresh(self, peers: Set[Shard] = frozenset()) -> Changes:
        """Take in what the watches have seen since the last call. `peers` are the other controllers that are alive."""
        # Asked first, so that whatever made the answer true is among the changes taken below.
        self.synced = self.synced or self.waiting_for() is None
        changes = Changes(config_maps=set(self.config_maps.changes()))
        if not self.synced:
            return changes
        self._note_resources(peers, changes)
        for key, autoscaler in self._autoscalers.changes().items():
            changes.surroundings |= self._rivals.note_autoscaler(key, autoscaler)
        for target in self.targets.changes():
            changes.surroundings.update(self._rivals.policies_for(target))
        changes.surroundings |= self.pods.changes()
        changes.quotas |= self.quotas.changes()
        if namespaces := self.budgets.changes():
            changes.surroundings.update(key for key in self.policies if key[0] in namespaces)
        self._note_pause_and_rights(changes)
        return changes

    def everything(self) -> Changes:
        """The changes that bring a new leader up to date."""
        return Changes(
            specs=set(self.policies), bulkheads=set(self.bulkheads), config_maps=set(self.config_maps.keys())
        )

    def sees(self, namespace: str) -> bool:
        """Whether this controller has the namespace, and has read its policies."""
        return ("" in self._listed or namespace in self._listed) and not self._overlap.is_ceded(namespace)

    def lacks_policy(self, key: Key) -> bool:
        """Whether it is certain that there is no such policy."""
        return self.sees(key[0]) and key not in self.policies

    @property
    def policies_current(self) -> bool:
        return all(self._policies.current(where) or self._policies.refusal(where) for where in self._namespaces)

    def target(self, key: Key) -> Target:
        return self._target_of[key]

    def rival(self, key: Key) -> str | None:
        """The HPA or the older Active policy that has this policy's target."""
        return self._rivals.rival(key, self._target_of[key])

    def policies_for(self, target: Target) -> Collection[Key]:
        return self._rivals.policies_for(target)

    def current(self, key: Key) -> bool:
        """Whether nothing that could forbid a scale-in of this policy's target is out of date or unseen."""
        home = self.shard.home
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
        for cache, namespace in (*watched, (self._cluster_bulkheads, CLUSTER_SCOPE), (self._pause, self.shard.home)):
            if not cache.listed(namespace) and not cache.refusal(namespace):
                return Wait(f"the list of {cache.kind.plural}", routine=True)
        return None

    def rights_missing(self, namespace: str) -> list[str]:
        """What cannot be done in a namespace, for want of a right."""
        return [loss for where, loss in self._refused if where in ("", namespace)]

    def watches(self) -> Iterator[tuple[str, bool]]:
        """Each kind that is being watched, and whether its cache is up to date."""
        others: tuple[Cache[Any], ...] = (self.quotas.cache, self.config_maps, self.pods.cache)
        for cache in (self._policies, *self._guards(), *others, *self.targets.caches()):
            if cache.started:
                yield cache.kind.plural, all(map(cache.current, self._namespaces))
        if not self._cluster_bulkheads.refusal(CLUSTER_SCOPE):
            yield self._cluster_bulkheads.kind.plural, self._cluster_bulkheads.current(CLUSTER_SCOPE)

    def _guards(self) -> tuple[Cache[Any], ...]:
        """The caches, other than policies and targets, of what can forbid a scale-in."""
        return self._bulkheads, self._autoscalers, self.budgets.cache

    def _note_resources(self, peers: Set[Shard], changes: Changes) -> None:
        listed = set(filter(self._policies.listed, self._namespaces))
        policies, bulkheads = self._policies.changes(), self._bulkheads.changes()
        for (namespace, _), resource in (*policies.items(), *bulkheads.items()):
            self._overlap.note(namespace, resource.controller if resource else "")
        handed_over = self._overlap.settle(peers)
        if reach_changed := bool(handed_over) or listed != self._listed:
            self._listed = listed
            policies |= self._policies.records_in(handed_over)
            bulkheads |= self._bulkheads.records_in(handed_over) | self._cluster_bulkheads.records_in({CLUSTER_SCOPE})
            changes.config_maps.update(self.config_maps.keys())
        bulkheads |= self._cluster_bulkheads.changes()

        deleted = {
            key: self._target_of[key] for key, policy in policies.items() if not policy and key in self._target_of
        }
        for key, policy in policies.items():
            with contained("taking in a policy", key):
                self._note_policy(key, None if self._overlap.is_ceded(key[0]) else policy, changes)
        edited = False
        for key, bulkhead in bulkheads.items():
            before = self.bulkheads.pop(key, None)
            if bulkhead and not self._overlap.is_ceded(key[0]):
                self.bulkheads[key] = bulkhead
            edited = edited or not (before and bulkhead and before.spec is bulkhead.spec)
            changes.bulkheads.add(key)
        if reach_changed or edited or deleted or not changes.specs.isdisjoint(self.departed):
            with contained("looking for deleted members"):
                self.departed.find(self.bulkheads, deleted)

    def _note_policy(self, key: Key, policy: Resource[PolicySpec] | None, changes: Changes) -> None:
        target = _target(key, policy) if policy else None
        before, old_target = self.policies.pop(key, None), self._target_of.pop(key, None)
        if policy and target:
            self.policies[key], self._target_of[key] = policy, target
        same_object = before and policy and before.uid == policy.uid
        if before and policy and same_object and (before.generation, before.spec) == (policy.generation, policy.spec):
            changes.statuses.add(key)
            if before.pin != policy.pin:
                changes.surroundings.add(key)
            return
        changes.specs.add(key)
        if old_target and not (same_object and target == old_target):
            self._rivals.release(key, old_target)
            self.targets.drop(old_target)
        if target and not (same_object and target == old_target):
            self._rivals.claim(key, target)
            self.targets.want(target)
        for each in filter(None, (old_target, target)):
            changes.surroundings.update(self._rivals.policies_for(each))

    def _note_pause_and_rights(self, changes: Changes) -> None:
        paused = None
        if pause := self._pause.get(self._pause_key):
            why = pause.data.get("reason", "")[:200] or "no reason given"
            paused = f"{why}; end it with `seawall resume -n {self.shard.home}`"
        refusal = self._cluster_bulkheads.refusal(CLUSTER_SCOPE)
        forbidden = refusal is not None and refusal.status == 403
        if forbidden and not self._cluster_bulkheads_forbidden:
            log.warning(_NO_CLUSTER_BULKHEADS)
        self._cluster_bulkheads_forbidden = forbidden
        refused = tuple(self._refusals())
        if (paused, refused) != (self.paused, self._refused):
            self.paused, self._refused = paused, refused
            changes.surroundings.update(self.policies)

    def _refusals(self) -> Iterator[tuple[str, str]]:
        losses: list[tuple[Cache[Any], str]] = [
            (self._bulkheads, "Bulkheads are not enforced, and nothing is scaled in"),
            (self._autoscalers, "a rival HPA is not noticed, and nothing is scaled in"),
            (self.budgets.cache, "nothing is scaled in"),
            (self.quotas.cache, "a full ResourceQuota may go unreported"),
            (
                self.pods.cache,
                "Bulkheads, breakers and busyPodsQuery do not see pods, and none is told of flag changes",
            ),
            *((cache, "those cannot be scaled") for cache in self.targets.caches()),
        ]
        for cache, loss in losses:
            for namespace in filter(cache.refusal, self._namespaces):
                yield namespace, f"cannot watch {cache.kind.plural}, so {loss}"
        # A team's own release has no cluster-wide right by design, so there this is no fault of each policy.
        if self._cluster_bulkheads_forbidden and not self.shard.namespaces:
            yield "", _NO_CLUSTER_BULKHEADS
        if self._pause.refusal(self.shard.home):
            yield "", f"cannot watch configmaps in {self.shard.home}, so `seawall pause` has no effect"


def _target(key: Key, policy: Resource[PolicySpec]) -> Target:
    if policy.spec:
        return Target.of(key[0], policy.spec.scale_target_ref)
    given = (policy.invalid.spec.get("scaleTargetRef") if policy.invalid else None) or {}
    return Target(key[0], given.get("apiVersion", "apps/v1"), given.get("kind", "Deployment"), given.get("name", ""))
