from datetime import datetime

import pytest

from seawall.api.schedules import Schedule
from seawall.decision.schedule import occurrence
from tests.unit.decision.timeline import Timeline, spec

SALE = {"name": "sale", "start": "30 8 * * *", "duration": "10m", "minReplicas": 20}


def test_a_floor_is_reached_early_by_the_observed_start_up_time_and_left_in_steps():
    t = Timeline(spec(schedules=[SALE]), 2, http=20)
    t.run()
    t.app.facts["ready"] = 2
    t.run(101, http=40)
    t.app.facts.clear()
    t.run(2400)
    assert t.app.writes[1:3] == [(1800 - 165, 20), (2400, 15)]


def test_a_floor_follows_a_jump_of_the_wall_clock_and_stays_within_the_maximum():
    t = Timeline(spec(schedules=[SALE], maxReplicas=12), 2)
    assert t.run(10) == 2
    t.fleet.wall_offset = 1800
    assert t.run() == 12


@pytest.mark.parametrize(
    ("start", "end", "now", "begins", "ends"),
    [
        ("0 8 * * *", "0 18 * * *", "2027-03-27T19:00+01:00", "2027-03-28T08:00+02:00", "2027-03-28T18:00+02:00"),
        ("0 22 * * *", "0 6 * * *", "2027-10-31T05:30+01:00", "2027-10-30T22:00+02:00", "2027-10-31T06:00+01:00"),
        ("30 2 * * *", "0 4 * * *", "2027-03-28T01:00+01:00", "2027-03-28T03:00+02:00", "2027-03-28T04:00+02:00"),
        ("30 2 * * *", "0 4 * * *", "2027-03-28T03:10+02:00", "2027-03-28T03:00+02:00", "2027-03-28T04:00+02:00"),
        ("30 2 * * *", "0 4 * * *", "2027-10-31T02:10+01:00", "2027-10-31T02:30+02:00", "2027-10-31T04:00+01:00"),
        ("30 2 * * *", "45 2 * * *", "2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00", "2027-11-01T02:45+01:00"),
        ("0 8 * * *", "0 18 * * *", "2027-01-04T08:00+01:00", "2027-01-04T08:00+01:00", "2027-01-04T18:00+01:00"),
    ],
)
def test_occurrences_follow_local_time_across_daylight_saving(start, end, now, begins, ends):
    schedule = Schedule(name="s", start=start, end=end, timeZone="Europe/Berlin", minReplicas=5)
    now, begins, ends = (datetime.fromisoformat(text).timestamp() for text in (now, begins, ends))
    assert occurrence(schedule, now) == (begins, ends)
