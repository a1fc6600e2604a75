"""The usual level of a rate and how far it wavers, so that its own noise is not taken for a crowd."""

_MEMORY = 600.0
"""Seconds. Long beside a crowd's rise, and short beside the time of day."""
_CLEAR_OF_NOISE = 4.0
"""A crowd stands this many mean deviations above the level."""
_ALWAYS_A_CROWD = 2.0
"""So does any load of this many times the level, however much it wavers."""


class Usual:
    def __init__(self) -> None:
        self.level = self._deviation = 0.0
        self._first_at = self._last_at = 0.0

    def see(self, now: float, rate: float) -> None:
        elapsed, known_for = now - self._last_at, now - self._first_at
        if not self._first_at:
            self._first_at, self.level = now, rate
        elif elapsed > 0:
            weight = elapsed / _MEMORY if elapsed < _MEMORY else 1.0
            self.level += (weight if known_for > _MEMORY else elapsed / known_for) * (rate - self.level)
            self._deviation += weight * (abs(rate - self.level) - self._deviation)
        self._last_at = now

    @property
    def noise(self) -> float:
        """The share of the level by which the rate may well move on its own."""
        return _CLEAR_OF_NOISE * self._deviation / self.level if self.level else 0.0

    def is_far_under(self, rate: float) -> bool:
        return rate > min(self.level + _CLEAR_OF_NOISE * self._deviation, _ALWAYS_A_CROWD * self.level)
