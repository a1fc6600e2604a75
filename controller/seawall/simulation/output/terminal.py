"""The summary in a terminal. Text is only ever given to rich as `Text`, so none of it is read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from rich.console import Console
from rich.text import Text

from seawall.errors import printable
from seawall.simulation.output import digest
from seawall.simulation.output.sparklines import sparklines
from seawall.simulation.study import Study
from seawall.simulation.wording import listed

_WIDEST = 110
_NARROWEST = 60
_MOST_CHARTS = 3
_LEGEND_WIDTH = 27
_ASCII = str.maketrans("▁▂▃▄▅▆▇█━·→…", "_.:-=+*#-?>~")
_STYLES = {"load": "", "replicas": "cyan", "harm": "red", "incident": "yellow", "axis": "dim"}


class Page:
    """Prints paragraphs and tables that fit the terminal."""

    def __init__(self) -> None:
        self._console = Console(soft_wrap=True)
        self.width = max(_NARROWEST, min(self._console.width, _WIDEST))

    def line(self, *parts: str | tuple[str, str]) -> None:
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        text = Text.assemble(*((self._encodable(one_line(words)), style) for words, style in styled))
        text.rstrip()
        self._console.print(text)

    def _encodable(self, text: str) -> str:
        encoding = self._console.encoding
        return (
            text if encoding.startswith("utf") else text.translate(_ASCII).encode(encoding, "replace").decode(encoding)
        )

    def paragraph(self, text: str, style: str = "", *, lead: str | tuple[str, str] = "") -> None:
        """Later lines hang under the first, after its `lead`."""
        indent = len(lead if isinstance(lead, str) else lead[0])
        width = max(self.width - indent, _NARROWEST // 2)
        for number, line in enumerate(wrap(text, width, break_long_words=False, break_on_hyphens=False)):
            self.line(" " * indent if number else lead, (line, style))

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def bullets(self, heading: str, sentences: Iterable[str], style: str = "") -> None:
        for number, sentence in enumerate(sentences):
            if not number:
                self.heading(heading)
            self.paragraph(sentence, style, lead="  - ")

    def table(self, table: digest.Table) -> None:
        """Columns that do not fit go below, beside the same labels, since a wrapped row cannot be read."""
        rows = list(_aligned([table.header, *table.rows], table.labels))
        labels = list(range(table.labels))
        blocks = [labels.copy()]
        for column in range(table.labels, len(table.header)):
            if blocks[-1] != labels and len("  ".join(rows[0][each] for each in (*blocks[-1], column))) > self.width:
                blocks.append(labels.copy())
            blocks[-1].append(column)
        for columns in blocks:
            for number, cells in enumerate(rows):
                self.line(("  ".join(cells[column] for column in columns), "" if number else "bold"))


def echo(text: str) -> None:
    """Print text for a program to read, which takes UTF-8 whatever the locale says."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _aligned(rows: Iterable[Iterable[str]], labels: int) -> Iterator[list[str]]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield [cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i]) for i, cell in enumerate(row)]


def print_study(study: Study, written: Sequence[str]) -> None:
    page = Page()
    page.paragraph(digest.title(study), "bold")
    page.paragraph(digest.subtitle(study))
    page.line()
    page.table(digest.figures_table(study))
    for number, sentence in enumerate(digest.comparisons(study)):
        if not number:
            page.line()
        page.paragraph(sentence)
    for index in digest.worst_first(study, _MOST_CHARTS):
        page.line()
        for parts in chart(study, index, page.width):
            page.line(*parts)
    _print_decisions(page, digest.decisions_table(study))
    page.bullets("Worth knowing", study.notes, "yellow")
    page.bullets("Assumed", study.assumptions, "dim")
    if written:
        page.line()
        page.line(f"Wrote {listed(written)}.")
    if study.verdicts:
        _print_verdicts(page, study)


def _print_decisions(page: Page, decisions: digest.Table) -> None:
    page.heading("Decisions that mattered" if decisions.rows else "Seawall had no reason to change the count.")
    leads = _aligned((row[:-1] for row in decisions.rows), decisions.labels)
    for cells, row in zip(leads, decisions.rows, strict=True):
        page.paragraph(row[-1], lead=(f"  {'  '.join(cells)}  ", "cyan"))


def _print_verdicts(page: Page, study: Study) -> None:
    page.heading("Expectations")
    for verdict in study.verdicts:
        place = f" ({verdict.place})" if verdict.place and not verdict.met else ""
        lead = ("  ok    ", "green") if verdict.met else ("  FAIL  ", "bold red")
        page.paragraph(f"{verdict.expected}: got {verdict.found}{place}", lead=lead)
    page.line()
    page.line((digest.verdict_line(study), "bold green" if study.passed else "bold red"))


def chart(study: Study, index: int, width: int) -> Iterator[list[tuple[str, str]]]:
    """The lines of one workload's chart, each as pieces of text with their styles."""
    if len(study.world.services) > 1:
        yield [(study.world.name_of(study.world.services[index].key), "bold")]
    margin = min(max(len("  unserved"), *(len(run.contender) for run in study.runs)), width // 4)
    for line in sparklines(study, index, max(32, width - margin - _LEGEND_WIDTH - 2)):
        label = line.label if len(line.label) <= margin else f"…{line.label[1 - margin :]}"
        yield [(f"{label:{margin}} ", ""), (line.drawing, _STYLES[line.kind]), (f" {line.legend}", "dim")]
