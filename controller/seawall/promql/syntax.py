"""What the rest of Seawall needs to know about one query."""

import json
import re

import promql_parser

from seawall.promql.tokens import Kind, QueryError, Token, tokenize
from seawall.promql.tree import parse, range_seconds


def check(query: str) -> str | None:
    """Why Prometheus would refuse the query, or None. In doubt it passes, and the server has the last word."""
    try:
        for token in parse(query)[0]:
            if token.kind is Kind.SELECTOR:
                _check_selector(token)
    except QueryError as error:
        return str(error)
    return None


def longest_range(query: str) -> float:
    """The longest range or subquery in seconds, or 0 if there is none."""
    try:
        return max((range_seconds(token) for token in tokenize(query) if token.kind is Kind.RANGE), default=0.0)
    except QueryError:
        return 0.0


def quote(text: str) -> str:
    """A PromQL string literal that stands for exactly this text."""
    # JSON's escapes are a subset of Go's. Prometheus 2 takes a bare replacement character for broken UTF-8.
    return json.dumps(text, ensure_ascii=False).replace("\ufffd", "\\ufffd")


def label_name(name: str) -> str:
    """A label's name as a query spells it: quoted only where it must be, since that needs Prometheus 3."""
    return name if name.isascii() and name.isidentifier() else quote(name)


def one_of(label: str, values: list[str]) -> str:
    """A matcher for exactly these values."""
    if len(values) == 1:
        return f"{label_name(label)}={quote(values[0])}"
    # re.escape also escapes spaces and hyphens, which keeps Prometheus from looking the values up as a set.
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in values)
    return f"{label_name(label)}=~{quote('|'.join(escaped))}"


def _check_selector(selector: Token) -> None:
    if not selector.name and all(matcher.operator == "=" and not matcher.value for matcher in selector.matchers):
        raise QueryError(f"{selector.text} needs a metric name or a label that is not empty")
    for matcher in selector.matchers:
        # The parser's regular expressions are Rust's, which agree with Go's only without these constructs.
        if matcher.operator in ("=~", "!~") and not re.search(r"[\\\[{]|\(\?|[^ -~]", matcher.value):
            try:
                promql_parser.parse(f"metric{{label=~{quote(f'(?:{matcher.value})')}}}")
            except ValueError:
                if len(matcher.value) < 200:  # a long one may only have passed Rust's size limits
                    raise QueryError(f"{matcher.text} is not a valid regular expression") from None
