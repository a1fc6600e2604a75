"""A query's structure, from promql-parser.

The parser is stricter than Prometheus about strings, regular expressions, numbers and names, and panics on some
durations. So it is given an outline, in which all of those are replaced by plain stand-ins. Queries that differ only
in such details share an outline, and are parsed once.
"""

import re
from functools import lru_cache

import promql_parser

from seawall.promql.tokens import Kind, QueryError, Token, closing, tokenize, unquote

MAX_LENGTH = 16_384
MAX_NESTING = 64
# The parser recurses once for each operator of a chain, and takes quadratic time over it.
MAX_OPERATORS = 256

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_DURATION = re.compile(r"(\d+)(ms|[smhdwy])")
_DURATION_ARITHMETIC = re.compile(r"[-+*/%^(),\s]+|\b(?:step|range|min_of|max_of|min|max)\b", re.IGNORECASE)
# Prometheus 2 takes any letter after a duration and a space for a subquery's colon.
_COLON = re.compile(r":|(?<=[smhdwy])\s+[a-zA-Z_]")
_OPERATORS = frozenset({*"+-*/%^<>", "==", "!=", "<=", ">=", "</", ">/", "and", "or", "unless", "atan2"})
# What some version of Prometheus has and the parser lacks, each with a stand-in of the same type.
_STAND_INS = {
    "holt_winters": "double_exponential_smoothing",
    "ts_of_first_over_time": "ts_of_last_over_time",
    "start_timestamp": "timestamp",
    "</": "%",
    ">/": "%",
}


def parse(query: str) -> tuple[list[Token], promql_parser.Expr]:
    """The tokens and tree of a query. Raises QueryError.

    In the tree, a selector is named after its token's position, and labels are spelt as by `label_in_tree`.
    """
    if len(query) > MAX_LENGTH:
        raise QueryError(f"the query is longer than {MAX_LENGTH:,} characters")
    tokens = tokenize(query)
    _check_size(tokens)
    return tokens, _parse_outline(" ".join(_outline(tokens)))


def label_in_tree(label: str) -> str:
    return "label_" + (label if label.isascii() and label.isidentifier() else label.encode(errors="replace").hex())


def seconds(number: str) -> float:
    """The value of a number or a duration."""
    try:
        if not _DURATION.sub("", number):
            return sum(float(count) * _UNITS[unit] for count, unit in _DURATION.findall(number))
        digits = number.replace("_", "")
        return float.fromhex(digits) if digits[:2].lower() == "0x" else float(digits)
    except (ValueError, OverflowError):
        raise QueryError(f"{number} is not a number or a duration") from None


def range_seconds(token: Token) -> float:
    """The length of a range or subquery. Where that is written as arithmetic, its longest term."""
    length, *step = _COLON.split(token.text[1:-1], maxsplit=1)
    if not length.strip():
        raise QueryError(f"{token.text} needs a duration, such as [5m]")
    _longest_term("".join(step))
    return _longest_term(length)


def _longest_term(text: str) -> float:
    terms = _DURATION_ARITHMETIC.split(re.sub(r"(?<=\d[eE])[-+]", "", text))
    return max((seconds(term) for term in terms if term), default=0.0)


def _check_size(tokens: list[Token]) -> None:
    if not tokens:
        raise QueryError("the query is empty")
    depth = operators = 0
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        operators += token.kind is Kind.RANGE or (token.name or token.text) in _OPERATORS
        if depth > MAX_NESTING:
            raise QueryError(f"the query is nested more than {MAX_NESTING} deep")
    if operators > MAX_OPERATORS:
        raise QueryError(f"the query has more than {MAX_OPERATORS} operators and ranges")


def _outline(tokens: list[Token]) -> list[str]:
    words, index = [], 0
    while index < len(tokens):
        token = tokens[index]
        if token.kind is Kind.WORD and token.name == "offset":
            words.append("offset 1m")
            index = _end_of_offset(tokens, index + 1)
        else:
            words.append(_stand_in(token, index))
        index += 1
    return words


def _end_of_offset(tokens: list[Token], start: int) -> int:
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.kind is Kind.NUMBER:
            seconds(token.text)
            return index
        if token.text == "(":
            return closing(tokens, index)
        if not _DURATION_ARITHMETIC.fullmatch(token.text):
            break
    raise QueryError("offset needs a duration, such as 5m")


def _stand_in(token: Token, index: int) -> str:
    match token.kind:
        case Kind.SELECTOR:
            return f"selector_{index}"
        case Kind.LABELS:
            return f"{token.name} ({', '.join(map(label_in_tree, token.labels))})"
        case Kind.RANGE:
            range_seconds(token)
            return "[1m:]" if _COLON.search(token.text) else "[1m]"
        case Kind.STRING:
            unquote(token.text)
            return '"text"'
        case Kind.NUMBER:
            seconds(token.text)
            return "1"
        case _:
            return "" if token.name in ("anchored", "smoothed") else _STAND_INS.get(token.text, token.text)


@lru_cache(maxsize=256)
def _parse_outline(outline: str) -> promql_parser.Expr:
    try:
        return promql_parser.parse(outline)
    except ValueError as error:
        cause = re.sub(r"\blabel_(?!replace|join)", "", str(error))
        vague = cause == "invalid promql query"
        raise QueryError("an operator, operand or parenthesis is missing or out of place" if vague else cause) from None
