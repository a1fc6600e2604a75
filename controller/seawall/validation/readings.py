"""One answer to each query, as the controller would take it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import inf

from seawall.errors import InputError
from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import Client
from seawall.prometheus.freshness.probes import merge_of, probe_ages, probe_periods
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.splitting import split_answer
from seawall.promql.merging import Template, template_of

_TOGETHER = 100


class Readings:
    """From one server."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._feeds: dict[tuple[str, bool], Feed] = {}

    def read_ahead(self, queries: Iterable[str]) -> None:
        """Ask for similar queries together. One that does not give a plain number is left to be asked alone."""
        alike: defaultdict[Template, list[Feed]] = defaultdict(list)
        for query in dict.fromkeys(queries):
            feed = Feed(query, False, *template_of(query))
            if feed.template.keys:
                alike[feed.template].append(feed)
        for feeds in alike.values():
            # A last one that is left over has nothing to be merged with.
            for first in range(0, len(feeds) - 1, _TOGETHER):
                with suppress(PrometheusError):
                    self._read_together(feeds[first : first + _TOGETHER])

    def of(self, query: str, *, per_pod: bool = False) -> Feed:
        """Raises InputError if the server cannot be reached or refuses the credentials."""
        if (query, per_pod) not in self._feeds:
            self._feeds[query, per_pod] = feed = Feed(query, per_pod, *template_of(query))
            self._read_alone(feed)
        return self._feeds[query, per_pod]

    def _read_together(self, feeds: Sequence[Feed]) -> None:
        merge = merge_of(feeds)
        answer = self.client.query(merge.query)
        answers = split_answer(merge, answer.series)
        self._probe(feeds)
        for feed in feeds:
            feed.take(answers[feed.values], answer.doubt, 0.0, inf)
            if not feed.reading.problem:
                self._feeds[feed.query, False] = feed

    def _read_alone(self, feed: Feed) -> None:
        try:
            answer = self.client.query(feed.query)
        except PrometheusError as error:
            if error.fault in (Fault.UNAVAILABLE, Fault.SETUP):
                raise InputError(str(error)) from None
            feed.fail(str(error), 0.0)
            return
        # The controller, too, does without the ages where a server will not tell them.
        with suppress(PrometheusError):
            self._probe([feed])
        feed.take(answer.series, answer.doubt, 0.0, inf)

    def _probe(self, feeds: Sequence[Feed]) -> None:
        if feeds[0].cadences:
            # Only once the period is known can an age be judged.
            for probe in (probe_ages, probe_periods, probe_ages):
                probe(self.client.query, feeds)


def scrape_interval(feed: Feed) -> float:
    """That of the query's slowest metric, without the jitter of scrapes; 0 if it is not known."""
    period = max((cadence.period or 0.0 for cadence in feed.cadences), default=0.0)
    return round(period, 0 if period >= 1 else 1)


def measure_scrape_interval(client: Client, query: str) -> float:
    """The same, for a query whose answer is of no interest."""
    feed = Feed(query, False, *template_of(query))
    with suppress(PrometheusError):
        for probe in (probe_ages, probe_periods) if feed.cadences else ():
            probe(client.query, [feed])
    return scrape_interval(feed)
