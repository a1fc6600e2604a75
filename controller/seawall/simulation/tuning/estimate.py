"""What other targets would have lost, judged from one run. It chooses the runs that are worth their time."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from seawall.simulation.results import Run


def targets_within(run: Run, target: float, targets: Sequence[float], share: float, *, since: float = 0) -> int:
    """How many of the rising `targets` should lose at most this share of the load, from `since` to the run's end.

    It takes the ready replicas of the run, which had `target`, and scales them to each of the others.
    """
    outcome, end = run.outcomes[0], run.world.duration
    demand, ready = outcome.service.lead, outcome.history.ready
    load = demand.load
    seconds = sorted({since, end, *(second for second in (*load.edges, *ready.seconds) if since < second < end)})
    spans, row = [], 0
    for start, stop in pairwise(seconds):
        while load.edges[row + 1] <= start:
            row += 1
        if load.known[row]:
            length = stop - start
            spans.append((load.values[row] * demand.scale * length, ready.at(start) * demand.capacity * length))
    allowed = share * sum(offered for offered, _ in spans)

    def misses(other: float) -> bool:
        scale = target / other
        return sum(offered - room * scale for offered, room in spans if offered > room * scale) > allowed

    return bisect_left(targets, True, key=misses)
