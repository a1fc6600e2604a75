"""Signals and queries, in the form that a policy's file has them."""

import re
from collections.abc import Iterable
from typing import Any

from seawall.promql.meaning import counted_at_gateway
from seawall.promql.syntax import check, label_name, one_of, quote

Json = dict[str, Any]

RATE_RANGE = "2m"
"""Four scrapes at the Prometheus Operator's default interval."""
NOT_A_TOTAL = (
    "left out. A Value target multiplies the current count, and Seawall sizes from total demand. If the metric is a "
    "total, add a signal whose targetPerReplica is what one replica should handle; if it is a latency or a ratio, "
    "scale on the load behind it."
)

_RATE = re.compile(r"\b(i?rate|increase)\s*\(|:i?rate|per[_-]?sec|(?<![a-z])[rq]ps(?![a-z])", re.IGNORECASE)
_QUEUE = re.compile(r"queue|backlog|messages|pending|waiting|jobs|(?<![a-z])lag(?![a-z])", re.IGNORECASE)


def signal(name: str, kind: str, query: str, target: float) -> Json:
    return {"name": name, kind: source(kind, query) | {"targetPerReplica": int(target) if target % 1 == 0 else target}}


def source(kind: str, query: str) -> Json:
    """A signal's queries, before its size is known."""
    at_gateway = kind == "requestRate" and not check(query) and counted_at_gateway(query)
    return {"query": query, "countedAt": "Gateway"} if at_gateway else {"query": query}


def kind_measured_by(query: str) -> str:
    """A guess from the words of a query or a metric's name. Every kind asks for its total over its target."""
    words = re.sub(r"\{[^{}]*\}", "", query)
    return "requestRate" if _RATE.search(words) else "queueDepth" if _QUEUE.search(words) else "activeConnections"


def equals(**labels: str) -> list[str]:
    """Matchers for those of the labels that have a value."""
    return [f"{label_name(label)}={quote(value)}" for label, value in labels.items() if value]


def selector(metric: str, matchers: Iterable[str]) -> str:
    return f"{metric}{{{', '.join(matchers)}}}".removesuffix("{}")


def none_of(label: str, values: list[str]) -> str:
    """The opposite of `one_of`."""
    name = label_name(label)
    matcher = one_of(label, values).removeprefix(name)
    return f"{name}!{matcher.removeprefix('=') if len(values) > 1 else matcher}"
