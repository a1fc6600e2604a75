"""The proof that a query may be merged with others.

Split all series into parts by the values of some labels, the keys. A query is separable if each of its steps works
within one part and keeps the keys, once they are added to every `by` and `on` and taken out of every `without` and
`ignoring`. Running it over many parts at once then gives each the answer that it would get alone, except that the
answer may carry keys that the query as written drops. Whatever is not known to be separable is not.
"""

import promql_parser as ast

Labels = frozenset[str]

AGGREGATIONS = frozenset({"sum", "min", "max", "avg", "count", "group", "stddev", "stdvar", "quantile"})
_OVER_TIME = ("avg", "min", "max", "sum", "count", "quantile", "stddev", "stdvar", "last", "present")
_FUNCTIONS = frozenset(
    {
        *("rate", "irate", "increase", "delta", "idelta", "deriv", "predict_linear", "changes", "resets"),
        *("abs", "ceil", "floor", "round", "exp", "ln", "log2", "log10", "sqrt", "sgn", "timestamp"),
        *("clamp", "clamp_min", "clamp_max", "histogram_quantile", "histogram_count", "histogram_sum"),
        *(f"{name}_over_time" for name in _OVER_TIME),
    }
)
_SET_OPERATORS = ("and", "or", "unless")


class NotSeparableError(Exception):
    pass


def surplus_keys(node: ast.Expr, keys: Labels) -> Labels:
    """The keys that the merged form of this vector carries and the single form lacks. Raises NotSeparableError."""
    match node:
        case ast.VectorSelector() | ast.MatrixSelector():
            return frozenset()
        case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr():
            return surplus_keys(node.expr, keys)
        case ast.Call() if node.func.name in _FUNCTIONS:
            vectors = [argument for argument in node.args if not _is_constant(argument)]
            if len(vectors) == 1:
                return surplus_keys(vectors[0], keys)
        case ast.AggregateExpr() if str(node.op) in AGGREGATIONS and (node.param is None or _is_constant(node.param)):
            named = frozenset(node.modifier.labels if node.modifier else ())
            without = node.modifier and node.modifier.type == ast.AggModifierType.Without
            return surplus_keys(node.expr, keys) | (keys & named if without else keys - named)
        case ast.BinaryExpr():
            return _of_operation(node, keys)
    raise NotSeparableError


def _of_operation(node: ast.BinaryExpr, keys: Labels) -> Labels:
    sides = {surplus_keys(side, keys) for side in (node.lhs, node.rhs) if not _is_constant(side)}
    # Sides that differ in their keys match differently once both have them all.
    if len(sides) != 1:
        raise NotSeparableError
    surplus, modifier = sides.pop(), node.modifier
    if modifier is None:
        return surplus
    fills = modifier.fill_values.lhs is not None or modifier.fill_values.rhs is not None
    if fills or keys.intersection(modifier.group_labels or ()):
        raise NotSeparableError
    # Only a one-to-one match trims the labels of its result to those that it matched on.
    if (
        modifier.matching is None
        or modifier.card != ast.VectorMatchCardinality.OneToOne
        or str(node.op) in _SET_OPERATORS
    ):
        return surplus
    named = frozenset(modifier.matching.labels)
    return surplus | (keys - named if modifier.matching.type == ast.LabelModifierType.Include else keys & named)


def _is_constant(node: ast.Expr) -> bool:
    """Whether this is a scalar that depends on no series."""
    match node:
        case ast.ParenExpr() | ast.UnaryExpr():
            return _is_constant(node.expr)
        case ast.BinaryExpr():
            return _is_constant(node.lhs) and _is_constant(node.rhs)
        case ast.Call():
            return node.func.name in ("time", "pi")
    return isinstance(node, ast.NumberLiteral)
