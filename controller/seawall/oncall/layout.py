"""The two-column page that `explain` prints."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

from seawall.errors import printable

_INDENT = 15


def page(heading: str, sections: Mapping[str, Iterable[str]], width: int) -> str:
    """A section with no items is left out."""
    lines = (line for title, items in sections.items() for line in _section(title, items, width))
    return "\n".join([printable(heading), "", *lines])


def _section(title: str, items: Iterable[str], width: int) -> Iterator[str]:
    for item in items:
        yield from textwrap.wrap(
            printable(item),
            width,
            initial_indent=title.ljust(_INDENT),
            subsequent_indent=" " * (_INDENT + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )
        title = ""
