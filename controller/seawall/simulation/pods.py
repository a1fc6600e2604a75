"""A workload's pods: how they start, warm up, crash and are replaced."""

from collections import deque
from math import ceil, inf

from seawall.simulation.troubles import CapacityChange, Spell, Troubles, spell_at

_SURGE = 0.25
"""A rollout starts this share of new pods at a time, as a Deployment does. Old ones go when those are ready."""


class _Batches:
    """Groups of pods, each waiting for its own second. They are added in order of time."""

    def __init__(self) -> None:
        self.count = 0
        self._batches: deque[tuple[int, int]] = deque()

    @property
    def next_due(self) -> float:
        return self._batches[0][0] if self._batches else inf

    def add(self, count: int, *, due: int) -> None:
        if count:
            self._batches.append((due, count))
            self.count += count

    def take_due(self, second: int) -> int:
        taken = 0
        while self._batches and self._batches[0][0] <= second:
            taken += self._batches.popleft()[1]
        self.count -= taken
        return taken

    def take_newest(self, most: int) -> int:
        taken = 0
        while self._batches and taken < most:
            due, count = self._batches.pop()
            if count > most - taken:
                self._batches.append((due, count - (most - taken)))
            taken = min(most, taken + count)
        self.count -= taken
        return taken


class Pods:
    """Pods take the start-up time to become ready, and go at once: first those that are not ready, then the newest."""

    def __init__(self, troubles: Troubles, startup: int) -> None:
        self.ready = 0
        self.surge = 0
        """New pods that a rollout has started beside the count."""
        self.starts = 0
        self.became_ready = 0
        """How many pods have, since the start."""
        self._troubles, self._startup = troubles, startup
        self._starting, self._cold = _Batches(), _Batches()
        self._crashed = 0
        self._speed = self._old_speed = 1.0
        self._old = 0
        """Ready pods that a rollout has yet to replace."""
        self._surge_ready_at = inf
        self._changes = deque(sorted(troubles.capacity_changes, key=lambda change: change.at))
        self._crashes = deque(sorted(troubles.crashes, key=lambda crash: crash.start))
        self._crash_loop: Spell | None = None
        self._lost_scrapes: Spell | None = None
        spells = (*troubles.crashes, *troubles.lost_scrapes)
        edges = {second for spell in spells for second in (spell.start, spell.end)}
        self._scripted = deque(sorted(edges | {change.at for change in self._changes}))

    @property
    def count(self) -> int:
        """Ready or not, without a rollout's surge."""
        return self.ready + self._starting.count + self._crashed

    @property
    def power(self) -> float:
        """What the ready pods can serve together, in replicas as they were at the start."""
        new: float = self.ready - self._old
        if warm_up := self._troubles.warm_up:
            new -= self._cold.count * (1 - warm_up.factor)
        return self._old * self._old_speed + new * self._speed

    @property
    def rollout(self) -> int | None:
        """While one is under way, the pods that it has yet to replace."""
        return self._old or None

    @property
    def next_change(self) -> float:
        scripted = self._scripted[0] if self._scripted else inf
        return min(scripted, self._starting.next_due, self._cold.next_due, self._surge_ready_at)

    @property
    def scraped(self) -> int:
        """The ready pods that Prometheus can reach."""
        return self.ready - self._lost_scrapes.pods_of(self.ready) if self._lost_scrapes else self.ready

    def add(self, second: int, count: int) -> None:
        self._starting.add(count, due=second + self._startup)
        self.starts += count
        self.advance(second)

    def keep_at_most(self, count: int) -> None:
        if self.count > count:
            self._starting.take_newest(self.count - count)
            self._crashed = max(0, min(self._crashed, count - self.ready))
            self._lose_ready(max(0, self.ready - count))

    def advance(self, second: int) -> None:
        while self._scripted and self._scripted[0] <= second:
            self._scripted.popleft()
            self._crash_loop = spell_at(self._troubles.crashes, second)
            self._lost_scrapes = spell_at(self._troubles.lost_scrapes, second)
        while self._crashes and self._crashes[0].start <= second:
            crashing = self._crashes.popleft().pods_of(self.ready)
            self._lose_ready(crashing)
            self._crashed += crashing
        while self._changes and self._changes[0].at <= second:
            self._change(self._changes.popleft())
        if self._crash_loop:
            self._crashed += self._starting.take_due(second)
            self.surge, self._surge_ready_at = 0, inf
        else:
            self._starting.add(self._crashed, due=second + self._startup)
            self._crashed = 0
            started = self._starting.take_due(second)
            self.ready += started
            self._welcome(second, started)
            self._roll(second)
        self._cold.take_due(second)

    def _change(self, change: CapacityChange) -> None:
        self._old_speed = self.power / self.ready if self.ready else 1.0
        self._speed, self._old = change.factor, self.ready if change.rollout else 0
        self.surge, self._surge_ready_at = 0, inf
        if change.rollout:
            self._cold.take_newest(self.ready)

    def _roll(self, second: int) -> None:
        if self._surge_ready_at <= second:
            self._old -= self.surge
            self._welcome(second, self.surge)
            self.surge, self._surge_ready_at = 0, inf
        if self._old and not self.surge:
            self.surge = min(self._old, ceil(self.count * _SURGE))
            self._surge_ready_at = second + max(self._startup, 1)
            self.starts += self.surge

    def _welcome(self, second: int, count: int) -> None:
        self.became_ready += count
        if warm_up := self._troubles.warm_up:
            self._cold.add(count, due=second + warm_up.seconds)

    def _lose_ready(self, count: int) -> None:
        old = min(count, self._old)
        self.ready -= count
        self._old -= old
        self.surge = min(self.surge, self._old)
        self._cold.take_newest(count - old)
