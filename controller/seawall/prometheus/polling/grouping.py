"""Which feeds are asked for together.

New feeds start in a group of their own, so that a bad one cannot spoil a group that works. Groups that work
are joined, and a group that one member spoils is cut up until that member is alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from math import ceil, inf

from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.polling.groups import Group, Lane
from seawall.prometheus.polling.slowness import FAR_SLOWER, SLOW, TOO_SLOW
from seawall.promql.merging import Template

MAX_MEMBERS = 1000
_MAX_HEAVY_SECONDS = TOO_SLOW / 3
_MAX_SERIES = 10_000
_PIECES = 8
# A group may also fail as a whole, as by being too long for the server. It must not be put together again at once.
_SECONDS_APART = 60.0
# Long enough for policies that arrive together to be asked for together.
_GATHER_SECONDS = 0.05


class Grouping:
    """Not thread-safe. A group that is replaced is left with no feeds; each new one is passed to `schedule`."""

    def __init__(self, schedule: Callable[[Group], None]) -> None:
        self._schedule = schedule
        self.groups: set[Group] = set()
        self._group_of: dict[Feed, Group] = {}
        self._gathering: dict[Template, Group] = {}

    @property
    def feed_count(self) -> int:
        return len(self._group_of)

    def add(self, feed: Feed, now: float) -> None:
        group = self._gathering.get(feed.template)
        if group and 0 < len(group.feeds) < MAX_MEMBERS:
            group.feeds.append(feed)
            self._group_of[feed] = group
        elif feed.template.keys:
            self._gathering[feed.template] = self._form([feed], Lane.UNTRIED, now + _GATHER_SECONDS)
        else:
            self._form([feed], Lane.UNTRIED, now)

    def remove(self, feed: Feed) -> None:
        group = self._group_of.pop(feed)
        group.feeds = [other for other in group.feeds if other is not feed]
        if not group.feeds:
            self._dissolve(group)

    def close(self, group: Group) -> None:
        """Add no more feeds to this group, which is about to be polled."""
        if group.lane is Lane.UNTRIED and self._gathering.get(group.template) is group:
            del self._gathering[group.template]

    def cut_up(self, group: Group, now: float) -> None:
        feeds = self._dissolve(group)
        size = max(1, ceil(len(feeds) / _PIECES))
        for first in range(0, len(feeds), size):
            piece = self._form(feeds[first : first + size], Lane.UNTRIED, now)
            piece.cut_at, piece.heavy = now, group.heavy

    def tidy(self, now: float, busy: set[Group]) -> None:
        """Join the groups that work, and part feeds that are scraped often from those that are not."""
        alike: defaultdict[tuple[Template, int | None], list[Group]] = defaultdict(list)
        for group in self._joinable() - busy:
            by_pace: defaultdict[int | None, list[Feed]] = defaultdict(list)
            for feed in group.feeds:
                by_pace[feed.pace].append(feed)
            if len(by_pace) > 1:
                self._dissolve(group)
                for feeds in by_pace.values():
                    self._form(feeds, Lane.QUICK, group.due).heavy = group.heavy
            elif now >= group.cut_at + _SECONDS_APART:
                alike[group.template, next(iter(by_pace))].append(group)
        for groups in alike.values():
            for batch in _batches(groups):
                if len(batch) > 1:
                    feeds = [feed for group in batch for feed in self._dissolve(group)]
                    joined = self._form(feeds, Lane.QUICK, min(group.due for group in batch))
                    joined.heavy = any(group.heavy for group in batch)

    def _joinable(self) -> set[Group]:
        """Those that work, and are not far slower than their like. A delay that all share is paid only once."""
        groups = [group for group in self.groups if group.template.keys and group.took < inf]
        quickest: dict[Template, float] = {}
        for group in groups:
            quickest[group.template] = min(group.took, quickest.get(group.template, inf))
        return {group for group in groups if group.took <= max(SLOW, FAR_SLOWER * quickest[group.template])}

    def _form(self, feeds: list[Feed], lane: Lane, due: float) -> Group:
        group = Group(feeds, lane, due)
        self.groups.add(group)
        self._group_of |= dict.fromkeys(feeds, group)
        self._schedule(group)
        return group

    def _dissolve(self, group: Group) -> list[Feed]:
        self.close(group)
        self.groups.discard(group)
        feeds, group.feeds = group.feeds, []
        return feeds


def _batches(groups: list[Group]) -> Iterator[list[Group]]:
    batch: list[Group] = []
    members, seconds, series = 0, 0.0, 0
    for group in sorted(groups, key=lambda group: len(group.feeds)):
        cost = group.took if group.heavy else 0.0
        members, seconds, series = members + len(group.feeds), seconds + cost, series + group.series
        if members > MAX_MEMBERS or seconds > _MAX_HEAVY_SECONDS or series > _MAX_SERIES:
            yield batch
            batch, members, seconds, series = [], len(group.feeds), cost, group.series
        batch.append(group)
    yield batch
