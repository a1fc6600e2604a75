"""The code blocks, links and headings of the project's Markdown pages."""

import re
import textwrap
from dataclasses import dataclass

_FENCE = re.compile(r"^( *)```(\S*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    title: str | None
    text: str


def blocks(page):
    return [
        Block(language, title[1] if (title := re.search(r'title="(.+?)"', rest)) else None, textwrap.dedent(text))
        for _, language, rest, text in _FENCE.findall(page.read_text())
    ]


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", _FENCE.sub("", page.read_text()))
    return re.findall(r"\]\(([^)\s]+)", prose)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", _FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
