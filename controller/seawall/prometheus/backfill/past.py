"""The past of some signals that share a template, from one range query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from seawall.prometheus.answers import Fault, PrometheusError, RangeSeries, Series
from seawall.prometheus.client import Client
from seawall.prometheus.polling.splitting import split_answer
from seawall.promql.merging import Merge, Template, Values, template_of

STEP = 60
"""Seconds between points. A coarser step would save little, since Prometheus decodes every sample all the same."""

Samples = list[tuple[float, float]]


@dataclass
class Source:
    """One signal's query."""

    query: str
    absent_means_zero: bool
    template: Template = field(init=False, compare=False)
    values: Values = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.template, self.values = template_of(self.query)


class Past(NamedTuple):
    series: list[list[RangeSeries]]
    """For each source."""
    surplus: int
    """Series of other workloads, which a merged query selects when its members differ in several labels."""


def read_past(client: Client, sources: Sequence[Source], times: range, page_points: int) -> Past:
    members = {source.values for source in sources}
    merge = Merge(sources[0].template, members) if len(members) > 1 else None
    query = merge.query if merge else sources[0].query
    answer = client.query_range(query, times[0], times[-1], STEP, page_points=page_points)
    if answer.warnings:
        raise PrometheusError(f"Prometheus warns: {answer.warnings[0]}", Fault.QUERY)
    if not merge:
        return Past([answer.series] * len(sources), surplus=0)
    # Each series is split off by its labels alone. `or vector(N)` is left to `samples_of`.
    stand_ins = [Series(series.labels, math.nan) for series in answer.series]
    whole = {id(stand_in): series for stand_in, series in zip(stand_ins, answer.series, strict=True)}
    owned = {
        values: [whole[id(each)] for each in found if id(each) in whole]
        for values, found in split_answer(merge, stand_ins).items()
    }
    return Past([owned[source.values] for source in sources], len(whole) - sum(map(len, owned.values())))


def samples_of(source: Source, series: Sequence[RangeSeries], times: range) -> Samples:
    """What the signal would have read, from its first load on. Before that, 0 may mean that nothing is stored."""
    values: dict[float, float] = {}
    for each in series:
        # As in a live reading, several series at one time are no data. One after another, they are fine.
        points = dict(each.points)
        values |= points | dict.fromkeys(points.keys() & values.keys(), math.nan)
    otherwise = source.template.otherwise
    absent = otherwise if otherwise is not None else 0.0 if source.absent_means_zero else math.nan
    first = min((at for at, value in values.items() if value > 0 and value != absent), default=math.inf)
    return [(at, value) for at in times if at >= first and 0 <= (value := values.get(at, absent)) < math.inf]
