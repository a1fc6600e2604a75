"""Values over time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Steps(Generic[T]):
    """A value over time, kept only where it changes."""

    def __init__(self, first: T) -> None:
        self.seconds: list[float] = [0]
        self.values = [first]

    def set(self, second: float, value: T) -> None:
        if second == self.seconds[-1]:
            self.values[-1] = value
        elif value != self.values[-1]:
            self.seconds.append(second)
            self.values.append(value)

    def at(self, second: float) -> T:
        return self.values[bisect_right(self.seconds, second) - 1]

    def spans(self, end: float) -> Iterator[tuple[float, float, T]]:
        return zip(self.seconds, [*self.seconds[1:], end], self.values, strict=True)


class Meter:
    """A rate over time, and its mean over any span so far. Before the start it is taken to have been as at 0."""

    def __init__(self) -> None:
        self._seconds: list[float] = [0]
        self._rates = [0.0]
        self._totals = [0.0]

    def set(self, second: float, rate: float) -> None:
        if second == self._seconds[-1]:
            self._rates[-1] = rate
        elif rate != self._rates[-1]:
            self._totals.append(self._totals[-1] + self._rates[-1] * (second - self._seconds[-1]))
            self._seconds.append(second)
            self._rates.append(rate)

    def mean(self, start: float, end: float) -> float:
        """`end` is not before the last change."""
        seconds, rates, totals = self._seconds, self._rates, self._totals
        first = bisect_right(seconds, start, 1) - 1
        if first == len(rates) - 1:
            return rates[first]
        before = totals[first] + rates[first] * (start - seconds[first])
        # A rounding error could cost a replica.
        return float(f"{(totals[-1] + rates[-1] * (end - seconds[-1]) - before) / (end - start):.10g}")


def added(weighted: Sequence[tuple[float, Steps[int]]]) -> Steps[float]:
    """The sum of several counts over time, each times its weight."""
    changes: dict[float, float] = {}
    for weight, steps in weighted:
        for second, before, after in zip(steps.seconds, [0, *steps.values], steps.values, strict=False):
            changes[second] = changes.get(second, 0) + weight * (after - before)
    total: Steps[float] = Steps(0)
    for second in sorted(changes):
        total.set(second, round(total.values[-1] + changes[second], 9))
    return total


def slices(seconds: Sequence[float], end: float, count: int) -> list[range]:
    """The rows of a step function that hold in each of `count` equal slices of time."""
    return [
        range(bisect_right(seconds, end * index / count) - 1, bisect_left(seconds, end * (index + 1) / count))
        for index in range(count)
    ]
