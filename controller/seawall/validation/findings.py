"""Something that is wrong with a policy that the schema accepts."""

from collections.abc import Iterator
from typing import NamedTuple

from seawall.api.base import to_camel
from seawall.api.breakers import Breaker
from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal

Path = tuple[str | int, ...]


class Finding(NamedTuple):
    path: Path
    cause: str
    error: bool = True
    """If not, it is a warning."""


def signals_of(spec: PolicySpec) -> Iterator[tuple[Path, Signal]]:
    """Each signal, with the place of its queries."""
    return ((("spec", "signals", index, _source_field(signal)), signal) for index, signal in enumerate(spec.signals))


def breakers_of(spec: PolicySpec) -> Iterator[tuple[Path, Breaker]]:
    return ((("spec", "breakers", index, _source_field(each)), each) for index, each in enumerate(spec.breakers))


def _source_field(item: Signal | Breaker) -> str:
    return next(to_camel(field) for field, value in item if value is item.source)
