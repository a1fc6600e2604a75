"""Whose fault it is that a merged query is slow. Cutting it up helps only if the fault is some members'."""

import random
from collections.abc import Callable
from math import inf

from seawall.prometheus.answers import Answer, PrometheusError
from seawall.prometheus.polling.feeds import Feed

Ask = Callable[[list[Feed]], Answer]

SLOW = 1.0
"""Seconds from which a query counts as slow."""
TOO_SLOW = 6.0
"""Seconds from which a query is worth cutting up even if all members share the blame."""
FAR_SLOWER = 4
"""A busy server or a starved machine makes the times of equal queries differ, but seldom by this factor."""


def is_lopsided(ask: Ask, feeds: list[Feed], timeout: float) -> bool:
    """Whether one half of the feeds is far slower than the other. A slow server is slow for both."""
    middle = len(feeds) // 2
    halves = [(min(timeout, _seconds(ask, half)), half) for half in (feeds[:middle], feeds[middle:])]
    (quick, _), (slow, suspects) = sorted(halves, key=lambda half: half[0])
    bar = max(SLOW, FAR_SLOWER * quick)
    # It is asked again, so that one hiccup cuts nothing.
    return slow > bar and _seconds(ask, suspects) > bar


def is_too_heavy(ask: Ask, feeds: list[Feed], took: float) -> bool:
    """Whether the feeds take far too long together, though one of them alone does not."""
    return took > TOO_SLOW and any(FAR_SLOWER * _seconds(ask, [feed]) < took for feed in random.sample(feeds, 2))


def _seconds(ask: Ask, feeds: list[Feed]) -> float:
    try:
        return ask(feeds).took
    except PrometheusError:
        return inf
