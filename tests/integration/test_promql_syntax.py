"""The offline check against the real Prometheus's parser."""

import random
import re

import pytest

from seawall.promql.syntax import check
from tests.rig.process import local_session

VALID = [
    'sum(rate(http_requests_total{app="a",code=~"5.."}[30s])) by (pod,)',
    "SUM WITHOUT (a) (x) / IGNORING (b) GROUP_LEFT (c) y OFFSET 5m",
    r"x{a=~`\d+\.\pL`, b='it\'s', c=" r'"\x41\101\u00e9\U0001F30A"}',
    r'x{a=~"\\Qa+\\E|[[:alpha:]]{,3}|(?P<n>a)|(?i)b|a{|]"}',
    'x{a=~"a|", b!~"()", c=~"a*?b+?c??", d=~"^$|^*"}',
    "x[1500ms] offset -1h30m",
    "max_over_time(rate(x[1m])[1h:] @ end())",
    "rate(x[1y2w3d4h5m6s7ms] @ 1.6e9 offset 1s)",
    "sum(x) # a comment with 'quotes\n + 1",
    "0x1F + 1e-3 + .5 + 5. + Inf - nan + 017",
    "sum + count{a='b'} / offset - by * and",
    ":a:b: > bool 1 unless on () y",
    '{__name__=~"a.*"} or {job="a"}',
    "clamp(x, 0.5, 0.5) atan2 -+-y ^ 2",
    'label_replace(topk(3, x), "a", "$1", "b", "(.*)")',
    'label_join(x, "a", ",", "b", "c") * on (sum, bool) group_right y',
    'count_values("v", round(x, 5)) and hour() < day_of_week(vector(time()))',
    "histogram_quantile(0.9, sum by (le) (x)) % scalar(quantile(0.5, y))",
    "clamp(x, 0, 1) == absent_over_time(y[5m]) != predict_linear(z[1h], 60)",
    "((x))[5m:1s] offset 1m",
    "x{}",
    "x {a = 'b' , }",
    '"text"',
]
INVALID = ["sum(x", "rate(x)", "x{a=b}", "x[5]m", "sum(x) by pod", "rat(x[1m])", "x y", 'x{a=~"("}', "{}", r'x{a="\d"}']
PIECE = re.compile(r"""[\w.:]+|"[^"]*"|\s+|.""", re.DOTALL)


@pytest.fixture
def accepts(prometheus):
    session = local_session()

    def accepts(query):
        # This endpoint parses a query without running it.
        url = f"{prometheus.url}/api/v1/query_exemplars"
        return session.post(url, data={"query": query, "start": 0, "end": 1}, timeout=30).status_code != 400

    return accepts


def test_the_check_and_prometheus_agree_on_known_queries(accepts):
    assert [(query, check(query)) for query in VALID if check(query) or not accepts(query)] == []
    assert [query for query in INVALID if not check(query) or accepts(query)] == []
    assert check("holt_winters(x[5m], 0.5, 0.5)") is None  # Only version 2 has it.


def mutations(seed, count):
    rng = random.Random(seed)
    pieces = [piece for query in VALID for piece in PIECE.findall(query)]
    for _ in range(count):
        parts = PIECE.findall(rng.choice(VALID))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(parts) + 1)
            parts[at : at + rng.randint(0, 2)] = rng.sample(pieces, rng.randint(0, 2))
        yield "".join(parts)


def test_no_mutated_query_that_prometheus_accepts_is_refused(accepts):
    refused = {query: problem for query in mutations(1, 3000) if (problem := check(query))}
    assert len(refused) > 1000
    assert {query: problem for query, problem in refused.items() if accepts(query)} == {}
