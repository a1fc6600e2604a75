"""Running a policy's queries once, to find what is wrong with them that no offline check can see."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from math import ceil, inf

from seawall.api.breakers import Breaker
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.circuit import BreakerState
from seawall.prometheus.answers import PrometheusError
from seawall.prometheus.client import Client
from seawall.prometheus.polling.breakers import StateSource, source_of
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.servers import NoServerError, Servers
from seawall.promql.counters import raw_counter
from seawall.promql.meaning import bucket_matchers, shortest_rate_range
from seawall.validation.findings import Finding, Path, breakers_of, signals_of
from seawall.validation.readings import Readings, scrape_interval

# With fewer, one late scrape empties the range, and a rate through remote write reads a fifth low.
SCRAPES_IN_A_RANGE = 4
# A load that needs this many times maxReplicas is more likely a wrong unit or a missing label than real.
_ABSURD = 10
# A pod may use a few times the CPU that it requests. More than this is rather a percentage, or a sum over pods.
_HIGHEST_LIKELY_UTILIZATION = 5
_MOST_BUCKETS_LISTED = 20
_BUSY_PODS = ("spec", "scaleIn", "busyPodsQuery")


def check_live(servers: Servers, policies: Sequence[tuple[PolicySpec, str]]) -> list[list[Finding]]:
    """The findings for each spec in its namespace.

    Raises InputError if a server cannot be reached or refuses the credentials.
    """
    readings_from = cache(Readings)
    queries: defaultdict[Client, list[str]] = defaultdict(list)
    for spec, namespace in policies:
        for signal in spec.signals:
            with suppress(NoServerError):
                own = filter(None, (signal.source.query, signal.arrival_rate_query, signal.utilization_query))
                queries[servers.client(namespace, signal.prometheus)] += own
    for client, of_server in queries.items():
        readings_from(client).read_ahead(of_server)
    return [_check_policy(servers, readings_from, spec, namespace) for spec, namespace in policies]


def _check_policy(
    servers: Servers, readings_from: Callable[[Client], Readings], spec: PolicySpec, namespace: str
) -> list[Finding]:
    # A workload that is asleep has no pods to export anything.
    no_pods = "is right only while no pod runs" if spec.min_replicas == 0 else ""
    findings: list[Finding] = []

    def readings_for(path: Path, server: str | None = None) -> Readings | None:
        try:
            return readings_from(servers.client(namespace, server))
        except NoServerError as error:
            findings.append(Finding((*path[:-1], "prometheus") if server else path, error.cause))
            return None

    for path, signal in signals_of(spec):
        if readings := readings_for(path, signal.prometheus):
            findings += _check_signal(readings, signal, spec.max_replicas, path)
            if signal.utilization_query:
                findings += _check_utilization(readings, signal.utilization_query, (*path, "utilizationQuery"), no_pods)
    for path, breaker in breakers_of(spec):
        if readings := readings_for(path):
            findings += _check_breaker(readings, breaker, namespace, path)
    if spec.scale_in.busy_pods_query and (readings := readings_for(_BUSY_PODS)):
        findings += _check_busy_pods(readings, spec.scale_in.busy_pods_query, _BUSY_PODS, no_pods)
    return findings


def _check_signal(readings: Readings, signal: Signal, max_replicas: int, path: Path) -> Iterator[Finding]:
    per_replica = signal.source.target_per_replica or signal.stated_capacity or inf
    queries = {"query": (signal.source.query, per_replica)}
    if (queue := signal.queue_depth) and not queue.target_per_replica:
        queries["query"] = queue.query, per_replica * queue.drain_within
        if queue.arrival_rate_query:
            queries["arrivalRateQuery"] = queue.arrival_rate_query, per_replica
    for field, (query, for_one_replica) in queries.items():
        feed = readings.of(query)
        counter = list(_check_rate(query, (*path, field))) if query == signal.forecast_query else []
        yield from counter
        yield from _check_buckets(readings, query, (*path, field))
        yield from _check_reading(
            feed, (*path, field), "absentMeansZero reads as 0" if signal.absent_means_zero else ""
        )
        replicas = (feed.reading.value or 0) / for_one_replica
        if replicas > max_replicas and not counter:
            absurd = replicas > _ABSURD * max_replicas
            count = f"{ceil(replicas):,}" if replicas < 1e9 else f"{replicas:.3g}"
            cause = (
                f"its value, {feed.reading.value:,.10g}, asks for {count} replicas, and maxReplicas is {max_replicas}"
            )
            yield Finding((*path, field), cause + (": check its unit and labels" if absurd else ""), error=absurd)


def _check_utilization(readings: Readings, query: str, path: Path, effect_of_absence: str) -> Iterator[Finding]:
    feed = readings.of(query)
    yield from _check_reading(feed, path, effect_of_absence)
    if (value := feed.reading.value or 0) > _HIGHEST_LIKELY_UTILIZATION:
        advice = "Divide a percentage by 100, and a sum over pods by what they can hold"
        yield Finding(path, f"its value is {value:,.4g}, where 1 means that the replicas are full. {advice}")


def _check_busy_pods(readings: Readings, query: str, path: Path, effect_of_absence: str) -> Iterator[Finding]:
    feed = readings.of(query, per_pod=True)
    yield from _check_reading(feed, path, effect_of_absence)
    if any("pod" not in series.labels for series in feed.latest[1]):
        yield Finding(path, "its series have no pod label, so every pod would count as busy: use sum by (pod) (...)")


def _check_buckets(readings: Readings, query: str, path: Path) -> Iterator[Finding]:
    """A bucket that does not exist gives no series, which a breaker reads as no failures."""
    for selector, bucket in bucket_matchers(query):
        others = ", ".join(matcher.text for matcher in selector.matchers if matcher is not bucket)
        with suppress(PrometheusError):  # The query's own failure has been reported.
            if readings.client.query(f"count({selector.text})").series:
                continue
            if found := readings.client.query(f"count by (le) ({selector.name}{{{others}}})").series:
                bounds = sorted((series.labels.get("le", "") for series in found), key=_as_number)
                listed = ", ".join(bounds[:_MOST_BUCKETS_LISTED])
                yield Finding(path, f"{bucket.text} matches no bucket of {selector.name}; this server has {listed}")


def _as_number(bound: str) -> float:
    try:
        return float(bound)
    except ValueError:
        return inf


def _check_breaker(readings: Readings, breaker: Breaker, namespace: str, path: Path) -> Iterator[Finding]:
    source = source_of(breaker, namespace)
    if not isinstance(source, StateSource):
        for field, query in zip(("failureQuery", "totalQuery"), source.queries, strict=True):
            yield from _check_rate(query, (*path, field))
            yield from _check_buckets(readings, query, (*path, field))
            feed = readings.of(query)
            if not (feed.reading.absent and field == "failureQuery"):
                yield from _check_reading(feed, (*path, field))
        return
    feed = readings.of(source.queries[0], per_pod=True)
    reading, series = feed.latest
    if reading.absent:
        yield Finding(path, f"the breaker's state is unknown, since this gives no series: {feed.query}")
    else:
        yield from _check_reading(feed, path)
    label = source.scope.pod_label
    own_only = source.scope.scope == "OwnPods" and not breaker.custom
    if series and own_only and not any(label in item.labels for item in series):
        yield Finding(path, f"its series have no {label} label: set podLabel, or scope: AllSeries")
    if unknown := [item.value for item in series if source.state_of(item) is BreakerState.UNKNOWN]:
        yield Finding(path, f"the value {unknown[0]:g} stands for no known state", error=False)
    if breaker.custom and (calls := breaker.custom.calls_query):
        yield from _check_rate(calls, (*path, "callsQuery"))
        yield from _check_reading(readings.of(calls, per_pod=True), (*path, "callsQuery"), "leaves the calls unknown")


def _check_rate(query: str, path: Path) -> Iterator[Finding]:
    if counter := raw_counter(query):
        yield Finding(path, f"{counter} is a counter, which only ever rises: use rate({counter}[2m])")


def _check_reading(feed: Feed, path: Path, effect_of_absence: str = "") -> Iterator[Finding]:
    reading, window, scrape = feed.reading, shortest_rate_range(feed.query) or inf, scrape_interval(feed)
    too_short = window < 2 * scrape
    if window < SCRAPES_IN_A_RANGE * scrape:
        holds = "often holds under two samples" if too_short else f"holds under {SCRAPES_IN_A_RANGE} samples"
        cause = (
            f"a range of {format_duration(window)} {holds}, which come every {format_duration(scrape)}, so the rate "
            f"can be missing or low: use [{format_duration(SCRAPES_IN_A_RANGE * scrape)}] or longer"
        )
        yield Finding(path, cause, error=window <= scrape)
    if too_short:
        return  # That explains a missing answer.
    if reading.absent and effect_of_absence:
        yield Finding(path, f"{reading.problem}, which {effect_of_absence}", error=False)
    elif reading.absent:
        yield Finding(path, f"{reading.problem}: check the metric's name and labels")
    elif reading.problem:
        yield Finding(path, reading.problem, error=reading.value is None)
