"""Instant and range queries, each behind a timeout, a rate limit, retries and a circuit breaker."""

import math
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

import urllib3
from prometheus_api_client import PrometheusConnect

from seawall.prometheus.answers import Answer, Fault, Points, PrometheusError, RangeAnswer, RangeSeries, Series
from seawall.prometheus.connection import Connection
from seawall.prometheus.credentials import Credentials
from seawall.prometheus.session import MAX_ANSWER_BYTES, Session
from seawall.promql.buckets import for_any_version
from seawall.resilience.guard import CircuitOpenError, Guard

T = TypeVar("T")

TIMEOUT = 15.0
RANGE_TIMEOUT = 60.0
MAX_PAGE_POINTS = 11_000
# Most servers pass over the parameters that are not theirs. Google's managed Prometheus refuses them.
_VENDOR_PARAMETERS = {
    "partial_response": "false",  # Thanos would leave out a store that is down
    "deny_partial_response": "1",  # and so would VictoriaMetrics,
    "latency_offset": "1ms",  # which also hides the last 30 s unless told not to
}


class Client:
    """Thread-safe. Raises InputError if a file of the connection cannot be used; queries raise PrometheusError."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._credentials = Credentials(connection)
        self._guard = Guard(connection.dependency, rate=connection.max_qps, break_duration=1.0)
        self._local = threading.local()
        self._takes_vendor_parameters: bool | None = None
        if connection.insecure:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    def query(self, query: str, *, timeout: float = TIMEOUT, max_bytes: int = MAX_ANSWER_BYTES) -> Answer:
        return self._call(lambda: self._instant(query, timeout, max_bytes))

    def samples(self, selector: str, *, timeout: float = TIMEOUT) -> list[RangeSeries]:
        """The stored samples of a selector with a range, such as `up[1m]`."""
        return self._call(lambda: _range_series(self._evaluate(selector, timeout, MAX_ANSWER_BYTES)[0]))

    def ping(self, timeout: float) -> float:
        """How long the simplest query takes. Only here does a timeout count against the server and not the query."""

        def ask() -> float:
            try:
                return self._instant("1", timeout, MAX_ANSWER_BYTES).took
            except PrometheusError as error:
                if error.fault is Fault.TIMEOUT:
                    raise PrometheusError(str(error), Fault.UNAVAILABLE) from None
                raise

        return self._call(ask, attempts=1)

    def query_range(
        self,
        query: str,
        start: float,
        end: float,
        step: float,
        *,
        page_points: int = MAX_PAGE_POINTS,
        timeout: float = RANGE_TIMEOUT,
    ) -> RangeAnswer:
        """The query's values from `start` to `end`, in epoch seconds. The start and step are made whole seconds."""
        whole_step = max(1, round(step))
        times = range(math.floor(start), math.floor(end) + 1, whole_step)
        joined: dict[frozenset[tuple[str, str]], RangeSeries] = {}
        warnings: dict[str, None] = {}
        for first in range(0, len(times), page_points):
            page = self._page(query, times[first : first + page_points], timeout)
            warnings |= dict.fromkeys(page.warnings)
            for labels, points in page.series:
                joined.setdefault(frozenset(labels.items()), RangeSeries(labels, Points())).points.extend(points)
        return RangeAnswer(list(joined.values()), tuple(warnings))

    def _evaluate(self, query: str, timeout: float, max_bytes: int) -> tuple[Any, Session]:
        library, session = self._connect(max_bytes)
        sent = for_any_version(query)
        return self._send(lambda parameters: library.custom_query(sent, parameters, timeout), timeout), session

    def _send(self, send: Callable[[dict[str, str]], T], timeout: float) -> T:
        """Call `send` with the parameters that this server takes."""
        # The server is told the timeout too, so that it drops a query that nobody waits for any more.
        standard = {"timeout": f"{math.ceil(timeout)}s"}
        if self._takes_vendor_parameters is not False:
            try:
                result = send(standard | _VENDOR_PARAMETERS)
            except PrometheusError as error:
                if error.status != HTTPStatus.BAD_REQUEST or not self._refuses_vendor_parameters(timeout):
                    raise
            else:
                self._takes_vendor_parameters = True
                return result
        return send(standard)

    def _refuses_vendor_parameters(self, timeout: float) -> bool:
        """Only the simplest query can show it. A bad query must never switch on partial answers."""
        if self._takes_vendor_parameters is None:
            library = self._connect(MAX_ANSWER_BYTES)[0]
            try:
                library.custom_query("1", _VENDOR_PARAMETERS, timeout)
                self._takes_vendor_parameters = True
            except PrometheusError as error:
                if error.status == HTTPStatus.BAD_REQUEST:
                    library.custom_query("1", {}, timeout)
                    self._takes_vendor_parameters = False
        return self._takes_vendor_parameters is False

    def _instant(self, query: str, timeout: float, max_bytes: int) -> Answer:
        sent = time.monotonic()
        result, session = self._evaluate(query, timeout, max_bytes)
        kind = session.result_type
        if kind == "scalar":
            result = [{"metric": {}, "value": result}]
        elif kind != "vector":
            raise PrometheusError("the query gives a range or a string, not a number", Fault.QUERY)
        if any("histogram" in item for item in result):
            raise PrometheusError("the query gives a histogram: wrap it in histogram_count()", Fault.QUERY)
        series = [Series({**item["metric"]}, float(item["value"][1])) for item in result]
        evaluated = float(result[0]["value"][0]) if result else 0.0
        return Answer(series, session.warnings, evaluated, sent, time.monotonic() - sent)

    def _page(self, query: str, times: range, timeout: float) -> RangeAnswer:
        def ask() -> RangeAnswer:
            library, session = self._connect(MAX_ANSWER_BYTES)
            start, end = (datetime.fromtimestamp(moment, UTC) for moment in (times[0], times[-1]))
            send = partial(library.custom_query_range, for_any_version(query), start, end, str(times.step))
            result = self._send(lambda parameters: send(parameters, timeout), timeout)
            return RangeAnswer(_range_series(result), session.warnings)

        return self._call(ask)

    def _call(self, ask: Callable[[], T], attempts: int | None = None) -> T:
        try:
            return self._guard.call(ask, attempts=attempts)
        except CircuitOpenError as error:
            raise PrometheusError(str(error), Fault.UNAVAILABLE) from None
        except (LookupError, TypeError, ValueError):
            raise PrometheusError("the answer is not in the form that Prometheus gives", Fault.QUERY) from None

    def _connect(self, max_bytes: int) -> tuple[PrometheusConnect, Session]:
        """This thread's own client, since requests does not promise that a session is thread-safe."""
        if not hasattr(self._local, "library"):
            self._local.session = Session(self.connection, self._credentials)
            self._local.library = PrometheusConnect(str(self.connection), session=self._local.session, retry=0)
        self._local.session.max_bytes = max_bytes
        return self._local.library, self._local.session


def _range_series(result: list[dict[str, Any]]) -> list[RangeSeries]:
    series = [RangeSeries({**item["metric"]}, item.get("values", Points())) for item in result]
    if not all(isinstance(each.points, Points) for each in series):
        raise TypeError("values must be a list")
    return series
