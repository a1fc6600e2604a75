"""Queries that share a template, as one query."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from seawall.promql.prefixes import depths, join_pattern
from seawall.promql.separable import AGGREGATIONS
from seawall.promql.syntax import label_name, one_of, quote
from seawall.promql.templates import Template, Values, leaves, template_of
from seawall.promql.tokens import Kind, Token, closing

__all__ = ["Merge", "Template", "Values", "label_list", "template_of"]

_Columns = list[set[str]]
"""For each key of a template, the values of some members."""


class Merge:
    """Some members of a template. Its queries may select other combinations of their values too."""

    def __init__(self, template: Template, members: Collection[Values]) -> None:
        self.template, self.members = template, members
        self._columns = _columns_of(members)
        # Where all have the same prefix, no label is needed to tell them apart.
        prefixes = zip(template.prefix_keys, self._columns[len(template.labels) :], strict=True)
        self._common = {key: min(column) for key, column in prefixes if len(column) == 1}

    @cached_property
    def query(self) -> str:
        return _either([" ".join(self._words(layer)) for layer in self._layers])

    def aggregated(self, operator: str, form: str, selector: Token, also_by: Sequence[str] = ()) -> str:
        """`operator by (keys) (form)`, where `{it}` in the form is this selector. The form must keep the labels."""
        by = label_list("by", [*self.template.keys, *also_by])
        parts = (self._labelled(form.replace("{it}", self._narrowed(selector, layer)), layer) for layer in self._layers)
        return _either([f"{operator} {by} ({part})" for part in parts])

    def selector(self, selector: Token, *matchers: str) -> str:
        """One of the template's selectors, narrowed to these members and by these matchers."""
        return self._narrowed(selector, self._columns, *matchers)

    def member_of(self, labels: Mapping[str, str]) -> Values:
        """Whose a series of an answer is."""
        return tuple([self._common.get(key) or labels.get(key, "") for key in self.template.keys])

    @cached_property
    def _layers(self) -> list[_Columns]:
        """A pod of `cart-admin-.*` is one of `cart-.*` too, so such members are asked for in different terms."""
        first = len(self.template.labels)
        depth_of = [depths(column) for column in self._columns[first:]]
        layers: defaultdict[tuple[int, ...], list[Values]] = defaultdict(list)
        for values in self.members:
            layers[tuple(depth[prefix] for depth, prefix in zip(depth_of, values[first:], strict=True))].append(values)
        return [_columns_of(members) for members in layers.values()]

    def _narrowed(self, selector: Token, columns: _Columns, *more: str) -> str:
        template = self.template
        matchers = [
            *(matcher.text for matcher in selector.matchers),
            *(one_of(label, sorted(values)) for label, values in zip(template.labels, columns, strict=False)),
            *(
                f"{label_name(label)}=~{quote(join_pattern(prefixes, tail))}"
                for (label, tail), prefixes in zip(template.patterns, columns[len(template.labels) :], strict=True)
            ),
            *more,
        ]
        return f"{selector.name}{{{','.join(matchers)}}}"

    def _labelled(self, vector: str, layer: _Columns) -> str:
        """The vector, with the prefix that each series matches as a label."""
        template = self.template
        columns = layer[len(template.labels) :]
        for key, (label, tail), prefixes in zip(template.prefix_keys, template.patterns, columns, strict=True):
            if key not in self._common:
                value = "$1" if len(prefixes) > 1 else min(prefixes)
                # Servers differ in whether a dot matches a newline. Whatever the selector let in must get its label.
                arguments = map(quote, (key, value, label, f"(?s){join_pattern(prefixes, tail)}"))
                vector = f"label_replace({vector}, {', '.join(arguments)})"
        return vector

    def _words(self, layer: _Columns) -> list[str]:
        words = list(self._grouped(layer))
        for leaf in reversed(leaves(self.template.tokens)):
            words[leaf.start : leaf.stop] = [self._labelled(" ".join(words[leaf.start : leaf.stop]), layer)]
        return words

    def _grouped(self, layer: _Columns) -> Iterator[str]:
        """Each token, as it is once every step keeps the keys."""
        tokens, keys = self.template.tokens, self.template.keys
        for index, token in enumerate(tokens):
            if token.kind is Kind.SELECTOR:
                yield self._narrowed(token, layer)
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


def _columns_of(members: Collection[Values]) -> _Columns:
    return [set(column) for column in zip(*members, strict=True)]


def _either(terms: list[str]) -> str:
    return terms[0] if len(terms) == 1 else " or ".join(f"({term})" for term in terms)


def _has_grouping(tokens: Sequence[Token], aggregation: int) -> bool:
    """`by` and `without` may stand before the parentheses or after them."""
    if tokens[aggregation + 1].kind is Kind.LABELS:
        return True
    after = closing(tokens, aggregation + 1) + 1
    return after < len(tokens) and tokens[after].kind is Kind.LABELS
