"""`--trace FILE`: from a file as people have it to a trace."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from seawall.errors import InputError
from seawall.files.sources import read_text, source_name
from seawall.simulation.traces import events, range_json, table
from seawall.simulation.traces.numbers import DECIMAL_MARKS, read_numbers
from seawall.simulation.traces.periods import (
    EACH_ROW,
    divided_by_rows,
    period_from_option,
    period_in_heading,
    unit_note,
)
from seawall.simulation.traces.samples import one_for_each_time
from seawall.simulation.traces.series import Series, choose, shown
from seawall.simulation.traces.times import DATE_ORDERS, read_times
from seawall.simulation.traces.trace import Trace, from_samples

MAX_BYTES = 50 * 2**20


def read_trace(
    path: Path,
    *,
    column: str | None = None,
    date_order: str | None = None,
    decimal_mark: str | None = None,
    time_zone: str | None = None,
    total_per: str | None = None,
) -> Trace:
    """Read one series from CSV or Prometheus JSON. The options are the command's own, as the user typed them."""
    _check_option("--date-order", date_order, DATE_ORDERS)
    _check_option("--decimal-mark", decimal_mark, DECIMAL_MARKS)
    zone = _zone(time_zone) if time_zone else None
    period = None if total_per is None else period_from_option(total_per)
    notes: list[str] = []
    file = str(path)
    text = read_text(file, max_bytes=MAX_BYTES)
    try:
        if not text.strip():
            raise InputError("the file is empty")
        is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "["))
        found = range_json.find_series(text) if is_json else table.find_series(text, notes)
        counts_rows = column == events.ROWS and not is_json and all(each.name != column for each in found)
        series = events.every_row(found) if counts_rows else choose(found, column)
        numbers, periods = read_numbers(series, decimal_mark, period or period_in_heading(series))
        values = _without_negatives(series, numbers, notes)
        _require_two(series, values)
        times = read_times(series, date_order, zone, notes)
        if counts_rows or (not total_per and events.are_events(times, values)):
            return events.count_events(times, name=series.name, notes=notes)
        samples = one_for_each_time(series, times, values, notes)
        _require_two(series, samples.values())
    except InputError as error:
        raise InputError(error.cause, source=source_name(file), line=error.line) from None
    if _looks_like_a_counter([value for _, value in sorted(samples.items()) if value is not None]):
        notes.append(
            f"{series.name!r} only rises, like a raw counter, and was read as load per second all the same. "
            "If it is a counter, export rate(...) of it instead."
        )
    if total_per == EACH_ROW:
        return divided_by_rows(from_samples(samples, name=series.name, notes=notes))
    return from_samples(samples, name=series.name, notes=[*(unit_note(series.name, each) for each in periods), *notes])


def _check_option(option: str, given: str | None, choices: Collection[str]) -> None:
    if given is not None and given not in choices:
        raise InputError(f"{given!r} is not {' or '.join(choices)}", field=option)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone such as Europe/Berlin or UTC", field="--time-zone") from None


def _require_two(series: Series, values: Collection[float | None]) -> None:
    known = sum(value is not None for value in values)
    if known < 2:
        raise InputError(f"{shown(series.name)} has {'one value' if known else 'no values'}; a trace needs two or more")


def _without_negatives(series: Series, values: list[float | None], notes: list[str]) -> list[float | None]:
    """The controller reads a negative result as no data, such as Kafka's lag of -1, and so does a trace."""
    rows = [row for row, value in enumerate(values) if value is not None and value < 0]
    if not rows:
        return values
    first, line = shown(series.cells[rows[0]]), series.lines[rows[0]]
    if 2 * len(rows) > len(values) - values.count(None):
        raise InputError(f"{first} is negative, as is most of {shown(series.name)}, and load cannot be", line=line)
    place = f" on line {line}" if line else ""
    notes.append(f"Negative values count as missing data: {len(rows)} of them, the first being {first}{place}.")
    return [None if value is not None and value < 0 else value for value in values]


def _looks_like_a_counter(values: Sequence[float]) -> bool:
    """It rises nearly all the time, and falls only by starting again."""
    rises = sum(after > before for before, after in pairwise(values))
    dips = any(before / 2 < after < before for before, after in pairwise(values))
    return len(values) >= 10 and rises >= 0.8 * len(values) and not dips
