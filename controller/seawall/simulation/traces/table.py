"""The series in a CSV: which separator, where the data starts, which column is time, and which hold load."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from seawall.errors import InputError
from seawall.simulation.traces import numbers, times
from seawall.simulation.traces.series import MAX_ROWS, Series, shown

MAX_CELLS = 5_000_000
# Commas and spaces come last because the other kinds of file have them inside cells.
_SEPARATORS = "\t;|, "
_HEAD_ROWS = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[;,\t]*\r?$', re.IGNORECASE | re.MULTILINE)
_K6_COLUMNS = ["metric_name", "timestamp", "metric_value"]
_TIME_HEADING = re.compile(r"_?(date|time(?!out)|ts?\b|epoch|unix|elapsed|(second|minute|hour)s?$)", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def has_time(self, column: int) -> bool:
        return len(self.cells) > 1 and times.is_time(self.cell(column))


def find_series(text: str, notes: list[str]) -> list[Series]:
    """One series for each column of numbers or, where a column names the series of each row, for each name."""
    hint = _EXCEL_HINT.match(text)
    separator = hint[1] if hint and hint[1] in _SEPARATORS else _separator(text)
    rows = _upright(_all_rows(text, separator))
    time = _time_column(rows[:_HEAD_ROWS])
    if time is None:
        raise _no_table()
    titles, header, rows = _split(rows, time, notes)
    others = [column for column in range(_width(header, rows, separator)) if column != time]
    stamps = _stamps(rows, time, others)
    texts = [column for column in others if _is_text(rows[:_HEAD_ROWS], column)]
    loads = _load_columns(header, rows, [column for column in others if column not in texts])
    if [header.cell(column) for column in range(len(_K6_COLUMNS))] == _K6_COLUMNS:
        # The other columns describe each request. They neither hold load nor divide it into series.
        texts, loads = [0], [2]
    if not loads:
        raise InputError(
            f"no column beside the time holds numbers: {shown(separator.join(rows[0].cells))}", line=rows[0].line
        )

    found = []
    for label, indexes in _groups(header, rows, stamps, texts).items():
        group, group_stamps = [rows[index] for index in indexes], [stamps[index] for index in indexes]
        lines = [row.line for row in group]
        for column in loads:
            heading = header.cell(column) or f"column {column + 1}"
            name = label if label and len(loads) == 1 and heading not in _K6_COLUMNS else f"{label} {heading}".strip()
            cells = [row.cell(column) for row in group]
            found.append(
                Series(
                    name=name,
                    times=group_stamps,
                    cells=cells,
                    lines=lines,
                    time_heading=header.cell(time),
                    point_is_usual=bool(hint) or separator != ";",
                    titles=[row.cell(column) for row in titles],
                )
            )
    return found


def _all_rows(text: str, separator: str) -> list[_Row]:
    _check_size(max(text.count("\n"), text.count("\r")), text.count(separator))
    rows = list(_rows(text, separator))
    # Short rows cost as much as the longest, whose columns are looked for in each of them.
    _check_size(len(rows), len(rows) * max((len(row.cells) - 1 for row in rows), default=0))
    return rows


def _check_size(rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InputError(
            f"there are more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; "
            "export a shorter time, a longer step or fewer series"
        )


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip() and not cells[0].startswith("```"):
                yield _Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}; is a quote left open?", line=reader.line_num) from None


def _separator(text: str) -> str:
    head = text[:100_000]
    for separator in _SEPARATORS:
        if _time_column(_upright(list(islice(_rows(head, separator), _HEAD_ROWS)))[:_HEAD_ROWS]) is not None:
            return separator
    raise _no_table()


def _no_table() -> InputError:
    return InputError("found no rows with a time and a value, such as: 2024-05-01T09:00:00Z,120")


def _upright(rows: list[_Row]) -> list[_Row]:
    """Turn a table whose times run across its first row, with one row for each series."""
    if not rows or len(rows[0].cells) < 4 or not all(map(times.is_date, rows[0].cells[1:])):
        return rows
    return [_Row(rows[0].line, [row.cell(column) for row in rows]) for column in range(len(rows[0].cells))]


def _time_column(head: Sequence[_Row]) -> int | None:
    # The later half is past any title, whose dates and numbers would mislead.
    body = head[len(head) // 2 :][:20]
    columns = [
        column
        for column in range(max((len(row.cells) for row in body), default=0))
        if 2 * sum(row.has_time(column) for row in body) >= len(body)
    ]
    dated = [column for column in columns if any(times.is_date(row.cell(column)) for row in body)]
    named = [column for column in columns if any(_TIME_HEADING.match(row.cell(column)) for row in head)]
    # Of two columns, such as `seconds,bytes`, the heading decides: large values look like epoch times.
    headed = named if named == [0] and all(len(row.cells) == 2 for row in body) else []
    # Any column of numbers could be seconds. Past the first, it is more likely load beside times that were not read.
    bare = [column for column in columns if column == 0 or times.is_clock(body[-1].cell(column))]
    return next(iter(headed + dated + named + bare), None)


def _split(rows: list[_Row], time: int, notes: list[str]) -> tuple[list[_Row], _Row, list[_Row]]:
    """The titles; the header, empty if there is none; and the data, without the totals below it."""
    first = next(index for index, row in enumerate(rows) if row.has_time(time))
    above = [row for row in rows[:first] if any(row.cell(column) for column in range(len(row.cells)) if column != time)]
    for row in above:
        if _is_mistyped_data(row, rows[first], time):
            raise InputError(f"{shown(row.cell(time))} {times.NOT_A_TIME}", line=row.line)
    named = [row for row in above if _TIME_HEADING.match(row.cell(time)) and not any(map(times.is_date, row.cells))]
    header = (named or above or [_Row(0, [])])[-1]
    # Exports that were pasted together repeat their header.
    data = [row for row in rows[first:] if row.cells != header.cells and not row.cells[0].startswith("#")]
    while data and not any(char.isdigit() for char in data[-1].cell(time)):
        notes.append(f"Line {data.pop().line} has no time and was left out.")
    if not data:
        raise _no_table()
    return above[-_HEAD_ROWS:], header, data


def _is_mistyped_data(row: _Row, first: _Row, time: int) -> bool:
    """It has numbers where the first row of data has them, and a time that is not a word."""
    stamp = row.cell(time)
    is_word = len(stamp) > 1 and not any(char.isdigit() for char in stamp)
    if not stamp or is_word or _TIME_HEADING.match(stamp) or row.cells[0].startswith("#"):
        return False
    values = [column for column in range(len(first.cells)) if column != time and numbers.is_number(first.cell(column))]
    return bool(values) and all(numbers.is_number(row.cell(column)) for column in values)


def _width(header: _Row, rows: Sequence[_Row], separator: str) -> int:
    width = len((header if header.cells else rows[0]).cells)
    for row in rows:
        if len(row.cells) > width and "".join(row.cells[width:]).strip():
            raise InputError(
                f"{shown(separator.join(row.cells))} has {len(row.cells)} cells, not {width}; "
                f"put quotes around a cell that has {separator!r} in it",
                line=row.line,
            )
    return width


def _stamps(rows: Sequence[_Row], time: int, others: Sequence[int]) -> list[str]:
    """Each row's time, which may have its date and its clock in two columns."""
    clocks = [column for column in others if times.is_clock(rows[0].cell(column))]
    if clocks and ":" not in rows[0].cell(time):
        return [f"{row.cell(time)} {row.cell(clocks[0])}" for row in rows]
    return [row.cell(time) for row in rows]


def _load_columns(header: _Row, rows: Sequence[_Row], columns: Sequence[int]) -> list[int]:
    filled = [column for column in columns if any(row.cell(column) for row in rows)]
    # A column with no heading beside ones that have one is a data frame's row numbers.
    return [column for column in filled if header.cell(column)] or filled


def _is_text(head: Sequence[_Row], column: int) -> bool:
    cells = [cell for row in head if not numbers.is_missing(cell := row.cell(column))]
    return 2 * sum(map(numbers.is_number, cells)) < len(cells)


def _groups(
    header: _Row, rows: Sequence[_Row], stamps: Sequence[str], texts: Sequence[int]
) -> dict[str, Sequence[int]]:
    """Rows by the series they name. Text beside times that do not repeat is only remarks."""
    named = any(header.cell(column).casefold() in ("series", "metric", "metric_name") for column in texts)
    if not texts or not (named or len(set(stamps)) < 0.9 * len(stamps)):
        return {"": range(len(rows))}
    groups = defaultdict[str, list[int]](list)
    for index, row in enumerate(rows):
        groups[" ".join([row.cell(column) for column in texts])].append(index)
    return dict(groups)
