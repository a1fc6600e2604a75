"""A week of one value a minute, in a byte each."""

from array import array
from collections.abc import Iterable, Sequence

DAY = 1440
"""In minutes."""
DAYS = 7
LEVEL_MINUTES = 3
"""The level is the median of this many minutes: the fewest in which one odd minute has no say."""
LARGEST = 1e30
"""Higher values are cut to this, which fits in four bytes with room for sums."""

_HOURS = DAYS * 24 + 3
"""A week, the hour that is being filled, and the 2 before the same time last week."""
_MINUTES = _HOURS * 60
_STEPS = 254
"""What a byte can hold, less the codes for no value and for 0."""
_ROOM_TO_GROW = 1.2
"""A new scale leaves this much room, so that a rising load does not rescale its hour each minute."""


def _scale_for(highest: float) -> float:
    return max(highest * _ROOM_TO_GROW / _STEPS, 1 / LARGEST)


class Week:
    """Each hour has a scale of its own, so a value is kept to within 0.3% of that hour's highest. 0 is no value."""

    __slots__ = ("_codes", "_hour", "_scales")

    def __init__(self) -> None:
        self._codes = bytearray(_MINUTES)
        self._scales = array("f", bytes(4 * _HOURS))
        self._hour = -(2**40)

    def put(self, minute: int, value: float) -> None:
        """Minutes must come in rising order."""
        codes, hour, value = self._codes, minute // 60, value if value < LARGEST else LARGEST
        slot = hour % _HOURS if hour == self._hour else self._move_to(hour)
        scale = self._scales[slot]
        if value > scale * _STEPS:
            self._scales[slot] = _scale_for(value)
            shrink, scale = scale / self._scales[slot], self._scales[slot]
            block = slice(slot * 60, slot * 60 + 60)
            codes[block] = bytes(code and 1 + round((code - 1) * shrink) for code in codes[block])
        codes[minute % len(codes)] = 1 + round(value / scale) if value else 1

    def put_hour(self, hour: int, values: list[float]) -> None:
        """All 60 minutes of an hour that is later than any so far."""
        slot = self._move_to(hour)
        self._scales[slot] = scale = _scale_for(max(values))
        self._codes[slot * 60 : slot * 60 + 60] = [1 + round(value / scale) for value in values]

    def _move_to(self, hour: int) -> int:
        """Clear what the hours up to this one held a week ago, and give its slot."""
        for passed in range(max(self._hour, hour - _HOURS) + 1, hour + 1):
            self._scales[passed % _HOURS] = 0.0
            self._codes[passed % _HOURS * 60 : passed % _HOURS * 60 + 60] = bytes(60)
        self._hour = hour
        return hour % _HOURS

    def items(self) -> list[tuple[int, float]]:
        """Each minute that has a value, oldest first."""
        items: list[tuple[int, float]] = []
        for hour in range(self._hour - _HOURS + 1, self._hour + 1):
            slot = hour % _HOURS
            scale, codes = self._scales[slot], self._codes[slot * 60 : slot * 60 + 60]
            items += [(minute, (code - 1) * scale) for minute, code in enumerate(codes, hour * 60) if code]
        return items

    def extremes(self, first: int, last: int) -> list[float]:
        """The lowest and the highest value in each hour's part of these minutes. Empty if none is known."""
        values: list[float] = []
        for hour in range(max(first // 60, self._hour - _HOURS + 1), min(last // 60, self._hour) + 1):
            slot = hour % _HOURS
            codes = self._codes[slot * 60 + max(0, first - hour * 60) : slot * 60 + min(60, last + 1 - hour * 60)]
            if codes := codes.replace(b"\0", b""):
                values += (min(codes) - 1) * self._scales[slot], (max(codes) - 1) * self._scales[slot]
        return values

    def rises(self, minutes: Iterable[int], ahead: int) -> dict[int, float]:
        """For each minute, from the median of it and the 2 before to the highest of the next `ahead`, if all are known.

        This is the forecast's inner loop. Within one hour the codes can be compared as they are, which is quicker.
        """
        codes, scales, newest, count, found = self._codes, self._scales, self._hour, LEVEL_MINUTES + ahead, {}
        values: Sequence[float] | None
        for minute in minutes:
            start = minute + 1 - LEVEL_MINUTES
            if start % 60 + count <= 60 and newest - _HOURS < start // 60 <= newest:
                at = start % _MINUTES
                values, scale = codes[at : at + count], scales[at // 60]
                if 0 in values:
                    continue
            elif values := self.get(start, count):
                scale = 1.0
            else:
                continue
            low, high, level = values[0], values[1], values[2]
            if low > high:
                low, high = high, low
            level = low if level < low else high if level > high else level
            found[minute] = (max(values[LEVEL_MINUTES:]) - level) * scale
        return found

    def get(self, start: int, count: int) -> list[float] | None:
        """The values of `count` minutes, or None if one is missing."""
        if start // 60 <= self._hour - _HOURS or (start + count - 1) // 60 > self._hour:
            return None
        at, room = start % len(self._codes), 60 - start % 60
        codes, scale = self._codes[at : at + min(count, room)], self._scales[at // 60]
        if 0 in codes:
            return None
        values = [(code - 1) * scale for code in codes]
        if count <= room:
            return values
        rest = self.get(start + room, count - room)
        return rest and values + rest
