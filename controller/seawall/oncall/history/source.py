"""Queries for the controller's own metrics, however they were scraped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from seawall.errors import InputError
from seawall.prometheus.answers import PrometheusError, RangeSeries
from seawall.prometheus.client import Client
from seawall.promql.syntax import label_name, one_of, quote

SCRAPE_ADVICE = "Check that this Prometheus scrapes the controller; the chart does that with serviceMonitor.enabled"
LABEL_ADVICE = "If this Prometheus holds several clusters, choose one, as in --label cluster=prod"
LONGEST_FAILOVER_SECONDS = 600
"""Prometheus repeats for 5 minutes the last sample of a series that stops without notice. Twice that is no failover."""
_COUNT = "policy_current_replicas"


@dataclass(frozen=True)
class Source:
    client: Client
    namespace: str = ""
    """Empty for all."""
    policies: Sequence[str] = ()
    """Empty for all."""
    matchers: Sequence[str] = ()
    """Choose one cluster, where Prometheus has several."""
    warnings: dict[str, None] = field(default_factory=dict)
    """Prometheus's own, such as that a store was missing."""

    def metric(self, name: str, *by: str, offset: int = 0) -> str:
        """One series for each policy. During a failover two controllers may have one, which must not count twice."""
        return _by_policy("max", self._series(name, f"{{}} offset {offset}s" if offset else "{}"), *by)

    def newest(self, name: str, *own_labels: str) -> str:
        """As `metric`, but only from the controller that was scraped last. Too slow for a whole fleet."""
        mine = f"{self._series(name)} and ignoring ({', '.join(own_labels)}) {self._last_scrape}"
        return _by_policy("max", mine, *own_labels)

    @property
    def scraped_at(self) -> str:
        return _by_policy("max", self._last_scrape)

    @property
    def conflicting(self) -> str:
        """The policies to which two controllers give different counts."""
        return f"{self.metric(_COUNT)} > {_by_policy('min', self._series(_COUNT))}"

    @property
    def _last_scrape(self) -> str:
        return f"topk by (namespace, policy) (1, {self._series(_COUNT, 'timestamp({})')})"

    def _series(self, name: str, around: str = "{}") -> str:
        """`around` is for what PromQL allows only on a selector itself.

        Without honor_labels, `namespace` is the controller's own and the policy's is in `exported_namespace`.
        """
        found = " or ".join(map(around.format, self._selectors(name)))
        return f'label_replace({found}, "namespace", "$1", "exported_namespace", "(.+)")'

    def _selectors(self, name: str) -> list[str]:
        common = [*self.matchers, *([one_of("policy", list(self.policies))] if self.policies else [])]
        if not self.namespace:
            return [f"seawall_{name}{{{','.join(common)}}}"]
        namespace = quote(self.namespace)
        places = (f'namespace={namespace},exported_namespace=""', f"exported_namespace={namespace}")
        return [f"seawall_{name}{{{','.join([place, *common])}}}" for place in places]

    def read(self, query: str, times: range) -> list[RangeSeries]:
        try:
            answer = self.client.query_range(query, times.start, times[-1], times.step)
        except PrometheusError as error:
            raise InputError(str(error), source=str(self.client.connection)) from None
        self.warnings.update(dict.fromkeys(answer.warnings))
        return [series for series in answer.series if {"namespace", "policy"} <= series.labels.keys()]


def _by_policy(operator: str, series: str, *by: str) -> str:
    return f"{operator} by ({', '.join(('namespace', 'policy', *by))}) ({series})"


def parse_labels(labels: Sequence[str]) -> list[str]:
    """The matchers for --label options."""
    matchers = []
    for label in labels:
        if not (parts := re.fullmatch(r'([\w.]+)\s*=\s*(?!~)"?([^"]*)"?', label.strip())):
            raise InputError(f"{label!r} is not NAME=VALUE, such as cluster=prod", field="--label")
        matchers.append(f"{label_name(parts[1])}={quote(parts[2])}")
    return matchers
