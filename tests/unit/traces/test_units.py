"""What a row stands for: a rate, a total over a period, or one request."""

import pytest

EPOCH = 1_700_000_000
MINUTES = ["2026/03/02 09:00:00,6000", "2026/03/02 09:05:00,9000", "2026/03/02 09:10:00,3000"]


def test_the_unit_that_was_assumed_is_always_shown(read):
    trace = read("Time,hits", *MINUTES)
    assert trace.values == [6000, 9000, 3000]
    assert "a rate per second" in trace.notes[0]
    assert "--total-per" in trace.notes[0]


@pytest.mark.parametrize(
    "header",
    [
        ["Id,m1", "Full label,AWS/ApplicationELB RequestCount LoadBalancer:app/a Sum 300", "Label,RequestCount"],
        ["Time,requests per 5 min"],
        ["Time,hits/5m"],
        ['Time,"sum by (app) (increase(hits_total{app=""a""}[5m]))"'],
    ],
)
def test_a_total_whose_period_is_in_the_header_is_converted(read, header):
    trace = read(*header, *MINUTES)
    assert trace.values == [20, 30, 10]
    assert "is per 5m, and was converted to per second" in trace.notes[0]


@pytest.mark.parametrize(
    "header",
    [
        ["Full label,AWS/SQS Depth Average 300", "Label,Depth"],
        ["Time,GET /stats/day"],
        ["Time,sum(rate(hits_total[5m]))"],
        ["Time,sum(increase(hits_total[5m])) / 300"],
    ],
)
def test_a_period_alone_does_not_make_a_total(read, header):
    assert read(*header, *MINUTES).values == [6000, 9000, 3000]


@pytest.mark.parametrize(("option", "first"), [("5m", 20), ("row", 20), ("1m", 100), ("1s", 6000)])
def test_the_option_says_what_other_totals_are_over_and_wins_over_the_header(read, option, first):
    assert read("Time,hits per hour", *MINUTES, total_per=option).values[0] == first


@pytest.mark.parametrize("option", ["300", "0s", ""])
def test_a_period_that_cannot_be_read_is_refused(refusal, option):
    assert "--total-per: " in refusal(*MINUTES, total_per=option)


def test_k6_rows_are_counted_over_all_urls_and_a_quiet_second_is_no_gap(read):
    rows = [
        f"{metric},{EPOCH + second},{value},GET,/item/{number},200"
        for second, count in ((0, 30), (1, 10), (4, 20))
        for number in range(count)
        for metric, value in (("http_reqs", "1.000000"), ("http_req_duration", 12.5 + number))
    ]
    trace = read("metric_name,timestamp,metric_value,method,url,status", *rows, column="http_reqs")
    assert [trace.at(second) for second in range(6)] == [30, 10, 0, 0, 20, None]


def test_rows_that_count_one_are_requests_unless_they_keep_an_exports_pace(read):
    assert read(*(f"{EPOCH + tenth / 10},1" for tenth in range(30))).values == [10, 10, 10]
    assert set(read(*(f"{EPOCH + 15 * row},1" for row in range(30))).values) == {1}


def test_any_log_of_requests_can_be_counted(read, refusal):
    rows = ["timeStamp,elapsed,label", *(f"{(EPOCH + 5 * (n // 4)) * 1000},{40 + n},page" for n in range(12))]
    assert "give --column rows" in refusal(*rows)
    assert read(*rows, column="rows").values == [4, 0, 4, 0, 4]


def test_samples_within_a_second_give_their_mean(read):
    rows = [f"web;2026-03-02T09:00:0{n // 5}+02:00;{400 + n}" for n in range(15)]
    assert read("Series;Time;Value", *rows).values == [402, 407, 412]


def test_a_time_with_an_offset_that_comes_twice_gets_no_advice_on_time_zones(refusal):
    assert "--time-zone" not in refusal("2026-03-02T09:00:00Z,1", "2026-03-02T09:00:00Z,2", "2026-03-02T09:01:00Z,3")


def test_times_that_are_rounded_to_seconds_may_skip_one_but_not_more(read):
    seconds = [round(1.2 * row) for row in range(50)]
    assert None not in read(*(f"{EPOCH + second},7" for second in seconds)).values
    assert read(*(f"{EPOCH + second},7" for second in seconds if not 20 < second < 25)).at(23) is None


@pytest.mark.parametrize("header", [[], ["Time,hits"]])
@pytest.mark.parametrize(
    "rows", [["2O26-O3-O2 09:00,5", "2026-03-02 09:01,6", "2026-03-02 09:02,7"], ["O,5", "60,6", "120,7"]]
)
def test_a_mistyped_first_row_is_not_taken_for_a_header(refusal, header, rows):
    assert refusal(*header, *rows).startswith(f":{len(header) + 1}: '{rows[0][:-2]}' is not a time")


def test_headings_may_be_numbers(read):
    assert read("Zeit,200,500", "0,5,1", "60,6,1", column="200").values == [5, 6]
