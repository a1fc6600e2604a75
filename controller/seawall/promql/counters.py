"""Telling a counter's total from its rate."""

import re

from seawall.promql.tokens import Kind, tokenize

# _count alone proves nothing: room_count is a gauge. After a unit, it is a histogram's counter.
_COUNTER = re.compile(
    r"_(total|bucket)$|(seconds|bytes|duration|latency|requests?|calls?|hits?)_(count|sum)$"
    r"|^nginx_ingress_controller_requests$"
)
_LEVEL = re.compile(r"active|pending|queued|waiting|running|concurrent|current|flight|progress|outstanding")
# The cloud exporters name a gauge after its statistic over a period, such as the sum.
_GAUGES = ("aws_", "azure_", "stackdriver_")


def named_like_level(name: str) -> bool:
    """Whether the name says that it counts things that come and go, such as requests in flight."""
    return _LEVEL.search(name) is not None


def named_like_counter(name: str) -> bool:
    if name.startswith(_GAUGES) or (name.endswith("_count") and named_like_level(name)):
        return False
    return _COUNTER.search(name) is not None


def raw_counter(query: str) -> str | None:
    """The name of a counter that a valid query reads, if it takes no rate or difference of anything."""
    tokens = tokenize(query)
    if any(token.kind is Kind.RANGE or (token.kind is Kind.WORD and token.name == "offset") for token in tokens):
        return None
    # By convention a recording rule has colons, and may well be the rate of a counter whose name it keeps.
    names = (token.name for token in tokens if token.kind is Kind.SELECTOR and token.name.count(":") < 2)
    return next(filter(named_like_counter, names), None)
