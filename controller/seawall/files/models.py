"""Which fields a pydantic model has, at any depth, by the names that people write."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from seawall.files.documents import FieldPath, field_name


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def _fields_of(annotation: Any) -> dict[str, Any]:
    return {
        field.alias or name: field.annotation
        for model in models_in(annotation)
        for name, field in model.model_fields.items()
    }


def fields_at(model: type[BaseModel], path: FieldPath) -> dict[str, Any]:
    fields = _fields_of(model)
    for step in path:
        # Any other step is an index in a list or a key in a map, and leads to the same model.
        if isinstance(step, str) and step in fields:
            fields = _fields_of(fields[step])
    return fields


def choices_at(model: type[BaseModel], path: FieldPath) -> list[str]:
    """The words that a field, or an item of a list or a map, may hold."""
    for end in reversed(range(len(path))):
        if annotation := fields_at(model, path[:end]).get(str(path[end])):
            return list(_choices_in(annotation))
    return []


def _choices_in(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from map(str, get_args(annotation))
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (str(member.value) for member in annotation)
    else:
        for argument in get_args(annotation):
            yield from _choices_in(argument)


def homes_of(annotation: Any, key: str, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Where in the model a field of this name exists: the usual cause of an unknown one is its indentation."""
    for name, inner in _fields_of(annotation).items():
        if name == key:
            yield field_name(path)
        elif name not in path:
            yield from homes_of(inner, key, (*path, name))
