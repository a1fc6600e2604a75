"""The same three rows, laid out as Grafana, Prometheus and spreadsheets save them."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seawall.errors import InputError
from seawall.simulation.traces.reading import MAX_BYTES, read_trace
from seawall.simulation.traces.series import MAX_ROWS

A, B, C = "2024-05-20 09:00:00", "2024-05-20 09:01:00", "2024-05-20 09:02:00"
START = 1716195600
PLAIN = f"{A},1.5\n{B},20\n{C},300"
SERIES = {"metric": {"job": "web"}, "values": [[START, "1.5"], [START + 60, "20"], [START + 120, "300"]]}
OTHER = {"metric": {"__name__": "up", "job": "db"}, "values": [[START, "1"], [START + 60, "0"]]}

LAYOUTS = {
    "no header": PLAIN,
    "grafana joined": f'\ufeff"Time","web"\r\n{A},1.5 req/s\r\n{B},20 req/s\r\n{C},300 req/s\r\n',
    "grafana for excel": f'\ufeffsep=;\n"Time";"web"\n"{A}";1.5\n"{B}";20\n"{C}";300',
    "series as rows": f"Series;Time;Value\nweb;{A};1.5\nweb;{B};20\nweb;{C};300",
    "times across": f"Time,{A},{B},{C}\nweb,1.5,20,300",
    "semicolons and decimal commas": f"Zeit;Last\n{A};1,5\n{B};20\n{C};300",
    "quoted decimal commas": f'time,load\n{A},"1,5"\n{B},20\n{C},300',
    "tabs": PLAIN.replace(",", "\t"),
    "old mac line ends": PLAIN.replace("\n", "\r"),
    "title rows": f"Checkout; last week\nExported,2024-06-01\nRows,3\n\ntime,load\nUTC,req/s\n{PLAIN}",
    "empty rows and a total": f"time,load,\n{A},1.5,\n\n  \n{B},20,\n,,\n{C},300,\nTotal,321.5,\n,,",
    "time last": f"load,remark,time\n1.5,,{A}\n20,deploy,{B}\n300,,{C}",
    "row numbers": f",time,load\n0,{A},1.5\n1,{B},20\n2,{C},300",
    "date and time apart": f"date,time,load\n{PLAIN.replace(' ', ',')}",
    "newest first": f"time,load\n{C},300\n{B},20\n{A},1.5",
    "overlapping exports": f"time,load\n{A},1.5\n{B},20\ntime,load\n{B},20\n{C},300",
    "prometheus response": json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [SERIES]}}),
    "prometheus result": json.dumps([SERIES], indent=2),
    "prometheus series": json.dumps(SERIES),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_trace(read, text):
    trace = read(text)
    assert trace.start == START
    assert list(trace.spans()) == [(0, 60, 1.5), (60, 120, 20), (120, 180, 300)]


JOINED = f"Time,web 2xx,web 5xx,db\n{A},1,2,3\n{B},4,5,6"


def test_several_series_need_a_choice_and_are_listed(refusal):
    assert refusal(JOINED).splitlines() == [
        ": there are 3 series; choose one with --column NAME or NUMBER:",
        "   1  web 2xx",
        "   2  web 5xx",
        "   3  db",
    ]


@pytest.mark.parametrize("column", ["web 5xx", "WEB_5XX", "5xx", "2"])
def test_a_series_is_chosen_by_name_part_or_number(read, column):
    assert read(JOINED, column=column).values == [2, 5]


def test_a_choice_that_fits_several_or_none_is_refused(refusal):
    assert refusal(JOINED, column="web").splitlines()[1:] == ["   1  web 2xx", "   2  web 5xx"]
    assert "there is no series 'cache'" in refusal(JOINED, column="cache")


def test_a_number_past_the_last_series_fits_only_a_whole_word(read, refusal):
    assert "there is no series '5'" in refusal(JOINED, column="5")
    assert read("Time,code=200,code=500", f"{A},1,2", f"{B},3,4", column="500").values == [2, 4]


def test_short_rows_under_a_wide_header_count_towards_the_limit(refusal):
    rows = (f"{second},1" for second in range(3000))
    assert "5,000,000 cells" in refusal("Time" + ",series" * 2000, *rows)


def test_series_in_rows_and_in_json_are_chosen_the_same_way(read, refusal):
    rows = f"Time,pod,Value\n{A},a,1\n{A},b,2\n{B},a,3\n{B},b,4"
    assert refusal(rows).endswith("1  a\n   2  b")
    assert read(rows, column="b").values == [2, 4]
    assert refusal(json.dumps([SERIES, OTHER])).endswith('1  {job="web"}\n   2  up{job="db"}')
    assert read(json.dumps([SERIES, OTHER]), column="job=db").values == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("time,load", "found no rows with a time and a value"),
        (f"time,load\n{A},1", "'load' has one value"),
        (f"time,load\n{A},null\n{B},null", "'load' has no values"),
        (f"time,load\n{A},1\n{B},1,5", f":3: '{B},1,5' has 3 cells, not 2"),
        (f"time,load\n{A},1\nsoon,2\n{C},3", ":3: 'soon' is not a time"),
        ('{"status": "error", "error": "bad query"}', "a failed query, not history: bad query"),
        ('{"data": {"result": []}}', "matched no series"),
        ('[{"metric": {}, "value": [1, "1"]}]', "history comes from /api/v1/query_range"),
        ('{"panels": []}', "expected an answer from Prometheus's query_range"),
        ('{\n"data": ', ":2: not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="nesting"),
        pytest.param("1,1\n" * (MAX_ROWS + 1), "more than 1,000,000 rows", id="rows"),
    ],
)
def test_what_is_not_history_gets_its_cause(refusal, text, message):
    assert message in refusal(text)


def test_files_that_cannot_be_read_get_their_cause(tmp_path):
    (tmp_path / "ansi.csv").write_bytes(f"Zeit,Größe\n{PLAIN}".encode("cp1252"))
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    for name, cause in {"ansi.csv": "not UTF-8", "huge.csv": "50 MiB", "absent.csv": "No such file"}.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_trace(tmp_path / name)


@settings(
    derandomize=True, max_examples=400, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.sampled_from(list(LAYOUTS.values())), st.data())
def test_a_damaged_file_is_a_sound_trace_or_a_message(read, text, data):
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text('0139,.;:-/ \n"eTZK\x00²', max_size=5))
    with suppress(InputError):
        trace = read(text[:start] + damage + text[start + data.draw(st.integers(0, 12)) :])
        assert all(begin < end and (value is None or value >= 0) for begin, end, value in trace.spans())
