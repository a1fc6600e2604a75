"""Something that is wrong with a resource. Any layer may find one, and `report` makes a condition of it."""

from typing import NamedTuple

INVALID_SPEC = "InvalidSpec"


class Problem(NamedTuple):
    reason: str
    """One word, for a condition or an Event."""
    message: str
