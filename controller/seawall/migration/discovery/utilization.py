"""Finding how full a workload's replicas are, from which Seawall learns what one can serve."""

from collections.abc import Iterator
from dataclasses import dataclass

from seawall.api.signals import USUAL_UTILIZATION
from seawall.migration.discovery import families
from seawall.migration.discovery.survey import Survey
from seawall.migration.signals import equals

# Seawall takes a utilization near 1 for pods that can serve no more. An HPA that aims higher shows that they can.
_HIGHEST_TARGET_PERCENT = 90


@dataclass(frozen=True)
class CpuTarget:
    """What an HPA aims for: a percentage of the CPU that pods request or, in its place, cores for each pod."""

    percent: int = 0
    cores: float | None = None
    container: str = ""


@dataclass(frozen=True)
class Utilization:
    query: str
    why: str
    highest: int | None = None
    """The percentage that stands for the HPA's target."""


def find_utilization(survey: Survey, target: CpuTarget | None) -> tuple[Utilization, float] | None:
    """The first that has a value, and that value. CPU comes first: a thread pool is often far larger than the CPU."""
    for found in _candidates(survey, target or CpuTarget()):
        value = survey.value(found.query)
        if value is not None and value >= 0:  # With virtual threads, Tomcat reports -1.
            return found, value
    return None


def _candidates(survey: Survey, target: CpuTarget) -> Iterator[Utilization]:
    if families.CPU_USAGE in survey.metrics:
        yield _cpu(survey, target)
    if families.BUSY_THREADS in survey.metrics:
        busy, most = map(survey.of_pods, (families.BUSY_THREADS, families.MAX_THREADS))
        yield Utilization(f"sum({busy} >= 0) / sum({most})", "The share of Tomcat's threads that are busy")
    if families.CACHE_USAGE in survey.metrics:
        yield Utilization(f"avg({survey.of_pods(families.CACHE_USAGE)})", "The share of vLLM's KV cache that is in use")


def _cpu(survey: Survey, target: CpuTarget) -> Utilization:
    def of_each_pod(metric: str, series: str) -> str:
        # The max counts a container once, where it is scraped twice.
        pod = survey.labels_of(metric).pod
        return f"sum by ({pod}) (max by ({pod}, container) ({series}))"

    # cAdvisor also reports each pod as a whole, with no container label.
    containers = equals(container=target.container) or ['container!=""']
    used = of_each_pod(families.CPU_USAGE, survey.rate(survey.of_pods(families.CPU_USAGE, *containers)))
    usual = round(100 * USUAL_UTILIZATION)
    if target.cores:
        full = target.cores / USUAL_UTILIZATION
        why = f"CPU used, as a share of {full:.4g} cores, so that the old target of {target.cores:g} is {usual}%"
        return Utilization(f"avg({used}) / {full:.4g}", why, usual)
    requests = survey.of_pods(families.CPU_REQUESTS, 'resource="cpu"', *equals(container=target.container))
    # Dividing pod by pod leaves out the pods that request CPU but do not run.
    query = f"avg({used} / {of_each_pod(families.CPU_REQUESTS, requests)})"
    if target.percent > _HIGHEST_TARGET_PERCENT:
        full = min(target.percent, 10**6) / usual
        why = f"CPU used, over {full:.4g} times the request, so that the old target of {target.percent}% is {usual}%"
        return Utilization(f"{query} / {full:.4g}", why, usual)
    return Utilization(query, "CPU used, as a share of what the pods request", target.percent or None)
