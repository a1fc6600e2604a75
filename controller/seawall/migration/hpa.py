"""HorizontalPodAutoscalers. An HPA names its metrics, but their queries are in an adapter's configuration."""

import re

from kubernetes.utils import parse_quantity

from seawall.migration.behavior import read_behavior
from seawall.migration.draft import Draft, read_target
from seawall.migration.fields import Field
from seawall.migration.signals import NOT_A_TOTAL, NOT_DEMAND, RATE_RANGE, equals, kind_measured_by, selector, signal
from seawall.promql.syntax import one_of, quote

_POD_SUFFIXES = {"Deployment": "[a-z0-9]+-[a-z0-9]{5}", "Rollout": "[a-z0-9]+-[a-z0-9]{5}", "StatefulSet": "[0-9]+"}
_COUNTER = re.compile(r"_(total|count)$")
# prometheus-adapter's usual rules serve the rate of x_total as x_per_second, or as x.
_RENAMED_COUNTER = re.compile(r"(.+)_per_second|(.*requests)")
_GAUGE = re.compile(r"active|pending|queued|waiting|running|concurrent|current|flight|progress|outstanding")


def read_hpa(hpa: Field) -> Draft:
    spec = hpa["spec"]
    draft = Draft(read_target(spec["scaleTargetRef"]), spec["minReplicas"].read(int, 1), spec["maxReplicas"].read(int))
    if hpa["apiVersion"].value in ("autoscaling/v1", "autoscaling/v2beta1"):
        spec["metrics"].pass_over()
        spec["targetCPUUtilizationPercentage"].drop(NOT_DEMAND.format(resource="CPU"))
        hpa["apiVersion"].note("only autoscaling/v2 is read in full: kubectl get hpa.v2.autoscaling -o yaml")
        return draft
    if not spec["metrics"]:
        spec["metrics"].note("the default, 80% of CPU, is " + NOT_DEMAND.format(resource="CPU"))
    for metric in spec["metrics"]:
        _read_metric(metric, draft, hpa["metadata"]["namespace"].read(str, ""))
    read_behavior(spec["behavior"], draft)
    draft.keep_one_unless_woken(spec["minReplicas"])
    return draft


def _read_metric(metric: Field, draft: Draft, namespace: str) -> None:
    kind = metric["type"].read(str)
    source = metric[kind[:1].lower() + kind[1:]]
    if kind in ("Resource", "ContainerResource"):
        metric.drop(NOT_DEMAND.format(resource=source["name"].read(str).replace("cpu", "CPU")))
        return
    if kind not in ("Pods", "Object", "External"):
        raise metric["type"].error("must be Resource, ContainerResource, Pods, Object or External")
    name, target = source["metric"]["name"].read(str), source["target"]
    target["type"].pass_over()
    if not target["averageValue"]:
        metric.drop(f"{name} is {NOT_A_TOTAL}")
        return

    matchers = _matchers(source["metric"]["selector"])
    if kind == "Pods":
        suffix = _POD_SUFFIXES.get(draft.target["kind"], ".+")
        pods = draft.target["name"].replace(".", "[.]")
        matchers = [*equals(namespace=namespace), f"pod=~{quote(f'{pods}-{suffix}')}", *matchers]
    elif kind == "Object":
        described = source["describedObject"]
        described["apiVersion"].pass_over()
        labels = {"namespace": namespace, described["kind"].read(str).lower(): described["name"].read(str)}
        matchers = [*equals(**labels), *matchers]
    query = _query(_prometheus_name(name), matchers)
    advice = f"the query for {name} is a guess from its name. Compare it with your metrics adapter's rule"
    metric.note(advice + ("." if namespace or kind == "External" else ", and add the namespace to it."))
    draft.add_signal(signal(name, kind_measured_by(query), query, _quantity(target["averageValue"])), metric)


def _query(name: str, matchers: list[str]) -> str:
    if _COUNTER.search(name):
        return f"sum(rate({selector(name, matchers)}[{RATE_RANGE}]))"
    query = f"sum({selector(name, matchers)})"
    renamed = _RENAMED_COUNTER.fullmatch(name)
    if renamed and not _GAUGE.search(name):
        return f"{query} or {_query(f'{renamed[1] or renamed[2]}_total', matchers)}"
    return query


def _matchers(labels: Field) -> list[str]:
    exact = labels["matchLabels"].read(dict[str, str], {})
    matchers = [one_of(_prometheus_name(label), [value]) for label, value in exact.items()]
    for expression in labels["matchExpressions"]:
        label, operator = _prometheus_name(expression["key"].read(str)), expression["operator"].read(str)
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            raise expression["operator"].error("must be In, NotIn, Exists or DoesNotExist")
        matcher = one_of(label, expression["values"].read(list[str], [""]))
        # To Prometheus, a label exists unless it is empty.
        if operator in ("NotIn", "Exists"):
            matcher = re.sub("=(~)?", lambda match: f"!{match[1] or '='}", matcher, count=1)
        matchers.append(matcher)
    return matchers


def _prometheus_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_:]|^(?=\d)", "_", name)


def _quantity(field: Field) -> float:
    try:
        return float(parse_quantity(field.read(str)))
    except (ValueError, ArithmeticError):
        raise field.error("must be a quantity, such as 80, 500m or 2k") from None
