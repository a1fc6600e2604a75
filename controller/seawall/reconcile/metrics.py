"""The metrics that describe the present. They are read from the controller's state at each scrape."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from seawall import __version__
from seawall.kube.client import Client
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.reconciler import Reconciler
from seawall.reconcile.report import conditions
from seawall.reconcile.report.policy_status import configuration_problem
from seawall.reconcile.writer import Priority

_POLICY = ("namespace", "policy")


@dataclass(frozen=True)
class Snapshot:
    cluster: Cluster | None
    reconciler: Reconciler | None
    leading: bool


class StateCollector(Collector):
    """Runs on the server's threads, so it only copies and reads."""

    def __init__(self, client: Client, lease: str, snapshot: Callable[[], Snapshot]) -> None:
        self._client, self._lease, self._snapshot = client, lease, snapshot

    def exposition(self) -> bytes:
        """The answer to a scrape."""
        return generate_latest()

    def collect(self) -> Iterator[Metric]:
        now = self._snapshot()
        yield _gauge("build_info", "The version that is running.", ["version"], [([__version__], 1)])
        yield _gauge("leader", "Whether this process may write.", ["lease"], [([self._lease], now.leading)])
        requests = CounterMetricFamily(
            "seawall_api_requests", "Requests to the API server. Code 0 is no answer.", labels=["method", "code"]
        )
        for (method, code), count in self._client.requests().items():
            requests.add_metric([method, str(code)], count)
        yield requests
        if cluster := now.cluster:
            yield _gauge("paused", "Whether all scaling is paused.", [], [([], bool(cluster.paused))])
            yield _gauge("policies", "The policies that this process sees.", [], [([], len(cluster.policies))])
            watches = (([kind], current) for kind, current in cluster.watches())
            yield _gauge("watch_current", "Whether the cache of a kind follows the API server.", ["kind"], watches)
        if reconciler := now.reconciler:
            queues = (([priority.name.lower()], reconciler.writer.waiting(priority)) for priority in Priority)
            yield _gauge("writes_waiting", "Writes that are queued.", ["priority"], queues)
            yield from _policies(reconciler)
            yield from _bulkheads(reconciler)


def _policies(reconciler: Reconciler) -> Iterator[Metric]:
    policies = list(reconciler.policies.values())
    known = ((p.key, not configuration_problem(p)) for p in policies if p.decision or p.problem)
    yield _gauge("policy_ready", "Whether the policy's configuration works.", _POLICY, known)

    seen = [(p.key, observation) for p in policies if (observation := p.observation)]
    current = ((key, o.workload.replicas) for key, o in seen)
    yield _gauge("policy_current_replicas", "The workload's count, whoever set it.", _POLICY, current)
    rivals = (((*key, o.rival), 1) for key, o in seen if o.rival)
    yield _gauge("policy_rival", "Another autoscaler has the workload.", [*_POLICY, "rival"], rivals)

    decided = [(p, decision) for p in policies if (decision := p.decision)]
    desired = ((p.key, d.replicas) for p, d in decided)
    yield _gauge("policy_desired_replicas", "The count that Seawall wants, or would have set.", _POLICY, desired)
    needed = ((p.key, d.need) for p, d in decided)
    yield _gauge("policy_needed_replicas", "What load asks for, before any limit or hold.", _POLICY, needed)
    degraded = ((p.key, d.degraded) for p, d in decided)
    yield _gauge("policy_degraded", "Whether a flag is at its degraded value.", _POLICY, degraded)
    limits = (((*p.key, limit), 1) for p, d in decided if (limit := conditions.limit(d, p.obstacle)))
    yield _gauge("policy_limited", "Something keeps the workload under its need.", [*_POLICY, "reason"], limits)

    needs = [((*p.key, need.name), need) for p, d in decided for need in d.signals]
    blind = ((labels, need.blind) for labels, need in needs)
    yield _gauge("signal_blind", "Whether the signal has no data.", [*_POLICY, "signal"], blind)
    values = ((labels, need.value) for labels, need in needs if need.value is not None)
    yield _gauge("signal_value", "The signal's latest reading.", [*_POLICY, "signal"], values)
    incidents = (((*p.key, breaker.name), breaker.incident) for p, d in decided for breaker in d.breakers)
    yield _gauge("breaker_open", "Whether the breaker opened and has not recovered.", [*_POLICY, "breaker"], incidents)


def _bulkheads(reconciler: Reconciler) -> Iterator[Metric]:
    labels, reports = ("namespace", "bulkhead"), reconciler.bulkheads.reports.copy().items()
    yield _gauge(
        "bulkhead_capacity", "How much there is.", labels, ((key, spec.capacity) for key, (spec, _) in reports)
    )
    used = ((key, sum(share.holds for share in report.shares)) for key, (_, report) in reports)
    yield _gauge("bulkhead_used", "What the members hold.", labels, used)
    wanted = ((key, sum(share.wants for share in report.shares)) for key, (_, report) in reports)
    yield _gauge("bulkhead_wanted", "What the members would use with no quota.", labels, wanted)


def _gauge(name: str, meaning: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], float]]) -> Metric:
    family = GaugeMetricFamily(f"seawall_{name}", meaning, labels=labels)
    for values, value in samples:
        family.add_metric(values, float(value))
    return family
