"""The period that a series' values are counted over, when they are not rates a second."""

import re
from dataclasses import replace

from seawall.api.durations import format_duration, parse_duration
from seawall.errors import InputError
from seawall.simulation.traces.series import Series
from seawall.simulation.traces.trace import Trace

EACH_ROW = "row"
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

_HEADINGS = [
    # PromQL, which Grafana uses as the heading of a series with no legend. With arithmetic, the unit is not known.
    re.compile(r"^(?:sum[\w ,()]{0,80}?)?increase\([\w:]+\[(?P<count>\d{1,6})(?P<unit>[smhd])\]\)[\w ,()]*$"),
    re.compile(r"(?:per[ _-]?|/ ?)(?P<count>\d{1,6})?[ _-]?(?P<unit>min(?:ute)?|h(?:our|r)?|day)s?(?![a-z])", re.I),
    re.compile(r"(?:per[ _-]?|/ ?)(?P<count>\d{1,6})[ _-]?(?P<unit>s(?:ec(?:ond)?s?)?|m)(?![a-z])", re.I),
    re.compile(r"(?<![a-z])(?P<count>)[rq]p(?P<unit>m)(?![a-z])", re.I),
]
# The /day in "GET /day" or {path="/stats/day"} is no unit.
_LABELS_AND_PATHS = re.compile(r"\{[^{}]*\}|(?<![\w)])/[a-z]\S*", re.I)
# CloudWatch ends a metric's full label with its statistic and its period in seconds.
_CLOUDWATCH_TOTAL = re.compile(r"\b(?:Sum|SampleCount) (\d{1,6})$")


def period_from_option(text: str) -> float:
    """Seconds in `--total-per`. A total for each row is read as it is, and divided once the times are known."""
    try:
        seconds = 1.0 if text == EACH_ROW else parse_duration(text)
    except ValueError:
        seconds = 0.0
    if not seconds:
        raise InputError(f"{text!r} is not a duration such as 5m, or the word {EACH_ROW}", field="--total-per")
    return seconds


def period_in_heading(series: Series) -> float:
    """Seconds that the file says each value is a total over; 1 if it does not say."""
    for title in (*series.titles, series.name):
        if match := _CLOUDWATCH_TOTAL.search(title):
            return int(match[1]) or 1
    heading = _LABELS_AND_PATHS.sub("", series.name[:1000])
    for pattern in _HEADINGS:
        if match := pattern.search(heading):
            return (int(match["count"] or 1) or 1) * UNIT_SECONDS[match["unit"][0].lower()]
    return 1


def unit_note(name: str, period: float) -> str:
    if period == 1:
        return (
            f"{name!r} was read as it is: a rate per second, or connections. "
            "If each value is a total over a period, give --total-per, such as 5m."
        )
    words = {60: "minute", 3600: "hour", 86400: "day"}.get(int(period), format_duration(period))
    return f"{name!r} is per {words}, and was converted to per second."


def divided_by_rows(trace: Trace) -> Trace:
    """Each value was a total for the time until the next row."""
    values = [value and value / (end - begin) for begin, end, value in trace.spans()]
    note = f"{trace.name!r} is a total for each row, and was converted to per second."
    return replace(trace, values=values, notes=(note, *trace.notes))
