"""Demand from what Prometheus recorded, which also shows the replicas that ran then. Series have a value each step."""

from collections.abc import Sequence
from math import ceil

Values = Sequence[float | None]

# Depth is scraped less often than it is sampled here, so from one step to the next it stands still and then jumps.
_GROWTH_SECONDS = 60


def from_rate(rates: Values, *, rate_range: float, step: int) -> Values:
    """A rate tells of the range before it, so it is moved back to the middle of that.

    On both sides of a gap it reads low, as its range empties and refills. There the nearest full one stands for it.
    """
    steps, lag = ceil(rate_range / step), min(ceil(rate_range / 2 / step), len(rates))
    values = _refilled(_refilled(rates, steps)[::-1], steps)[::-1]
    return values[lag:] + values[-1:] * lag


def _refilled(rates: Values, steps: int) -> list[float | None]:
    values = list(rates)
    for index in range(1, len(rates) - steps):
        if rates[index - 1] is None and rates[index] is not None and None not in rates[index : index + steps + 1]:
            values[index : index + steps] = [rates[index + steps]] * steps
    return values


def from_depth(depths: Values, ready: Values, *, throughput: float, step: int) -> tuple[Values, int]:
    """A queue's arrivals: its growth, plus what busy replicas took from it.

    With no backlog the replicas may have been idle, and that sum is only the most that can have arrived. The count of
    such values is returned too.
    """
    span = ceil(_GROWTH_SECONDS / step)
    arrivals: list[float | None] = [None] * len(depths)
    bounds = 0
    for index in range(len(depths) - span):
        waiting = [depth for depth in depths[index : index + span + 1] if depth is not None]
        serving = [count for count in ready[index : index + span] if count is not None]
        if len(waiting) > span and len(serving) == span:
            growth = (waiting[-1] - waiting[0]) / (span * step)
            arrivals[index] = max(0.0, growth + throughput * sum(serving) / span)
            # Depth often counts the message that each replica is working on.
            bounds += min(waiting) <= max(serving) > 0
    return arrivals, bounds


def from_connections(connections: Values, ready: Values, *, capacity: float) -> tuple[Values, int]:
    """Connections as they would have been with enough replicas, and the count of values that this lowered.

    It undoes the simulator's own rule, that a request which finds no room holds its connection twice as long.
    """
    demand = [
        (value + count * capacity) / 2 if value and count and value > count * capacity else value
        for value, count in zip(connections, ready, strict=True)
    ]
    return demand, sum(rebuilt != value for rebuilt, value in zip(demand, connections, strict=True))
