"""Feeds that are read with one query, and how a reading of them goes."""

import time
from collections.abc import Callable, Sequence
from enum import Enum
from math import inf

import structlog

from seawall.prometheus.answers import Answer, Fault, PrometheusError, Series
from seawall.prometheus.cadence import Rhythm
from seawall.prometheus.client import TIMEOUT, Client
from seawall.prometheus.feeds import Feed
from seawall.prometheus.probes import Ask, probe_ages, probe_periods
from seawall.prometheus.splitting import split_answer
from seawall.resilience.backoff import backoff

QUICK_TIMEOUT = 2.0
_SLOW = 1.0
_PROMPT = 0.5
_MANY_SERIES = 100
_log = structlog.get_logger()


class Lane(Enum):
    """Queries that are slow, or may be, get only some of the workers."""

    QUICK = "quick"
    UNTRIED = "untried"
    SLOW = "slow"


class Group:
    """One worker at a time polls it. Its list of feeds is replaced, never changed, once it has been scheduled."""

    def __init__(self, feeds: list[Feed], lane: Lane, due: float) -> None:
        self.feeds, self.lane, self.due = feeds, lane, due
        self.template = feeds[0].template
        self.apart_until = 0.0
        """It is not to be joined with others before this."""
        self.took = inf
        """Seconds that the last answer took, or infinity if it was not a good one."""
        self.series = 0
        self.troubled = False
        """Whether one of several feeds is spoiling the query, so that they must be parted."""
        self._failures = 0
        self._timeout = TIMEOUT if lane is Lane.SLOW else QUICK_TIMEOUT
        self._rhythm = Rhythm(())
        self._probe_at, self._polls_to_probe, self._probes_failing = 0.0, 0, False
        self._spelt: tuple[list[Feed], str] = [], ""

    def poll(
        self, client: Client, clock: Callable[[], float], slack: float, tell: Callable[[list[Feed]], None]
    ) -> None:
        """Read the feeds, `tell` which have news, and set `due`. The next poll may start `slack` seconds late."""
        feeds = self.feeds
        if not feeds:
            return
        timeout = self._timeout
        started = time.monotonic()

        def ask(query: str) -> Answer:
            return client.query(query, timeout=timeout)

        # The ages go first: they say whether the answer can be trusted, and whether it comes too soon after a scrape.
        self._polls_to_probe -= 1
        probed = started >= self._probe_at and self._polls_to_probe <= 0 and self._probe_ages(ask, feeds)
        try:
            answer = ask(self._query(feeds))
            results = self._results(feeds, answer)
        except PrometheusError as error:
            if self._judge(error, client, feeds):
                tell([feed for feed in feeds if feed.fail(str(error), clock())])
            return
        self._plan(feeds, answer, results, started)
        now = clock()
        fresh_until = now + max(0.0, self.due - time.monotonic()) + slack + 3 * answer.took + 2 * QUICK_TIMEOUT
        doubt = answer.doubt
        if self.troubled and doubt:
            return  # The warning is about some member's series, and the smaller groups will tell whose.
        for feed, series in zip(feeds, results, strict=True):
            if series and feed.reading.absent:
                self._probe_soon()
            feed.take(series, doubt, now, fresh_until)
        tell(feeds)
        if probed:
            self._probe_periods(ask, feeds)

    def _query(self, feeds: list[Feed]) -> str:
        if len(feeds) == 1:
            return feeds[0].query
        if self._spelt[0] is not feeds:
            self._spelt = feeds, self.template.merged([feed.values for feed in feeds])
        return self._spelt[1]

    def _results(self, feeds: list[Feed], answer: Answer) -> list[list[Series]]:
        if len(feeds) == 1:
            return [answer.series]
        answers = split_answer(self.template, [feed.values for feed in feeds], answer.series)
        return [answers[feed.values] for feed in feeds]

    def _plan(self, feeds: list[Feed], answer: Answer, results: list[list[Series]], started: float) -> None:
        # The lesser of two, so that one hiccup does not make a query count as slow.
        cost = min(answer.took, self.took)
        self.lane, self._timeout = (Lane.SLOW, TIMEOUT) if cost > _SLOW else (Lane.QUICK, QUICK_TIMEOUT)
        self.took, self.series, self._failures = answer.took, len(answer.series), 0
        # A heavy query keeps Prometheus busy for half of the time at most.
        self.due = max(self._rhythm.after(started), started + 2 * cost)
        wasteful = any(
            len(series) > _MANY_SERIES and not feed.per_pod for feed, series in zip(feeds, results, strict=True)
        )
        if wasteful or any(warning.startswith("PromQL") for warning in answer.warnings):
            self.took, self.troubled = inf, len(feeds) > 1
        if wasteful:
            self.due = max(self.due, started + 10)

    def _judge(self, error: PrometheusError, client: Client, feeds: list[Feed]) -> bool:
        """Plan what follows a failure, and return whether it leaves the feeds with no data."""
        self.took = inf
        self._failures += 1
        self._probe_soon(after_failure=True)
        own_fault = error.fault is Fault.QUERY
        if error.fault is Fault.TIMEOUT:
            own_fault = _answers_promptly(client)
            self._timeout = TIMEOUT
            if own_fault and self.lane is not Lane.SLOW and len(feeds) == 1:
                self.lane, self.due = Lane.SLOW, time.monotonic()
                return False
        self.troubled = own_fault and len(feeds) > 1
        wait = backoff(self._failures, first=1.0, longest=10.0 if own_fault else 2.0)
        self.due = time.monotonic() + max(wait, min(error.retry_after or 0.0, 60.0))
        return not self.troubled

    def _probe_soon(self, *, after_failure: bool = False) -> None:
        if after_failure or not self._probes_failing:
            self._probe_at, self._polls_to_probe = 0.0, 0

    def _probe_ages(self, ask: Ask, feeds: Sequence[Feed]) -> bool:
        if not feeds[0].cadences or self._failures:
            return False
        started = time.monotonic()
        try:
            probe_ages(ask, feeds)
        except PrometheusError as error:
            self._put_off_probes(error)
            return False
        cadences = [cadence for feed in feeds for cadence in feed.cadences]
        self._rhythm, self._probes_failing = Rhythm(cadences), False
        took = time.monotonic() - started
        if any(cadence.stale for cadence in cadences):
            self._probe_at, self._polls_to_probe = started + min(10 * took, 10.0), 1
        else:
            self._probe_at, self._polls_to_probe = started + max(4.5, self._rhythm.period, min(50 * took, 30.0)), 3
        return True

    def _probe_periods(self, ask: Ask, feeds: Sequence[Feed]) -> None:
        now = time.monotonic()
        if wanted := [feed for feed in feeds if any(cadence.wants_measuring(now) for cadence in feed.cadences)]:
            try:
                probe_periods(ask, wanted)
            except PrometheusError as error:
                self._put_off_probes(error)
            self._rhythm = Rhythm(cadence for feed in feeds for cadence in feed.cadences)

    def _put_off_probes(self, error: PrometheusError) -> None:
        if error.fault in (Fault.QUERY, Fault.TIMEOUT):
            if not self._probes_failing:
                _log.warning("cannot tell how old a query's samples are", problem=str(error))
            self._probe_at, self._probes_failing = time.monotonic() + 30, True


def _answers_promptly(client: Client) -> bool:
    try:
        return client.ping(QUICK_TIMEOUT) < _PROMPT
    except PrometheusError:
        return False
