"""Telling a counter's total from its rate."""

from seawall.promql.tokens import Kind, tokenize

# The usual endings, and the well-known counters that have none.
_COUNTERS = ("_total", "_count", "_sum", "_bucket", "nginx_ingress_controller_requests")
# The cloud exporters name a gauge after its statistic over a period, such as the sum.
_GAUGES = ("aws_", "azure_", "stackdriver_")


def raw_counter(query: str) -> str | None:
    """The name of a counter that a valid query reads, if it takes no rate or difference of anything."""
    tokens = tokenize(query)
    if any(token.kind is Kind.RANGE or (token.kind is Kind.WORD and token.name == "offset") for token in tokens):
        return None
    # By convention a recording rule has colons, and may well be the rate of a counter whose name it keeps.
    names = (token.name for token in tokens if token.kind is Kind.SELECTOR and token.name.count(":") < 2)
    return next((name for name in names if name.endswith(_COUNTERS) and not name.startswith(_GAUGES)), None)
