"""What Prometheus recorded for a query, as one value for each step."""

from dataclasses import dataclass, field
from math import inf

from seawall.api.policy import ScaleTargetRef
from seawall.prometheus.answers import Fault, PrometheusError
from seawall.prometheus.client import Client
from seawall.promql.syntax import quote
from seawall.simulation.traces.demand import Values

_READY_METRICS = {
    "Deployment": "kube_deployment_status_replicas_available",
    "StatefulSet": "kube_statefulset_status_replicas_ready",
}


class NoHistoryError(Exception):
    """Demand cannot be told from what was recorded. The text says why, and what to do."""


@dataclass
class Recording:
    client: Client
    times: range
    warnings: set[str] = field(default_factory=set)
    """Prometheus's own, such as that a store was missing."""

    def read(self, query: str, *, absent: float | None = None) -> Values:
        """As for the controller, NaN, infinity, a negative value or several series at once are no data."""
        times = self.times
        try:
            answer = self.client.query_range(query, times.start, times[-1], times.step)
        except PrometheusError as error:
            if error.fault is not Fault.QUERY:
                raise
            raise NoHistoryError(f"{query} fails: {error}") from None
        self.warnings.update(answer.warnings)
        found: dict[int, float | None] = {}
        for series in answer.series:
            for time, value in series.points:
                index = round((time - times.start) / times.step)
                found[index] = value if 0 <= value < inf and index not in found else None
        if sum(value is not None for value in found.values()) < 2:
            if len(answer.series) > 1:
                raise NoHistoryError(f"{query} gives {len(answer.series)} series, not one; wrap it in sum()")
            raise NoHistoryError(f"Prometheus has no history of {query} in that time")
        return [found.get(index, absent) for index in range(len(times))]

    def ready_replicas(self, namespace: str, target: ScaleTargetRef) -> Values:
        """From kube-state-metrics."""
        if target.kind not in _READY_METRICS:
            raise NoHistoryError(f"kube-state-metrics does not count those of a {target.kind}")
        labels = f"namespace={quote(namespace)}, {target.kind.lower()}={quote(target.name)}"
        return self.read(f"max({_READY_METRICS[target.kind]}{{{labels}}})")
