"""The summary in a terminal. Text is only ever given to rich as `Text`, so none of it is read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from rich.console import Console
from rich.text import Text

from seawall.errors import printable
from seawall.simulation.output.sparklines import draw
from seawall.simulation.output.summary import Summary, Table
from seawall.simulation.wording import listed

_WIDEST = 110
_NARROWEST = 60
_ASCII = str.maketrans("▁▂▃▄▅▆▇█━·→…", "_.:-=+*#-?>~")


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

    def table(self, table: Table) -> None:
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


def print_summary(summary: Summary, written: Sequence[str]) -> None:
    page = Page()
    page.paragraph(summary.title, "bold")
    page.paragraph(summary.subtitle)
    page.bullets("Read this first", summary.doubts, "bold red")
    for result in summary.results:
        page.line()
        page.paragraph(result.heading, "bold")
        page.table(result.table)
        if result.headlines:
            page.line()
        for sentence in result.headlines:
            page.paragraph(sentence)
    for sketch in summary.sketches:
        page.line()
        for parts in draw(sketch, page.width):
            page.line(*parts)
    if summary.decisions:
        _print_decisions(page, summary.decisions)
    page.bullets("Worth knowing", summary.notes, "yellow")
    for section in summary.basis:
        page.bullets(section.heading, section.sentences, "dim")
    if written:
        page.line()
        page.line(f"Wrote {listed(written)}.")
    if summary.checks:
        _print_checks(page, summary)


def _print_decisions(page: Page, decisions: Table) -> None:
    page.heading("Decisions that mattered" if decisions.rows else "Seawall had no reason to change the count.")
    leads = _aligned((row[:-1] for row in decisions.rows), decisions.labels)
    for cells, row in zip(leads, decisions.rows, strict=True):
        page.paragraph(row[-1], lead=(f"  {'  '.join(cells)}  ", "cyan"))


def _print_checks(page: Page, summary: Summary) -> None:
    page.heading("Expectations")
    for check in summary.checks:
        place = f" ({check.place})" if check.place and not check.met else ""
        page.paragraph(check.text + place, lead=("  ok    ", "green") if check.met else ("  FAIL  ", "bold red"))
    page.line()
    page.line((summary.verdict, "bold green" if summary.passed else "bold red"))
