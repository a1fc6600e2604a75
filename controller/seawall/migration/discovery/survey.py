"""Questions to Prometheus about one workload."""

from collections.abc import Sequence
from functools import cached_property
from math import ceil, isfinite

from seawall.errors import InputError
from seawall.migration.discovery import families
from seawall.migration.signals import RATE_RANGE, selector
from seawall.migration.workload import USUAL_LABELS, PodLabels, Workload
from seawall.prometheus.answers import Fault, PrometheusError, Series
from seawall.prometheus.client import Client
from seawall.promql.counters import named_like_counter, named_like_level
from seawall.validation.live import SCRAPES_IN_A_RANGE
from seawall.validation.readings import measure_scrape_interval

# Those of the Prometheus Operator, of the older example configuration, and of OpenTelemetry.
_LABELS = (
    USUAL_LABELS,
    PodLabels("kubernetes_namespace", "kubernetes_pod_name"),
    PodLabels("k8s_namespace_name", "k8s_pod_name"),
)
_TAG = "seawall_index"
# A counter falls only when its pod restarts. A gauge falls about as often as it rises.
_FEWEST_CHANGES = 5
_MOST_FALLS_OF_A_COUNTER = 0.1


class UnreachableError(InputError):
    """No query can work, so there is no point in going on to the next workload."""


class Survey:
    """Every method raises InputError if Prometheus fails."""

    def __init__(self, client: Client, workload: Workload) -> None:
        self._client, self.workload = client, workload
        self._ranges: dict[str, str] = {}

    def series(self, query: str) -> list[Series]:
        try:
            return self._client.query(query).series
        except PrometheusError as error:
            if error.fault in (Fault.UNAVAILABLE, Fault.SETUP):
                raise UnreachableError(str(error)) from None
            raise InputError(str(error)) from None

    def value(self, query: str) -> float | None:
        found = self.series(query)
        return found[0].value if len(found) == 1 and isfinite(found[0].value) else None

    def label_values(self, label: str, series: str) -> list[str]:
        return sorted(filter(None, (each.labels.get(label) for each in self.series(f"count by ({label}) ({series})"))))

    def existing(self, selectors: Sequence[str]) -> list[bool]:
        """Whether each has a series now."""
        parts = (f'label_replace(count({each}), "{_TAG}", "{index}", "", "")' for index, each in enumerate(selectors))
        found = {each.labels.get(_TAG) for each in self.series(" or ".join(parts))}
        return [str(index) in found for index in range(len(selectors))]

    @cached_property
    def metrics(self) -> dict[str, PodLabels]:
        """The metrics of the workload's own pods, each with the labels that name the pod."""
        return {name: labels for labels in reversed(_LABELS) for name in self._names(self.workload.pods(labels))}

    def _names(self, pods: list[str]) -> list[str]:
        try:
            return self.label_values("__name__", selector("", pods))
        except UnreachableError:
            raise
        except InputError:  # Azure's and Google's servers refuse a selector that names no metric.
            found = self.existing([selector(name, pods) for name in families.OF_PODS])
            return [name for name, exists in zip(families.OF_PODS, found, strict=True) if exists]

    def labels_of(self, *metrics: str) -> PodLabels:
        """Those of the first of these metrics that the pods have."""
        return next((self.metrics[metric] for metric in metrics if metric in self.metrics), USUAL_LABELS)

    def of_pods(self, metric: str, *matchers: str) -> str:
        """A selector for the series of the workload's own pods."""
        return selector(metric, [*self.workload.pods(self.labels_of(metric)), *matchers])

    def range_for(self, series: str) -> str:
        """The shortest range, in whole minutes, that gives a steady rate of these series."""
        if series not in self._ranges:
            interval = measure_scrape_interval(self._client, f"count({series})")
            self._ranges[series] = f"{ceil(SCRAPES_IN_A_RANGE * interval / 60)}m" if interval else RATE_RANGE
        return self._ranges[series]

    def rate(self, series: str) -> str:
        return f"rate({series}[{self.range_for(series)}])"

    def is_counter(self, metric: str, series: str) -> bool:
        """From the samples of the last hours. Only where they have hardly changed does the name decide."""
        changes, falls = (self.value(f"sum({function}({series}[6h]))") or 0 for function in ("changes", "resets"))
        if changes < _FEWEST_CHANGES:
            return named_like_counter(metric)
        # A backlog, too, can rise for hours.
        return falls <= _MOST_FALLS_OF_A_COUNTER * changes and (
            named_like_counter(metric) or not named_like_level(metric)
        )
