"""Load over time, and the samples of it that Prometheus would give."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil, inf

from seawall.simulation.traces.trace import Trace

Gap = tuple[float, float]
"""From one second until another, there are no metrics."""


class Load:
    """A trace as the workload meets it. Through a gap the load is unknown: it holds its last value, unseen."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.duration = trace, trace.duration
        self.edges = [*trace.seconds, inf]
        self.known = [value is not None for value in trace.values]
        self.values: list[float] = []
        held = next((value for value in trace.values if value is not None), 0.0)
        for value in trace.values:
            held = held if value is None else value
            self.values.append(held)
        self.gaps = tuple((start, end) for start, end, value in trace.spans() if value is None)
        self._samples: dict[tuple[float, int, tuple[Gap, ...]], list[float | None]] = {}

    def samples(self, *, rate_range: float, interval: int, gaps: Sequence[Gap] = ()) -> list[float | None]:
        """What a query gives at each scrape: a rate over `rate_range`, or with a range of 0 the value just then."""
        key = rate_range, interval, tuple(gaps)
        if key not in self._samples:
            self._samples[key] = self._scrape(rate_range, interval, self.gaps_with(gaps))
        return self._samples[key]

    def gaps_with(self, more: Sequence[Gap]) -> list[Gap]:
        """The trace's own gaps and these, in order and with no overlap."""
        return _merge([*self.gaps, *more])

    def _scrape(self, rate_range: float, interval: int, gaps: Sequence[Gap]) -> list[float | None]:
        times = range(0, ceil(self.duration), interval)
        rows = self._rows(times)
        samples: list[float | None] = [self.values[row] for row in rows]
        if rate_range:
            ends, starts = self._totals(times), self._totals([time - rate_range for time in times])
            for index, time in enumerate(times):
                # Within one row the mean is the row's value, exactly; a rounding error could cost a replica.
                if rows[index] and time - rate_range < self.edges[rows[index]]:
                    samples[index] = float(f"{(ends[index] - starts[index]) / rate_range:.10g}")
            # A counter bridges a gap that lies inside the range, but not one in which the range begins.
            for (start, end), resumed in zip(gaps, self._totals([end for _, end in gaps]), strict=True):
                for index in _scrapes(max(end, start + rate_range), end + rate_range, interval, len(times)):
                    samples[index] = (ends[index] - resumed) / rate_range if times[index] > end else None
        for start, end in gaps:
            for index in _scrapes(start, end, interval, len(times)):
                samples[index] = None
        return samples

    def _rows(self, rising_times: Sequence[float]) -> list[int]:
        rows, row, edges = [], 0, self.edges
        for time in rising_times:
            while edges[row + 1] <= time:
                row += 1
            rows.append(row)
        return rows

    def _totals(self, rising_times: Sequence[float]) -> list[float]:
        """The load offered up to each time. Before the start, it is taken to have been as in the first row."""
        edges, values = self.edges, self.values
        areas = (value * (end - start) for value, (start, end) in zip(values, pairwise(edges[:-1]), strict=False))
        before = list(accumulate(areas, initial=0.0))
        rows = self._rows(rising_times)
        return [before[row] + values[row] * (time - edges[row]) for row, time in zip(rows, rising_times, strict=True)]


def _scrapes(start: float, end: float, interval: int, count: int) -> range:
    return range(ceil(start / interval), min(ceil(end / interval), count))


def _merge(gaps: Sequence[Gap]) -> list[Gap]:
    merged: list[Gap] = []
    for start, end in sorted(gaps):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged
