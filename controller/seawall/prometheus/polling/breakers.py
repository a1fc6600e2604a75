"""Each breaker source as PromQL, and its answers as the states of pods."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import isfinite

from seawall.api.breakers import AspnetHealthCheck, Breaker, CustomBreaker, Envoy, FailureRatio, PodScoped, Resilience4j
from seawall.api.policy import PolicySpec
from seawall.decision.circuit import CLOSED, HALF_OPEN, OPEN, UNKNOWN, BreakerState
from seawall.decision.inputs import BreakerReading, Reading
from seawall.prometheus.answers import Series
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.merging import label_list
from seawall.promql.syntax import one_of

_RESILIENCE4J = {
    "closed": CLOSED,
    "disabled": CLOSED,
    "metrics_only": CLOSED,
    "half_open": HALF_OPEN,
    "open": OPEN,
    "forced_open": OPEN,
}
_RESILIENCE4J_FAILURES = ("failed", "not_permitted")
_HEALTH = {1.0: CLOSED, 0.5: HALF_OPEN, 0.0: OPEN}
# A pod with several series takes the worst of their states.
_SEVERITY = {CLOSED: 0, UNKNOWN: 1, HALF_OPEN: 2, OPEN: 3}


def needs_pods(spec: PolicySpec) -> bool:
    return any(isinstance(item.source, PodScoped) and item.source.scope == "OwnPods" for item in spec.breakers)


@dataclass(frozen=True)
class RatioSource:
    """Two rates, from which the decision core runs the breaker."""

    queries: tuple[str, str]
    threshold: float
    per_pod = False

    def read(self, feeds: Sequence[Feed], pods: Collection[str] | None) -> BreakerReading:
        failures, total = (feed.reading for feed in feeds)
        # A counter of failures often has no series until the first one, so gaps in it mean nothing.
        if failures.value is None and not failures.absent:
            return BreakerReading(problem=f"failureQuery: {failures.problem}")
        # A doubtful total may open the breaker, but not close it.
        if total.value is None or (total.problem and (failures.value or 0.0) <= self.threshold * total.value):
            return BreakerReading(problem=f"totalQuery: {total.problem}")
        fresh_until = min(failures.fresh_until, total.fresh_until)
        return BreakerReading(calls=total.value, failures=failures.value or 0.0, fresh_until=fresh_until)


@dataclass(frozen=True)
class StateSource:
    """A query for the state of each pod, and perhaps a second for the calls that they make."""

    queries: tuple[str, ...]
    state_of: Callable[[Series], BreakerState]
    scope: PodScoped
    namespace: str
    failed: Callable[[Series], bool] | None = None
    """Whether a series of the second query counts failed calls, where the source says."""
    per_pod = True

    def read(self, feeds: Sequence[Feed], pods: Collection[str] | None) -> BreakerReading:
        reading, series = feeds[0].latest
        if reading.value is None and not reading.absent:
            return BreakerReading(problem=reading.problem)
        own = set(pods or ()) if self.scope.scope == "OwnPods" else None
        states: dict[str, BreakerState] = {}
        for item in series:
            if (name := self._name(item, own)) is not None:
                states[name] = max(states.get(name, CLOSED), self.state_of(item), key=_SEVERITY.__getitem__)
        problem = reading.problem if states else self._why_none(bool(series), pods)
        if states and reading.problem:
            # A partial answer may lack the very series that are open, so it cannot show recovery.
            states = {name: UNKNOWN if state is CLOSED else state for name, state in states.items()}
        # One series for the whole workload speaks for all of its pods.
        if own and (not states or not own.isdisjoint(states)):
            states = dict.fromkeys(own, UNKNOWN) | states
        rates = self._call_rates(*feeds[1].latest, own) if len(feeds) > 1 else []
        return BreakerReading(
            pods=states,
            calls=sum(item.value for item in rates) if rates else None,
            failures=sum(item.value for item in rates if self.failed(item)) if rates and self.failed else None,
            fresh_until=reading.fresh_until,
            problem=problem,
        )

    def _name(self, series: Series, own: set[str] | None) -> str | None:
        """What the series counts as, or None if it belongs to a pod that is not the target's."""
        pod, namespace = (series.labels.get(label) for label in (self.scope.pod_label, self.scope.namespace_label))
        if own is None and pod:
            return f"{namespace}/{pod}" if namespace else pod
        if own is not None and pod:
            return pod if pod in own and namespace in (None, self.namespace) else None
        # The user's own query says whose series it gives. A well-known metric with no pod label could be anyone's.
        counts = own is None or isinstance(self.scope, CustomBreaker)
        return f"({series.labels.get('instance', 'workload')})" if counts else None

    def _call_rates(self, reading: Reading, series: Sequence[Series], own: set[str] | None) -> list[Series]:
        if reading.problem:
            return []
        return [item for item in series if isfinite(item.value) and self._name(item, own) is not None]

    def _why_none(self, has_series: bool, pods: Collection[str] | None) -> str:
        scope = self.scope
        if scope.scope == "AllSeries" or (isinstance(scope, CustomBreaker) and not has_series):
            return "no series matches"
        if not pods:
            return "the target's pods are not known" if pods is None else "the target has no pods"
        return (
            f'no matching series has {scope.namespace_label}="{self.namespace}" and one of the target\'s pods as its '
            f"{scope.pod_label} label; see podLabel, namespaceLabel and scope"
        )


def source_of(breaker: Breaker, namespace: str) -> RatioSource | StateSource:
    source = breaker.source
    if isinstance(source, FailureRatio):
        return RatioSource((source.failure_query, source.total_query), source.threshold)
    if isinstance(source, CustomBreaker):
        states = {float(value): BreakerState(state) for value, state in source.states.items()}
        queries = (source.query, source.calls_query) if source.calls_query else (source.query,)
        return StateSource(queries, lambda series: states.get(series.value, UNKNOWN), source, namespace)
    return _well_known(source, namespace)


def _well_known(source: Resilience4j | AspnetHealthCheck | Envoy, namespace: str) -> StateSource:
    labels = ({source.namespace_label: namespace} if source.scope == "OwnPods" else {}) | source.metric_labels
    only = "{" + ",".join(one_of(label, [value]) for label, value in sorted(labels.items())) + "}"
    pod = [source.namespace_label, source.pod_label, *(["instance"] if source.scope == "AllSeries" else [])]
    by_pod = label_list("by", pod)
    if isinstance(source, Resilience4j):
        # irate, since calls from before the breaker opened would stay in a rate and pass for trials.
        made = f"irate(resilience4j_circuitbreaker_calls_seconds_count{only}[3m])"
        refused = f"irate(resilience4j_circuitbreaker_not_permitted_calls_total{only}[3m])"
        queries = (
            f"max {label_list('by', [*pod, 'state'])} (resilience4j_circuitbreaker_state{only} == 1)",
            f"sum {label_list('by', [*pod, 'kind'])} ({made} or {refused})",
        )
        return StateSource(
            queries,
            lambda item: _RESILIENCE4J.get(item.labels.get("state", ""), UNKNOWN),
            source,
            namespace,
            failed=lambda item: item.labels.get("kind") in _RESILIENCE4J_FAILURES,
        )
    if isinstance(source, AspnetHealthCheck):
        query = f"min {by_pod} (aspnetcore_healthcheck_status{only})"
        return StateSource((query,), lambda item: _HEALTH.get(item.value, UNKNOWN), source, namespace)
    ejected = f"envoy_cluster_outlier_detection_ejections_active{only}"
    # Istio lets Envoy eject only 10% of the hosts, so none of fewer than ten. A refused ejection is a failing host too.
    refused = f"increase(envoy_cluster_outlier_detection_ejections_overflow{only}[2m])"
    failing = f"({ejected} + {refused} or {ejected})"
    # Where the number of hosts is not exported, the count stands in for the share, so any ejection opens.
    query = f"max {by_pod} ({failing} / (envoy_cluster_membership_total{only} > 0) or {failing})"
    share = source.min_ejected_share
    return StateSource(
        (query,),
        lambda item: OPEN if item.value >= share else CLOSED if item.value >= 0 else UNKNOWN,
        source,
        namespace,
    )
