"""A week of a signal, a byte for each minute."""

from collections.abc import Iterable

SPAN = 7 * 86400


class History:
    """Placeholder shape; the forecast fills it."""

    @classmethod
    def rebuild(cls, samples: Iterable[tuple[float, float]]) -> "History":
        return cls()
