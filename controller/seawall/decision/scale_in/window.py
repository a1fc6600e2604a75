"""Load must stay low for a whole window before a replica goes."""

from math import inf


class Window:
    """The highest need of the last `sustainedFor`. Its clock stops while load cannot be seen."""

    __slots__ = ("_blind_since", "_length", "_need", "_peaks", "_unseen")

    def __init__(self, length: float) -> None:
        self._length = length
        self._peaks: list[tuple[int, float]] = []
        """Earlier needs, highest first, each with the time on this window's clock at which it is forgotten."""
        self._need = 0
        self._unseen = 0.0
        self._blind_since: float | None = None

    def restart(self, now: float, count: int) -> None:
        """Keep `count` for a whole window, as if it had been needed until now."""
        self._remember(count, self._clock(now))

    def record(self, now: float, need: int, *, seen: bool, count: int, patience: float) -> int:
        """Note what is needed from now on, and give the peak. A gap longer than `patience` starts the window anew."""
        if self._blind_since is None:
            if not seen:
                self._blind_since = now
        elif seen:
            gap, self._blind_since = now - self._blind_since, None
            self._unseen += gap
            if gap > max(patience, self._length / 4):
                self.restart(now, count)
        clock, peaks = self._clock(now), self._peaks
        if need < self._need:
            self._remember(self._need, clock)
        self._need = need
        while peaks and (peaks[0][1] <= clock or peaks[0][0] <= need):
            del peaks[0]
        return peaks[0][0] if peaks else need

    def falls_below(self, count: int) -> float:
        """When the peak will be under `count`, if the need stays as it is."""
        when = -inf
        for need, until in self._peaks:
            if need < count:
                break
            when = until + self._unseen
        return when

    def peak_at(self, when: float) -> int:
        return next((need for need, until in self._peaks if until + self._unseen > when), self._need)

    def _clock(self, now: float) -> float:
        return (now if self._blind_since is None else self._blind_since) - self._unseen

    def _remember(self, need: int, clock: float) -> None:
        peaks = self._peaks
        while peaks and peaks[-1][0] <= need:
            peaks.pop()
        peaks.append((need, clock + self._length))
