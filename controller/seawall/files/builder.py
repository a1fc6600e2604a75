"""From the YAML parser's events to documents, within limits on size, nesting and aliases."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from seawall.errors import InputError
from seawall.files.documents import Document
from seawall.files.scalars import plain_value

MAX_NESTING = 64
MAX_VALUES = 2_000_000
MAX_ALIASED_CHARACTERS = 2_000_000
MAX_MERGE_KEYS = 16
"""In one mapping. Each copies all that the mapping holds so far."""

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class _Anchored:
    value: Any
    characters: int
    nesting: int


class Builder:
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

    @property
    def is_full(self) -> bool:
        return self.values > MAX_VALUES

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
        if self.is_full:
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
        merges = 0
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, value = self._value(event, depth + 1), self._value(self._next(), depth + 1)
            if isinstance(key, dict | list):
                raise self._refuse(event, "not valid YAML: a key must be a plain value")
            if key == "<<":
                merges += 1
                if merges > MAX_MERGE_KEYS:
                    cause = f"a mapping has more than the limit of {MAX_MERGE_KEYS} << keys; write <<: [*a, *b]"
                    raise self._refuse(event, cause)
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
