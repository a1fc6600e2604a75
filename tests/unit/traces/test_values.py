import pytest


def rows(*cells, heading="load"):
    return [f"time;{heading}", *(f"{60 * minute};{cell}" for minute, cell in enumerate(cells))]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("6.19K req/s", 6190),
        ("6,19K req/s", 6190),
        ("1.2 Mil", 1.2e6),
        ("1.2B req/s", 1.2e9),
        ("512 B/s", 512),
        ("18.0 kb/s", 18_000),
        ("2 KiB/s", 2048),
        ("250 mreq/s", 0.25),
        ("7 mps", 7),
        ("7 rps", 7),
        ("7 orders/s", 7),
        ("120 req/min", 2),
        ("1.2K ops/m", 20),
        ("120 rpm", 2),
        ("7200/h", 2),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("0,125", 0.125),
        ("1.5E+03", 1500),
    ],
)
def test_numbers_are_read_with_their_units(read, cell, value):
    assert read(*rows(cell, cell)).values == pytest.approx([value, value])


def test_a_heading_can_say_per_minute(read):
    trace = read(*rows(60, 120, heading="requests_per_minute"))
    assert trace.values == [1, 2]
    assert trace.notes == ("'requests_per_minute' is per minute, and was converted to per second.",)


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_an_ambiguous_number_is_settled_by_its_neighbours_or_the_user(read, refusal, cell, point, comma):
    assert refusal(*rows(5, cell)).startswith(f":3: '{cell}' could have a decimal mark or a thousands separator; give")
    assert read(*rows(cell, "0.5")).values[0] == read(*rows(cell, 5), decimal_mark="point").values[0] == point
    assert read(*rows(cell, "0,5")).values[0] == read(*rows(cell, 5), decimal_mark="comma").values[0] == comma


@pytest.mark.parametrize("cell", ["about 7", "7 ms", "7%", "7oops", "7,5", "1e999", "1.2.3"])
def test_a_cell_that_is_no_load_is_refused_with_its_line(refusal, cell):
    assert refusal(*rows("1.5", cell, 3)).startswith(f":3: '{cell}' ")


@pytest.mark.parametrize("cell", ["", "null", "undefined", "NaN", "+Inf", "#N/A", "-1"])
def test_a_gap_is_missing_and_not_zero(read, cell):
    trace = read(*rows(5, cell, 0))
    assert [trace.at(second) for second in (-1, 59, 60, 119, 120, 179, 180)] == [None, 5, None, None, 0, 0, None]
    assert "no data for 1m of 3m" in trace.notes[-1]


def test_missing_rows_are_a_gap(read):
    trace = read("0,1", "60,2", "121,3", "180,4", "600,5", "660,4", "720,3")
    assert [trace.at(second) for second in (120, 239, 240, 599, 600)] == [2, 4, None, None, 5]


def test_steps_typed_by_hand_hold_until_the_next_with_a_note(read):
    trace = read("seconds,load", "0,100", "600,3200", "1200,100", "3000,100")
    assert list(trace.spans()) == [(0, 600, 100), (600, 1200, 3200), (1200, 3000, 100), (3000, 3600, 100)]
    assert trace.notes[1:] == ("Each row holds until the next, for up to 30m. An empty cell would mark a gap.",)


def test_steps_typed_as_pairs_of_rows_have_no_gaps(read):
    seconds = [start + offset for start in (0, 600, 900, 2000, 2500, 4000, 4100) for offset in (0, 1)]
    assert None not in read(*(f"{second},1" for second in seconds)).values


@pytest.mark.parametrize("seconds", [(0, 600, 660, 3600), (0, 300, 600, 900, 960, 1020, 1080, 1140, 1200)])
def test_rows_with_no_rhythm_or_a_coarser_one_hold_until_the_next(read, seconds):
    assert None not in read(*(f"{second},1" for second in seconds)).values


def test_missing_ends_are_left_out_with_a_note(read):
    trace = read(*rows("null", 1, 2, "null"))
    assert (trace.start, trace.values) == (60, [1, 2])
    assert "left out: 2 of them" in trace.notes[1]


def test_a_series_that_is_mostly_negative_is_refused(refusal):
    assert refusal(*rows(1, -2, -3)).startswith(":3: '-2' is negative")


def test_a_raw_counter_gets_a_warning_even_across_a_reset(read):
    assert "raw counter" in read(*rows(*range(900, 1000, 10), *range(0, 100, 10))).notes[1]
    assert read(*rows(*range(900, 1000, 10), *range(1000, 900, -10))).notes[1:] == ()
