import pytest
from hypothesis import given
from hypothesis import strategies as st

from seawall.promql.counters import raw_counter
from seawall.promql.syntax import check, longest_range, quote
from seawall.promql.tokens import unquote


@pytest.mark.parametrize(
    "query",
    ['sum by ("k8s.pod") ({"http.requests", "k8s.app"="a"})', "rate(x[60])", "rate(x[5m * 2])", "x offset (1m + 1s)"],
)
def test_what_only_prometheus_3_has_passes(query):
    assert check(query) is None


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("  ", "the query is empty"),
        ('x{a="b"', "unclosed {"),
        ("x{a=b}", 'expected label="value"'),
        ("rate(x[5min])", "5min is not a number or a duration"),
        ("rate(x[$__interval])", "$__interval is not a number or a duration"),
        (r'x{a=~"\d"}', "double the backslash"),
        ("(" * 100 + "x" + ")" * 100, "nested more than 64 deep"),
        ("x" + " + x" * 300, "more than 256 operators"),
    ],
)
def test_a_refusal_names_the_cause(query, cause):
    assert cause in check(query)


@given(st.text())
def test_quoted_text_stays_one_string(text):
    assert unquote(quote(text)) == text
    assert check(f"x{{a={quote(text)}}}") is None


def test_the_longest_range_is_found_outside_strings():
    assert longest_range('rate(x{a="[9h]"}[30s]) + max_over_time(y[1m30s:5s])') == 90
    assert longest_range("sum(x)") == 0


@pytest.mark.parametrize(
    ("query", "counter"),
    [
        ("sum(http_requests_total)", "http_requests_total"),
        ("sum(vllm:request_success_total)", "vllm:request_success_total"),
        ("sum(rate(http_requests_total[1m]))", None),
        ("(x_total - x_total offset 1m) / 60", None),
        ("max(aws_sqs_number_of_messages_sent_sum) / 60", None),
        ("job:http_requests:rate_sum", None),
    ],
)
def test_a_raw_counter_is_told_from_a_rate(query, counter):
    assert raw_counter(query) == counter
