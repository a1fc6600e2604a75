"""Cells to numbers: decimal marks, thousands, SI prefixes and units of time."""

import re
import unicodedata

from seawall.errors import InputError
from seawall.simulation.traces.periods import UNIT_SECONDS
from seawall.simulation.traces.series import Series, shown

MAX_VALUE = 1e12
DECIMAL_MARKS = {"point": ".", "comma": ","}

_LONGEST_CELL = 400
_MISSING = {"", "-", "--", "—", "null", "none", "nil", "undefined", "nan", "na", "n/a", "no data", "no value"}
_MISSING |= {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_PLAIN = re.compile(r"[0-9]{1,12}(?:\.[0-9]*)?")
_NUMBER = re.compile(r"([-+]?[.,]?\d[\d.,]*+(?:[ '\u2019]\d{3}[\d.,]*+)*+)([eE][-+]?\d+)?\s*([^\d:]*)")
_GROUPING = str.maketrans("", "", " '\u2019")
_WRITTEN_WITH = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}

_PREFIXES = {"": 1, "m": 1e-3, "μ": 1e-6, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES |= {"Mil": 1e6, "Bil": 1e9, "Tri": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_PREFIXES |= {"B ": 1e9, "thousand": 1e3, "million": 1e6}  # Grafana's "1.2B req/s"; a B alone is bytes
_THINGS = r"(?i:req(?:uest)?s?|ops?|msgs?|messages?|events?|evt|conn(?:ection)?s?|bit|rd|wr|io|[bcpqr])"
_PER = r"(?:\s*/\s*|\s*per\s+|p)(?P<per>(?i:s(?:ec(?:ond)?)?|m(?:in(?:ute)?)?|h(?:r|our)?|d(?:ay)?))"
_UNITS = [
    re.compile(r"(?P<prefix>)(?:mps|RPS|QPS|[tT][pP][sS]|(?:[mt]p|[RQ]P)(?P<per>[mM]))"),
    re.compile(rf"(?P<prefix>{'|'.join(_PREFIXES)})\s*{_THINGS}?(?:{_PER})?"),
    re.compile(rf"(?:(?P<prefix>{'|'.join(_PREFIXES)}) )?(?!mins?$|secs?$|hours?$)[a-z]{{4,}}(?:{_PER})?"),
]


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_number(cell: str) -> bool:
    return len(cell) <= _LONGEST_CELL and _NUMBER.fullmatch(_normal(cell)) is not None


def read_numbers(series: Series, decimal_mark: str | None, period: float) -> tuple[list[float | None], list[float]]:
    """Each cell's value for one second, or None where it is missing; and the periods that the cells were totals over.

    `period` is in seconds, and holds for cells that name none themselves.
    """
    if decimal_mark != "comma" and series.point_is_usual and all(map(_PLAIN.fullmatch, series.cells)):
        # What programs write needs none of the work below, which would take as long as the rest of the reading.
        return [float(cell) / period for cell in series.cells], [period]
    parts: dict[str, tuple[str, str, str]] = {}
    for cell in dict.fromkeys(series.cells):
        if len(cell) > _LONGEST_CELL:
            raise _refusal(series, cell, "is too long for a number")
        if match := _NUMBER.fullmatch(cell if cell.isascii() else _normal(cell)):
            parts[cell] = match[1].translate(_GROUPING), match[2] or "", match[3]
        elif not is_missing(cell):
            raise _refusal(series, cell, "is not a number; correct it, or empty the cell to mark missing data")

    mark = DECIMAL_MARKS[decimal_mark] if decimal_mark else _decimal_mark(series, parts)
    thousands, well_formed = "," if mark == "." else ".", _WRITTEN_WITH[mark].fullmatch
    factors, periods = _factors(series, {unit: cell for cell, (_, _, unit) in reversed(parts.items())}, period)
    values: dict[str, float] = {}
    for cell, (digits, exponent, unit) in parts.items():
        if not well_formed(digits):
            style = "point" if mark == "." else "comma"
            raise _refusal(series, cell, f"is not a number with a decimal {style}; correct it, or set --decimal-mark")
        values[cell] = float(digits.replace(thousands, "").replace(mark, ".") + exponent) * factors[unit]
        if abs(values[cell]) > MAX_VALUE:
            raise _refusal(series, cell, f"is beyond the limit of {MAX_VALUE:g}")
    return [values.get(cell) for cell in series.cells], periods


def _normal(cell: str) -> str:
    # Spreadsheets group digits with no-break spaces, and typeset the minus.
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-")


def _decimal_mark(series: Series, parts: dict[str, tuple[str, str, str]]) -> str:
    """The mark of the first cell that can be read only one way."""
    undecided: list[str] = []
    for cell, (digits, exponent, _) in parts.items():
        marks = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits)]
        if len(marks) == 1:
            return marks[0]
        if marks and (used := digits.strip("+-0123456789")):
            if exponent:
                return used
            undecided.append(cell)
    if doubtful := [cell for cell in undecided if "," in cell or not series.point_is_usual]:
        cell = doubtful[0]
        raise _refusal(
            series, cell, "could have a decimal mark or a thousands separator; give --decimal-mark point or comma"
        )
    return "."


def _factors(series: Series, examples: dict[str, str], usual: float) -> tuple[dict[str, float], list[float]]:
    """What to multiply by for each unit, given a cell that has it; and the units' periods."""
    factors, periods = {}, set()
    for unit, cell in examples.items():
        match = next(filter(None, (pattern.fullmatch(unit) for pattern in _UNITS)), None)
        # Any word may name what is counted, but one among bare numbers is more likely a slip.
        if match is None or (match.re is _UNITS[-1] and "" in examples):
            raise _refusal(series, cell, f"has the unit {shown(unit)}, which is not a count or a rate")
        seconds = UNIT_SECONDS[match["per"][0].lower()] if match["per"] else usual
        factors[unit] = _PREFIXES[match["prefix"] or ""] / seconds
        periods.add(seconds)
    return factors, sorted(periods)


def _refusal(series: Series, cell: str, cause: str) -> InputError:
    return InputError(f"{shown(cell)} {cause}", line=series.lines[series.cells.index(cell)])
