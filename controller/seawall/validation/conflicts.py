"""What is wrong between objects that are applied together, each of which may be valid alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seawall.api.base import Metadata
from seawall.api.bulkhead import CLUSTER_SCOPE, BulkheadSpec, ClusterBulkheadSpec
from seawall.api.policy import PolicySpec, ScaleTargetRef
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.spelling import did_you_mean

_AUTOSCALERS = ("HorizontalPodAutoscaler", "ScaledObject")
_TARGET = ("spec", "scaleTargetRef")
_MAX_SUGGESTIONS = 50


@dataclass(frozen=True)
class _Claim:
    """A policy's hold on its target. It is read from the document, so that an error elsewhere hides no conflict."""

    document: Document
    name: str
    namespace: str | None
    target: ScaleTargetRef

    @property
    def active(self) -> bool:
        return bool(self.document.data["spec"].get("mode") != "Observe")

    @property
    def floor(self) -> int:
        floor = self.document.data["spec"].get("minReplicas", PolicySpec.model_fields["min_replicas"].default)
        return min(floor, 2**31) if isinstance(floor, int) else 0

    def __str__(self) -> str:
        return f"the policy {self.name} ({_place(self.document)})"


class Conflicts:
    """Add Seawall's resources, then the other objects, then check the Bulkheads.

    `namespace` is the one that a kustomization imposes. Unless `one_cluster`, a name that recurs in another folder is
    taken for another environment's copy.
    """

    def __init__(self, *, one_cluster: bool) -> None:
        self.errors: list[InputError] = []
        self.warnings: list[InputError] = []
        self.floors: dict[Key, int] = {}
        """Each policy's minReplicas."""
        self._one_cluster = one_cluster
        self._names: dict[tuple[str, str, str], Document] = {}
        self._claims: dict[tuple[str, str, str], dict[str, _Claim]] = defaultdict(dict)
        self._targets: dict[int, tuple[Document, list[Document]]] = {}
        self._bulkheads: list[tuple[Key, Document]] = []

    def add_ours(self, document: Document, namespace: str | None) -> None:
        # What cannot be read here has been reported with the document's own errors.
        with suppress(ValidationError):
            kind, metadata = str(document.data.get("kind")), Metadata.model_validate(document.data.get("metadata"))
            namespace = namespace or metadata.namespace
            key = CLUSTER_SCOPE if kind == "ClusterBulkhead" else namespace or "default", metadata.name
            first = self._names.setdefault((kind, *key), document)
            if first is not document:
                self._defined_twice(f"the {kind} {'/'.join(filter(None, key))}", first, document)
            elif kind == "ScalingPolicy":
                target = ScaleTargetRef.model_validate(_at(document.data, *_TARGET))
                self._claim(_Claim(document, metadata.name, namespace, target))
            elif kind in ("Bulkhead", "ClusterBulkhead"):
                self._bulkheads.append((key, document))

    def _defined_twice(self, what: str, first: Document, document: Document) -> None:
        cause = f"{what} is already defined at {_place(first)}"
        if self._one_cluster or Path(first.source).parent == Path(document.source).parent:
            self.errors.append(document.error(("metadata", "name"), cause))
        else:
            cause += "; if the folders are for different clusters, check each by itself"
            self.warnings.append(document.error(("metadata", "name"), cause))

    def _claim(self, claim: _Claim) -> None:
        namespace, claims = claim.namespace or "default", self._claims[claim.target.identity]
        self.floors[namespace, claim.name] = claim.floor
        first = claims.setdefault(namespace, claim)
        if first is claim:
            return
        cause = f"the policy {claim.name} and {first} have the same target, {claim.target.kind} {claim.target.name}"
        if claim.active and first.active:
            self.errors.append(claim.document.error(_TARGET, f"{cause}; put all its signals in one policy"))
        else:
            self.warnings.append(claim.document.error(_TARGET, f"{cause}; only one of them may be Active"))
            claims[namespace] = claim if claim.active else first

    def add_other(self, document: Document, namespace: str | None) -> None:
        """Warn if the object would fight a policy for its target."""
        data = document.data
        kind, name = _at(data, "kind"), _at(data, "metadata", "name")
        namespace = namespace or _at(data, "metadata", "namespace")
        if kind in _AUTOSCALERS:
            for claim in self._claims_on(_at(data, *_TARGET), namespace):
                if claim.active:
                    cause = f"the {kind} {name} has the same target as {claim}, which stands down until it is removed"
                    self.warnings.append(document.error(_TARGET, cause))
            return
        for claim in self._claims_on({"apiVersion": data.get("apiVersion"), "kind": kind, "name": name}, namespace):
            self._targets.setdefault(id(claim), (claim.document, []))[1].append(document)
            if _at(data, "spec", "replicas") is not None:
                cause = (
                    f"every apply resets the count that {claim} sets; remove replicas once the policy has "
                    "scaled the workload, or have your GitOps tool ignore it"
                )
                self.warnings.append(document.error(("spec", "replicas"), cause))

    def _claims_on(self, reference: Any, namespace: Any) -> Iterator[_Claim]:
        try:
            claims = self._claims.get(ScaleTargetRef.model_validate(reference, extra="ignore").identity, {})
        except ValidationError:
            return
        # Where a file names no namespace, kubectl or the GitOps tool supplies it.
        if namespace is None:
            yield from list(claims.values())[:1]
        elif str(namespace) in claims:
            yield claims[str(namespace)]
        elif "default" in claims and claims["default"].namespace is None:
            yield claims["default"]

    def targets(self) -> Iterable[tuple[Document, list[Document]]]:
        """Each policy whose workload is here, with the documents that define or patch that."""
        return self._targets.values()

    def check_bulkheads(self, floors_elsewhere: Mapping[Key, int]) -> None:
        """`floors_elsewhere` are those of policies that are applied apart from these. A ClusterBulkhead counts them."""
        for key, document in self._bulkheads:
            in_cluster = key[0] == CLUSTER_SCOPE
            floors = {**floors_elsewhere, **self.floors} if in_cluster else self.floors
            with suppress(ValidationError):
                spec = (ClusterBulkheadSpec if in_cluster else BulkheadSpec).model_validate(document.data.get("spec"))
                self._check_members(spec, key, floors, document)

    def _check_members(self, spec: BulkheadSpec, key: Key, floors: Mapping[Key, int], document: Document) -> None:
        members = spec.member_keys(key)
        if problem := spec.floors_problem({member.label: floors.get(each, 0) for each, member in members.items()}):
            self.errors.append(document.error(("spec", "capacity"), problem))
        for index, (namespace, policy) in enumerate(members):
            if (namespace, policy) not in floors and ("ScalingPolicy", namespace, policy) not in self._names:
                cause = f"no policy {namespace}/{policy} is in these files, so its floor was not counted"
                if len(self.warnings) < _MAX_SUGGESTIONS:
                    cause += did_you_mean(policy, (name for at, name in floors.keys() - members if at == namespace))
                self.warnings.append(document.error(("spec", "members", index, "policy"), cause))


def _place(document: Document) -> str:
    return f"{document.source}:{document.first_line}"


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
