"""Running a policy's queries once, to find what is wrong with them that no offline check can see."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil, inf
from typing import NamedTuple

from seawall.api.base import to_camel
from seawall.api.breakers import Breaker
from seawall.api.policy import PolicySpec
from seawall.api.signals import QueueDepth, Signal
from seawall.decision.circuit import BreakerState
from seawall.errors import InputError
from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import Client
from seawall.prometheus.freshness.probes import probe_ages, probe_periods
from seawall.prometheus.polling.breakers import StateSource, source_of
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.counters import raw_counter
from seawall.promql.merging import template_of
from seawall.promql.syntax import longest_range

Path = tuple[str | int, ...]

# A load that needs this many times maxReplicas is more likely a wrong unit or a missing label than real.
_ABSURD = 10


class LiveFinding(NamedTuple):
    path: Path
    cause: str
    error: bool = True


def check_live(client: Client, spec: PolicySpec, namespace: str) -> list[LiveFinding]:
    """Raises InputError if Prometheus cannot be reached or refuses the credentials."""
    findings: list[LiveFinding] = []
    for index, signal in enumerate(spec.signals):
        findings += _check_signal(client, signal, spec.max_replicas, ("spec", "signals", index, _kind(signal)))
    for index, breaker in enumerate(spec.breakers):
        findings += _check_breaker(client, breaker, namespace, ("spec", "breakers", index, _kind(breaker)))
    return findings


def _kind(item: Signal | Breaker) -> str:
    return next(to_camel(field) for field, value in item if value is item.source)


def _check_signal(client: Client, signal: Signal, max_replicas: int, path: Path) -> Iterator[LiveFinding]:
    source = signal.source
    per_replica = {"query": source.target_per_replica or inf}
    queries = {"query": source.query}
    if isinstance(source, QueueDepth) and source.throughput_per_replica:
        throughput = source.throughput_per_replica
        per_replica = {"query": throughput * source.drain_within, "arrivalRateQuery": throughput}
        queries |= {"arrivalRateQuery": source.arrival_rate_query} if source.arrival_rate_query else {}
    for field, query in queries.items():
        feed = _read(client, query)
        counter = list(_check_rate(query, (*path, field))) if query == signal.forecast_query else []
        yield from counter
        yield from _check_reading(
            feed, (*path, field), "absentMeansZero reads as 0" if signal.absent_means_zero else ""
        )
        replicas = (feed.reading.value or 0) / per_replica[field]
        if replicas > max_replicas and not counter:
            absurd = replicas > _ABSURD * max_replicas
            count = f"{ceil(replicas):,}" if replicas < 1e9 else f"{replicas:.3g}"
            cause = (
                f"its value, {feed.reading.value:,.10g}, asks for {count} replicas, and maxReplicas is {max_replicas}"
            )
            yield LiveFinding((*path, field), cause + (": check its unit and labels" if absurd else ""), absurd)


def _check_breaker(client: Client, breaker: Breaker, namespace: str, path: Path) -> Iterator[LiveFinding]:
    source = source_of(breaker, namespace)
    if not isinstance(source, StateSource):
        for field, query in zip(("failureQuery", "totalQuery"), source.queries, strict=True):
            yield from _check_rate(query, (*path, field))
            feed = _read(client, query)
            if not (feed.reading.absent and field == "failureQuery"):
                yield from _check_reading(feed, (*path, field))
        return
    feed = _read(client, source.queries[0], per_pod=True)
    reading, series = feed.latest
    if reading.absent:
        yield LiveFinding(path, f"the breaker's state is unknown, since this gives no series: {feed.query}")
    else:
        yield from _check_reading(feed, path)
    label = source.scope.pod_label
    own_only = source.scope.scope == "OwnPods" and not breaker.custom
    if series and own_only and not any(label in item.labels for item in series):
        yield LiveFinding(path, f"its series have no {label} label: set podLabel, or scope: AllSeries")
    if unknown := [item.value for item in series if source.state_of(item) is BreakerState.UNKNOWN]:
        yield LiveFinding(path, f"the value {unknown[0]:g} stands for no known state", error=False)
    if breaker.custom and (calls := breaker.custom.calls_query):
        yield from _check_rate(calls, (*path, "callsQuery"))
        yield from _check_reading(_read(client, calls, per_pod=True), (*path, "callsQuery"), "leaves the calls unknown")


def _check_rate(query: str, path: Path) -> Iterator[LiveFinding]:
    if counter := raw_counter(query):
        yield LiveFinding(path, f"{counter} is a counter, which only ever rises: use rate({counter}[1m])")


def _check_reading(feed: Feed, path: Path, effect_of_absence: str = "") -> Iterator[LiveFinding]:
    reading, window = feed.reading, longest_range(feed.query)
    scrape = max((cadence.period or 0 for cadence in feed.cadences), default=0)
    if 0 < window < 2 * scrape and "rate" in feed.query:
        cause = (
            f"a range of {window:g}s often holds under two samples, which come every {scrape:g}s: use {4 * scrape:g}s"
        )
        yield LiveFinding(path, cause, error=window <= scrape)
    elif reading.absent and effect_of_absence:
        yield LiveFinding(path, f"{reading.problem}, which {effect_of_absence}", error=False)
    elif reading.absent:
        yield LiveFinding(path, f"{reading.problem}: check the metric's name and labels")
    elif reading.problem:
        yield LiveFinding(path, reading.problem, error=reading.value is None)


def _read(client: Client, query: str, *, per_pod: bool = False) -> Feed:
    """The query's answer as the controller would take it."""
    feed = Feed(query, per_pod, *template_of(query))
    try:
        answer = client.query(query)
    except PrometheusError as error:
        if error.fault in (Fault.UNAVAILABLE, Fault.SETUP):
            raise InputError(str(error)) from None
        feed.fail(str(error), 0.0)
        return feed
    if feed.cadences:
        # The controller, too, does without the ages where a server will not tell them.
        with suppress(PrometheusError):
            for probe in (probe_ages, probe_periods, probe_ages):
                probe(client.query, [feed])
    feed.take(answer.series, answer.doubt, 0.0, inf)
    return feed
