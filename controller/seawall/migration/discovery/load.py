"""Choosing the metric that best shows a workload's load."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from seawall.migration.discovery import families
from seawall.migration.discovery.families import Family
from seawall.migration.discovery.survey import Survey
from seawall.migration.signals import none_of, selector
from seawall.promql.syntax import one_of, quote
from seawall.validation.live import SCRAPES_IN_A_RANGE

# A metric that counts clearly less than another misses some requests, as a gateway misses calls from other services.
_AS_BUSY = 0.9
# Two probes every 10 s and a scrape come to about half of this.
_RATE_OF_PROBES = 0.5
_MOST_APP_METRICS = 8
_NAME = re.compile(r"[a-z0-9][-a-z0-9]*")


@dataclass(frozen=True, kw_only=True)
class Load:
    kind: str
    """The field of a signal: requestRate or activeConnections."""
    query: str
    value: float
    why: str
    pods: str | None = None
    """A query for the number of pods that share the load. None for a gateway's."""


def find_requests(survey: Survey) -> Load | None:
    """A gateway's rate, which sees what the pods refuse, unless the pods count clearly more."""
    at_gateways = list(_at_gateways(survey))
    at_pods = [load for family in _of_pods(survey) if (load := _at_pods(survey, family))]
    busiest = max((load.value for load in (*at_gateways, *at_pods)), default=0)
    # While all is idle, nothing shows that the gateway sees every request.
    preferred = (*at_gateways, *at_pods) if busiest else (*at_pods, *at_gateways)
    return next((load for load in preferred if load.value >= _AS_BUSY * busiest), None)


def find_connections(survey: Survey) -> Load | None:
    for family in families.CONNECTIONS:
        if family.metric in survey.metrics:
            series = survey.of_pods(family.metric)
            value = survey.value(f"sum({series})") or 0
            why = f"Connections or requests in flight, as {family.maker} counts them: {value:,.0f} now."
            pods = _pod_count(survey, family.metric)
            return Load(kind="activeConnections", query=f"sum({series})", value=value, why=why, pods=pods)
    return None


def peak_per_pod(survey: Survey, load: Load) -> float:
    """The most that the average pod has carried in the last day; 0 if that is not known."""
    per_pod = f"{load.query} / {load.pods or _pod_count(survey, 'up')}"
    return max(survey.value(per_pod) or 0, survey.value(f"max_over_time(({per_pod})[1d:10m])") or 0)


def _pod_count(survey: Survey, metric: str) -> str:
    return f"count(count by ({survey.labels_of(metric).pod}) ({survey.of_pods(metric)}))"


def _at_gateways(survey: Survey) -> Iterator[Load]:
    workload = survey.workload
    services = list(filter(_NAME.fullmatch, workload.services or [workload.name]))
    if not services or not _NAME.fullmatch(workload.namespace):
        return
    names = {
        "namespace": workload.namespace,
        "services": services[0] if len(services) == 1 else f"({'|'.join(services)})",
    }
    candidates = [
        selector(family.metric, (_plainly(matcher.format_map(names)) for matcher in family.matchers))
        for family in families.GATEWAYS
    ]
    for family, series, exists in zip(families.GATEWAYS, candidates, survey.existing(candidates), strict=True):
        if exists:
            yield _rate(survey, series, f"Requests for the Service {' and '.join(services)}, counted by {family.maker}")


def _plainly(matcher: str) -> str:
    """With = in place of =~ where the pattern is only a name."""
    label, _, pattern = matcher.partition("=~")
    return f"{label}={pattern}" if _NAME.fullmatch(pattern.strip('"')) else matcher


def _of_pods(survey: Survey) -> list[Family]:
    known = [family for family in families.REQUESTS if family.metric in survey.metrics]
    own = [
        Family(name, "the app")
        for name in sorted(
            survey.metrics.keys() - {family.metric for family in known}, key=lambda name: (len(name), name)
        )
        if families.APP_REQUESTS.search(name) and not families.NOT_INCOMING.search(name)
    ]
    # An app's own metric may count anything, such as calls to a cache. One that says http is the likeliest to be right.
    return known or [family for family in own if "http" in family.metric][:_MOST_APP_METRICS] or own[:_MOST_APP_METRICS]


def _at_pods(survey: Survey, family: Family) -> Load | None:
    """None if the metric counts nothing but probes and scrapes."""
    probes = _probes(survey, family)
    series = survey.of_pods(
        family.metric, *family.matchers, *(none_of(label, paths) for label, paths in probes.items())
    )
    if not survey.value(f"count({series})") or not survey.is_counter(family.metric, series):
        return None
    what = f"Requests, counted by {family.maker}" + (", without probes and scrapes" if probes else "")
    load = replace(_rate(survey, series, what), pods=_pod_count(survey, family.metric))
    has_paths = any(
        survey.existing([survey.of_pods(family.metric, f'{label}=~"/.+"') for label in families.PATH_LABELS])
    )
    return load if probes or has_paths or peak_per_pod(survey, load) > _RATE_OF_PROBES else None


def _probes(survey: Survey, family: Family) -> dict[str, list[str]]:
    """The paths that probes and scrapes ask for, by the label that holds them."""
    own = list(survey.workload.probe_paths)
    parts = [
        f"count by ({label}) ({survey.of_pods(family.metric, *family.matchers, matcher)})"
        for label in families.PATH_LABELS
        for matcher in (f"{label}=~{quote(families.PROBES)}", *([one_of(label, own)] if own else []))
    ]
    found = survey.series(" or ".join(parts))
    paths = {
        label: sorted(each.labels[label] for each in found if label in each.labels) for label in families.PATH_LABELS
    }
    return {label: values for label, values in paths.items() if values}


def _rate(survey: Survey, series: str, what: str) -> Load:
    query = f"sum({survey.rate(series)})"
    value = survey.value(query) or 0
    now = f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
    why = f"{what}: {now} a second now. The range holds {SCRAPES_IN_A_RANGE} scrapes."
    return Load(kind="requestRate", query=query, value=value, why=why)
