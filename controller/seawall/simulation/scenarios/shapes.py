"""From a scenario's points to a trace."""

from collections.abc import Sequence
from math import ceil
from random import Random

from seawall.simulation.scenarios.format import Point
from seawall.simulation.traces.trace import Trace

_STEPS_IN_A_RAMP = 30
_NOISE_SECONDS = 60


class Shape:
    """Load as a step function: ramps become small steps, the whole may repeat, and each minute may have noise."""

    def __init__(self, points: Sequence[Point], *, duration: float, repeat_every: float | None, noise: float) -> None:
        self._duration, self._period, self._noise = duration, repeat_every or duration, noise
        self._steps: dict[float, float] = {}
        for before, point in zip([points[0], *points], points, strict=False):
            count = min(_STEPS_IN_A_RAMP, int(point.over))
            for step in range(count):
                share = (step + 0.5) / count
                self._steps[point.at + point.over * step // count] = before.value + (point.value - before.value) * share
            self._steps[point.at + point.over] = point.value

    @property
    def rows(self) -> int:
        """The most that the trace can have, known before it is made."""
        noisy = ceil(self._duration / _NOISE_SECONDS) if self._noise else 0
        return len(self._steps) * ceil(self._duration / self._period) + noisy

    def trace(self, name: str, start: int) -> Trace:
        """`name` seeds the noise, so that workloads differ from each other and runs do not."""
        steps = {
            begin + second: value
            for begin in range(0, int(self._duration), int(self._period))
            for second, value in self._steps.items()
            if second < min(self._period, self._duration - begin)
        }
        random = Random(name)
        minutes = range(0, int(self._duration), _NOISE_SECONDS) if self._noise else ()
        factors: dict[float, float] = {second: max(0.0, random.gauss(1, self._noise)) for second in minutes}
        seconds = sorted(steps.keys() | factors.keys())
        values, level, factor = [], 0.0, 1.0
        for second in seconds:
            level, factor = steps.get(second, level), factors.get(second, factor)
            values.append(level * factor)
        return Trace(name, start, seconds, values, self._duration)
