"""What must be found out about a value that has jumped or fallen, before the core may act on it."""

import time
from collections.abc import Iterator
from functools import partial

from seawall.prometheus.answers import PrometheusError, Series
from seawall.prometheus.client import Client
from seawall.prometheus.freshness.probes import probe_ages
from seawall.prometheus.freshness.resets import find_inflated
from seawall.prometheus.polling.feeds import Feed


def when_explained(
    client: Client, timeout: float, results: dict[Feed, list[Series]], evaluated: float
) -> Iterator[list[Feed]]:
    """The feeds in batches, each as soon as it can be passed on. Those that have not changed much come first."""
    send = partial(client.query, timeout=timeout)
    fallen = [feed for feed, series in results.items() if feed.may_have_lost_pods(series)]
    jumped = [feed for feed, series in results.items() if feed.may_be_inflated(series)]
    yield list(results.keys() - {*fallen, *jumped})
    if jumped:
        try:
            inflated = find_inflated(send, partial(client.samples, timeout=timeout), jumped, evaluated)
        except PrometheusError:
            # A server that is struggling under a real crowd must not hold the scale-out back.
            inflated = {feed for feed in jumped if feed.inflated}
        for feed in jumped:
            feed.inflated = feed in inflated
        yield list({*jumped} - {*fallen})
    if fallen:
        for cadence in (cadence for feed in fallen for cadence in feed.cadences):
            cadence.fell_at = time.monotonic()
        try:
            probe_ages(send, fallen)
        except PrometheusError:
            for feed in fallen:
                feed.forget_pods()
        else:
            for feed in fallen:
                feed.movement.fall_explained()
        yield fallen
