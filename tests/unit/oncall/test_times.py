import pytest

from seawall.errors import InputError
from seawall.oncall.history.times import Period, parse_time
from seawall.oncall.wording import epoch
from tests.unit.oncall.making import NOW


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("03:02", "2027-01-02T03:02Z"),
        ("3:02", "2027-01-02T03:02Z"),
        ("03:12", "2027-01-01T03:12Z"),
        ("03:02:40 UTC", "2027-01-02T03:02:40Z"),
        ("18:00-08:00", "2027-01-02T02:00Z"),
        (" 2026-12-30  1:00 utc", "2026-12-30T01:00Z"),
        ("2026-12-30T02:00+01:00", "2026-12-30T01:00Z"),
        ("2026-12-30", "2026-12-30T00:00Z"),
        ("1h10m ago", "2027-01-02T02:00Z"),
        ("now", "2027-01-02T03:10Z"),
    ],
)
def test_times_as_people_type_them(text, meant):
    assert parse_time(text, NOW, "--at") == epoch(meant)


@pytest.mark.parametrize("text", ["", "25:00", "yesterday", "01/02/2027", "2027-01-02 04:00", "999999d ago", "2h"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match=r"^--at: "):
        parse_time(text, NOW, "--at")


@pytest.mark.parametrize("since", ["1m", "90m", "1d", "7d", "30d", "400d"])
def test_a_chart_never_needs_more_points_than_one_query_gives(since):
    period = Period.ending(NOW + 7, since)
    assert len(period.chart_times) < 11_000
    assert period.start % period.step == period.end % period.step == 0
