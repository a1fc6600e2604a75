"""YAML and JSON documents that remember the line of each field."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from seawall.errors import InputError
from seawall.files.scalars import plain_value
from seawall.files.sources import find_files, read_text, source_name

MAX_NESTING = 64
MAX_VALUES = 2_000_000
MAX_ALIASED_CHARACTERS = 2_000_000

FieldPath = Sequence[str | int]

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
# Byte order marks turn up in the middle of files that were joined with `cat`.
_PREAMBLE = re.compile(r"^(?:\ufeff|%YAML .*)", re.MULTILINE)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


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


@dataclass(frozen=True)
class Unreadable:
    """A part of a file that is not YAML, or is past a limit."""

    text: str
    error: InputError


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


def read_documents(paths: Iterable[str | Path]) -> list[Document]:
    """Every document in these files, folders or `-`. Raises InputError at the first that cannot be read."""
    return [document for path in find_files(paths) for document in parse_documents(read_text(path), source_name(path))]


def parse_documents(text: str, source: str) -> list[Document]:
    """Every document in the text. Raises InputError at the first that cannot be read."""
    documents = []
    for part in scan_documents(text, source):
        if isinstance(part, Unreadable):
            raise part.error
        documents.append(part)
    return documents


def scan_documents(text: str, source: str) -> Iterator[Document | Unreadable]:
    """Like `parse_documents`, but a broken document does not hide those after it. Empty ones are left out."""
    builder = _Builder(source)
    for part in _DOCUMENT_START.split(_PREAMBLE.sub("", re.sub("\r\n?", "\n", text))):
        try:
            for document in builder.build(part):
                yield from _items(document)
        except yaml.YAMLError as error:
            line, cause = _describe(error, part, builder.first_line)
            yield Unreadable(part, InputError(f"not valid YAML: {cause}", source=source, line=line))
        except InputError as error:
            yield Unreadable(part, error)
        builder.first_line += part.count("\n")


def _items(document: Document) -> Iterator[Document]:
    match document.data:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for index, item in enumerate(items):
                yield from _items(replace(document, data=item, first_line=document.line(("items", index))))
        case data if data is not None:
            yield document


def _describe(error: yaml.YAMLError, text: str, first_line: int) -> tuple[int, str]:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
        return first_line + text.count("\n", 0, control.start() if control else 0), "it holds a control character"
    lines = text.rstrip("\n").split("\n")
    index = min(error.problem_mark.line, len(lines) - 1)
    cause = str(error.problem)
    if re.match(r" *\t", lines[index]):
        cause = "a tab is used to indent; use spaces"
    elif any("\xa0" in line for line in lines[max(index - 1, 0) : index + 1]):
        cause = "a no-break space, as pasted from a web page, is here or on the line above; use a plain one"
    elif lines[index].startswith("```"):
        cause = "this line is a Markdown fence; remove it"
    elif error.context_mark and error.context_mark.line < index:
        cause += f" ({error.context} that starts on line {first_line + error.context_mark.line})"
    elif cause.startswith("mapping values are not allowed"):
        cause += "; check the indentation, and put quotes round a value that holds ': '"
    return first_line + index, cause


@dataclass(frozen=True)
class _Anchored:
    value: Any
    characters: int
    nesting: int


class _Builder:
    """Builds values from the parser's events, so that a limit stops the work before it is done."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.first_line = 1
        self.values = 0
        self.aliased_characters = 0
        self.deepest = 0
        self.anchors: dict[str, _Anchored] = {}
        self.lines: dict[int, dict[str | int, int]] = {}
        self.repeated: dict[int, list[tuple[str, int]]] = {}

    def build(self, text: str) -> Iterator[Document]:
        self.parser = _LOADER(text)
        while event := self._next():
            if isinstance(event, yaml.NodeEvent):
                self.anchors, self.lines, self.repeated = {}, {}, {}
                yield Document(self.source, self._value(event, 1), self._line(event), self.lines, self.repeated)

    def _next(self) -> Any:
        return self.parser.get_event()

    def _line(self, event: Any) -> int:
        return self.first_line + int(event.start_mark.line)

    def _refuse(self, event: Any, cause: str) -> InputError:
        return InputError(cause, source=self.source, line=self._line(event))

    def _value(self, event: Any, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise self._refuse(event, f"the file has more than the limit of {MAX_VALUES:,} values; split it")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.anchor is None:
            return self._node(event, depth)[0]
        aliased, deepest, self.deepest = self.aliased_characters, self.deepest, depth
        value, last = self._node(event, depth)
        characters = last.end_mark.index - event.start_mark.index + self.aliased_characters - aliased
        self.anchors[event.anchor] = _Anchored(value, characters, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self.anchors.get(event.anchor)
        if anchored is None:
            raise self._refuse(event, f"the alias *{event.anchor} has no finished anchor &{event.anchor} before it")
        self.aliased_characters += anchored.characters
        if self.aliased_characters > MAX_ALIASED_CHARACTERS:
            raise self._refuse(event, f"aliases expand past the limit of {MAX_ALIASED_CHARACTERS:,} characters")
        self._descend(event, depth + anchored.nesting)
        return anchored.value

    def _descend(self, event: Any, depth: int) -> None:
        if depth > MAX_NESTING:
            raise self._refuse(event, f"is nested deeper than the limit of {MAX_NESTING} levels")
        self.deepest = max(self.deepest, depth)

    def _node(self, event: Any, depth: int) -> tuple[Any, Any]:
        """The value that starts with this event, and its last event."""
        if isinstance(event, yaml.ScalarEvent):
            typed = event.implicit[0] or (event.tag or "").endswith((":int", ":float", ":bool", ":null"))
            return plain_value(event.value) if typed else event.value, event
        self._descend(event, depth)
        return self._mapping(depth) if isinstance(event, yaml.MappingStartEvent) else self._list(depth)

    def _list(self, depth: int) -> tuple[list[Any], Any]:
        items: list[Any] = []
        lines = self.lines[id(items)] = {}
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            lines[len(items)] = self._line(event)
            items.append(self._value(event, depth + 1))
        return items, event

    def _mapping(self, depth: int) -> tuple[dict[str, Any], Any]:
        mapping: dict[str, Any] = {}
        lines = self.lines[id(mapping)] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, value = self._value(event, depth + 1), self._value(self._next(), depth + 1)
            if isinstance(key, dict | list):
                raise self._refuse(event, "not valid YAML: a key must be a plain value")
            if key == "<<":
                mapping.update(self._merged(event, value) | mapping)
                continue
            if not isinstance(key, str):
                key = json.dumps(key)
            if key in lines:
                self.repeated.setdefault(id(mapping), []).append((key, lines[key]))
            mapping[key], lines[key] = value, self._line(event)
        return mapping, event

    def _merged(self, event: Any, value: Any) -> dict[str, Any]:
        mappings = value if isinstance(value, list) else [value]
        if not all(isinstance(mapping, dict) for mapping in mappings):
            raise self._refuse(event, "not valid YAML: << merges only mappings")
        return {key: item for mapping in reversed(mappings) for key, item in mapping.items()}
