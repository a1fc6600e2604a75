"""The answer to a merged query, as the answers that its members would have had."""

from seawall.prometheus.answers import Fault, PrometheusError, Series
from seawall.promql.merging import Merge, Values


def split_answer(merge: Merge, series: list[Series]) -> dict[Values, list[Series]]:
    """Each member's series. Their labels are changed in place."""
    template, members = merge.template, merge.members
    surplus = template.dropped + template.prefix_keys
    answers: dict[Values, list[Series]] = {values: [] for values in members}
    strangers = []
    for item in series:
        values = merge.member_of(item.labels)
        for key in surplus:
            item.labels.pop(key, None)
        if values in answers:
            answers[values].append(item)
        else:
            strangers.append(values)
    # Other combinations of the members' values are expected. Other values come from a server that rewrites labels,
    # as by lower-casing them, and a member would then seem to have no series.
    for asked, given in zip(zip(*members, strict=True), zip(*strangers, strict=True), strict=False):
        if not set(given) <= set(asked):
            raise PrometheusError("the answer has labels that were not asked for", Fault.QUERY)
    if template.otherwise is not None:
        for found in answers.values():
            if all(item.labels.keys() - {"__name__"} for item in found):
                found.append(Series({}, template.otherwise))
    return answers
