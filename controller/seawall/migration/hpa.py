"""HorizontalPodAutoscalers. An HPA names its metrics, but their queries are in an adapter's configuration."""

import re

from seawall.migration.behavior import read_behavior
from seawall.migration.discovery.survey import Survey
from seawall.migration.discovery.utilization import CpuTarget
from seawall.migration.draft import Draft
from seawall.migration.fields import Field
from seawall.migration.signals import NOT_A_TOTAL, RATE_RANGE, equals, kind_measured_by, none_of, selector, signal
from seawall.migration.workload import USUAL_LABELS
from seawall.promql.counters import named_like_counter, named_like_level
from seawall.promql.syntax import one_of

_DEFAULT_CPU_PERCENT = 80
# prometheus-adapter's usual rules serve the rate of x_total as x_per_second, or as x.
_RENAMED_COUNTER = re.compile(r"(.+)_per_second|(.*requests)")
_V1_ANNOTATIONS = ("autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior")


def read_hpa(hpa: Field, draft: Draft) -> None:
    spec = hpa["spec"]
    draft.min_replicas, draft.max_replicas = spec["minReplicas"].read(int, 1), spec["maxReplicas"].read(int)
    if not spec["metrics"]:
        percent = spec.either("metrics", "targetCPUUtilizationPercentage")
        draft.add_resource_target(percent, "cpu", CpuTarget(percent=percent.read(int, _DEFAULT_CPU_PERCENT)))
    for metric in spec["metrics"]:
        _read_metric(metric, draft)
    if any(hpa["metadata"]["annotations"][name] for name in _V1_ANNOTATIONS):
        hpa["apiVersion"].note("this version hides fields in annotations. Use kubectl get hpa.v2.autoscaling -o yaml")
    read_behavior(spec["behavior"], draft)
    draft.keep_one_unless_woken(spec["minReplicas"])


def _read_metric(metric: Field, draft: Draft) -> None:
    """The second spelling of a field is that of autoscaling/v2beta1."""
    kind = metric["type"].read(str)
    source = metric[kind[:1].lower() + kind[1:]]
    average = source["target"]["averageValue"] or source.either("targetAverageValue", "averageValue")
    if kind in ("Resource", "ContainerResource"):
        resource, cpu = source["name"].read(str), None
        if resource == "cpu":
            percent = source["target"]["averageUtilization"] or source["targetAverageUtilization"]
            cpu = CpuTarget(
                percent=percent.read(int, _DEFAULT_CPU_PERCENT),
                cores=average.quantity() if average else None,
                container=source["container"].read(str, ""),
            )
        draft.add_resource_target(metric, resource, cpu)
        return
    if kind not in ("Pods", "Object", "External"):
        raise metric["type"].error("must be Resource, ContainerResource, Pods, Object or External")
    name = (source["metricName"] or source["metric"]["name"]).read(str)
    source["target"]["type"].pass_over()
    if not average:
        metric.drop(f"{name} is {NOT_A_TOTAL}")
        return

    matchers = _matchers(source["metric"]["selector"] or source.either("metricSelector", "selector"))
    namespace = draft.workload.namespace
    if kind == "Pods":
        labels = draft.survey.labels_of(*_spellings(_prometheus_name(name))) if draft.survey else USUAL_LABELS
        matchers = [*draft.workload.pods(labels), *matchers]
    elif kind == "Object":
        described = source.either("describedObject", "target")
        described["apiVersion"].pass_over()
        owner = {"namespace": namespace, described["kind"].read(str).lower(): described["name"].read(str)}
        matchers = [*equals(**owner), *matchers]
    if draft.survey and (query := _found(_prometheus_name(name), matchers, draft.survey)):
        metric.note(f"the query for {name} has data. Compare it with your metrics adapter's rule all the same.")
    else:
        query = _guessed(_prometheus_name(name), matchers)
        advice = f"the query for {name} is a guess from its name{', and has no data' if draft.survey else ''}. "
        advice += "Compare it with your metrics adapter's rule"
        metric.note(advice + ("." if namespace or kind == "External" else ", and add the namespace to it."))
    draft.add_signal(signal(name, kind_measured_by(query), query, average.quantity()), metric)


def _guessed(name: str, matchers: list[str]) -> str:
    if named_like_counter(name):
        return f"sum(rate({selector(name, matchers)}[{RATE_RANGE}]))"
    query = f"sum({selector(name, matchers)})"
    if counter := _counter_behind(name):
        return f"{query} or {_guessed(counter, matchers)}"
    return query


def _found(name: str, matchers: list[str], survey: Survey) -> str | None:
    """The query for whichever metric exists, as a rate if its samples are a counter's."""
    for metric in _spellings(name):
        series = selector(metric, matchers)
        if survey.value(f"count({series})"):
            return f"sum({survey.rate(series)})" if survey.is_counter(metric, series) else f"sum({series})"
    return None


def _spellings(name: str) -> tuple[str, str]:
    return name, _counter_behind(name) or f"{name}_total"


def _counter_behind(name: str) -> str | None:
    renamed = _RENAMED_COUNTER.fullmatch(name)
    return f"{renamed[1] or renamed[2]}_total" if renamed and not named_like_level(name) else None


def _matchers(labels: Field) -> list[str]:
    exact = labels["matchLabels"].read(dict[str, str], {})
    matchers = [one_of(_prometheus_name(label), [value]) for label, value in exact.items()]
    for expression in labels["matchExpressions"]:
        label, operator = _prometheus_name(expression["key"].read(str)), expression["operator"].read(str)
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            raise expression["operator"].error("must be In, NotIn, Exists or DoesNotExist")
        # To Prometheus, a label exists unless it is empty.
        matcher = none_of if operator in ("NotIn", "Exists") else one_of
        matchers.append(matcher(label, expression["values"].read(list[str], [""])))
    return matchers


def _prometheus_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_:]|^(?=\d)", "_", name)
