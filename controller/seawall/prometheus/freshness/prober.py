"""When a group's probes are sent, so that they cost a fraction of its polls."""

import time
from collections.abc import Sequence

import structlog

from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.freshness.cadence import Cadence
from seawall.prometheus.freshness.probes import SendQuery, probe_ages, probe_periods
from seawall.prometheus.freshness.rhythm import Rhythm
from seawall.prometheus.polling.feeds import Feed

_LEAST_SECONDS = 4.5
_LEAST_POLLS = 4
_SECONDS_AFTER_FAILURE = 30.0
_log = structlog.get_logger()


class Prober:
    """A probe of several feeds raises PrometheusError as their query would. A single feed does without it."""

    def __init__(self) -> None:
        self.failing = False
        self.rhythm = Rhythm()
        self.series = 0
        """How many the last look at the ages gave."""
        self._due, self._polls_left = 0.0, 0
        self._looked = False

    def begin_poll(self, feeds: Sequence[Feed]) -> bool:
        """Gives whether this poll must `look`."""
        self._polls_left -= 1
        self._looked = False
        return time.monotonic() >= self._due and self._polls_left <= 0 and bool(feeds[0].cadences)

    def look(self, send: SendQuery, feeds: Sequence[Feed]) -> None:
        """Look at the ages, which say whether the answer can be trusted and whether it comes too soon."""
        started = time.monotonic()
        try:
            self.series = probe_ages(send, feeds)
        except PrometheusError as error:
            self._put_off(error, feeds)
            return
        self._looked, self.failing = True, False
        cadences, took = _cadences(feeds), time.monotonic() - started
        self.rhythm.learn_margin(cadences)
        if self.rhythm.too_soon or any(cadence.stale for cadence in cadences):
            self._due, self._polls_left = started + min(10 * took, 10.0), 1
        else:
            wait = max(_LEAST_SECONDS, self.rhythm.period, min(50 * took, 30.0))
            self._due, self._polls_left = started + wait, _LEAST_POLLS

    def after_query(self, send: SendQuery, feeds: Sequence[Feed]) -> None:
        """Measure the periods that are not settled. That can wait until the answer has been passed on."""
        if not self._looked:
            return
        now = time.monotonic()
        if wanted := [feed for feed in feeds if any(cadence.wants_measuring(now) for cadence in feed.cadences)]:
            try:
                probe_periods(send, wanted)
            except PrometheusError as error:
                self._put_off(error, feeds)
            self.rhythm.follow(_cadences(feeds))

    def look_soon(self) -> None:
        if not self.failing:
            self._due, self._polls_left = 0.0, 0

    def next_poll(self, asked: float, feeds_on_server: int) -> float:
        early = self.rhythm.after(asked, feeds_on_server, trial=True)
        return early if early >= self._due and self._polls_left <= 1 else self.rhythm.after(asked, feeds_on_server)

    def _put_off(self, error: PrometheusError, feeds: Sequence[Feed]) -> None:
        if len(feeds) > 1 or error.fault not in (Fault.QUERY, Fault.TIMEOUT):
            raise error
        if error.fault is Fault.QUERY and not self.failing:
            _log.warning("cannot tell how old a query's samples are", query=feeds[0].query, problem=str(error))
        self._due, self.failing = time.monotonic() + _SECONDS_AFTER_FAILURE, True


def _cadences(feeds: Sequence[Feed]) -> list[Cadence]:
    return [cadence for feed in feeds for cadence in feed.cadences]
