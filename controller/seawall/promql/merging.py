"""Queries that differ only in label values, as one query."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import promql_parser as ast

from seawall.promql.separable import AGGREGATIONS, NotSeparableError, surplus_keys
from seawall.promql.syntax import label_name, one_of
from seawall.promql.tokens import Kind, QueryError, Token, closing
from seawall.promql.tree import label_in_tree, parse, seconds

Values = tuple[str, ...]
"""One query's values for the keys of its template."""


@dataclass(frozen=True)
class Template:
    """What such queries share. One that cannot be merged has a template of its own, with no keys."""

    keys: tuple[str, ...]
    """The labels whose values may differ."""
    tokens: tuple[Token, ...]
    """The query, less its matchers on the keys."""
    surplus: tuple[str, ...] = ()
    """The keys that the merged answer carries and a single answer does not."""
    otherwise: float | None = None
    """The value of a closing `or vector(N)`. The merged query leaves that out, so its caller applies it."""

    def merged(self, members: Collection[Values]) -> str:
        """One query for all these members. It may select other combinations of their values too."""
        return " ".join(_grouped(self.tokens, self.keys, self._matchers(members)))

    def selectors(self, members: Collection[Values]) -> list[str]:
        """The distinct selectors that read current samples, each narrowed to these members."""
        matchers = self._matchers(members)
        return [_narrowed(token, matchers) for token in dict.fromkeys(_current_selectors(self.tokens))]

    def _matchers(self, members: Collection[Values]) -> list[str]:
        columns = zip(*members, strict=True)
        return [one_of(key, sorted(set(values))) for key, values in zip(self.keys, columns, strict=True)]


def template_of(query: str) -> tuple[Template, Values]:
    try:
        tokens, tree = parse(query)
    except QueryError:
        return Template((), ()), ()
    body, node, otherwise = _without_default(tokens, tree)
    pinned = _pinned_labels(body)
    keys = tuple(sorted(pinned))
    try:
        surplus = surplus_keys(node, frozenset(map(label_in_tree, keys)))
    except NotSeparableError:
        keys = ()
    if not keys:
        return Template((), tuple(tokens)), ()
    template = Template(
        keys,
        tuple(_blanked(token, pinned) for token in body),
        tuple(key for key in keys if label_in_tree(key) in surplus),
        otherwise,
    )
    return _shared(template), tuple(pinned[key] for key in keys)


@lru_cache(maxsize=256)
def _shared(template: Template) -> Template:
    """The first equal one, so that thousands of queries do not each hold a copy."""
    return template


def _without_default(tokens: list[Token], tree: ast.Expr) -> tuple[list[Token], ast.Expr, float | None]:
    """Take `or vector(N)` off the end."""
    ending = [token.name or token.text for token in tokens[-5:]]
    if isinstance(tree, ast.BinaryExpr) and ending[:3] == ["or", "vector", "("] and tokens[-2].kind is Kind.NUMBER:
        return tokens[:-5], tree.lhs, seconds(tokens[-2].text)
    return tokens, tree, None


def _pinned_labels(tokens: list[Token]) -> dict[str, str]:
    """The labels that every selector requires to have one and the same value."""
    required = [
        {(matcher.label, matcher.value) for matcher in token.matchers if matcher.operator == "="}
        for token in tokens
        if token.kind is Kind.SELECTOR
    ]
    return {
        label: value
        for label, value in sorted(set.intersection(*required) if required else ())
        # Functions drop the name and `le`. An empty value, or bytes that are not UTF-8, never come back as written.
        if not label.startswith("__") and label != "le" and value and "\ufffd" not in value
    }


def _blanked(token: Token, pinned: dict[str, str]) -> Token:
    if token.kind is not Kind.SELECTOR:
        return token
    others = (item for item in token.matchers if item.operator != "=" or pinned.get(item.label) != item.value)
    return Token(Kind.SELECTOR, token.name, token.name, tuple(others))


def _narrowed(selector: Token, matchers: list[str]) -> str:
    written = [*(matcher.text for matcher in selector.matchers), *matchers]
    return f"{selector.name}{{{','.join(written)}}}"


def _grouped(tokens: Sequence[Token], keys: tuple[str, ...], matchers: list[str]) -> Iterator[str]:
    for index, token in enumerate(tokens):
        if token.kind is Kind.SELECTOR:
            yield _narrowed(token, matchers)
        elif token.kind is Kind.LABELS and token.name in ("by", "on"):
            yield label_list(token.name, [*token.labels, *keys])
        elif token.kind is Kind.LABELS and token.name in ("without", "ignoring"):
            yield label_list(token.name, [label for label in token.labels if label not in keys])
        elif token.kind is Kind.WORD and token.name in AGGREGATIONS and not _has_grouping(tokens, index):
            yield f"{token.text} {label_list('by', keys)}"
        else:
            yield token.text


def label_list(keyword: str, labels: Sequence[str]) -> str:
    return f"{keyword} ({', '.join(map(label_name, dict.fromkeys(labels)))})"


def _has_grouping(tokens: Sequence[Token], aggregation: int) -> bool:
    """`by` and `without` may stand before the parentheses or after them."""
    if tokens[aggregation + 1].kind is Kind.LABELS:
        return True
    after = closing(tokens, aggregation + 1) + 1
    return after < len(tokens) and tokens[after].kind is Kind.LABELS


def _current_selectors(tokens: Sequence[Token]) -> Iterator[Token]:
    """Those that no `offset` or `@` moves into the past, where their samples are meant to be old."""
    moved: set[int] = set()
    for index, token in enumerate(tokens):
        if token.text == "@" or (token.kind is Kind.WORD and token.name == "offset"):
            moved.update(_operand_before(tokens, index))
    return (token for index, token in enumerate(tokens) if token.kind is Kind.SELECTOR and index not in moved)


def _operand_before(tokens: Sequence[Token], end: int) -> range:
    depth = 0
    for index in reversed(range(end)):
        token = tokens[index]
        depth += (token.text == ")") - (token.text == "(")
        if depth == 0 and (token.text == "(" or token.kind is Kind.SELECTOR):
            return range(index, end)
    return range(end)
