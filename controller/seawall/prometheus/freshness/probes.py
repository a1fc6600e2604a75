"""Queries about the samples behind other queries.

An answer bears the time of its evaluation, whatever the age of its samples. Only `timestamp(selector)` tells.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from seawall.prometheus.answers import Answer, Series
from seawall.prometheus.polling.feeds import Feed
from seawall.promql.merging import Merge, Values

SendQuery = Callable[[str], Answer]
TARGET_LABELS = ("pod", "instance")
_TAG = "seawall_probe"


def probe_ages(send: SendQuery, feeds: Sequence[Feed]) -> int:
    """Tell the cadences of these feeds, which share a template, when each pod was last scraped.

    Returns how many series that took.
    """
    merge, now = merge_of(feeds), time.monotonic()
    # VictoriaMetrics still gives the timestamp of a series that has gone. Ruling that out doubles the cost.
    exact = all(cadence.may_count_lost_pods(now) for feed in feeds for cadence in feed.cadences)
    form = "timestamp({it}) and {it}" if exact else "timestamp({it})"
    terms = [merge.aggregated("max", form, item, TARGET_LABELS) for item in merge.template.selectors]
    answer, found = probe(send, merge, terms)
    for feed in feeds:
        for index, cadence in enumerate(feed.cadences):
            stamps: dict[str, float] = {}
            for labels, stamp in found[index, feed.values]:
                # A pod that is scraped on two ports is still one pod.
                target = labels.get("pod") or labels.get("instance", "")
                stamps[target] = max(stamp, stamps.get(target, 0.0))
            if not exact and cadence.may_count_lost_pods(now):
                continue
            if stamps:
                cadence.see(answer.sent, answer.time, stamps)
            else:
                cadence.see_nothing(answer.sent)
    return len(answer.series)


def probe_periods(send: SendQuery, feeds: Sequence[Feed]) -> None:
    """Tell them how far apart their samples are. Their ages must be known."""
    # Between a series' last sample before a window and its last in it lie as many periods as the window has samples.
    window = f"{math.ceil(max(0, *(cadence.age or 0 for feed in feeds for cadence in feed.cadences))) + 2}s"
    period = f"(timestamp({{it}}) - timestamp({{it}} offset {window})) / count_over_time({{it}}[{window}]) > 0"
    merge = merge_of(feeds)
    answer, found = probe(send, merge, [merge.aggregated("min", period, item) for item in merge.template.selectors])
    for feed in feeds:
        for index, cadence in enumerate(feed.cadences):
            cadence.measure(answer.sent, min((series.value for series in found[index, feed.values]), default=None))


def merge_of(feeds: Sequence[Feed]) -> Merge:
    return Merge(feeds[0].template, [feed.values for feed in feeds])


def probe(send: SendQuery, merge: Merge, terms: list[str]) -> tuple[Answer, dict[tuple[int, Values], list[Series]]]:
    """Send the terms as one query, and index its series that are above 0 by term and member."""
    answer = send(
        " or ".join(f'label_replace({term}, "{_TAG}", "{index}", "", "")' for index, term in enumerate(terms))
    )
    found: defaultdict[tuple[int, Values], list[Series]] = defaultdict(list)
    for series in answer.series:
        if 0 < series.value < math.inf and (tag := series.labels.get(_TAG, "")).isdecimal():
            found[int(tag), merge.member_of(series.labels)].append(series)
    return answer, found
