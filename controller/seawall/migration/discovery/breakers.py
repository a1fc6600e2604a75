"""Finding the circuit breakers that a workload's pods report."""

import re
from collections.abc import Iterator

from seawall.migration.discovery import families
from seawall.migration.discovery.survey import Survey
from seawall.migration.signals import Json
from seawall.migration.workload import USUAL_LABELS

# Other health checks say whether the pod itself is well.
_IS_BREAKER = re.compile(r"circuit|breaker", re.IGNORECASE)
_CLUSTER_LABELS = ("envoy_cluster_name", "cluster_name")


def find_breakers(survey: Survey) -> Iterator[tuple[Json, str]]:
    """Each breaker, and where it comes from."""
    for name in _names(survey, families.RESILIENCE4J, "name"):
        yield _breaker(survey, "resilience4j", families.RESILIENCE4J, "name", name), "A Resilience4j breaker"
    for name in filter(_IS_BREAKER.search, _names(survey, families.HEALTH_CHECKS, "name")):
        yield _breaker(survey, "aspnetHealthCheck", families.HEALTH_CHECKS, "name", name), "A breaker's health check"
    if families.EJECTIONS in survey.metrics:
        for label in _CLUSTER_LABELS:
            # A sidecar reports every service of the mesh, and not only those that the workload calls.
            calls = survey.of_pods("envoy_cluster_upstream_rq_total")
            called = f"{survey.of_pods(families.EJECTIONS)} and on ({label}) ({calls} > 0)"
            for name in survey.label_values(label, called):
                yield _breaker(survey, "envoy", families.EJECTIONS, label, name), "Envoy's outlier detection"


def _names(survey: Survey, metric: str, label: str) -> list[str]:
    return survey.label_values(label, survey.of_pods(metric)) if metric in survey.metrics else []


def _breaker(survey: Survey, kind: str, metric: str, label: str, value: str) -> Json:
    source: Json = {"metricLabels": {label: value}}
    if (labels := survey.labels_of(metric)) != USUAL_LABELS:
        source |= {"podLabel": labels.pod, "namespaceLabel": labels.namespace}
    # Istio names a cluster outbound|port|subset|host.
    return {"name": value.rpartition("|")[2].partition(".")[0], kind: source}
