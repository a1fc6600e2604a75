"""Another autoscaler's fields, read in a way that shows afterwards which ones were not."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar, cast

from kubernetes.utils import parse_quantity
from pydantic import ConfigDict, TypeAdapter, ValidationError

from seawall.errors import InputError
from seawall.files.causes import cause_of
from seawall.files.documents import Document, field_name, holds

_T = TypeVar("_T")
_Path = tuple[str | int, ...]
_LENIENT = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Field:
    """A place in a document, which may be empty. All the fields of a document share their notes and what was read."""

    document: Document
    value: Any
    path: _Path = ()
    notes: list[str] = field(default_factory=list)
    _handled: set[_Path] = field(default_factory=set)

    def __getitem__(self, step: str | int) -> "Field":
        if isinstance(step, str) and not isinstance(self.value, dict | None):
            raise self.error("must be a mapping")
        return replace(self, value=self.value[step] if holds(self.value, step) else None, path=(*self.path, step))

    def either(self, *spellings: str) -> "Field":
        """The first of these fields that is given, as where versions name it differently. If none is, the first."""
        return next(filter(None, map(self.__getitem__, spellings)), self[spellings[0]])

    def __bool__(self) -> bool:
        return self.value not in (None, "", [], {})

    def __iter__(self) -> Iterator["Field"]:
        if not isinstance(self.value, list | None):
            raise self.error("must be a list")
        return (self[index] for index in range(len(self.value or ())))

    def read(self, kind: type[_T], default: _T | None = None) -> _T:
        """The value, which is required unless it has a default. KEDA writes numbers and booleans as text."""
        self.pass_over()
        if not self:
            if default is None:
                raise self.error("is required")
            return default
        try:
            return cast(_T, _adapter(cast(Hashable, kind)).validate_python(self.value))
        except ValidationError as failure:
            raise self.error(cause_of(failure.errors()[:1])) from None

    def quantity(self) -> float:
        try:
            return float(parse_quantity(self.read(str)))
        except (ValueError, ArithmeticError):
            raise self.error("must be a quantity, such as 80, 500m or 2k") from None

    def pass_over(self) -> None:
        self._handled.add(self.path)

    def note(self, advice: str) -> None:
        """Tell the user something about this field."""
        self.notes.append(f"{field_name(self.path)}: {advice}")

    def drop(self, advice: str) -> None:
        """Leave out this field and all within it, and if it was given, say what to do about that."""
        self.pass_over()
        if self:
            self.note(advice)

    def unread(self) -> Iterator["Field"]:
        """The outermost fields within this one that were given, and neither read nor dropped."""
        if self.path in self._handled or not self:
            return
        if not isinstance(self.value, dict | list) or not any(self.path == p[: len(self.path)] for p in self._handled):
            yield self
            return
        for step in self.value if isinstance(self.value, dict) else range(len(self.value)):
            yield from self[step].unread()

    def error(self, cause: str) -> InputError:
        return self.document.error(self.path, cause)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=_LENIENT)
