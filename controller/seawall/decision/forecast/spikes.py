"""Implausible samples in a history that is read back from Prometheus, where nothing marks them."""

from collections.abc import Mapping
from itertools import groupby
from math import ceil

from seawall.decision.forecast.rises import ALIKE, RHYTHMS

_TOWERS_OVER = 3
"""A counter that steps back adds its whole total to a rate, which is then many times any real load."""
_MOST_SPIKES = 3
"""With more spikes than this in a history, they are how the load behaves."""
_NEARBY = (-1, 0, 1)


def implausible_minutes(values: Mapping[int, float], query_range: float) -> list[int]:
    """Spikes that tower over the rest, last no longer than one bad sample stays in the range, and do not recur."""
    longest = ceil(query_range / 60) + 1
    ranked = sorted(values.values(), reverse=True)
    if len(ranked) <= _MOST_SPIKES * longest or ranked[0] <= (limit := _TOWERS_OVER * ranked[_MOST_SPIKES * longest]):
        return []
    towering = (minute for minute, value in values.items() if value > limit)
    spikes = ([minute for _, minute in run] for _, run in groupby(enumerate(towering), lambda pair: pair[1] - pair[0]))
    return [minute for spike in spikes if len(spike) <= longest and not _recurs(values, spike[0]) for minute in spike]


def _recurs(values: Mapping[int, float], minute: int) -> bool:
    others = (minute + side * rhythm.minutes + off for rhythm in RHYTHMS for side in (-1, 1) for off in _NEARBY)
    return any(values.get(other, 0.0) >= ALIKE * values[minute] for other in others)
