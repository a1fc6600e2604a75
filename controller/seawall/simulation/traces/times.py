"""Cells to epoch seconds: dates in any order, offsets, local times, epochs and elapsed time."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache, partial
from itertools import groupby, pairwise
from statistics import median_low
from typing import TypeVar

from dateutil import parser

from seawall.api.durations import parse_duration
from seawall.errors import InputError
from seawall.simulation.traces.series import Series, shown

DATE_ORDERS = ("day-first", "month-first")
NOT_A_TIME = "is not a time; write it as 2024-05-01T09:00:00Z"

_T = TypeVar("_T")
_DAY = 86_400
_EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = (date(1899, 12, 30) - _EPOCH).days * _DAY
_LONGEST_TIME = 100
_LATEST = 2**33  # in the year 2242
_ELAPSED_UNITS = {"ms": 1e-3, "millis(econds)?": 1e-3, "min(ute)?s?": 60, "h(ours?)?": 3600, "days?": _DAY}

_WORDS = parser.parserinfo()
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([AaPp])\.?[Mm]\b\.?)?")
_STAMP = re.compile(r"([^:]*)(?<!\d)(\d\d?:[\d:.,]+(?:\s*[AaPp]\.?[Mm]\b\.?)?)\s*(.*)")
_OFFSET = re.compile(r"(?:Z|UTC|GMT)|(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?(?: .*)?", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_DATE = re.compile(r"\d[-/.] ?\d\d?[-/.] ?\d|\d[ .-]+[^\W\d]{3,9}[ .,-]+\d\d|[A-Z][a-z]{2,8}\.? \d\d?,? \d{4}|\d{8}T\d")
_EPOCH_NUMBER = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_DURATION = re.compile(r"(\d{1,4}[dhms]){1,4}")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")


def is_clock(cell: str) -> bool:
    return _CLOCK.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    """Whether this could hardly be anything but a moment in time."""
    if _DATE.search(cell, 0, 24):
        # "Exported 2024-05-01" is a title; "Wed, 1 May 2024" is not.
        word = re.split(r"[\s,.]", cell)[0]
        return cell[0].isdigit() or _WORDS.weekday(word) is not None or _WORDS.month(word) is not None
    return _EPOCH_NUMBER.fullmatch(cell) is not None


def is_time(cell: str) -> bool:
    return is_date(cell) or is_clock(cell) or bool(_NUMBER.fullmatch(cell) or _DURATION.fullmatch(cell))


def has_offset(cell: str) -> bool:
    stamp = _STAMP.fullmatch(cell)
    return bool(stamp and _OFFSET.fullmatch(stamp[3]))


def read_times(series: Series, date_order: str | None, zone: tzinfo | None, notes: list[str]) -> list[float]:
    """Epoch seconds for each row. Times that name no zone are in `zone`, or else UTC."""
    if _DURATION.fullmatch(series.times[0]) or (series.times[0] == "0" and _DURATION.fullmatch(series.times[-1])):
        return _each(series, series.times, lambda text: 0.0 if text == "0" else parse_duration(text))
    if _NUMBER.fullmatch(series.times[0]):
        return _numeric(series, zone)
    stamps = _each(series, series.times, _split)
    days = _days(series, [stamp[0] for stamp in stamps], date_order, notes)
    clocks = _each(series, [stamp[1] for stamp in stamps], _clock)
    offsets = _each(series, [stamp[2] for stamp in stamps], lambda text: _offset(text, zone))
    walls = [day + clock for day, clock in zip(days, clocks, strict=True)]
    if not stamps[0][0]:
        walls = _past_midnight(walls)
    if stamps[0][1].count(":") == 1:
        walls = _spread_over_minutes(walls, notes)
    local = _from_local(walls, zone) if None in offsets else walls
    return [time if offset is None else wall - offset for time, wall, offset in zip(local, walls, offsets, strict=True)]


def _each(series: Series, parts: Sequence[str], read: Callable[[str], _T]) -> list[_T]:
    """Read each distinct part once: a week has few days, and a day few clock times."""
    known: dict[str, _T] = {}
    for part in dict.fromkeys(parts):
        try:
            known[part] = read(part)
        except (ValueError, OverflowError) as error:
            row = parts.index(part)
            cause = error.args[0] if isinstance(error, _Doubt) else NOT_A_TIME
            raise InputError(f"{shown(series.times[row])} {cause}", line=series.lines[row]) from None
    return [known[part] for part in parts]


class _Doubt(ValueError):
    """A time that is well formed, but cannot be used as it is. The text completes a sentence about it."""


def _numeric(series: Series, zone: tzinfo | None) -> list[float]:
    numbers = _each(series, series.times, lambda text: float(text.replace(",", ".")))
    if _are_spreadsheet_days(numbers):
        return _from_local([round(number * _DAY, 0) + _SPREADSHEET_EPOCH for number in numbers], zone)
    scale = _unit(numbers, series.time_heading)
    for row, number in enumerate(numbers):
        if not abs(number * scale) < _LATEST:
            raise InputError(f"{shown(series.times[row])} is out of range for a time", line=series.lines[row])
    return [round(number * scale, 3) for number in numbers]


def _are_spreadsheet_days(numbers: Sequence[float]) -> bool:
    """Days since 1900, in this century and under an hour or so apart, are dates that lost their format."""
    return 36_526 < median_low(numbers) < 73_051 and 0 < max(numbers) - min(numbers) < len(numbers) / 20


def _unit(numbers: Sequence[float], heading: str) -> float:
    """In seconds. That of an epoch time shows in its size, and that of elapsed time in its heading."""
    middle = median_low(numbers)
    if middle > 1e11 or min(numbers) > 1e9:
        return 1e-9 if middle > 1e17 else 1e-6 if middle > 1e14 else 1e-3 if middle > 1e11 else 1
    words = re.findall("[a-z]+", heading.lower())
    return next((size for unit, size in _ELAPSED_UNITS.items() if any(re.fullmatch(unit, word) for word in words)), 1)


def _split(text: str) -> tuple[str, str, str]:
    """The date, the clock and the zone, any of which may be empty."""
    if not 0 < len(text) <= _LONGEST_TIME:
        raise ValueError(text)
    if match := _STAMP.fullmatch(text):
        return match[1], match[2], match[3]
    if "T" in text and text[:8].isdigit():  # ISO 8601 without its punctuation
        return _split(datetime.fromisoformat(text).isoformat())
    return text, "", ""


def _clock(text: str) -> float:
    if not text:
        return 0
    match = _CLOCK.fullmatch(text)
    if match is None:
        raise ValueError(text)
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    if hour > (12 if match[4] else 24) or minute > 59 or second >= 61:
        raise ValueError(text)
    if match[4]:
        hour = hour % 12 + 12 * (match[4] in "Pp")
    return hour * 3600 + minute * 60 + second


def _offset(text: str, zone: tzinfo | None) -> int | None:
    if match := _OFFSET.fullmatch(text):
        return int(f"{match[1] or '+'}1") * (int(match[2] or 0) * 3600 + int(match[3] or 0) * 60)
    if text and not text.isalpha():
        raise ValueError(text)
    if text and zone is None:
        raise _Doubt(f"is in {shown(text)}, and such names are not unique; give --time-zone, such as Europe/Berlin")
    return None


def _days(series: Series, texts: Sequence[str], date_order: str | None, notes: list[str]) -> list[int]:
    """The epoch seconds of each date's midnight."""
    if not any(texts):
        return [0] * len(texts)
    day_first = date_order == "day-first" if date_order else _is_day_first(series, texts, notes)
    return _each(series, texts, partial(_midnight, day_first=day_first))


def _midnight(text: str, day_first: bool) -> int:
    text = text.rstrip("T, ")
    match = _YEAR_LAST.fullmatch(text)
    if match and int(match[3 if day_first else 1]) > 12 >= int(match[1 if day_first else 3]):
        # dateutil would swap the two without a word.
        raise _Doubt(f"cannot be {DATE_ORDERS[not day_first]}; correct it, or set --date-order")
    if not is_date(text):
        raise ValueError(text)
    day = parser.parse(text.replace(". ", "."), dayfirst=bool(match) and day_first, ignoretz=True)
    if day.hour or day.minute:  # a clock time that lost its colons
        raise ValueError(text)
    midnight = (day.date() - _EPOCH).days * _DAY
    if abs(midnight) >= _LATEST:
        raise _Doubt("is out of range for a time")
    return midnight


def _is_day_first(series: Series, texts: Sequence[str], notes: list[str]) -> bool:
    dates = {text: match for text in dict.fromkeys(texts) if (match := _YEAR_LAST.fullmatch(text.rstrip("T, ")))}
    for match in dates.values():
        if max(int(match[1]), int(match[3])) > 12:
            return int(match[1]) > 12
    doubtful = [text for text, match in dates.items() if int(match[1]) != int(match[3])]
    if not doubtful:
        return False
    row = texts.index(doubtful[0])
    example = shown(series.times[row])
    if dates[doubtful[0]][2] == ".":
        notes.append(f"Dates with dots, such as {example}, were read day-first. Set --date-order if they are not.")
        return True
    for day_first in (True, False):
        days = sorted(set(_each(series, texts, partial(_midnight, day_first=day_first))))
        if len(texts) > len(days) and set(_distances(days)) == {_DAY}:
            order = DATE_ORDERS[not day_first]
            notes.append(
                f"Dates such as {example} are ambiguous, and were read {order}: only then do the days follow on."
            )
            return day_first
    raise InputError(
        f"the date in {example} is ambiguous; give --date-order day-first or --date-order month-first",
        line=series.lines[row],
    )


def _distances(times: Iterable[float]) -> list[float]:
    return [after - before for before, after in pairwise(times)]


def _past_midnight(clocks: Sequence[float]) -> list[float]:
    """Clock times with no date: each is taken on the day that puts it nearest to the row before."""
    times = [clocks[0]]
    for distance in _distances(clocks):
        times.append(times[-1] + distance - _DAY * round(distance / _DAY))
    return times


def _spread_over_minutes(walls: list[float], notes: list[str]) -> list[float]:
    """A spreadsheet saves times as it shows them, without seconds, so that several rows share each minute."""
    runs = [(minute, len(list(rows))) for minute, rows in groupby(walls)]
    usual = median_low(count for _, count in runs)
    if usual == 1 or len(runs) < 2:
        return walls
    notes.append(f"Times have no seconds, so the {usual} rows of each minute were spread evenly over it.")
    spread: list[float] = []
    for minute, count in runs:
        slots = max(count, usual)
        taken = range(count) if spread else range(slots - count, slots)
        spread += [minute + 60 / slots * (slot if walls[0] < walls[-1] else slots - 1 - slot) for slot in taken]
    return spread


def _from_local(walls: Sequence[float], zone: tzinfo | None) -> list[float]:
    """When clocks go back an hour is shown twice, and only the order of the rows tells which is which."""
    if zone is None:
        return list(walls)
    if walls[0] > walls[-1]:
        return _from_local(walls[::-1], zone)[::-1]

    @cache
    def offsets(quarter_hour: float) -> list[float]:
        wall = (datetime.fromtimestamp(0, UTC) + timedelta(minutes=15 * quarter_hour)).replace(tzinfo=zone)
        return [quarter_hour * 900 - wall.replace(fold=fold).timestamp() for fold in (0, 1)]

    times: list[float] = []
    for wall in walls:
        summer, winter = offsets(wall // 900)
        again = summer > winter and bool(times) and wall - summer < times[-1]
        times.append(wall - (winter if again else summer))
    return times
