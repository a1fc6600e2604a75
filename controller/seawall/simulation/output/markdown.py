"""The summary as a pull-request comment."""

import re
from collections.abc import Iterable, Iterator

from seawall.simulation.output.sparklines import draw
from seawall.simulation.output.summary import Summary, Table
from seawall.simulation.output.terminal import one_line

_CHART_WIDTH = 96
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=.)|(?<=^\d)[.)](?= )")
# GitHub links and notifies after it has read the escapes, so only a character in between stops it.
_LINKS = re.compile(r"(@|#(?=\d)|:(?=//)|\bwww(?=\.))")


def text(words: str) -> str:
    """Words that stay words: no markup, link or mention."""
    return _MARKUP.sub(r"\\\g<0>", _LINKS.sub("\\1\u2060", one_line(words)))


def table(content: Table) -> str:
    rule = ["---" if index < content.labels else "--:" for index in range(len(content.header))]
    rows = [map(text, content.header), rule, *(map(text, row) for row in content.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {text(sentence)}" for sentence in sentences)


def fenced(lines: Iterable[str], language: str = "text") -> str:
    body = "\n".join(one_line(line).rstrip() for line in lines)
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", body)))
    return f"{fence}{language}\n{body}\n{fence}"


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def as_markdown(summary: Summary) -> str:
    return "\n\n".join(filter(None, _blocks(summary)))


def _blocks(summary: Summary) -> Iterator[str]:
    yield f"### Seawall: {text(summary.title)}"
    yield text(summary.subtitle)
    for doubt in summary.doubts:
        yield f"> ⚠️ **{text(doubt)}**"
    if summary.checks:
        yield f"**{summary.verdict}**"
        yield "\n".join(f"- {'✅' if check.met else '❌'} {text(check.text)}" for check in summary.checks)
    for result in summary.results:
        if result.heading:
            yield f"#### {text(result.heading)}"
        yield "\n".join(f"- **{text(sentence)}**" for sentence in result.headlines)
        yield table(result.table)
    for sketch in summary.sketches:
        yield fenced("".join(words for words, _ in parts) for parts in draw(sketch, _CHART_WIDTH))
    if summary.notes:
        yield "**Worth knowing**"
        yield bullets(summary.notes)
    if summary.decisions and summary.decisions.rows:
        yield folded("Decisions that mattered", table(summary.decisions))
    for section in summary.basis:
        yield folded(section.heading, bullets(section.sentences))
