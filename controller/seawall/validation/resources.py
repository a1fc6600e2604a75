"""Reads files into resources, collecting every error on the way."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seawall.api.base import Metadata
from seawall.api.bulkhead import Bulkhead
from seawall.api.policy import ScalingPolicy
from seawall.errors import InputError
from seawall.files.checking import InputErrors, closest, parse_model
from seawall.files.documents import Document, Unreadable, scan_documents, walk
from seawall.files.sources import find_files, read_text, source_name
from seawall.validation import recognition
from seawall.validation.conflicts import Conflicts

_SERVER_METADATA = (
    "generateName selfLink uid resourceVersion generation creationTimestamp deletionTimestamp "
    "deletionGracePeriodSeconds ownerReferences finalizers managedFields"
)
_METADATA_FIELDS = {*Metadata.model_fields, *_SERVER_METADATA.split()}


@dataclass
class Resources:
    """The valid resources in some files, in their order there, and what is wrong with the rest."""

    policies: list[ScalingPolicy] = field(default_factory=list)
    bulkheads: list[Bulkhead] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    warnings: list[InputError] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    ours: list[Document] = field(default_factory=list)
    others: list[Document] = field(default_factory=list)
    _documents: dict[int, Document] = field(default_factory=dict)

    def document_of(self, resource: ScalingPolicy | Bulkhead) -> Document:
        return self._documents[id(resource)]

    def read(self, path: str) -> None:
        self.files.append(source_name(path))
        try:
            text = read_text(path)
        except InputError as error:
            self.errors.append(error)
            return
        template = recognition.is_template(text)
        for part in scan_documents(text, source_name(path)):
            if isinstance(part, Unreadable):
                self._unreadable(part, template=template)
            elif recognition.is_meant_for_seawall(part.data):
                self._add(part)
            elif isinstance(part.data, list) and any(map(recognition.is_meant_for_seawall, part.data)):
                self.errors.append(part.error((), "kubectl cannot apply a bare list; separate the resources with ---"))
            else:
                self.others.append(part)

    def _unreadable(self, part: Unreadable, *, template: bool) -> None:
        error = part.error
        if not template:
            self.errors.append(error)
        elif recognition.declares_ours(part):
            cause = f"{error.cause}. If this is a template, check its output: helm template CHART | seawall validate -"
            self.errors.append(InputError(cause, source=error.source, line=error.line))

    def _add(self, document: Document) -> None:
        self.ours.append(document)
        model = recognition.model_for(document.data)
        if model is None:
            self.errors.append(document.error(("kind",), f"must be {' or '.join(recognition.KINDS)}"))
            return
        _drop_nulls(document.data)
        self.errors += _unknown_metadata(document)
        try:
            resource = parse_model(model, document)
        except InputErrors as failure:
            self.errors += failure.errors
            return
        if isinstance(resource, ScalingPolicy):
            self.policies.append(resource)
        elif isinstance(resource, Bulkhead):
            self.bulkheads.append(resource)
        self._documents[id(resource)] = document


def check_files(paths: Iterable[str | Path]) -> Resources:
    """Everything in these files, folders or `-`. Raises InputError only for a path that is not there."""
    resources = Resources()
    for path in find_files(paths):
        resources.read(path)
    conflicts = Conflicts(resources.ours, [(each, resources.document_of(each)) for each in resources.bulkheads])
    conflicts.compare_with(resources.others)
    resources.errors += conflicts.errors
    resources.warnings += conflicts.warnings
    return resources


def load_resources(paths: Iterable[str | Path]) -> Resources:
    """Like `check_files`, but raises InputErrors if anything is invalid."""
    resources = check_files(paths)
    if resources.errors:
        raise InputErrors(resources.errors)
    return resources


def _drop_nulls(data: Any) -> None:
    """The API server reads a field with no value as one that was not given."""
    for _, value in walk(data):
        if isinstance(value, dict):
            for key in [key for key, inner in value.items() if inner is None]:
                del value[key]


def _unknown_metadata(document: Document) -> list[InputError]:
    metadata = document.data.get("metadata")
    errors = []
    for key in metadata.keys() - _METADATA_FIELDS if isinstance(metadata, dict) else ():
        meant = closest(key, _METADATA_FIELDS)
        errors.append(
            document.error(("metadata", key), "unknown field" + (f"; did you mean {meant}?" if meant else ""))
        )
    return errors
