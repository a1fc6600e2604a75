"""What must be found out about a value that has risen or fallen, before the core may act on it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from seawall.prometheus.answers import PrometheusError, Series
from seawall.prometheus.client import Client
from seawall.prometheus.freshness.probes import probe_ages
from seawall.prometheus.freshness.resets import find_inflated
from seawall.prometheus.freshness.skipped import Skipped, read_skipped
from seawall.prometheus.polling.feeds import Feed
from seawall.resilience.pool import Start


@dataclass(frozen=True)
class Followups:
    """The queries that follow one answer. None of them needs another's result."""

    client: Client
    timeout: float
    start: Start

    def when_explained(
        self, results: dict[Feed, list[Series]], evaluated: float, *, with_skipped: bool
    ) -> Iterator[dict[Feed, Skipped]]:
        """The feeds in batches, each as soon as it can be passed on. Those that have not changed much come first."""
        fallen = [feed for feed, series in results.items() if feed.may_have_lost_pods(series)]
        jumped = [feed for feed, series in results.items() if feed.may_be_inflated(series)]
        risen = [feed for feed, series in results.items() if with_skipped and feed.rose_unwatched(series)]
        yield dict.fromkeys(results.keys() - {*fallen, *jumped, *risen}, ())
        await_skipped = (
            self.start(partial(read_skipped, self.client, self.timeout, risen, evaluated)) if risen else dict
        )
        await_count = self.start(partial(self._count_pods, fallen)) if fallen else None
        skipped: dict[Feed, Skipped] = {}
        # A server that is struggling under a real crowd must not hold the scale-out back.
        with suppress(PrometheusError):
            if jumped:
                self._look_for_resets(jumped, evaluated)
            skipped = await_skipped()
        yield {feed: skipped.get(feed, ()) for feed in {*jumped, *risen} - {*fallen}}
        if await_count:
            await_count()
            yield dict.fromkeys(fallen, ())

    def _look_for_resets(self, feeds: list[Feed], evaluated: float) -> None:
        send, read = (
            partial(self.client.query, timeout=self.timeout),
            partial(self.client.samples, timeout=self.timeout),
        )
        inflated = find_inflated(send, read, feeds, evaluated)
        for feed in feeds:
            feed.inflated = feed in inflated

    def _count_pods(self, feeds: list[Feed]) -> None:
        for cadence in (cadence for feed in feeds for cadence in feed.cadences):
            cadence.fell_at = time.monotonic()
        try:
            probe_ages(partial(self.client.query, timeout=self.timeout), feeds)
        except PrometheusError:
            for feed in feeds:
                feed.forget_pods()
        else:
            for feed in feeds:
                feed.movement.fall_explained()
