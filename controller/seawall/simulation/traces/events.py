"""Files with one row for each request, as load testers and access logs write them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import floor
from statistics import median_low

from seawall.simulation.traces.series import Series
from seawall.simulation.traces.trace import Trace, is_sampled_regularly

ROWS = "rows"
"""As `--column`, it counts the rows in place of reading a value."""
ADVICE = f"If each row is one request, give --column {ROWS}"
# A short table that someone typed may well hold only ones.
_FEWEST_EVENTS = 20


def every_row(found: Sequence[Series]) -> Series:
    """A series with the value 1 in each row of the table."""
    times = dict(
        sorted({line or 0: time for each in found for line, time in zip(each.lines, each.times, strict=True)}.items())
    )
    return replace(
        found[0], name=ROWS, times=list(times.values()), cells=["1"] * len(times), lines=list(times), titles=()
    )


def are_events(times: Sequence[float], values: Sequence[float | None]) -> bool:
    """Every row counts 1, and the rows come when they come, not at the pace of an export."""
    if len(values) < _FEWEST_EVENTS or any(value != 1 for value in values):
        return False
    distances = [after - before for before, after in pairwise(sorted(times))]
    step = median_low(distances)
    return step < 1 or not is_sampled_regularly(distances, step)


def count_events(times: Sequence[float], *, name: str, notes: Sequence[str]) -> Trace:
    """The rows in each second. A second with none had no load: it is not a gap."""
    counts = Counter(map(floor, times))
    first, last = min(counts), max(counts)
    seconds = sorted({*counts, *(second + 1 for second in counts if second < last)})
    note = f"Each of the {len(times):,} rows was counted as one request or message."
    return Trace(
        name=name,
        start=first,
        seconds=[second - first for second in seconds],
        values=[float(counts[second]) for second in seconds],
        duration=last - first + 1,
        notes=(note, *notes),
    )
