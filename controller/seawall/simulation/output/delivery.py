"""Sends a study where `simulate` was asked to."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from seawall.errors import InputError
from seawall.files.sources import STDIN
from seawall.simulation.output.charts import plots
from seawall.simulation.output.data import as_json, write_timeline
from seawall.simulation.output.digest import summarize
from seawall.simulation.output.markdown import as_markdown
from seawall.simulation.output.report import write_report
from seawall.simulation.output.summary import Summary
from seawall.simulation.output.terminal import echo, print_summary
from seawall.simulation.study import Study

MOST_ROWS_ON_A_PAGE = 1000
_MOST_DECISIONS_ON_A_PAGE = 20


def check_destinations(destinations: Sequence[Path | None], *, inputs: Sequence[str | None]) -> None:
    """Before a long run, and so that a slip of the hand does not destroy a policy or a trace."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, destinations):
        if str(path) == STDIN:
            raise InputError("a timeline or a report goes to a file, since the summary is printed; name one")
        if os.path.realpath(path) in taken:
            raise InputError("is also read or written by this command; choose another name", source=str(path))
        if path.is_dir() or not path.parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"cannot be written: {cause}", source=str(path))
        taken.add(os.path.realpath(path))


def deliver(study: Study, output: str, *, timeline: Path | None, report: Path | None) -> None:
    if timeline:
        with writing(timeline) as file:
            write_timeline(study, file)
    if report:
        in_full = summarize(study, most_workloads=MOST_ROWS_ON_A_PAGE, most_decisions=_MOST_DECISIONS_ON_A_PAGE)
        with writing(report) as file:
            write_report(in_full, plots(study), file)
    if output == "json":
        echo(json.dumps(as_json(study), indent=2))
    else:
        show(summarize(study), output, written=[timeline, report])


def show(summary: Summary, output: str, *, written: Sequence[Path | None]) -> None:
    if output == "markdown":
        echo(as_markdown(summary))
    else:
        print_summary(summary, [str(path) for path in written if path])


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    try:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", source=str(path)) from None
