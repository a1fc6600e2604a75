"""The values that a rate had between two polls.

A large fleet is polled once a scrape interval. To tell a step from one burst, the core must see how a rise began.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from seawall.prometheus.client import Client
from seawall.prometheus.freshness.probes import merge_of
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.merging import Values

Skipped = Sequence[tuple[float, float]]
"""Seconds before the latest answer, and the value then. The oldest is first."""

_POINTS = 6


def read_skipped(client: Client, timeout: float, feeds: Sequence[Feed], evaluated: float) -> dict[Feed, Skipped]:
    """The values in the scrape interval before this time, by the server's clock. Raises PrometheusError."""
    merge, period = merge_of(feeds), max(feed.reading.period for feed in feeds)
    query, step = merge.query if len(feeds) > 1 else feeds[0].query, period / _POINTS
    # The first is just under one period old, so that no pod has been scraped twice since.
    answer = client.query_range(query, math.ceil(evaluated - period), evaluated - step / 2, step, timeout=timeout)
    found: defaultdict[Values, list[Skipped]] = defaultdict(list)
    for labels, points in () if answer.warnings else answer.series:
        member = merge.member_of(labels) if len(feeds) > 1 else feeds[0].values
        found[member].append([(evaluated - at, value) for at, value in points if 0 <= value < math.inf])
    return {feed: found[feed.values][0] for feed in feeds if len(found[feed.values]) == 1}
