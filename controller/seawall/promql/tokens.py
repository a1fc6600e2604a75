"""A query as a list of tokens that keep the user's own spelling.

Queries are rewritten from these and never from promql-parser's tree, whose printer drops escapes and milliseconds.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class QueryError(ValueError):
    """The text is not PromQL."""


class Kind(Enum):
    SELECTOR = auto()  # requests{app="a"}
    LABELS = auto()  # by (a, b), and the same for without, on, ignoring, group_left and group_right
    RANGE = auto()  # [5m] or [5m:1m]
    STRING = auto()
    NUMBER = auto()  # also a duration
    WORD = auto()  # a function, an aggregation or a keyword
    SYMBOL = auto()


class Matcher(NamedTuple):
    label: str
    operator: str  # empty for a quoted metric name, which is then the label
    value: str
    text: str


class Token(NamedTuple):
    kind: Kind
    text: str
    name: str = ""  # a selector's metric, or in lower case the keyword of a word or label list
    matchers: tuple[Matcher, ...] = ()
    labels: tuple[str, ...] = ()


_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`"""
_NAME = rf"[a-zA-Z_:][\w:]*+|{_STRING}"
_COMMENT = re.compile(rf"({_STRING})|#[^\n\r]*")
_TOKEN = re.compile(
    rf"""\s*(?:(?P<labels>(?P<keyword>(?i:by|without|on|ignoring|group_left|group_right))
                 \s*\((?P<names>(?:{_STRING}|[\w\s:,])*+)\))
        |(?P<number>0[xX]\w+|\.?\d[\d_.]*(?:[eE][-+]?\d)?\w*)
        |(?P<word>[a-zA-Z_:][\w:]*)
        |(?P<braces>\{{(?:{_STRING}|[^"'`{{}}])*+\}})
        |(?P<range>\[[^\[\]]*\])
        |(?P<string>{_STRING})
        |(?P<symbol>[=!<>]=|</|>/|[-+*/%^<>(),@])
        |(?P<other>\S))""",
    re.VERBOSE | re.ASCII,
)
_MATCHER = re.compile(rf"\s*(({_NAME})(?:\s*(=~|!~|!=|=)\s*({_STRING}))?)\s*(?:,|\Z)", re.ASCII)
_LABEL_LIST = re.compile(rf"\s*(?:(?:{_NAME})\s*(?:,\s*|\Z))*", re.ASCII)
_ESCAPE = re.compile(rb"""\\(?:([abfnrtv\\"']|x[0-9a-fA-F]{2}|[0-3][0-7]{2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|.)""")
_NOT_METRICS = frozenset({"bool", "group_left", "group_right", "inf", "nan"})
_UNCLOSED = {"{": "unclosed {", "[": "unclosed ["} | dict.fromkeys("\"'`", "unclosed quote")


def tokenize(query: str) -> list[Token]:
    """Split a query into tokens, leaving out comments. Raises QueryError."""
    found = list(_TOKEN.finditer(_COMMENT.sub(r"\1", query).rstrip(" \t\r\n")))
    tokens: list[Token] = []
    for match, following in zip(found, [*found[1:], None], strict=False):
        kind = match.lastgroup or ""
        text = match[kind]
        if kind == "other":
            raise QueryError(_UNCLOSED.get(text, f"unexpected character {text!r}"))
        if kind == "braces":
            bare_name = tokens and tokens[-1].kind is Kind.SELECTOR and tokens[-1].text == tokens[-1].name
            metric = tokens.pop().name if bare_name else ""
            tokens.append(Token(Kind.SELECTOR, metric + text, metric, _matchers(text[1:-1])))
        elif kind == "labels":
            tokens.append(Token(Kind.LABELS, text, match["keyword"].lower(), labels=_labels(match["names"])))
        elif kind == "word" and _names_metric(text, tokens, following):
            tokens.append(Token(Kind.SELECTOR, text, text))
        else:
            tokens.append(Token(Kind[kind.upper()], text, text.lower() if kind == "word" else ""))
    return tokens


def closing(tokens: Sequence[Token], opening: int) -> int:
    """The index of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += (tokens[index].text == "(") - (tokens[index].text == ")")
        if depth == 0:
            return index
    raise QueryError("unclosed (")


def unquote(literal: str) -> str:
    """The text that a string literal, or a bare name, stands for."""
    if literal[0] not in "\"'`":
        return literal
    if literal[0] == "`" or "\\" not in literal:
        return literal[1:-1]
    try:
        return _ESCAPE.sub(_unescape, literal[1:-1].encode()).decode(errors="replace")
    except UnicodeError:
        raise QueryError(f"bad escape in {literal}") from None


def _unescape(match: re.Match[bytes]) -> bytes:
    if not match[1] and not match[2]:
        escape = match[0].decode(errors="replace")
        raise QueryError(f"unknown escape {escape} in a string: double the backslash, or quote with backticks")
    # As in Go, \x and octal escapes stand for bytes, and \u for a character.
    return match[0].decode("unicode_escape").encode("latin-1" if match[1] else "utf-8")


def _names_metric(word: str, before: list[Token], following: re.Match[str] | None) -> bool:
    """Most keywords are also legal metric names, so only the position tells."""
    if before and _ends_operand(before[-1]):
        return False
    if following and (following["symbol"] == "(" or (following["keyword"] or "").lower() in ("by", "without")):
        return False
    return word.lower() not in _NOT_METRICS


def _ends_operand(token: Token) -> bool:
    if token.kind in (Kind.WORD, Kind.LABELS):
        return token.name in ("by", "without", "inf", "nan", "anchored", "smoothed")
    return token.kind is not Kind.SYMBOL or token.text == ")"


def _matchers(text: str) -> tuple[Matcher, ...]:
    matchers, position, text = [], 0, text.strip()
    while position < len(text):
        match = _MATCHER.match(text, position)
        if not match or not (match[3] or match[2][0] in "\"'`"):
            raise QueryError(f'expected label="value" at {text[position:].strip()[:40]}')
        matchers.append(Matcher(unquote(match[2]), match[3] or "", unquote(match[4] or '""'), match[1]))
        position = match.end()
    return tuple(matchers)


def _labels(text: str) -> tuple[str, ...]:
    if not _LABEL_LIST.fullmatch(text):
        raise QueryError(f"expected label names with commas between them in ({text})")
    return tuple(unquote(name) for name in re.findall(_NAME, text))
