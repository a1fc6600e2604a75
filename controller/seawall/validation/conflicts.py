"""What is wrong between resources, each of which may be valid alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from seawall.api.base import Metadata
from seawall.api.bulkhead import Bulkhead
from seawall.api.policy import PolicySpec, ScaleTargetRef
from seawall.errors import InputError
from seawall.files.checking import closest
from seawall.files.documents import Document

_AUTOSCALERS = ("HorizontalPodAutoscaler", "ScaledObject")
_TARGET = ("spec", "scaleTargetRef")


@dataclass(frozen=True)
class _Claim:
    """A policy's hold on its target. It is read from the document, so that an error elsewhere hides no conflict."""

    document: Document
    metadata: Metadata
    target: ScaleTargetRef

    @property
    def active(self) -> bool:
        return bool(self.document.data["spec"].get("mode") != "Observe")

    @property
    def floor(self) -> int:
        floor = self.document.data["spec"].get("minReplicas", PolicySpec.model_fields["min_replicas"].default)
        return floor if isinstance(floor, int) else 0

    def __str__(self) -> str:
        return f"the policy {self.metadata.name} ({_place(self.document)})"


class Conflicts:
    def __init__(self, ours: Iterable[Document], bulkheads: Iterable[tuple[Bulkhead, Document]]) -> None:
        self.errors: list[InputError] = []
        self.warnings: list[InputError] = []
        self._names: dict[tuple[str, str, str], Document] = {}
        self._claims: dict[tuple[str, str, str], dict[str, list[_Claim]]] = defaultdict(dict)
        self._floors: dict[str, dict[str, int]] = defaultdict(dict)
        for document in ours:
            # What cannot be read here has been reported with the document's own errors.
            with suppress(ValidationError):
                self._add(document)
        for bulkhead, document in bulkheads:
            self._check_members(bulkhead, document)

    def _add(self, document: Document) -> None:
        kind, metadata = str(document.data.get("kind")), Metadata.model_validate(document.data.get("metadata"))
        namespace, name = metadata.key
        first = self._names.setdefault((kind, namespace, name), document)
        if first is not document:
            cause = f"the {kind} {namespace}/{name} is already defined at {_place(first)}"
            self.errors.append(document.error(("metadata", "name"), cause))
        elif kind == "ScalingPolicy":
            claim = _Claim(document, metadata, ScaleTargetRef.model_validate(_at(document.data, *_TARGET)))
            self._floors[namespace][name] = claim.floor
            if claim.active:
                self._claim(claim, namespace)

    def _claim(self, claim: _Claim, namespace: str) -> None:
        claims = self._claims[claim.target.identity].setdefault(namespace, [])
        if claims:
            cause = (
                f"the policy {claim.metadata.name} and {claims[0]} have the same target, "
                f"{claim.target.kind} {claim.target.name}; put all its signals in one policy"
            )
            self.errors.append(claim.document.error(_TARGET, cause))
        claims.append(claim)

    def _check_members(self, bulkhead: Bulkhead, document: Document) -> None:
        namespace, _ = bulkhead.metadata.key
        floors = self._floors[namespace]
        if problem := bulkhead.spec.floors_problem(floors):
            self.errors.append(document.error(("spec", "capacity"), problem))
        members = [member.policy for member in bulkhead.spec.members]
        for index, policy in enumerate(members):
            if policy not in floors:
                meant = closest(policy, floors.keys() - members) if len(self.warnings) < 50 else None
                cause = f"no policy {namespace}/{policy} is in these files, so its floor was not counted"
                cause += f"; did you mean {meant}?" if meant else ""
                self.warnings.append(document.error(("spec", "members", index, "policy"), cause))

    def compare_with(self, others: Iterable[Document]) -> None:
        """Warn of other objects in the tree that would fight an active policy for its target."""
        for document in others:
            data = document.data
            kind, name = _at(data, "kind"), _at(data, "metadata", "name")
            if kind in _AUTOSCALERS:
                for claim in self._claims_on(_at(data, *_TARGET), document):
                    cause = f"the {kind} {name} has the same target as {claim}, which stands down until it is removed"
                    self.warnings.append(document.error(_TARGET, cause))
            elif _at(data, "spec", "replicas") is not None:
                for claim in self._claims_on(
                    {"apiVersion": data.get("apiVersion"), "kind": kind, "name": name}, document
                ):
                    cause = (
                        f"every apply resets the count that {claim} sets; remove replicas once the policy has "
                        "scaled the workload, or have your GitOps tool ignore it"
                    )
                    self.warnings.append(document.error(("spec", "replicas"), cause))

    def _claims_on(self, reference: Any, document: Document) -> Iterator[_Claim]:
        try:
            identity = ScaleTargetRef.model_validate(reference, extra="ignore").identity
        except ValidationError:
            return
        namespace = _at(document.data, "metadata", "namespace")
        for claims in self._claims.get(identity, {}).values():
            # Where a file names no namespace, Kustomize or kubectl supplies it.
            if namespace is None or claims[0].metadata.namespace in (None, namespace):
                yield claims[0]


def _place(document: Document) -> str:
    return f"{document.source}:{document.first_line}"


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
