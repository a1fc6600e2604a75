from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

START = datetime(2024, 5, 20, 23, 59, tzinfo=UTC)
MOMENTS = [START + timedelta(minutes=minute) for minute in range(3)]
INDIA = timezone(timedelta(hours=5, minutes=30))
SPELLINGS = {
    "iso": lambda moment: moment.isoformat(),
    "offset": lambda moment: moment.astimezone(INDIA).isoformat(),
    "go": lambda moment: f"{moment.astimezone(INDIA):%F %T %z} IST",
    "epoch": lambda moment: f"{moment.timestamp():.0f}",
    "epoch ms": lambda moment: f"{moment.timestamp():.0f}000",
    "epoch ns": lambda moment: f"{moment.timestamp():.0f}000000000",
    "spreadsheet days": lambda moment: f"{moment.timestamp() / 86400 + 25569:.7f}",
} | {
    form: lambda moment, form=form: moment.strftime(form)
    for form in (
        "%FT%T.000Z",
        "%Y%m%dT%H%M%SZ",
        "%Y/%m/%d %T",
        "%d/%m/%Y %H:%M",
        "%d.%m.%y %T",
        "%m/%d/%Y %I:%M:%S %p",
        "%b %d, %Y, %I:%M %p",
        "%d-%b-%Y %T",
        "%a, %d %b %Y %T GMT",
    )
}


def rows(*times):
    return ["time;load", *(f"{time};{load}" for load, time in enumerate(times))]


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_moments(read, spell):
    trace = read(*rows(*map(spell, MOMENTS)))
    assert (trace.start, trace.seconds) == (START.timestamp(), [0, 60, 120])


@pytest.mark.parametrize("text", ["0,5\n60,6", "load,seconds\n5,0\n6,60", "minute,load\n0,5\n1,6", "23:59,5\n00:00,6"])
def test_times_need_no_date(read, text):
    assert list(read(text).spans()) == [(0, 60, 5), (60, 120, 6)]


def test_an_ambiguous_date_is_not_guessed(read, refusal):
    lines = rows("01/02/2024 10:00", "01/02/2024 10:01")
    assert refusal(*lines) == (
        ":2: the date in '01/02/2024 10:00' is ambiguous; give --date-order day-first or --date-order month-first"
    )
    assert read(*lines, date_order="day-first").start == datetime(2024, 2, 1, 10, tzinfo=UTC).timestamp()
    assert read(*lines, date_order="month-first").start == datetime(2024, 1, 2, 10, tzinfo=UTC).timestamp()


def test_days_that_follow_on_settle_the_order_with_a_note(read):
    trace = read(*rows("01/02/2024 23:58", "01/02/2024 23:59", "02/02/2024 00:00"))
    assert trace.seconds == [0, 60, 120]
    assert "read day-first" in trace.notes[1]


def test_a_date_against_the_order_is_refused(refusal):
    assert ":3: '05/21/2024 10:00' cannot be day-first" in refusal(*rows("20/05/2024 10:00", "05/21/2024 10:00"))


@pytest.mark.parametrize("day", [datetime(2024, 10, 27, tzinfo=UTC), datetime(2024, 3, 31, tzinfo=UTC)])
@pytest.mark.parametrize("direction", [1, -1])
def test_local_times_run_evenly_through_a_change_of_the_clocks(read, day, direction):
    moments = [(day + timedelta(minutes=20 * step)).astimezone(ZoneInfo("Europe/Berlin")) for step in range(9)]
    lines = [f"{moment:%F %T},{load}" for load, moment in enumerate(moments)]
    trace = read(*lines[::direction], time_zone="Europe/Berlin")
    assert (trace.start, trace.duration, trace.values) == (day.timestamp(), 3 * 3600, list(range(9)))


def test_a_repeated_hour_asks_for_the_time_zone(refusal):
    message = refusal(*rows(*(f"2024-10-27 02:{minute}:00" for minute in ("00", "30", "00", "30"))))
    assert message.startswith(":4: '2024-10-27 02:00:00' comes twice, with 0 and 2")
    assert "--time-zone" in message


def test_rows_that_lost_their_seconds_are_spread_over_the_minute(read):
    trace = read(*rows(*(f"20/05/2024 09:0{minute}" for minute in "0011112222")))
    assert (trace.start % 60, trace.seconds) == (30, list(range(0, 150, 15)))


def test_zone_names_and_bad_options_get_a_message(refusal):
    lines = rows("2024-05-20 09:00:00 CST", "2024-05-20 09:01:00 CST")
    assert "give --time-zone" in refusal(*lines)
    assert refusal(*lines, time_zone="Mars").startswith("--time-zone: 'Mars' is not a time zone")
    assert refusal(*lines, date_order="dmy") == "--date-order: 'dmy' is not day-first or month-first"


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        (["at,load", "0s,1", "5m,2", "1h30m,3"], [0, 300, 5400]),
        (["at,load", "0,1", "90s,2"], [0, 90]),
        (["day,load", "0,1", "1,2"], [0, 86400]),
        (["minute,load", "1716195600,1", "1716195660,2"], [0, 60]),
        (["offset,timeouts", "0,1", "60,2"], [0, 60]),
        (["0 1", "60   2"], [0, 60]),
    ],
)
def test_elapsed_time_is_read_in_its_unit(read, lines, seconds):
    assert read(*lines).seconds == seconds


def test_load_is_never_taken_for_the_time_because_that_cannot_be_read(refusal):
    assert "no rows with a time" in refusal("Time,web,db", "Monday,1,5", "Tuesday,2,6")


def test_a_repeated_time_gets_advice_that_fits_it(refusal):
    assert "A spreadsheet has rounded" in refusal("1.71568E+12,1", "1.71568E+12,2")
    assert refusal("0,1", "600,1", "600,2").count("its value holds until the next")


@pytest.mark.parametrize("year", ["0001", "9999"])
def test_a_placeholder_for_a_date_is_refused(refusal, year):
    assert refusal(f"{year}-12-30,1", f"{year}-12-31,2") == f":1: '{year}-12-30' is out of range for a time"
