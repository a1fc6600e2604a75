"""Queries about the samples behind other queries.

An answer bears the time of its evaluation, whatever the age of its samples. Only `timestamp(selector)` tells.
"""

import math
from collections.abc import Callable, Sequence

from seawall.prometheus.answers import Answer
from seawall.prometheus.polling.feeds import MAX_PROBED_SELECTORS, Feed
from seawall.promql.merging import Values, label_list

SendQuery = Callable[[str], Answer]
_TAG = "seawall_probe"


def probe_ages(send: SendQuery, feeds: Sequence[Feed]) -> None:
    """Tell the cadences of these feeds, which share a template, how old their samples are."""
    answer, found = _probe(send, feeds, newest="max {by} (timestamp({it}))", oldest="min {by} (timestamp({it}))")
    for feed in feeds:
        for index, cadence in enumerate(feed.cadences):
            if (newest := found.get((f"newest{index}", feed.values))) is None:
                cadence.see_nothing(answer.sent)
            else:
                cadence.see(answer.sent, answer.time, newest, found.get((f"oldest{index}", feed.values), newest))


def probe_periods(send: SendQuery, feeds: Sequence[Feed]) -> None:
    """Tell them how far apart their samples are. Their ages must be known."""
    # Between a series' last sample before a window and its last in it lie as many periods as the window has samples.
    window = f"{math.ceil(max(0, *(cadence.age or 0 for feed in feeds for cadence in feed.cadences))) + 2}s"
    span = f"timestamp({{it}}) - timestamp({{it}} offset {window})"
    answer, found = _probe(send, feeds, period=f"min {{by}} (({span}) / count_over_time({{it}}[{window}]) > 0)")
    for feed in feeds:
        for index, cadence in enumerate(feed.cadences):
            cadence.measure(answer.sent, found.get((f"period{index}", feed.values)))


def _probe(send: SendQuery, feeds: Sequence[Feed], **forms: str) -> tuple[Answer, dict[tuple[str, Values], float]]:
    """SendQuery each form of each selector in one query, and index the results by form, selector and feed."""
    template = feeds[0].template
    by = label_list("by", template.keys)
    answer = send(
        " or ".join(
            f'label_replace({form.format(by=by, it=selector)}, "{_TAG}", "{name}{index}", "", "")'
            for index, selector in enumerate(template.selectors([feed.values for feed in feeds])[:MAX_PROBED_SELECTORS])
            for name, form in forms.items()
        )
    )
    return answer, {
        (labels.get(_TAG, ""), tuple(labels.get(key, "") for key in template.keys)): value
        for labels, value in answer.series
        if 0 < value < math.inf
    }
