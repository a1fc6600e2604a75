"""From an amount of work to whole replicas."""

from math import ceil

from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase

_BEYOND_ANY_LIMIT = 1e9
_WORKING = "{}: {} {} / {} per replica = {}"


def replicas_for(work: float, per_replica: float) -> int:
    """Rounded up, though not for a rounding error: 0.3 / 0.1 is three replicas. Any work at all needs one."""
    share = work / per_replica
    return ceil((share if share < _BEYOND_ANY_LIMIT else _BEYOND_ANY_LIMIT) * (1 - 1e-9))


def sized(name: str, load: float, unit: str, target: float) -> Choice:
    """The replicas for a load, with the arithmetic."""
    replicas = replicas_for(load, target)
    # A load just over a whole count is rounded in the text, and "800 / 80 = 11" would puzzle.
    template = "{}: just over {} {} / {} per replica = {}" if 0.995 * load < (replicas - 1) * target else _WORKING
    shown = load if template is _WORKING else (replicas - 1) * target
    return Choice(replicas, Cause.DEMAND, Phrase(template, name, shown, unit, target, replicas))
