"""The summary as a pull-request comment."""

import re
from collections.abc import Iterable, Iterator

from seawall.simulation.output import digest
from seawall.simulation.output.terminal import chart, one_line
from seawall.simulation.study import Study

_CHART_WIDTH = 96
_MOST_CHARTS = 3
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=.)|(?<=^\d)[.)](?= )")
# GitHub links and notifies after it has read the escapes, so only a character in between stops it.
_LINKS = re.compile(r"(@|#(?=\d)|:(?=//)|\bwww(?=\.))")


def text(words: str) -> str:
    """Words that stay words: no markup, link or mention."""
    return _MARKUP.sub(r"\\\g<0>", _LINKS.sub("\\1\u2060", one_line(words)))


def table(content: digest.Table) -> str:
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


def as_markdown(study: Study) -> str:
    return "\n\n".join(filter(None, _blocks(study)))


def _blocks(study: Study) -> Iterator[str]:
    yield f"### Seawall: {text(digest.title(study))}"
    yield text(digest.subtitle(study))
    if study.verdicts:
        yield f"**{digest.verdict_line(study)}**"
        yield "\n".join(
            f"- {'✅' if each.met else '❌'} {text(f'{each.expected}: got {each.found}')}" for each in study.verdicts
        )
    yield "\n".join(f"- **{text(sentence)}**" for sentence in digest.comparisons(study))
    yield table(digest.figures_table(study))
    for index in digest.worst_first(study, _MOST_CHARTS):
        yield fenced("".join(words for words, _ in parts) for parts in chart(study, index, _CHART_WIDTH))
    if study.notes:
        yield "**Worth knowing**"
        yield bullets(study.notes)
    if (decisions := digest.decisions_table(study)).rows:
        yield folded("Decisions that mattered", table(decisions))
    yield folded("Assumed", bullets(study.assumptions))
