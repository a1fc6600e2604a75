"""Who wants each workload: policies and HPAs. Only one may have it."""

import itertools
import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.kube.records import Autoscaler, Resource
from seawall.kube.scale import Target


class _Identity(NamedTuple):
    """A workload, the same whichever API version reaches it."""

    namespace: str
    group: str
    kind: str
    name: str


class _Seniority(NamedTuple):
    """Of the Active policies for one workload, the lowest has it."""

    created: str
    stood_down: bool
    """Creation times are in whole seconds. Within one, the policy that already had the workload keeps it."""
    arrival: int


class Rivals:
    def __init__(self, policies: Mapping[Key, Resource[PolicySpec]]) -> None:
        self._policies = policies
        self._claims: dict[_Identity, dict[Key, _Seniority]] = {}
        self._arrivals = itertools.count()
        self._autoscaled: dict[_Identity, dict[Key, str]] = {}
        self._autoscaler_targets: dict[Key, _Identity] = {}

    def policies_for(self, target: Target) -> Collection[Key]:
        return self._claims.get(_identity(target), ())

    def rival(self, key: Key, target: Target) -> str | None:
        identity = _identity(target)
        if autoscalers := self._autoscaled.get(identity):
            return min(autoscalers.values())
        claims = self._claims[identity]
        if len(claims) == 1:
            return None
        first = min(filter(self._is_active, claims), key=claims.__getitem__, default=key)
        return None if first == key else f"ScalingPolicy {first[1]}"

    def claim(self, key: Key, target: Target) -> None:
        policy = self._policies[key]
        seniority = _Seniority(policy.created, "rival" in json.loads(policy.status), next(self._arrivals))
        self._claims.setdefault(_identity(target), {})[key] = seniority

    def release(self, key: Key, target: Target) -> None:
        claims = self._claims[_identity(target)]
        del claims[key]
        if not claims:
            del self._claims[_identity(target)]

    def note_autoscaler(self, key: Key, autoscaler: Autoscaler | None) -> set[Key]:
        """An HPA was made, changed or deleted. Gives the policies that this touches."""
        touched: set[Key] = set()
        if before := self._autoscaler_targets.pop(key, None):
            del self._autoscaled[before][key]
            if not self._autoscaled[before]:
                del self._autoscaled[before]
            touched.update(self._claims.get(before, ()))
        if autoscaler:
            identity = _Identity(namespace=key[0], group=autoscaler.group, kind=autoscaler.kind, name=autoscaler.name)
            self._autoscaler_targets[key] = identity
            self._autoscaled.setdefault(identity, {})[key] = autoscaler.description
            touched.update(self._claims.get(identity, ()))
        return touched

    def _is_active(self, key: Key) -> bool:
        spec = self._policies[key].spec
        return spec is not None and spec.mode == "Active"


def _identity(target: Target) -> _Identity:
    group = target.api_version.rpartition("/")[0]
    return _Identity(namespace=target.namespace, group=group, kind=target.kind, name=target.name)
