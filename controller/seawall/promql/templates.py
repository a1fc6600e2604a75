"""What queries have in common that differ only in label values, or in the prefix of a regular expression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import promql_parser as ast

from seawall.promql.buckets import NUMBER_LABELS
from seawall.promql.prefixes import split_pattern
from seawall.promql.separable import NotSeparableError, surplus_keys
from seawall.promql.tokens import Kind, QueryError, Token
from seawall.promql.tree import label_in_tree, parse, range_seconds, seconds

Values = tuple[str, ...]
"""One query's values for the keys of its template."""

# Each selector that is looked into costs as much as the query itself may.
_MOST_SELECTORS = 8
_COUNTER_FUNCTIONS = ("rate", "irate", "increase")


class Pattern(NamedTuple):
    """A regular expression on a label, less its prefix."""

    label: str
    tail: str


class Counter(NamedTuple):
    selector: Token
    range: float


@dataclass(frozen=True)
class Template:
    """A query that cannot be merged has a template of its own, with no keys."""

    tokens: tuple[Token, ...]
    """The query, less its matchers on `labels` and `patterns`."""
    labels: tuple[str, ...] = ()
    """The labels whose values may differ."""
    patterns: tuple[Pattern, ...] = ()
    """The regular expressions whose prefixes may differ."""
    dropped: tuple[str, ...] = ()
    """Those of `labels` that a single answer does not carry."""
    otherwise: float | None = None
    """The value of a closing `or vector(N)`. The merged query leaves that out, so its caller applies it."""

    @cached_property
    def prefix_keys(self) -> tuple[str, ...]:
        """The labels into which a merged query puts the prefix of each pattern."""
        return tuple(f"seawall_prefix_{index}" for index in range(len(self.patterns)))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The labels that say which member a series of the merged answer belongs to."""
        return self.labels + self.prefix_keys

    @cached_property
    def selectors(self) -> list[Token]:
        """The first distinct selectors that read current samples."""
        return list(dict.fromkeys(self.tokens[index] for index in _current_selectors(self.tokens)))[:_MOST_SELECTORS]

    @cached_property
    def counters(self) -> list[Counter]:
        """The first distinct selectors whose current rate is taken."""
        tokens = self.tokens
        found = (
            Counter(tokens[index], range_seconds(tokens[index + 1]))
            for index in _current_selectors(tokens)
            if _has_range(tokens, index) and index > 1 and tokens[index - 2].name in _COUNTER_FUNCTIONS
        )
        return list(dict.fromkeys(found))[:_MOST_SELECTORS]

    def may_select(self, values: Values, labels: Mapping[str, str]) -> bool:
        """Whether a stored series has this member's label values and prefixes."""
        prefixes = zip(self.patterns, values[len(self.labels) :], strict=True)
        return all(labels.get(label) == value for label, value in zip(self.labels, values, strict=False)) and all(
            labels.get(pattern.label, "").startswith(prefix) for pattern, prefix in prefixes
        )


def template_of(query: str) -> tuple[Template, Values]:
    try:
        tokens, tree = parse(query)
    except QueryError:
        return Template(()), ()
    body, node, otherwise = _without_default(tokens, tree)
    pinned = _required(body, "=")
    patterns = _required(body, "=~") if leaves(body) else {}
    split = {label: parts for label, pattern in patterns.items() if (parts := split_pattern(pattern))}
    try:
        surplus = surplus_keys(node, frozenset(map(label_in_tree, pinned)))
    except NotSeparableError:
        return Template(tuple(tokens)), ()
    if not pinned and not split:
        return Template(tuple(tokens)), ()
    taken = {(label, "=", value) for label, value in pinned.items()} | {(key, "=~", patterns[key]) for key in split}
    template = Template(
        tokens=tuple(_blanked(token, taken) for token in body),
        labels=tuple(pinned),
        patterns=tuple(Pattern(label, tail) for label, (_, tail) in split.items()),
        dropped=tuple(label for label in pinned if label_in_tree(label) in surplus),
        otherwise=otherwise,
    )
    return _shared(template), (*pinned.values(), *(prefix for prefix, _ in split.values()))


def leaves(tokens: Sequence[Token]) -> list[range]:
    """For each selector, the tokens that give its series as an instant vector, to which a label can be added.

    Those are the selector alone, or `function(selector[range])`. Empty if any selector is used in another way.
    """
    found = []
    for index, token in enumerate(tokens):
        # timestamp() would give the time of the evaluation for anything but a bare selector.
        if _moves(token) or (token.kind is Kind.WORD and token.name == "timestamp"):
            return []
        if token.kind is not Kind.SELECTOR:
            continue
        if not _has_range(tokens, index):
            found.append(range(index, index + 1))
        elif index > 1 and tokens[index - 2].kind is Kind.WORD and _in_parentheses(tokens, index):
            found.append(range(index - 2, index + 3))
        else:
            return []
    return found


def _has_range(tokens: Sequence[Token], selector: int) -> bool:
    return selector + 1 < len(tokens) and tokens[selector + 1].kind is Kind.RANGE


def _in_parentheses(tokens: Sequence[Token], selector: int) -> bool:
    return tokens[selector - 1].text == "(" and tokens[selector + 2].text == ")"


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


def _required(tokens: list[Token], operator: str) -> dict[str, str]:
    """The labels that every selector matches with this operator and one and the same text, in order."""
    required = [
        {(matcher.label, matcher.value) for matcher in token.matchers if matcher.operator == operator}
        for token in tokens
        if token.kind is Kind.SELECTOR
    ]
    return {
        label: value
        for label, value in sorted(set.intersection(*required) if required else ())
        # Functions drop the name. Numbers, an empty value, and bytes that are not UTF-8 do not come back as written.
        if not label.startswith("__") and label not in NUMBER_LABELS and value and "\ufffd" not in value
    }


def _blanked(token: Token, taken: set[tuple[str, str, str]]) -> Token:
    if token.kind is not Kind.SELECTOR:
        return token
    others = (item for item in token.matchers if (item.label, item.operator, item.value) not in taken)
    return Token(Kind.SELECTOR, token.name, token.name, tuple(others))


def _moves(token: Token) -> bool:
    return token.text == "@" or (token.kind is Kind.WORD and token.name == "offset")


def _current_selectors(tokens: Sequence[Token]) -> Iterator[int]:
    """Those that no `offset` or `@` moves into the past, where their samples are meant to be old."""
    moved: set[int] = set()
    for index, token in enumerate(tokens):
        if _moves(token):
            moved.update(_operand_before(tokens, index))
    return (index for index, token in enumerate(tokens) if token.kind is Kind.SELECTOR and index not in moved)


def _operand_before(tokens: Sequence[Token], end: int) -> range:
    depth = 0
    for index in reversed(range(end)):
        token = tokens[index]
        depth += (token.text == ")") - (token.text == "(")
        if depth == 0 and (token.text == "(" or token.kind is Kind.SELECTOR):
            return range(index, end)
    return range(end)
