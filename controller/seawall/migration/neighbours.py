"""What the other objects in the same files say about an autoscaler's target."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from seawall.files.documents import Document
from seawall.migration.fields import Field
from seawall.migration.workload import Workload

_PRIMARY = "-primary"


class Neighbours:
    def __init__(self, documents: Iterable[Document], default_namespace: str) -> None:
        self._manifests: dict[tuple[str, str, str], Any] = {}
        self._services: defaultdict[str, list[Any]] = defaultdict(list)
        self._canaries: set[tuple[str, str]] = set()
        self._flaggers_copies: set[tuple[str, str]] = set()
        for document in documents:
            match document.data:
                case {"kind": str(kind), "metadata": {"name": str(name)} as metadata} as data:
                    namespace = str(metadata.get("namespace") or default_namespace)
                    self._manifests.setdefault((namespace, kind, name), data)
                    if kind == "Service":
                        self._services[namespace].append(data)
                    self._look_for_flagger(data, namespace)

    def _look_for_flagger(self, data: Any, namespace: str) -> None:
        match data:
            case {"kind": "Canary", "spec": {"targetRef": {"name": str(target)}}}:
                self._canaries.add((namespace, target))
            case {
                "metadata": {"ownerReferences": [{"kind": "Canary"}, *_]},
                "spec": {"scaleTargetRef": {"name": str(target)}},
            }:
                self._flaggers_copies.add((namespace, target.removesuffix(_PRIMARY)))

    def is_copied_by_flagger(self, workload: Workload) -> bool:
        """Whether these files also hold Flagger's copy of this workload's autoscaler, for the primary."""
        return (workload.namespace, workload.name) in self._flaggers_copies

    def serving(self, workload: Workload, reference: Field) -> Workload:
        """The workload that takes the traffic, with what its manifest and Services tell."""
        name = workload.name.removesuffix(_PRIMARY)
        key = workload.namespace, name
        if key in self._canaries or key in self._flaggers_copies:
            reference.note(
                f"Flagger keeps {name} at 0 between releases, so the policy scales {name}{_PRIMARY}, which serves. "
                f"Check that each query counts its load. To take over, remove autoscalerRef from the Canary, and "
                f"delete the autoscaler that Flagger made for {name}{_PRIMARY}."
            )
            return replace(workload, name=name + _PRIMARY)
        return self.described(workload)

    def described(self, workload: Workload) -> Workload:
        manifest = self._manifests.get((workload.namespace, workload.kind, workload.name))
        return workload.described_by(manifest, self._services[workload.namespace])
