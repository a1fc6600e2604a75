"""One series of history, and how loose samples become one."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from seawall.errors import InputError

# One lost row doubles the distance between its neighbours; jitter in a timestamp stays well short of that.
_GAP_AFTER_STEPS = 1.75
# Three or more like distances in a row are a slower resolution (older history is often downsampled), not gaps.
_SAME_PACE = 0.1


@dataclass(frozen=True, slots=True)
class Trace:
    """A step function of time: `values[i]` holds from `seconds[i]` until the next entry, the last until `duration`.

    None is missing data, never zero. `seconds` rises from 0, and the first and last values are known.
    """

    name: str
    start: float
    """When `seconds[0]` was, in epoch seconds. Plain seconds in a file count from the epoch."""
    seconds: Sequence[float]
    values: Sequence[float | None]
    duration: float
    step: float
    """The usual distance between rows, in seconds."""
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


def from_samples(
    samples: Mapping[float, float | None],
    *,
    name: str,
    source: str,
    step: float | None = None,
    notes: Sequence[str] = (),
) -> Trace:
    """Order samples, keyed by epoch seconds, and mark where some are missing. `step` is inferred unless given."""
    known = [time for time, value in samples.items() if value is not None]
    if len(known) < 2:
        raise InputError(f"{name!r} has {len(known)} values, and a trace needs at least 2", source=source)
    first, last = min(known), max(known)
    times = sorted(time for time in samples if first <= time <= last)
    distances = [after - before for before, after in pairwise(times)]
    usual = step or median_low(distances)

    seconds: list[float] = []
    values: list[float | None] = []
    for index, time in enumerate(times):
        seconds.append(round(time - first, 3))
        values.append(samples[time])
        late = index < len(distances) and distances[index] > usual * _GAP_AFTER_STEPS
        if late and values[-1] is not None and (step or _rows_are_missing(distances, index)):
            seconds.append(round(time + usual - first, 3))
            values.append(None)
    usual = round(usual, 3)
    return Trace(name, first, seconds, values, seconds[-1] + usual, usual, tuple(notes))


def _rows_are_missing(distances: Sequence[float], index: int) -> bool:
    distance = distances[index]
    alike = [abs(other - distance) <= distance * _SAME_PACE for other in distances[max(0, index - 2) : index + 3]]
    return not any(all(alike[start : start + 3]) for start in range(len(alike) - 2))
