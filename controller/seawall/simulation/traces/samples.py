"""From rows to one value for each time."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean, median_low

from seawall.errors import InputError
from seawall.simulation.traces import events
from seawall.simulation.traces.series import Series, shown
from seawall.simulation.traces.times import has_offset

Samples = dict[float, float | None]


def one_for_each_time(
    series: Series, times: Sequence[float], values: Sequence[float | None], notes: list[str]
) -> Samples:
    """Rows may repeat, as where exports overlap, but not disagree."""
    samples = dict(zip(times, values, strict=True))
    if len(samples) == len(times):
        return samples
    if _lost_their_fractions(times):
        notes.append(f"Several rows share each second, so their mean was taken. {events.ADVICE}.")
        return _means(times, values)
    samples.clear()
    for row, (time, value) in enumerate(zip(times, values, strict=True)):
        earlier = samples.get(time)
        if earlier is None:
            samples[time] = value
        elif value is not None and value != earlier:
            cell = series.times[row]
            cause = f"{shown(cell)} comes twice, with {earlier:g} and {value:g}. {_advice_on_repeated(cell)}"
            raise InputError(f"{cause}. {events.ADVICE}", line=series.lines[row])
    if 2 * len(samples) < len(times):
        notes.append(f"Most rows repeat another, and were read once. {events.ADVICE}.")
    return samples


def _lost_their_fractions(times: Sequence[float]) -> bool:
    """Samples under a second apart, whose times were written in whole seconds."""
    seconds = [time for time, _ in groupby(times)]
    if len(seconds) < 3 or len(seconds) > len(set(seconds)) or any(time % 1 for time in seconds):
        return False
    return median_low(abs(after - before) for before, after in pairwise(seconds)) == 1


def _means(times: Sequence[float], values: Sequence[float | None]) -> Samples:
    means: Samples = {}
    for time, rows in groupby(zip(times, values, strict=True), key=lambda row: row[0]):
        known = [value for _, value in rows if value is not None]
        means[time] = fmean(known) if known else None
    return means


def _advice_on_repeated(time: str) -> str:
    if ":" in time and not has_offset(time):
        return "If clocks went back then, give --time-zone, such as Europe/Berlin; otherwise keep one row for each time"
    if "E+" in time:
        return "A spreadsheet has rounded these times; save them with all their digits, or use the original export"
    return "Keep one row for each time; its value holds until the next"
