"""Floors for known events, on the wall clock."""

from collections.abc import Sequence
from datetime import datetime
from math import floor, inf
from zoneinfo import ZoneInfo

from cronsim import CronSim

from seawall.api.schedules import Schedule
from seawall.decision.outcome import Cause, Choice
from seawall.decision.phrase import Phrase

_LEAD_UNOBSERVED = 300.0


def _fires(cron: str, zone: str, wall: float, *, reverse: bool = False) -> float:
    """The first firing after `wall`, or in reverse the last one up to it."""
    # The search starts outside any hour that daylight saving repeats, in which local times are not in order.
    origin = datetime.fromtimestamp(floor(wall) + (7200 if reverse else -7200), ZoneInfo(zone))
    firings = (firing.timestamp() for firing in CronSim(cron, origin, reverse=reverse))
    return next((firing for firing in firings if (firing <= wall) == reverse), -inf if reverse else inf)


def _end(schedule: Schedule, start: float) -> float:
    if schedule.end is None or abs(start) == inf:
        return start + (schedule.duration or 0.0)
    return _fires(schedule.end, schedule.time_zone, start)


def occurrence(schedule: Schedule, wall: float) -> tuple[float, float]:
    """The start and end of the occurrence that is under way, or else of the next."""
    start = _fires(schedule.start, schedule.time_zone, wall, reverse=True)
    if _end(schedule, start) <= wall:
        start = _fires(schedule.start, schedule.time_zone, wall)
    return start, _end(schedule, start)


class Timetable:
    """Which schedule's floor is in force."""

    def __init__(self, schedules: Sequence[Schedule]) -> None:
        self._schedules = sorted(schedules, key=lambda schedule: -schedule.min_replicas)
        self._occurrences: list[tuple[float, float]] = []
        self._valid_from, self._valid_until = inf, -inf
        self._lead = 0.0
        self._early = False
        self.next_change = inf
        """When, on the wall clock, the last answer of `in_force` may change."""

    def in_force(self, wall: float, startup: float | None) -> Choice | None:
        """The highest floor that holds now or is about to."""
        if not self._valid_from <= wall < self._valid_until:
            self._occurrences = [occurrence(schedule, wall) for schedule in self._schedules]
            self._valid_from, self._valid_until = wall, min(end for _, end in self._occurrences)
        # Many pods at once start more slowly than the few that were timed.
        lead = _LEAD_UNOBSERVED if startup is None else 1.5 * startup + 15
        # The pods started for an event are timed too, and a shorter lead must not call the event off again.
        self._lead = lead = max(lead, self._lead) if self._early else lead
        self.next_change, self._early = self._valid_until, False
        for schedule, (start, _) in zip(self._schedules, self._occurrences, strict=True):
            if start - lead <= wall:
                self._early = wall < start
                why = Phrase("schedule {} keeps at least {}", schedule.name, schedule.min_replicas)
                return Choice(schedule.min_replicas, Cause.SCHEDULE, why)
            self.next_change = min(self.next_change, start - lead)
        return None
