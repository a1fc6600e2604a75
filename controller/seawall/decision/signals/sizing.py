"""From an amount of work to whole replicas."""

from math import ceil

_BEYOND_ANY_LIMIT = 1e9


def replicas_for(work: float, per_replica: float) -> int:
    """Rounded up, though not for a rounding error: 0.3 / 0.1 is three replicas. Any work at all needs one."""
    share = work / per_replica
    return ceil((share if share < _BEYOND_ANY_LIMIT else _BEYOND_ANY_LIMIT) * (1 - 1e-9))
