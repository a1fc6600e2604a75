"""YAML and JSON documents that remember the line of each field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seawall.errors import InputError

FieldPath = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    """One document, or one item of a `kind: List`. `data` is what JSON can hold, so every key is text."""

    source: str
    data: Any
    first_line: int
    # Both by the id() of a mapping or list within `data`.
    lines: dict[int, dict[str | int, int]] = field(repr=False)
    repeated: dict[int, list[tuple[str, int]]] = field(repr=False)

    def line(self, path: FieldPath) -> int:
        """The line of a field, or of the nearest one above it that is there."""
        line, value = self.first_line, self.data
        for step in path:
            if not holds(value, step):
                break
            line, value = self.lines.get(id(value), {}).get(step, line), value[step]
        return line

    def error(self, path: FieldPath, cause: str) -> InputError:
        """An error about a field, such as `document.error(("spec", "signals", 0), "...")`."""
        return InputError(cause, source=self.source, line=self.line(path), field=field_name(path))

    def repeated_keys(self) -> list[InputError]:
        """An error for each key given twice. YAML keeps only the last, which is rarely what was meant."""
        if not self.repeated:
            return []
        return [
            self.error((*path, key), f"is given twice; the first is on line {line}")
            for path, value in walk(self.data)
            for key, line in self.repeated.get(id(value), [])
        ]


def holds(value: Any, step: str | int) -> bool:
    if isinstance(value, list):
        return isinstance(step, int) and step < len(value)
    return isinstance(value, dict) and step in value


def walk(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """A value and everything within it, with their paths."""
    yield path, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(child, (*path, step))


def field_name(path: FieldPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path).removeprefix(".")
