"""What a terminal, Markdown and the HTML page all show, as plain text. `simulate` and `report` each make one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from seawall.simulation.output.sparklines import Sketch


class Table(NamedTuple):
    """The first `labels` columns are text, and the rest are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int


class Result(NamedTuple):
    """A table of figures, and what it comes to."""

    table: Table
    headlines: Sequence[str]
    heading: str = ""


class Section(NamedTuple):
    heading: str
    sentences: Sequence[str]


class Check(NamedTuple):
    """An expectation, with what was found and where it was written."""

    met: bool
    text: str
    place: str


@dataclass(frozen=True, kw_only=True)
class Summary:
    title: str
    subtitle: str
    doubts: Sequence[str] = ()
    """Why the figures may be wrong. They come before everything else."""
    results: Sequence[Result]
    sketches: Sequence[Sketch]
    decisions: Table | None = None
    notes: Sequence[str]
    basis: Sequence[Section]
    """How the figures were arrived at."""
    checks: Sequence[Check] = ()

    @property
    def passed(self) -> bool:
        return all(check.met for check in self.checks)

    @property
    def verdict(self) -> str:
        count, failed = len(self.checks), sum(not check.met for check in self.checks)
        noun = "expectation" if count == 1 else "expectations"
        return f"Failed: {failed} of {count} {noun} not met." if failed else f"Passed: {count} {noun} met."


def utc(epoch: float) -> str:
    """The one way in which a date and time is written."""
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%d %H:%M:%S} UTC"
