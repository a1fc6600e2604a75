"""Feeds that are read with one query, and how a reading of them goes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from math import inf

from seawall.prometheus.answers import Answer, Fault, PrometheusError, Series
from seawall.prometheus.client import TIMEOUT, Client
from seawall.prometheus.freshness.prober import Prober
from seawall.prometheus.freshness.probes import merge_of
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.followups import Followups
from seawall.prometheus.polling.slowness import SLOW, TOO_SLOW, is_lopsided, is_too_heavy
from seawall.prometheus.polling.splitting import split_answer
from seawall.prometheus.session import MAX_ANSWER_BYTES
from seawall.promql.merging import Merge
from seawall.resilience.backoff import backoff
from seawall.resilience.pool import Start, when_needed

_FIRST_TIMEOUT = 2.0
# A busy Thanos or Mimir adds up to 3 s to every query.
_QUICK_TIMEOUT = 4.0
# Finding out why a query is slow costs as much as a poll, so the verdict stands for a while.
_VERDICT_SECONDS = 120.0
# From this delay on, queries go side by side. Sooner, that would gain nothing and only add to the server's peaks.
_WORTH_OVERLAPPING = 0.25
_MANY_SERIES = 100
# A server that is down is asked again soon, so that its return is seen. A query that is at fault is asked seldom.
_LONGEST_WAIT_FOR_SERVER = 2.0
_LONGEST_WAIT = {Fault.QUERY: 10.0, Fault.TIMEOUT: 2 * TIMEOUT}

_Answered = tuple[Answer, dict[Feed, list[Series]]]
"""An answer, and each feed's part of it."""


class Lane(Enum):
    """Queries that are slow, or may be, get only some of the workers."""

    QUICK = "quick"
    UNTRIED = "untried"
    SLOW = "slow"


@dataclass(frozen=True)
class Turn:
    """What a group is given for one poll."""

    client: Client
    clock: Callable[[], float]
    tell: Callable[[list[Feed]], None]
    """Takes the feeds that have news."""
    slack: float = 0.0
    """The next poll may start this many seconds late."""
    feeds_on_server: int = 1
    start: Start = when_needed


class Group:
    """One worker at a time polls it. From its first poll on, its list of feeds may be replaced but never changed."""

    def __init__(self, feeds: list[Feed], lane: Lane, due: float) -> None:
        self.feeds, self.lane, self.due = feeds, lane, due
        self.template = feeds[0].template
        self.cut_at = -inf
        """When it was made by cutting up a larger group."""
        self.took = inf
        """Seconds that the last answer for all feeds took, or infinity if it was not a good one."""
        self.heavy = False
        """Whether its feeds come from a group that was too slow for its size alone."""
        self.series = 0
        self.troubled = False
        """Whether one of several feeds is spoiling the query, so that they must be parted."""
        self._all_due = self._verdict_until = 0.0
        self._verdict: Callable[[], bool] | None = None
        """Whether a cut would help. It takes several slow queries to find out, so the polls go on meanwhile."""
        self._failures = 0
        self._timeout = _FIRST_TIMEOUT if lane is Lane.UNTRIED else _QUICK_TIMEOUT
        self._prober = Prober()
        self._merged: tuple[list[Feed], Merge] | None = None

    def poll(self, turn: Turn) -> None:
        """Read all feeds if that is due, and else those that are moving. Sets `due`."""
        if not (feeds := self.feeds):
            return
        started = time.monotonic()
        if started >= self._all_due:
            self._poll_all(turn, feeds, started)
        elif moving := _moving(feeds, started):
            try:
                self._pass_on(turn, *self._read(turn.client, moving, self._timeout))
            except PrometheusError:
                self._all_due = time.monotonic()  # That poll will find out whose fault it is.
        self.due = self._all_due
        if self.took < inf and self.lane is Lane.QUICK and (moving := _moving(feeds, started)):
            gap = max(self._prober.rhythm.gap_while_moving(len(moving)), turn.client.connection.min_interval)
            if started + 1.5 * gap < self._all_due:
                self.due = started + gap

    def _poll_all(self, turn: Turn, feeds: list[Feed], started: float) -> None:
        client, took_before = turn.client, self.took
        ask, earliest = partial(client.query, timeout=self._timeout), started + client.connection.min_interval
        try:
            read: Callable[[], _Answered] = partial(self._read, client, feeds, self._timeout)
            if self._prober.begin_poll(feeds):
                read = _start_for(turn, took_before)(read)
                self._prober.look(ask, feeds)
            answer, results = read()
            self.took, self.series, self._failures = answer.took, max(len(answer.series), self._prober.series), 0
            self._all_due = max(earliest, self._prober.next_poll(started, turn.feeds_on_server))
            self._inspect(answer, results)
            # If the warning is about some member's series, the smaller groups will tell whose.
            if not (self.troubled and answer.warnings):
                self._pass_on(turn, answer, results)
                self._weigh(turn, feeds, answer, took_before)
                self._prober.after_query(partial(client.query, timeout=TIMEOUT), feeds)
        except PrometheusError as error:
            if self._judge(error, client, feeds):
                turn.tell([feed for feed in feeds if feed.fail(str(error), turn.clock())])
            self._all_due = max(earliest, self._all_due)

    def _read(self, client: Client, feeds: list[Feed], timeout: float) -> _Answered:
        ask = partial(client.query, timeout=timeout, max_bytes=_room_for(feeds))
        if len(feeds) == 1:
            answer = ask(feeds[0].query)
            return answer, {feeds[0]: answer.series}
        merge = self._merged[1] if self._merged and self._merged[0] is feeds else merge_of(feeds)
        if feeds is self.feeds:
            self._merged = feeds, merge
        answer = ask(merge.query)
        answers = split_answer(merge, answer.series)
        return answer, {feed: answers[feed.values] for feed in feeds}

    def _inspect(self, answer: Answer, results: dict[Feed, list[Series]]) -> None:
        """Look in a successful answer for signs of a member that others should not share a query with."""
        wasteful = any(len(series) > _MANY_SERIES and not feed.per_pod for feed, series in results.items())
        if wasteful:
            self._all_due += _LONGEST_WAIT[Fault.QUERY]
        if wasteful or self._prober.failing or answer.has_warning_about_series:
            self.took, self.troubled = inf, len(results) > 1

    def _pass_on(self, turn: Turn, answer: Answer, results: dict[Feed, list[Series]]) -> None:
        # The next answer may wait for a probe before it and for three after it.
        grace = max(0.0, self._all_due - time.monotonic()) + turn.slack + 5 * answer.took + _QUICK_TIMEOUT
        fresh_until = turn.clock() + grace
        # The values between two polls are wanted only where they would have been polled, had the rise been known.
        with_skipped = self._prober.rhythm.gap_while_moving(1) < inf and not turn.client.connection.min_interval
        followups = Followups(turn.client, self._timeout, _start_for(turn, answer.took))
        for batch in followups.when_explained(results, answer.time, with_skipped=with_skipped):
            # A slow answer tells of the moment when it was asked for.
            at = turn.clock() - (time.monotonic() - answer.sent)
            for feed, skipped in batch.items():
                if results[feed] and feed.reading.absent:
                    self._prober.look_soon()
                feed.take(results[feed], answer.doubt, at, fresh_until, skipped)
            turn.tell(list(batch))

    def _weigh(self, turn: Turn, feeds: list[Feed], answer: Answer, took_before: float) -> None:
        """Choose the lane and the timeout, and see whether a slow query should be cut up."""
        # The lesser of two, so that one hiccup does not make a query count as slow.
        cost = min(answer.took, took_before)
        self._timeout = TIMEOUT if answer.took > SLOW else _QUICK_TIMEOUT
        self.lane = Lane.SLOW if cost > (SLOW if len(feeds) == 1 else TOO_SLOW) else Lane.QUICK
        if self.lane is Lane.SLOW:
            # It keeps Prometheus busy for half of the time at most.
            self._all_due = max(self._all_due, answer.sent + 2 * cost)
        if verdict := self._verdict:
            self._verdict = None
            self.troubled |= verdict()
        elif len(feeds) > 1 and cost > SLOW and took_before < inf and answer.sent >= self._verdict_until:
            self._verdict_until = answer.sent + _VERDICT_SECONDS
            self._verdict = turn.start(partial(self._gains_by_a_cut, turn.client, feeds, cost, _QUICK_TIMEOUT))

    def _gains_by_a_cut(self, client: Client, feeds: list[Feed], took: float, timeout: float) -> bool:
        def ask(some: list[Feed]) -> Answer:
            return self._read(client, some, timeout)[0]

        if is_too_heavy(ask, feeds, took):
            self.heavy = True
            return True
        return is_lopsided(ask, feeds, timeout)

    def _judge(self, error: PrometheusError, client: Client, feeds: list[Feed]) -> bool:
        """Plan what follows a failure, and return whether it leaves the feeds with no data."""
        self.took = inf
        self._failures += 1
        own_fault = error.fault is Fault.QUERY
        if error.fault is Fault.TIMEOUT:
            waited, self._timeout = self._timeout, TIMEOUT
            if _is_up(client):
                self.lane = Lane.SLOW
                own_fault = len(feeds) == 1 or self._gains_by_a_cut(client, feeds, waited, _FIRST_TIMEOUT)
                if waited < TIMEOUT and not (own_fault and len(feeds) > 1):
                    self._all_due = time.monotonic()
                    return False
        if not own_fault:
            self._prober = Prober()  # What it knew of the scrapes may not outlast the outage.
        self.troubled = own_fault and len(feeds) > 1
        longest = _LONGEST_WAIT[error.fault] if own_fault else _LONGEST_WAIT_FOR_SERVER
        wait = max(backoff(self._failures, 1.0, longest), min(error.retry_after or 0.0, 60.0))
        self._all_due = time.monotonic() + wait
        return not self.troubled


def _start_for(turn: Turn, took: float) -> Start:
    """On a slow server, each query that waits for another would add the whole delay again."""
    return turn.start if _WORTH_OVERLAPPING < took < inf else when_needed


def _moving(feeds: list[Feed], now: float) -> list[Feed]:
    return [feed for feed in feeds if feed.movement.moving_until > now]


def _room_for(feeds: list[Feed]) -> int:
    """The bytes that an answer may take. Far more than one series each is not worth the memory to read."""
    if any(feed.per_pod for feed in feeds):
        return MAX_ANSWER_BYTES
    return min(MAX_ANSWER_BYTES, (252 + 4 * len(feeds)) << 10)


def _is_up(client: Client) -> bool:
    try:
        client.ping(_QUICK_TIMEOUT)
    except PrometheusError:
        return False
    return True
