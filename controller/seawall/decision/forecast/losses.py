"""What each utilization would have lost, had the replicas been sized for it all along."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from math import ceil, inf
from typing import NamedTuple

_HALF_LIFE_HOURS = 3 * 24
"""A loss still counts after a weekend, and is mostly forgotten after two weeks."""
_KEPT_EACH_HOUR = 0.5 ** (1 / _HALF_LIFE_HOURS)
_EPISODE_MINUTES = 15
"""Losses this soon after the first belong to the same rise."""


class Replicas(NamedTuple):
    """What the count is rounded to."""

    capacity: float = 0.0
    """Of one replica. While it is 0, which is not known, the count is not rounded."""
    min_replicas: int = 0

    def room(self, load: float) -> float:
        """What the replicas that are sized for this load can serve."""
        return max(self.min_replicas, ceil(load / self.capacity)) * self.capacity if self.capacity else load


class Losses:
    """A small model of the scaler, by the minute: it follows the window's peak and the forecast, `lead` late."""

    def __init__(self, utilizations: Sequence[float], window: float) -> None:
        self.minutes = 0
        """How many have been learnt."""
        self.offered = 0.0
        self.lost = [0.0] * len(utilizations)
        """In the order of `utilizations`, which is highest first. Like `offered`, it fades."""
        self.worst = self._episode = list(self.lost)
        """The part of `lost` that is from the worst single rise."""
        self._utilizations = utilizations
        self._window_minutes = max(1, round(window / 60))
        self._latest = self._episode_ends = -inf
        self._loads: deque[float] = deque(maxlen=self._window_minutes + 1)
        self._sized_for: deque[float] = deque(maxlen=0)
        """The load that the count was sized for at the end of each minute that `lead` spans, newest first."""
        self._late_share = 1.0
        """The share of a minute that passes before the replicas of the oldest of those are ready."""
        self._lead = -inf

    def learn(self, minute: int, load: float, *, forecast: float, replicas: Replicas, lead: float) -> bool:
        """Take in a minute's highest load. True if a utilization may have lost some of it."""
        if lead != self._lead:
            self._set_lead(lead)
        sized_for, loads = self._sized_for, self._loads
        if minute - self._latest > self._window_minutes:
            # What happened to the count in a long gap is not known.
            sized_for.clear()
            loads.clear()
        self._latest = minute
        self.minutes += 1
        self.offered += load
        lossy = len(sized_for) == sized_for.maxlen and load * self._utilizations[0] > min(sized_for)
        if lossy:
            self._count(minute, load, replicas)
        loads.append(load)
        sized_for.appendleft(peak if (peak := max(loads)) > forecast else forecast)
        if self.minutes % 60 == 0:
            self.offered *= _KEPT_EACH_HOUR
            self.scale(_KEPT_EACH_HOUR)
        return lossy

    def scale(self, factor: float) -> None:
        self.lost, self.worst, self._episode = (
            [lost * factor for lost in each] for each in (self.lost, self.worst, self._episode)
        )

    def _set_lead(self, lead: float) -> None:
        minutes = max(1.0, lead / 60)
        self._lead, self._late_share = lead, minutes + 1 - ceil(minutes)
        self._sized_for = deque(islice(self._sized_for, ceil(minutes)), maxlen=ceil(minutes))

    def _count(self, minute: int, load: float, replicas: Replicas) -> None:
        first = min(self._sized_for)
        if load <= replicas.room(first / self._utilizations[0]):
            return
        if minute >= self._episode_ends:
            self._episode, self._episode_ends = [0.0] * len(self.lost), minute + _EPISODE_MINUTES
        then = min(islice(self._sized_for, len(self._sized_for) - 1), default=first)
        for sized_for, share in ((first, self._late_share), (then, 1 - self._late_share)):
            for index, utilization in enumerate(self._utilizations):
                lost = (load - replicas.room(sized_for / utilization)) * share
                if lost <= 0:
                    break
                self.lost[index] += lost
                self._episode[index] += lost
        if self._episode[0] > self.worst[0]:
            self.worst = list(self._episode)
