"""Checks a document against a pydantic model, and says what is wrong in the words of the person who wrote it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from seawall.errors import InputError
from seawall.files.causes import cause_of
from seawall.files.documents import Document, FieldPath, field_name, holds
from seawall.files.models import choices_at, fields_at, homes_of
from seawall.files.spelling import closest, did_you_mean

Model = TypeVar("Model", bound=BaseModel)

_MAX_ERRORS_SHOWN = 50
_MAX_SUGGESTIONS = 50


class InputErrors(InputError):
    """Several errors at once, one on each line of the message."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        self.errors = list(errors)
        lines = [str(error) for error in errors[:_MAX_ERRORS_SHOWN]]
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines)} more")
        super().__init__("\nerror: ".join(lines))


def parse_model(model: type[Model], document: Document) -> Model:
    """The document as an instance of the model. Raises InputErrors with everything that is wrong with it."""
    errors = document.repeated_keys()
    try:
        parsed = model.model_validate(document.data)
    except ValidationError as failure:
        errors += _Review(model, document).errors(failure.errors())
    if errors:
        raise InputErrors(sorted(errors, key=lambda error: error.line or 0))
    return parsed


def check_patch(model: type[BaseModel], document: Document) -> list[InputError]:
    """What is wrong with a document that gives only some of the model's fields."""
    return document.repeated_keys() + _Review(model, document, whole=False).errors(_failures(model, document.data))


def _failures(model: type[BaseModel], data: Any) -> list[ErrorDetails]:
    try:
        model.model_validate(data)
    except ValidationError as failure:
        return failure.errors()
    return []


@dataclass
class _Review:
    """An unknown field hides what is within it and the rules across its neighbours.

    So each is reported, then corrected or dropped in a copy, and the copy is checked again.
    """

    model: type[BaseModel]
    document: Document
    whole: bool = True

    def __post_init__(self) -> None:
        # A copy in which aliases no longer share their values.
        self.data = json.loads(json.dumps(self.document.data))
        self.as_written: dict[FieldPath, str | int] = {}
        self.found: dict[tuple[FieldPath, str], None] = {}

    def errors(self, details: list[ErrorDetails]) -> list[InputError]:
        details = self._without_unknown_fields(details)
        by_field: dict[FieldPath, list[ErrorDetails]] = {}
        for detail in details:
            if detail["type"] == "value_error" and isinstance(detail["input"], dict):
                self._report_rule(self._path(detail), cause_of([detail]))
            elif self.whole or detail["type"] != "missing":
                by_field.setdefault(self._path(detail), []).append(detail)
        for path, alternatives in by_field.items():
            self._report(path, cause_of(alternatives) + _suggested_value(self.model, path, alternatives[0]))
        return [self.document.error(path, cause) for path, cause in self.found]

    def _without_unknown_fields(self, details: list[ErrorDetails]) -> list[ErrorDetails]:
        """What is still wrong once each unknown field has been corrected or dropped."""
        while True:
            corrected = [self._correct(detail["loc"]) for detail in details if detail["type"] == "extra_forbidden"]
            if not any(corrected):
                return details
            details = _failures(self.model, self.data)

    def _report(self, path: FieldPath, cause: str) -> None:
        written = tuple(self.as_written.get(path[: index + 1], step) for index, step in enumerate(path))
        self.found[written, cause] = None

    def _report_rule(self, path: FieldPath, cause: str) -> None:
        """A rule across fields is reported at the first field that it names."""
        if self.whole:
            value = self._follow(path)[1]
            named = [word for word in re.findall(r"\w+", cause) if holds(value, word)]
            self._report((*path, *named[:1]), cause)

    def _follow(self, location: FieldPath) -> tuple[FieldPath, Any]:
        """Pydantic's locations also name the branches of unions, which are not in the document."""
        path, value = [], self.data
        for step in location:
            if holds(value, step):
                path.append(step)
                value = value[step]
        return tuple(path), value

    def _path(self, detail: ErrorDetails) -> FieldPath:
        if detail["type"] == "missing":
            return (*self._follow(detail["loc"][:-1])[0], detail["loc"][-1])
        return self._follow(detail["loc"])[0]

    def _correct(self, location: FieldPath) -> bool:
        path, parent = self._follow(location[:-1])
        key = str(location[-1])
        if not holds(parent, key):
            return False
        value, cause = parent.pop(key), "unknown field"
        if len(self.found) < _MAX_SUGGESTIONS:
            if meant := closest(key, fields_at(self.model, path).keys() - parent.keys()):
                parent[meant], self.as_written[(*path, meant)] = value, key
            cause += f"; did you mean {meant}?" if meant else _hint_on_unknown(self.model, path, key)
        self._report((*path, key), cause)
        return True


def _hint_on_unknown(model: type[BaseModel], path: FieldPath, key: str) -> str:
    fields = fields_at(model, path)
    if suggestion := did_you_mean(key, fields):
        return suggestion
    homes = [f"under {home}" if home else "at the top" for home in homes_of(model, key) if home != field_name(path)]
    if 0 < len(homes) <= 3:
        return f" here; it belongs {' or '.join(homes)}"
    return f"; the fields here are {', '.join(fields)}" if fields else ""


def _suggested_value(model: type[BaseModel], path: FieldPath, detail: ErrorDetails) -> str:
    if detail["type"] not in ("enum", "literal_error") or not isinstance(detail["input"], str):
        return ""
    return did_you_mean(detail["input"], choices_at(model, path))
