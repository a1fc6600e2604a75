"""The options that `simulate` and `tune` share."""

from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def _option(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=text)


Paths = Annotated[
    list[str], typer.Argument(metavar="POLICY...", help="Files or folders with policies and Bulkheads, or -.")
]
Trace = Annotated[
    str | None,
    _option("--trace", "FILE", "Recorded load, as CSV or Prometheus JSON. For a queue, its arrivals a second."),
]
Since = Annotated[
    str | None, _option("--since", "DURATION", "Replay this much of the policies' own queries from --prometheus-url.")
]
Capacity = Annotated[
    float | None,
    _option(
        "--capacity-per-replica",
        "N",
        "The most load that one replica can serve.  [default: the policy's figure, or its target / 0.8]",
    ),
]
Startup = Annotated[
    str | None, _option("--startup", "DURATION", "How long a new pod takes to become ready.  [default: 60s]")
]
ScrapeInterval = Annotated[
    str | None, _option("--scrape-interval", "DURATION", "How often Prometheus scrapes.  [default: 15s]")
]
Output = Annotated[Format, typer.Option("--output", "-o", help="markdown suits a comment on a pull request.")]
Signal = Annotated[
    str | None,
    _option("--signal", "NAME", "The signal whose load the trace is.  [default: a request rate, else a queue]"),
]
Column = Annotated[str | None, _option("--column", "NAME_OR_NUMBER", "The series to read, if the trace has several.")]
DateOrder = Annotated[
    str | None, _option("--date-order", "day-first|month-first", "How to read a date like 01/02/2026 in the trace.")
]
DecimalMark = Annotated[
    str | None, _option("--decimal-mark", "point|comma", "How to read a number like 1,234 in the trace.")
]
TimeZone = Annotated[
    str | None,
    _option("--time-zone", "ZONE", "The zone of times that name none, such as Europe/Berlin.  [default: UTC]"),
]
TotalPer = Annotated[
    str | None,
    _option("--total-per", "DURATION|row", "The trace's values are totals over this period, or over each row."),
]
