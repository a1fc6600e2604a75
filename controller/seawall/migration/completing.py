"""Giving a draft the signal and the breakers that the workload's own metrics allow."""

from itertools import islice

from seawall.migration.discovery import families
from seawall.migration.discovery.breakers import find_breakers
from seawall.migration.discovery.load import Load, find_connections, find_requests, peak_per_pod
from seawall.migration.discovery.survey import Survey
from seawall.migration.discovery.utilization import CpuTarget, find_utilization
from seawall.migration.draft import Draft, unused_name
from seawall.migration.signals import source
from seawall.promql.meaning import misleading_measure

_MOST_BREAKERS = 16
_SIGNAL_NAMES = {"requestRate": "requests", "activeConnections": "connections"}
_NEEDS_CPU_METRICS = "CPU needs cAdvisor's and kube-state-metrics' series, and a CPU request on the pods"


def add_load(draft: Draft, survey: Survey, cpu: CpuTarget | None) -> str:
    """Size the draft from its request rate, which is looked for if it has none. Returns why not, if that fails."""
    for index, signal in enumerate(draft.signals):
        rate = signal.get("requestRate")
        if rate and not rate.get("wakesFromZero") and not misleading_measure(rate["query"]):
            found = _add_utilization(draft, index, survey, cpu)
            return "" if found else f"No utilization was found. {_NEEDS_CPU_METRICS}."
    load = find_requests(survey) or find_connections(survey)
    if load is None:
        return _what_to_add(survey)
    index = len(draft.signals)
    name = unused_name(_SIGNAL_NAMES[load.kind], {signal["name"] for signal in draft.signals})
    draft.signals.append({"name": name, load.kind: source(load.kind, load.query)})
    is_rate = load.kind == "requestRate"
    if not (is_rate and _add_utilization(draft, index, survey, cpu)) and not _add_target(draft, index, survey, load):
        draft.signals.pop()
        return f"{load.query} has shown no load, so nothing tells what a replica can serve. {_NEEDS_CPU_METRICS}."
    draft.comments["signals", index, load.kind, "query"] = load.why
    if "countedAt" in draft.signals[index][load.kind]:
        draft.comments["signals", index, load.kind, "countedAt"] = "It also counts requests that the pods cannot take."
    if is_rate and (connections := find_connections(survey)):
        draft.comments["signals", index] = (
            f"If connections last long, as WebSockets do, add an activeConnections signal on {connections.query}"
        )
    return ""


def add_breakers(draft: Draft, survey: Survey) -> None:
    for breaker, origin in islice(find_breakers(survey), _MOST_BREAKERS):
        draft.comments["breakers", len(draft.breakers)] = (
            f"{origin}. While it is open, Seawall keeps the replicas, and does not take a pile-up for demand."
        )
        draft.add_breaker(breaker)
    if families.POLLY_EVENTS in survey.metrics and not draft.breakers:
        draft.comments["signals",] = "Polly reports no state. Export each breaker as a health check, and add it here."


def _add_utilization(draft: Draft, index: int, survey: Survey, cpu: CpuTarget | None) -> bool:
    found = find_utilization(survey, cpu)
    if found is None:
        return False
    (utilization, value), place = found, ("signals", index, "requestRate")
    rate = draft.signals[index]["requestRate"]
    rate["utilizationQuery"] = utilization.query
    draft.comments[*place, "utilizationQuery"] = (
        f"{utilization.why}: {value:.0%} now. Seawall learns from it what one replica can serve."
    )
    if utilization.highest:
        rate["maxUtilization"] = f"{utilization.highest}%"
        draft.comments[*place, "maxUtilization"] = (
            "The old CPU target, so that replicas run no fuller than before. Remove it to allow up to 90%."
        )
    return True


def _add_target(draft: Draft, index: int, survey: Survey, load: Load) -> bool:
    peak = float(f"{peak_per_pod(survey, load):.2g}")
    if peak <= 0:
        return False
    draft.signals[index][load.kind]["targetPerReplica"] = int(peak) if peak.is_integer() else peak
    why = "The most that a pod has carried in the last day. It may well take more: raise this once you know."
    if load.kind == "requestRate":
        why += f" No utilization was found, from which Seawall could learn it. {_NEEDS_CPU_METRICS}."
    draft.comments["signals", index, load.kind, "targetPerReplica"] = why
    return True


def _what_to_add(survey: Survey) -> str:
    workload = survey.workload
    if not survey.metrics:
        return (
            f"Prometheus has no series of the pods of {workload.kind} {workload.name} in the namespace "
            f"{workload.namespace}. Check the namespace (-n), and that the pods run and are scraped."
        )
    return (
        "Prometheus has no metric of its load, apart from probes and scrapes. Add one: for a service, a counter of "
        "requests, such as OpenTelemetry's http_server_request_duration_seconds or its gateway's; for a worker, the "
        "depth of its queue."
    )
