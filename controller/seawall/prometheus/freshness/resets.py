"""Whether a rate has jumped only because a counter stepped back.

Prometheus takes any fall of a counter for a restart from 0, and adds all of the next value to the rate. After a real
restart that is right. After a bad sample it adds the counter's whole life.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import ceil

from seawall.prometheus.answers import Fault, PrometheusError, RangeSeries
from seawall.prometheus.freshness.probes import TARGET_LABELS, SendQuery, merge_of, probe
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.syntax import one_of
from seawall.promql.templates import Counter

ReadSamples = Callable[[str], list[RangeSeries]]
Samples = Iterable[tuple[float, float]]

# A rise is suspect if it is this many times the largest that the series makes between its other samples.
_UNUSUAL = 3.0
# A fall to below this share is a restart, unless the value after it is more than any crowd brings in one interval.
_ABOUT_ZERO = 0.1
_BEYOND_ANY_CROWD = 50.0
# Below this share of what the same pods counted, a false rise does not explain a jump.
_MATERIAL = 0.2


def find_inflated(send: SendQuery, read: ReadSamples, feeds: Sequence[Feed], evaluated: float) -> set[Feed]:
    """Those of the feeds whose rate was inflated at this time, by the server's clock. Raises PrometheusError.

    One query finds the pods with a reset. Only if there are any does another read their samples.
    """
    merge, counters = merge_of(feeds), feeds[0].template.counters
    terms = [
        merge.aggregated("max", f"resets({{it}}{_span(item)}) > 0", item.selector, TARGET_LABELS) for item in counters
    ]
    found = probe(send, merge, terms)[1]
    inflated: set[Feed] = set()
    for index, counter in enumerate(counters):
        suspects: defaultdict[tuple[str, ...], list[Feed]] = defaultdict(list)
        for feed in feeds:
            for labels, _ in found[index, feed.values]:
                suspects[tuple(labels.get(name, "") for name in TARGET_LABELS)].append(feed)
        if suspects:
            inflated |= _examine(read, counter, suspects, evaluated - counter.range)
    return inflated


def _span(counter: Counter) -> str:
    """A counter that dips and comes back inflates the rate even after its fall has left the range."""
    return f"[{ceil(2 * counter.range)}s]"


def _examine(
    read: ReadSamples, counter: Counter, suspects: dict[tuple[str, ...], list[Feed]], start: float
) -> set[Feed]:
    feeds = list(dict.fromkeys(feed for of_target in suspects.values() for feed in of_target))
    columns = zip(TARGET_LABELS, zip(*suspects, strict=True), strict=True)
    targets = (one_of(name, sorted(set(values))) for name, values in columns)
    try:
        samples = read(merge_of(feeds).selector(counter.selector, *targets) + _span(counter))
    except PrometheusError as error:
        if error.fault is not Fault.QUERY:
            raise
        return set(feeds)  # Too many series fell at once to read them, as when a pair of servers changes over.
    points: defaultdict[Feed, list[Samples]] = defaultdict(list)
    for series in samples:
        for feed in suspects.get(tuple(series.labels.get(name, "") for name in TARGET_LABELS), ()):
            if feed.template.may_select(feed.values, series.labels):
                points[feed].append(series.points)
    return {feed for feed, all_points in points.items() if is_inflated(all_points, start)}


def is_inflated(counters: Sequence[Samples], start: float) -> bool:
    """Whether much of what these series seem to have counted since `start` never happened."""
    rises = [_rises(points, start) for points in counters]
    return sum(false for false, _ in rises) > _MATERIAL * sum(seeming for _, seeming in rises)


def _rises(points: Samples, start: float) -> tuple[float, float]:
    """The false part of what Prometheus takes for the series' increase since `start`, and all of it."""
    seeming = usual = 0.0
    fell_from: float | None = None
    falls: list[tuple[float, float]] = []
    returns: list[tuple[float, float]] = []
    for (_, before), (at, after) in pairwise(points):
        rise = after if after < before else after - before
        # VictoriaMetrics also counts the rise to the first sample in the range.
        counted = rise if at >= start else 0.0
        seeming += counted
        if after < before:
            fell_from = max(before, fell_from or 0.0)
            falls.append((counted, before))
        elif fell_from is not None and after >= fell_from:
            returns.append((counted, after - fell_from))
            fell_from = None
        else:
            usual = max(usual, rise)
    false = sum(
        rise
        for rise, before in falls
        if rise > _UNUSUAL * usual and (rise > _ABOUT_ZERO * before or rise > _BEYOND_ANY_CROWD * usual > 0)
    )
    # A counter that is back in one leap, just past where it was, never restarted.
    false += sum(rise for rise, beyond in returns if rise > _UNUSUAL * max(usual, beyond))
    return false, seeming
