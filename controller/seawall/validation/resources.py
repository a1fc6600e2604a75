"""Reads files into resources, collecting every error on the way."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seawall.api.bulkhead import Bulkhead, ClusterBulkhead
from seawall.api.policy import ScalingPolicy
from seawall.errors import InputError
from seawall.files.checking import InputErrors, check_patch, parse_model
from seawall.files.documents import Document, walk
from seawall.files.parsing import Unreadable, scan_documents
from seawall.files.sources import find_files, read_text, source_name
from seawall.validation import recognition
from seawall.validation.conflicts import Conflicts
from seawall.validation.findings import Finding
from seawall.validation.grace import grace_warnings
from seawall.validation.kustomize import Kustomizations
from seawall.validation.metadata import metadata_errors
from seawall.validation.offline import check_offline

_RENDER_IT = "check its output: helm template CHART | seawall validate -"


@dataclass
class Resources:
    """The valid resources in some files, in their order there, and what is wrong with the rest."""

    policies: list[ScalingPolicy] = field(default_factory=list)
    bulkheads: list[Bulkhead | ClusterBulkhead] = field(default_factory=list)
    patches: list[Document] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    warnings: list[InputError] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    ours: list[Document] = field(default_factory=list)
    others: list[Document] = field(default_factory=list)
    _documents: dict[int, Document] = field(default_factory=dict)

    def document_of(self, resource: recognition.Resource) -> Document:
        return self._documents[id(resource)]

    def report(self, policy: ScalingPolicy, findings: Iterable[Finding]) -> None:
        for finding in findings:
            found = self.errors if finding.error else self.warnings
            found.append(self.document_of(policy).error(finding.path, finding.cause))

    def read(self, path: str, *, is_patch: bool) -> None:
        source = source_name(path)
        self.files.append(source)
        try:
            text = read_text(path)
        except InputError as error:
            self.errors.append(error)
            return
        if recognition.is_helm_template(path, text):
            if recognition.declares_ours(text):
                self.warnings.append(InputError(f"a template cannot be checked; {_RENDER_IT}", source=source))
            return
        templated = "{{" in text
        for part in scan_documents(text, source):
            if isinstance(part, Unreadable):
                self._unreadable(part, templated=templated)
            elif recognition.is_meant_for_seawall(part.data):
                self._add(part, is_patch=is_patch)
            elif isinstance(part.data, list) and any(map(recognition.is_meant_for_seawall, part.data)):
                self.errors.append(part.error((), "kubectl cannot apply a bare list; separate the resources with ---"))
            elif isinstance(part.data, dict) and "kind" in part.data:
                self.others.append(part)

    def _unreadable(self, part: Unreadable, *, templated: bool) -> None:
        error = part.error
        if recognition.declares_ours(part.text):
            cause = f"{error.cause}. If this is a template, {_RENDER_IT}" if "{{" in part.text else error.cause
            self.errors.append(InputError(cause, source=error.source, line=error.line))
        # Other tools keep templates, and JSON with comments, in the same trees.
        elif not templated and not error.source.endswith(".json"):
            self.errors.append(error)

    def _add(self, document: Document, *, is_patch: bool) -> None:
        model = recognition.model_for(document.data)
        if model is None:
            self.errors.append(document.error(("kind",), f"must be {' or '.join(recognition.KINDS)}"))
            return
        _drop_what_is_no_field(document.data, is_patch=is_patch)
        self.errors += metadata_errors(document)
        if is_patch:
            self.patches.append(document)
            self.errors += check_patch(model, document)
            return
        self.ours.append(document)
        try:
            resource = parse_model(model, document)
        except InputErrors as failure:
            self.errors += failure.errors
            return
        self._documents[id(resource)] = document
        if isinstance(resource, ScalingPolicy):
            self.policies.append(resource)
            self.report(resource, check_offline(resource))
        elif isinstance(resource, Bulkhead | ClusterBulkhead):
            self.bulkheads.append(resource)


def check_files(paths: Iterable[str | Path], *, one_cluster: bool = False) -> Resources:
    """Everything in these files, folders or `-`. Raises InputError only for a missing path or a tree past a limit.

    Unless `one_cluster`, they may hold several environments, as a GitOps repository does.
    """
    resources, files = Resources(), find_files(paths)
    kustomizations = Kustomizations(file for file in files if file != "-")
    for path in files:
        resources.read(path, is_patch=kustomizations.is_patch(path))
    _add_conflicts(resources, Kustomizations([]) if one_cluster else kustomizations, one_cluster=one_cluster)
    return resources


def load_resources(paths: Iterable[str | Path]) -> Resources:
    """The resources of one cluster. Raises InputErrors if anything is invalid."""
    resources = check_files(paths, one_cluster=True)
    if resources.errors:
        raise InputErrors(resources.errors)
    return resources


def _add_conflicts(resources: Resources, kustomizations: Kustomizations, *, one_cluster: bool) -> None:
    groups: dict[object, Conflicts] = defaultdict(lambda: Conflicts(one_cluster=one_cluster))
    placements = {file: kustomizations.placements(file) for file in resources.files}
    for documents, add in ((resources.ours, Conflicts.add_ours), (resources.others, Conflicts.add_other)):
        for document in documents:
            for placement in placements[document.source]:
                add(groups[placement.root, placement.name_affixes], document, placement.namespace)
    policies = {id(resources.document_of(policy)): policy for policy in resources.policies}
    # A ClusterBulkhead's members are often applied by other kustomizations. Of several environments, the lowest counts.
    floors = dict(sorted((each for group in groups.values() for each in group.floors.items()), reverse=True))
    for group in groups.values():
        group.check_bulkheads(floors)
        for document, manifests in group.targets():
            if policy := policies.get(id(document)):
                group.warnings += grace_warnings(policy, manifests)
    # A base that several overlays share has its faults reported once.
    resources.errors += {str(error): error for group in groups.values() for error in group.errors}.values()
    resources.warnings += {str(warning): warning for group in groups.values() for warning in group.warnings}.values()


def _drop_what_is_no_field(data: Any, *, is_patch: bool) -> None:
    """The API server reads a field with no value as one that was not given, and `$patch` is an order to Kustomize."""
    for _, value in walk(data):
        if isinstance(value, dict):
            for key in [key for key, inner in value.items() if inner is None or (is_patch and key == "$patch")]:
                del value[key]
