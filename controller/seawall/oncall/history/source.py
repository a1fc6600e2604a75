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

    def raw(self, name: str, around: str = "{}") -> str:
        """A metric's series as they were scraped. `around` is for what PromQL allows only on a selector itself."""
        return f"({' or '.join(map(around.format, self._selectors(name)))})"

    def highest(self, name: str, *own_labels: str) -> str:
        return per_policy(self.raw(name), *own_labels)

    def newest(self, name: str, *own_labels: str) -> str:
        """Only from the controller that was scraped last. It costs Prometheus several times what `highest` does."""
        mine = f"{_in_own_namespace(self.raw(name))} and ignoring ({', '.join(own_labels)}) {self.last_scrape}"
        return per_policy(mine, *own_labels)

    @property
    def last_scrape(self) -> str:
        return f"topk by (namespace, policy) (1, {_in_own_namespace(self.raw(_COUNT, 'timestamp({})'))})"

    @property
    def conflicting(self) -> str:
        """The policies to which two controllers give different counts."""
        return f"{per_policy(self.raw(_COUNT), operator='stddev')} > 0"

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
            raise InputError(str(error)) from None
        self.warnings.update(dict.fromkeys(answer.warnings))
        return [series for series in answer.series if {"namespace", "policy"} <= series.labels.keys()]


def per_policy(series: str, *by: str, operator: str = "max") -> str:
    """One series for each policy. During a failover two controllers may have one, which must not count twice."""
    return f"{operator} by ({', '.join(('namespace', 'policy', *by))}) ({_in_own_namespace(series)})"


def _in_own_namespace(series: str) -> str:
    """Without honor_labels, `namespace` is the controller's own and the policy's is in `exported_namespace`."""
    return f'label_replace({series}, "namespace", "$1", "exported_namespace", "(.+)")'


def parse_labels(labels: Sequence[str]) -> list[str]:
    """The matchers for --label options."""
    matchers = []
    for label in labels:
        if not (parts := re.fullmatch(r'([\w.]+)\s*=\s*(?!~)"?([^"]*)"?', label.strip())):
            raise InputError(f"{label!r} is not NAME=VALUE, such as cluster=prod", field="--label")
        matchers.append(f"{label_name(parts[1])}={quote(parts[2])}")
    return matchers
