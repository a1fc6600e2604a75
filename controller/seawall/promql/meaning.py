"""What a valid query measures, as far as its shape and its metrics' names tell."""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto

import promql_parser as ast

from seawall.promql.tokens import Kind, Matcher, Token, tokenize
from seawall.promql.tree import label_in_tree, parse, range_seconds, seconds


class Measure(Enum):
    """Things that fall as replicas are added, or do not follow the load at all. Neither can size a workload."""

    AVERAGE = auto()
    LATENCY = auto()


# A broker's exporter reports the same total from each of its replicas, so their average is the total too.
_BROKERS = ("rabbitmq_", "kafka_", "redis_", "nats_", "jetstream_", "aws_", "azure", "stackdriver_")
_LATENCY_NAME = re.compile(r"latency|duration|response_time|_age_|_seconds(_max)?$")
# A histogram's count is requests, and the rate of its sum is the requests in flight. Both are totals.
_HISTOGRAM_PARTS = ("_count", "_gcount", "_sum", "_bucket", "_total")
_REPLICA_COUNT = re.compile(r"kube_\w+_replicas|up$")
_PARTS = frozenset(map(label_in_tree, ("pod", "instance", "queue", "partition")))
_NEED_TWO_SAMPLES = frozenset({"rate", "irate", "increase", "delta", "idelta", "deriv"})
_GATEWAY_METRICS = re.compile(
    r"nginx_ingress_controller_request|traefik_(service|router|entrypoint)_request|kong_http_requests"
    r"|haproxy_(frontend|backend)_http_requests|envoy_cluster_(external_)?upstream_rq|apisix_http_status"
    r"|aws_(application)?elb_request_count"
)


def misleading_measure(query: str) -> Measure | None:
    """What the query gives in place of a total over all replicas, if that is plain to see."""
    tokens, tree = parse(query)
    return _measure(tree, tokens)


def counted_at_gateway(query: str) -> bool:
    """Whether every metric in the query is counted in front of the pods, so that it includes what they refuse."""
    found = selectors(query)
    return bool(found) and all(map(_is_of_gateway, found))


def selectors(query: str) -> list[Token]:
    return [token for token in tokenize(query) if token.kind is Kind.SELECTOR]


def shortest_rate_range(query: str) -> float | None:
    """Seconds in the shortest range that a rate or a difference is taken over. Subqueries are left out."""
    tokens = tokenize(query)
    return min((range_seconds(tokens[index]) for index in _ranges_of(_NEED_TWO_SAMPLES, tokens)), default=None)


def with_rates_over(query: str, shortest: str) -> str:
    """The query with each rate over at least `shortest`, such as "2m". That does not change a rate's unit."""
    tokens = tokenize(query)
    short = {
        index for index in _ranges_of({"rate", "irate"}, tokens) if range_seconds(tokens[index]) < seconds(shortest)
    }
    done, rest = [], query
    for index, token in enumerate(tokens):
        # Going from token to token keeps the user's spacing, and passes over a [1m] inside a label's value.
        for text in [matcher.text for matcher in token.matchers] or [token.text]:
            before, found, after = rest.partition(text)
            if found:
                done += [before, f"[{shortest}]" if index in short else found]
                rest = after
    return "".join([*done, rest])


def _ranges_of(functions: Collection[str], tokens: Sequence[Token]) -> Iterator[int]:
    for index in range(3, len(tokens)):
        function, _, selector, window = tokens[index - 3 : index + 1]
        is_range = selector.kind is Kind.SELECTOR and window.kind is Kind.RANGE and ":" not in window.text
        if is_range and function.name in functions:
            yield index


def bucket_matchers(query: str) -> Iterator[tuple[Token, Matcher]]:
    """Each matcher that picks a histogram's bucket, with its selector."""
    for selector in selectors(query):
        for matcher in selector.matchers:
            if matcher.label == "le" and matcher.operator in ("=", "=~"):
                yield selector, matcher


def _is_of_gateway(selector: Token) -> bool:
    labels = {matcher.label: matcher.value for matcher in selector.matchers if matcher.operator == "="}
    if selector.name.startswith("istio_request"):
        return labels.get("reporter") == "source"
    return _GATEWAY_METRICS.match(selector.name) is not None


def _measure(node: ast.Expr, tokens: Sequence[Token]) -> Measure | None:
    match node:
        case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr():
            return _measure(node.expr, tokens)
        case ast.VectorSelector() | ast.MatrixSelector():
            return Measure.LATENCY if all(map(_is_latency, _selectors_in(node, tokens))) else None
        case ast.Call() if node.func.name in ("histogram_quantile", "histogram_avg"):
            return Measure.LATENCY
        case ast.Call() if node.func.name not in ("histogram_count", "histogram_sum", *_NEED_TWO_SAMPLES):
            return next(filter(None, (_measure(argument, tokens) for argument in node.args)), None)
        case ast.AggregateExpr():
            return _of_aggregation(node, tokens)
        case ast.BinaryExpr():
            return _of_operation(node, tokens)
    return None


def _of_aggregation(node: ast.AggregateExpr, tokens: Sequence[Token]) -> Measure | None:
    inner = _measure(node.expr, tokens)
    if str(node.op) == "count":
        return None
    if inner or str(node.op) not in ("avg", "quantile"):
        return inner
    # An average for each pod, or for each queue, only merges copies of one series.
    if node.modifier and node.modifier.type == ast.AggModifierType.By and _PARTS.intersection(node.modifier.labels):
        return None
    return None if all(each.name.startswith(_BROKERS) for each in _selectors_in(node, tokens)) else Measure.AVERAGE


def _of_operation(node: ast.BinaryExpr, tokens: Sequence[Token]) -> Measure | None:
    left, right = (list(_selectors_in(side, tokens)) for side in (node.lhs, node.rhs))
    if left and right and str(node.op) == "*":
        return None  # An average times a count is a total again.
    if left and right and str(node.op) == "/":
        if left[0].name.endswith("_sum") and right[0].name == left[0].name.removesuffix("_sum") + "_count":
            return Measure.LATENCY if _LATENCY_NAME.search(left[0].name.removesuffix("_sum")) else Measure.AVERAGE
        if _counts(node.rhs) or _REPLICA_COUNT.match(right[0].name):
            return Measure.AVERAGE
    sides = (node.lhs,) if str(node.op) in ("and", "unless") else (node.lhs, node.rhs)
    return next(filter(None, (_measure(side, tokens) for side in sides)), None)


def _is_latency(selector: Token) -> bool:
    if selector.name.endswith(_HISTOGRAM_PARTS) or (":" in selector.name and "rate" in selector.name):
        return False
    return bool(_LATENCY_NAME.search(selector.name)) or any(each.label == "quantile" for each in selector.matchers)


def _counts(node: ast.Expr) -> bool:
    if isinstance(node, ast.AggregateExpr):
        return str(node.op) == "count"
    return not isinstance(node, ast.BinaryExpr) and any(map(_counts, _children(node)))


def _selectors_in(node: ast.Expr, tokens: Sequence[Token]) -> Iterator[Token]:
    if isinstance(node, ast.VectorSelector):
        yield tokens[int(str(node.name).rpartition("_")[2])]
    for child in _children(node):
        yield from _selectors_in(child, tokens)


def _children(node: ast.Expr) -> Sequence[ast.Expr]:
    match node:
        case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr() | ast.AggregateExpr():
            return [node.expr]
        case ast.MatrixSelector():
            return [node.vector_selector]
        case ast.Call():
            return node.args
        case ast.BinaryExpr():
            return [node.lhs, node.rhs]
    return []
