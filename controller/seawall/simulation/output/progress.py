"""A progress bar that appears only in a terminal, and only once a run has proved long."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import Progress as Bar

from seawall.simulation.engine import Progress

_PATIENCE_SECONDS = 0.5


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    console = Console(stderr=True)
    bar = Bar(console=console, transient=True, redirect_stdout=False)
    task, began = bar.add_task(doing, total=1), monotonic()

    def advance(share: float) -> None:
        bar.update(task, completed=share)
        if console.file.isatty() and monotonic() - began > _PATIENCE_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
