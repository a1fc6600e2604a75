"""Checks a document against a pydantic model, and says what is wrong in the words of the person who wrote it."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from seawall.errors import InputError
from seawall.files.causes import cause_of
from seawall.files.documents import Document, FieldPath, field_name, holds
from seawall.files.hidden_rules import hidden_rules
from seawall.files.models import fields_at, homes_of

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
    try:
        model.model_validate(document.data)
    except ValidationError as failure:
        return document.repeated_keys() + _Review(model, document, whole=False).errors(failure.errors())
    return document.repeated_keys()


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that the word is most likely a misspelling of."""
    by_letters = {choice.lower(): choice for choice in choices}
    letters = word[:80].lower().replace("_", "").replace("-", "")
    matches = get_close_matches(letters, by_letters, n=1, cutoff=0.7)
    if not matches and len(letters) >= 3:
        matches = [choice for choice in by_letters if choice.startswith(letters)]
    return by_letters[matches[0]] if len(matches) == 1 else None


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
        while [detail for detail in details if detail["type"] == "extra_forbidden" and self._correct(detail["loc"])]:
            try:
                self.model.model_validate(self.data)
                details = []
            except ValidationError as failure:
                details = failure.errors()
        by_field: dict[FieldPath, list[ErrorDetails]] = {}
        for detail in details:
            if detail["type"] == "value_error" and isinstance(detail["input"], dict):
                self._report_rule(self._path(detail), cause_of([detail]))
            elif self.whole or detail["type"] != "missing":
                by_field.setdefault(self._path(detail), []).append(detail)
        for path, alternatives in by_field.items():
            self._report(path, cause_of(alternatives) + _suggested_value(alternatives[0]))
        for path, cause in hidden_rules(self.model, self.data):
            self._report_rule(path, cause)
        return [self.document.error(path, cause) for path, cause in self.found]

    def _report(self, path: FieldPath, cause: str) -> None:
        written = tuple(self.as_written.get(path[: index + 1], step) for index, step in enumerate(path))
        self.found[written, cause] = None

    def _report_rule(self, path: FieldPath, cause: str) -> None:
        """A rule across fields is reported at the first field that it names."""
        if self.whole:
            value = self._follow(path)[1]
            self._report((*path, *[word for word in re.findall(r"\w+", cause) if holds(value, word)][:1]), cause)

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
            fields = fields_at(self.model, path)
            homes = [home for home in homes_of(self.model, key) if home != field_name(path)]
            if meant := closest(key, fields.keys() - parent.keys()):
                parent[meant], self.as_written[(*path, meant)] = value, key
                cause += f"; did you mean {meant}?"
            elif meant := closest(key, fields):
                cause += f"; did you mean {meant}?"
            elif 0 < len(homes) <= 3:
                cause += f" here; it belongs {' or '.join(f'under {h}' if h else 'at the top' for h in homes)}"
            elif fields:
                cause += f"; the fields here are {', '.join(fields)}"
        self._report((*path, key), cause)
        return True


def _suggested_value(detail: ErrorDetails) -> str:
    if detail["type"] not in ("enum", "literal_error") or not isinstance(detail["input"], str):
        return ""
    meant = closest(detail["input"], detail["ctx"]["expected"].split("'")[1::2])
    return f"; did you mean {meant}?" if meant else ""
