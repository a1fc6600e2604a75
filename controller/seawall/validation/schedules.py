"""Schedules whose floor would hold for ever."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile

from cronsim import CronSim

from seawall.api.schedules import Schedule

_DAY = 86_400
# Any 4 years hold a leap day, and each day of a month on several weekdays.
_DAYS_COMPARED = 1461
_ORIGIN = datetime(2024, 1, 1, tzinfo=UTC)
_ADVICE = "so the floor never lifts. For a floor that always holds, use spec.minReplicas"


def never_lifts(schedule: Schedule) -> str:
    """Why the floor would never lift; empty if it does."""
    if schedule.end:
        if _times(schedule.end) <= _times(schedule.start) and _days(schedule.end) <= _days(schedule.start):
            return f"the schedule starts again each time that it ends, {_ADVICE}"
    elif schedule.duration and _lasts_until_the_next(schedule.start, schedule.duration):
        return f"the schedule always starts again before this is over, {_ADVICE}"
    return ""


def _lasts_until_the_next(cron: str, duration: float) -> bool:
    times = sorted(_times(cron))
    overnight = times[0] - times[-1]
    if any(after - before > duration for before, after in pairwise([*times, times[0] + _DAY])):
        return False
    gaps = [after - before + overnight for before, after in pairwise(sorted(_days(cron)))]
    return bool(gaps) and max(gaps) <= duration


def _times(cron: str) -> set[float]:
    """The seconds after midnight at which it fires, on the days that it does."""
    return _firings(f"{' '.join(cron.split()[:2])} * * *", days=1)


def _days(cron: str) -> set[float]:
    return _firings(f"0 0 {' '.join(cron.split()[2:])}", days=_DAYS_COMPARED)


def _firings(cron: str, *, days: int) -> set[float]:
    seconds = ((firing - _ORIGIN).total_seconds() for firing in CronSim(cron, _ORIGIN - timedelta(seconds=1)))
    return set(takewhile(lambda second: second < days * _DAY, seconds))
