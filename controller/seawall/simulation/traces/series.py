"""A series as a file spells it, before its times and numbers are understood, and the choice among several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seawall.errors import InputError

MAX_ROWS = 1_000_000
_MOST_LISTED = 40


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    times: Sequence[str]
    cells: Sequence[str]
    lines: Sequence[int | None]
    """Each row's line in the file. JSON has none."""
    time_heading: str = ""
    point_is_usual: bool = True
    """Whether this kind of file writes 1.234 for a little over one, when nothing else tells."""
    titles: Sequence[str] = ()
    """The cells above the column's heading."""


def choose(found: Sequence[Series], column: str | None) -> Series:
    """The series that `--column` means: by name, by number, or by a part of the name that only one has."""
    if column is None:
        if len(found) == 1:
            return found[0]
        raise InputError(f"there are {len(found)} series; choose one with --column NAME or NUMBER:\n{_listing(found)}")
    wanted = _plain(column)
    # 500 may be a label's value, but a number past the last series must not pick whichever has its digits.
    part = re.compile(rf"(?<![^ =]){wanted}\b" if wanted.isdecimal() else re.escape(wanted))
    for matches in (
        [series for series in found if series.name == column.strip()],
        [series for series in found if _plain(series.name) == wanted],
        [series for number, series in enumerate(found, 1) if str(number) == wanted],
        [series for series in found if part.search(_plain(series.name))],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"--column {column!r} fits {len(matches)} series; give its number:\n{_listing(found, matches)}"
            )
    raise InputError(f"there is no series {column!r}; choose one with --column NAME or NUMBER:\n{_listing(found)}")


def shown(cell: str) -> str:
    """A cell as a message quotes it."""
    return repr(cell if len(cell) <= 60 else cell[:60] + "...")


def _plain(name: str) -> str:
    # A shell eats the quotes of {job="web"}, and spreadsheets change case and spacing.
    return " ".join(name.casefold().replace('"', "").replace("_", " ").replace(",", " ").split())


def _listing(found: Sequence[Series], only: Sequence[Series] = ()) -> str:
    names = {series.name for series in only or found}
    rows = [
        f"  {number:>2}  {' '.join(series.name.split())[:200]}"
        for number, series in enumerate(found, 1)
        if series.name in names
    ]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED:] = [f"  and {len(rows) - _MOST_LISTED} more"]
    return "\n".join(rows)
