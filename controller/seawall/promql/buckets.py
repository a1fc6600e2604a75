"""Selectors on a histogram's bound that match on every version of Prometheus.

Version 2 stores `le="1"` as the exporter wrote it, and version 3 as `le="1.0"`. A selector on one finds nothing of the
other, and gives no error.
"""

import re
from decimal import Decimal
from functools import lru_cache

from seawall.promql.syntax import quote
from seawall.promql.tokens import Kind, Matcher, QueryError, Token, tokenize

NUMBER_LABELS = ("le", "quantile")
_MENTIONED = re.compile(r"""\b(?:le|quantile)["'`]?\s*[=!]""")
_NUMBER = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?(?:[eE][-+]?\d{1,2})?", re.ASCII)
_AS_PATTERN = {"=": "=~", "!=": "!~", "=~": "=~", "!~": "!~"}
# Outside these powers of ten, Prometheus 3 writes a number with an exponent.
_PLAIN_POWERS = range(-4, 6)


def for_any_version(query: str) -> str:
    """The query, with each such matcher widened to every usual spelling of its numbers."""
    return _rewritten(query) if _MENTIONED.search(query) else query


@lru_cache(maxsize=64)
def _rewritten(query: str) -> str:
    try:
        tokens = tokenize(query)
    except QueryError:
        return query
    texts = [_selector(token) if token.kind is Kind.SELECTOR else token.text for token in tokens]
    return query if texts == [token.text for token in tokens] else " ".join(texts)


def _selector(token: Token) -> str:
    matchers = [_widened(matcher) for matcher in token.matchers]
    return token.text if matchers == [item.text for item in token.matchers] else f"{token.name}{{{','.join(matchers)}}}"


def _widened(matcher: Matcher) -> str:
    if matcher.label not in NUMBER_LABELS or not matcher.operator:
        return matcher.text
    is_pattern = matcher.operator.endswith("~")
    written = matcher.value.replace("\\.", ".").split("|") if is_pattern else [matcher.value]
    others = {spelling for text in written if _NUMBER.fullmatch(text) for spelling in _spellings(text)} - set(written)
    if not others:
        return matcher.text
    pattern = "|".join([matcher.value if is_pattern else re.escape(matcher.value), *map(re.escape, sorted(others))])
    return f"{matcher.label}{_AS_PATTERN[matcher.operator]}{quote(pattern)}"


def _spellings(text: str) -> list[str]:
    number = Decimal(text).normalize()
    plain, power = f"{number:f}", number.adjusted()
    spellings = [plain] if "." in plain else [plain, f"{plain}.0"]
    return spellings if power in _PLAIN_POWERS else [*spellings, f"{number.scaleb(-power):f}e{power:+03}"]
