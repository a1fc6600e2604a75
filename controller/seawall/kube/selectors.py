"""Label selectors, and an index that finds those that match some labels without trying each one."""

import re
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from seawall.kube.client import Json

Owner = TypeVar("Owner", bound=Hashable)

_TERM = re.compile(r"(!?)([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([^)]*)\))?")


@dataclass(frozen=True, slots=True)
class _Requirement:
    label: str
    values: tuple[str, ...]
    """None at all asks only whether the label is there."""
    negated: bool

    def met_by(self, labels: Mapping[str, str]) -> bool:
        return (labels.get(self.label) in self.values if self.values else self.label in labels) != self.negated

    def __str__(self) -> str:
        if self.values:
            return f"{self.label} {'notin' if self.negated else 'in'} ({','.join(self.values)})"
        return f"!{self.label}" if self.negated else self.label


@dataclass(frozen=True, slots=True)
class Selector:
    equal: tuple[tuple[str, str], ...]
    others: tuple[_Requirement, ...] = ()

    @classmethod
    def from_object(cls, selector: Json) -> Self:
        """From the form with `matchLabels` and `matchExpressions`."""
        others = (
            _Requirement(term["key"], tuple(term.get("values") or ()), term["operator"] in ("NotIn", "DoesNotExist"))
            for term in selector.get("matchExpressions") or ()
        )
        return cls(tuple(sorted((selector.get("matchLabels") or {}).items())), tuple(others))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """From the form that /scale gives, such as `app=shop,track in (a,b)`."""
        equal, others = [], []
        for absent, label, comparison, value, membership, values in _TERM.findall(text):
            if comparison in ("=", "=="):
                equal.append((label, value))
            elif membership:
                members = tuple(member.strip() for member in values.split(","))
                others.append(_Requirement(label, members, membership == "notin"))
            else:
                others.append(_Requirement(label, (value,) if comparison else (), bool(comparison or absent)))
        return cls(tuple(sorted(equal)), tuple(others))

    def __str__(self) -> str:
        return ",".join([*(f"{label}={value}" for label, value in self.equal), *map(str, self.others)])


class SelectorIndex(Generic[Owner]):
    """Thread-safe. A look-up costs one probe for each distinct set of label names in the namespace."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._selectors: dict[Owner, tuple[str, Selector]] = {}
        self._owners: dict[str, dict[tuple[str, ...], dict[tuple[str | None, ...], list[Owner]]]] = {}

    def get(self, owner: Owner) -> Selector | None:
        return self._selectors[owner][1] if owner in self._selectors else None

    def set(self, owner: Owner, namespace: str, selector: Selector) -> None:
        self.remove(owner)
        names, values = _split(selector)
        with self._lock:
            self._selectors[owner] = (namespace, selector)
            self._owners.setdefault(namespace, {}).setdefault(names, {}).setdefault(values, []).append(owner)

    def remove(self, owner: Owner) -> None:
        with self._lock:
            if owner not in self._selectors:
                return
            namespace, selector = self._selectors.pop(owner)
            names, values = _split(selector)
            by_names = self._owners[namespace]
            by_names[names][values].remove(owner)
            if not by_names[names][values]:
                del by_names[names][values]
            if not by_names[names]:
                del by_names[names]
            if not by_names:
                del self._owners[namespace]

    def matching(self, namespace: str, labels: Mapping[str, str]) -> tuple[Owner, ...]:
        with self._lock:
            return tuple(
                owner
                for names, by_values in self._owners.get(namespace, {}).items()
                for owner in by_values.get(tuple(labels.get(name) for name in names), ())
                if all(requirement.met_by(labels) for requirement in self._selectors[owner][1].others)
            )


def _split(selector: Selector) -> tuple[tuple[str, ...], tuple[str | None, ...]]:
    return tuple(label for label, _ in selector.equal), tuple(value for _, value in selector.equal)
