"""Feeds that are read with one query, and how a reading of them goes."""

import time
from collections.abc import Callable
from enum import Enum
from functools import partial
from math import inf

from seawall.prometheus.answers import Answer, Fault, PrometheusError, Series
from seawall.prometheus.client import TIMEOUT, Client
from seawall.prometheus.freshness.prober import Prober
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.splitting import split_answer
from seawall.prometheus.session import MAX_ANSWER_BYTES
from seawall.resilience.backoff import backoff

_QUICK_TIMEOUT = 2.0
_SLOW = 1.0
_PROMPT = 0.5
_MANY_SERIES = 100
# A server that is down is asked again soon, so that its return is seen. A query that is at fault is asked seldom.
_LONGEST_WAIT_FOR_SERVER = 2.0
_LONGEST_WAIT = {Fault.QUERY: 10.0, Fault.TIMEOUT: 2 * TIMEOUT}


class Lane(Enum):
    """Queries that are slow, or may be, get only some of the workers."""

    QUICK = "quick"
    UNTRIED = "untried"
    SLOW = "slow"


class Group:
    """One worker at a time polls it. From its first poll on, its list of feeds may be replaced but never changed."""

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
        self._timeout = _QUICK_TIMEOUT
        self._prober = Prober()
        self._spelt: tuple[list[Feed], str] = [], ""

    def poll(
        self, client: Client, clock: Callable[[], float], slack: float, tell: Callable[[list[Feed]], None]
    ) -> None:
        """Read the feeds, `tell` which have news, and set `due`. The next poll may start `slack` seconds late."""
        if not (feeds := self.feeds):
            return
        ask, started = partial(client.query, timeout=self._timeout), time.monotonic()
        try:
            self._prober.before_query(ask, feeds)
            answer = ask(self._query(feeds), max_bytes=_room_for(feeds))
            results = self._results(feeds, answer)
            self._plan(started, answer)
            self._inspect(client, feeds, answer, results)
            # If the warning is about some member's series, the smaller groups will tell whose.
            if not (self.troubled and answer.warnings):
                grace = max(client.connection.min_interval, self.due - time.monotonic()) + slack + 3 * answer.took + 2 * _QUICK_TIMEOUT
                self._pass_on(feeds, results, answer.doubt, clock(), grace)
                tell(feeds)
                self._prober.after_query(ask, feeds)
        except PrometheusError as error:
            if self._judge(error, client, len(feeds)):
                tell([feed for feed in feeds if feed.fail(str(error), clock())])
        self.due = max(self.due, started + client.connection.min_interval)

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

    def _plan(self, started: float, answer: Answer) -> None:
        # The lesser of two, so that one hiccup does not make a query count as slow.
        cost = min(answer.took, self.took)
        self.lane, self._timeout = (Lane.SLOW, TIMEOUT) if cost > _SLOW else (Lane.QUICK, _QUICK_TIMEOUT)
        self.took, self.series, self._failures = answer.took, len(answer.series), 0
        # A heavy query keeps Prometheus busy for half of the time at most.
        self.due = max(self._prober.next_poll(started), started + 2 * cost)

    def _inspect(self, client: Client, feeds: list[Feed], answer: Answer, results: list[list[Series]]) -> None:
        """Look in a successful answer for signs of a member that others should not share a query with."""
        pairs = zip(feeds, results, strict=True)
        wasteful = any(len(series) > _MANY_SERIES and not feed.per_pod for feed, series in pairs)
        if wasteful:
            self.due += _LONGEST_WAIT[Fault.QUERY]
        slow = self.lane is Lane.SLOW and len(feeds) > 1 and _answers_promptly(client)
        if wasteful or slow or self._prober.failing or any(text.startswith("PromQL") for text in answer.warnings):
            self.took, self.troubled = inf, len(feeds) > 1

    def _pass_on(self, feeds: list[Feed], results: list[list[Series]], doubt: str, now: float, grace: float) -> None:
        for feed, series in zip(feeds, results, strict=True):
            if series and feed.reading.absent:
                self._prober.look_soon()
            feed.take(series, doubt, now, now + grace)

    def _judge(self, error: PrometheusError, client: Client, members: int) -> bool:
        """Plan what follows a failure, and return whether it leaves the feeds with no data."""
        self.took = inf
        self._failures += 1
        own_fault = error.fault is Fault.QUERY or (error.fault is Fault.TIMEOUT and _answers_promptly(client))
        if not own_fault:
            self._prober = Prober()  # What it knew of the scrapes may not outlast the outage.
        if error.fault is Fault.TIMEOUT:
            self._timeout = TIMEOUT
            if own_fault and members == 1 and self.lane is not Lane.SLOW:
                self.lane, self.due = Lane.SLOW, time.monotonic()
                return False
        self.troubled = own_fault and members > 1
        longest = _LONGEST_WAIT[error.fault] if own_fault else _LONGEST_WAIT_FOR_SERVER
        self.due = time.monotonic() + max(backoff(self._failures, 1.0, longest), min(error.retry_after or 0.0, 60.0))
        return not self.troubled


def _room_for(feeds: list[Feed]) -> int:
    """The bytes that an answer may take. Far more than one series each is not worth the memory to read."""
    if any(feed.per_pod for feed in feeds):
        return MAX_ANSWER_BYTES
    return min(MAX_ANSWER_BYTES, (252 + 4 * len(feeds)) << 10)


def _answers_promptly(client: Client) -> bool:
    try:
        return client.ping(_QUICK_TIMEOUT) < _PROMPT
    except PrometheusError:
        return False
