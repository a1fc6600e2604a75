"""The past of some signals that share a template, from one range query."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import contains
from typing import NamedTuple

from seawall.prometheus.answers import Fault, PrometheusError, RangeSeries, Series
from seawall.prometheus.client import Client
from seawall.prometheus.polling.splitting import split_answer
from seawall.promql.merging import Merge, Template, Values, template_of

STEP = 60
"""Seconds between points. A coarser step would save little, since Prometheus decodes every sample all the same."""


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
    found: set[Values]
    """Whose series there were. A merged query also selects other combinations of its members' label values."""

    def has_strangers_among(self, sources: Sequence[Source]) -> bool:
        """Whether a query for only these sources would also read the series of other workloads."""
        members = {source.values for source in sources}
        columns = list(zip(*members, strict=True))
        return any(all(map(contains, columns, values)) for values in self.found - members)


def read_past(client: Client, sources: Sequence[Source], times: range, page_points: int) -> Past:
    members = {source.values for source in sources}
    merge = Merge(sources[0].template, members) if len(members) > 1 else None
    query = merge.query if merge else sources[0].query
    answer = client.query_range(query, times[0], times[-1], STEP, page_points=page_points)
    if answer.warnings:
        raise PrometheusError(f"Prometheus warns: {answer.warnings[0]}", Fault.QUERY)
    if not merge:
        return Past([answer.series] * len(sources), found=set())
    found = {merge.member_of(series.labels) for series in answer.series}
    # Each series is split off by its labels alone. `or vector(N)` is left to `samples_of`.
    stand_ins = [Series(series.labels, math.nan) for series in answer.series]
    whole = {id(stand_in): series for stand_in, series in zip(stand_ins, answer.series, strict=True)}
    owned = {
        values: [whole[id(each)] for each in own if id(each) in whole]
        for values, own in split_answer(merge, stand_ins).items()
    }
    return Past([owned[source.values] for source in sources], found)


def samples_of(source: Source, series: Sequence[RangeSeries], times: range) -> Iterator[tuple[float, float]]:
    """The signal's readings from its first load on, since an earlier 0 may mean that nothing is stored."""
    values: dict[float, float] = {}
    for each in series:
        # As in a live reading, several series at one time are no data. One after another, they are fine.
        points = dict(each.points)
        values |= points | dict.fromkeys(points.keys() & values.keys(), math.nan)
    otherwise = source.template.otherwise
    absent = otherwise if otherwise is not None else 0.0 if source.absent_means_zero else math.nan
    first = min((at for at, value in values.items() if value > 0 and value != absent), default=math.inf)
    return ((at, values.get(at, absent)) for at in times[bisect_left(times, first) :])
