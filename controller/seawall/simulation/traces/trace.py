"""One series of history, and how loose samples become one."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low

from seawall.api.durations import format_duration

# One lost row doubles the distance between its neighbours; jitter in a timestamp stays well short of that.
_GAP_AFTER_STEPS = 1.75
_SAME_PACE = 0.2
# A few round times, typed by hand, keep a pace by chance. An export keeps it for many rows, and for most of them.
_FEWEST_AT_PACE = 5
_LEAST_SHARE_AT_PACE = 0.6


@dataclass(frozen=True, slots=True)
class Trace:
    """A step function of time: `values[i]` holds from `seconds[i]` until the next entry, the last until `duration`.

    None is missing data, never zero. `seconds` rises from 0.
    """

    name: str
    start: float
    """When `seconds[0]` was, in epoch seconds. Plain seconds in a file count from the epoch."""
    seconds: Sequence[float]
    values: Sequence[float | None]
    duration: float
    notes: tuple[str, ...] = ()
    """Sentences for the user: what was assumed, repaired or looks wrong."""

    def at(self, second: float) -> float | None:
        """The value `second` after the start; None in a gap and outside the trace."""
        if not 0 <= second < self.duration:
            return None
        return self.values[bisect_right(self.seconds, second) - 1]

    def spans(self) -> Iterator[tuple[float, float, float | None]]:
        """Each value with the second it starts and the second it ends."""
        return zip(self.seconds, [*self.seconds[1:], self.duration], self.values, strict=True)

    def with_gaps_noted(self) -> "Trace":
        """This trace, with a note on how much of it is missing."""
        gaps = [(begin, end) for begin, end, value in self.spans() if value is None]
        if not gaps:
            return self
        missing = sum(end - begin for begin, end in gaps)
        note = (
            f"{self.name!r} has no data for {format_duration(missing)} of {format_duration(self.duration)}, first "
            f"{format_duration(gaps[0][0])} after its start. That counts as missing data, not as zero."
        )
        return replace(self, notes=(*self.notes, note))


def from_samples(samples: Mapping[float, float | None], *, name: str, notes: Sequence[str] = ()) -> Trace:
    """Order samples, keyed by epoch seconds, and mark where rows are missing. At least two must be known."""
    known = [time for time, value in samples.items() if value is not None]
    first, last = min(known), max(known)
    times = sorted(time for time in samples if first <= time <= last)
    if len(times) < len(samples):
        notes = [*notes, f"Rows with no value at the start and end were left out: {len(samples) - len(times)} of them."]
    distances = [after - before for before, after in pairwise(times)]
    step = median_low(distances)
    gaps = _rows_before_gaps(distances, step)
    if gaps and not is_sampled_regularly(distances, step):
        gaps.clear()
        longest = format_duration(max(distances))
        notes = [*notes, f"Each row holds until the next, for up to {longest}. An empty cell would mark a gap."]

    seconds: list[float] = []
    values: list[float | None] = []
    for row, time in enumerate(times):
        seconds.append(time - first)
        values.append(samples[time])
        if row in gaps:
            seconds.append(time - first + step)
            values.append(None)
    return Trace(name, first, seconds, values, seconds[-1] + step, tuple(notes)).with_gaps_noted()


def is_sampled_regularly(distances: Sequence[float], step: float) -> bool:
    """If not, rows were written where the load changes, and none of them is missing."""
    return sum(_at_pace(distances, step)) >= max(_FEWEST_AT_PACE, _LEAST_SHARE_AT_PACE * len(distances))


def _rows_before_gaps(distances: Sequence[float], step: float) -> set[int]:
    # Rows that come a little over a second apart, with times in whole seconds, skip a second now and then.
    longest = 2 if step == 1 else step * _GAP_AFTER_STEPS
    late = (row for row, distance in enumerate(distances) if distance > longest)
    return {row for row in late if not _in_slower_stretch(distances, row)}


def _in_slower_stretch(distances: Sequence[float], row: int) -> bool:
    """Three like distances in a row are a coarser resolution: older history is often downsampled."""
    alike = _at_pace(distances[max(0, row - 2) : row + 3], distances[row])
    return any(all(alike[start : start + 3]) for start in range(len(alike) - 2))


def _at_pace(distances: Sequence[float], pace: float) -> list[bool]:
    slack = pace * _SAME_PACE
    return [abs(distance - pace) <= slack for distance in distances]
