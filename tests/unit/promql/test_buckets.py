import pytest

from seawall.promql.buckets import for_any_version


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('x{le="1"}', r'x{le=~"1|1\\.0"}'),
        ('x{a="b",quantile!="1.0"}', r'x{a="b",quantile!~"1\\.0|1"}'),
        ('x{le="1000000"}', r'x{le=~"1000000|1000000\\.0|1e\\+06"}'),
        ('x{le="0.50"}', r'x{le=~"0\\.50|0\\.5"}'),
        ('x{le=~"0.5|2"}', r'x{le=~"0.5|2|2\\.0"}'),
    ],
)
def test_a_bound_matches_in_every_spelling(written, sent):
    assert for_any_version(written) == sent


@pytest.mark.parametrize("query", ['sum(x{le="0.5"})', 'x{le="+Inf"}', 'x{role="1"}', """x{a='le="1"'}""", 'x{le="1"'])
def test_anything_else_is_sent_as_written(query):
    assert for_any_version(query) == query
