"""A few policies' metrics, sample by sample."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from seawall.decision.inputs import Key
from seawall.oncall.history.source import Source, per_policy
from seawall.simulation.steps import Steps

T = TypeVar("T")

SCRAPED_AT = "scraped_at"
"""Read as a metric is: the time of the scrape that a sample comes from."""
_OWN_LABELS = {
    "policy_cause": ("cause",),
    "policy_last_change_timestamp_seconds": ("cause",),
    "policy_limited": ("reason",),
    "policy_rival": ("rival",),
    "signal_capacity": ("signal", "source"),
    "breaker_open": ("breaker",),
}


class Timeline:
    def __init__(self, times: range) -> None:
        self.times = times
        self.series: dict[str, dict[tuple[str, ...], dict[int, float]]] = defaultdict(dict)
        """By metric, then by the values of its own labels, then by time."""

    def each(self, metric: str, time: int) -> dict[tuple[str, ...], float]:
        return {labels: points[time] for labels, points in self.series[metric].items() if time in points}

    def value(self, metric: str, time: int, *labels: str) -> float | None:
        return self.series[metric].get(labels, {}).get(time)

    def label(self, metric: str, time: int) -> str | None:
        """Of a metric that says something with its label, such as the cause."""
        return next((labels[0] for labels in self.each(metric, time)), None)

    def holds(self, metric: str, time: int) -> bool:
        """Whether any of the metric's series is above 0."""
        return any(self.each(metric, time).values())

    def observing(self, time: int) -> bool:
        return self.holds("policy_observing", time) or self.holds("policy_rival", time)

    def steps(self, at: Callable[[int], T]) -> Steps[T]:
        """Any function of time, in seconds from the start."""
        steps = Steps(at(self.times.start))
        for time in self.times[1:]:
            steps.set(time - self.times.start, at(time))
        return steps


def read_timelines(
    source: Source, times: range, metrics: Iterable[str], *, newest: bool = False
) -> Mapping[Key, Timeline]:
    """Where two controllers have a sample, it is the higher one, or with `newest` the one that was scraped last."""
    timelines: dict[Key, Timeline] = defaultdict(lambda: Timeline(times))
    choose = source.newest if newest else source.highest
    for metric in metrics:
        own = _OWN_LABELS.get(metric, ("signal",) if metric.startswith("signal_") else ())
        query = per_policy(source.last_scrape) if metric == SCRAPED_AT else choose(metric, *own)
        for labels, points in source.read(query, times):
            series = timelines[labels["namespace"], labels["policy"]].series[metric]
            series[tuple(labels.get(name, "") for name in own)] = {round(time): value for time, value in points}
    return timelines
