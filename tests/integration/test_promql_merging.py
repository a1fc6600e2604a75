"""Merged queries against single ones, on the real Prometheus."""

import itertools
import random
from collections import defaultdict

import pytest

from seawall.prometheus.answers import Series
from seawall.prometheus.polling.splitting import split_answer
from seawall.promql.buckets import for_any_version
from seawall.promql.merging import Merge, template_of
from seawall.promql.syntax import quote
from tests.rig.process import local_session
from tests.rig.waiting import wait_for

APPS = [
    *("web", "web2", "WEB", "we", "w.b", "w.*", ".*", ".+", "web|web2", "|", "(?i)web", "^web$", "[a-z]+", "a{2}"),
    *("aa", "back\\slash", "end\\", "\\Qweb\\E", "\\d", 'quo"te', "it's", "`", "two\nlines", "web\n", "\t", " web"),
    *("web-1", "web-admin-1", "web-admin-", "w.b-1", "wxb-1", "web-\n"),
    *("# note", "a,b", "} or up{", "{it}", "$1", "a-b/c:d", "naïve", "日本", "🌊", "\u2028"),
]
TEAMS = ["shop", "s.op"]
MEMBERS = [*itertools.product(APPS, TEAMS), ("nobody", "shop")]
PREFIXES = ["web", "web-", "web-admin-", "we", "w", "WEB", "w\\.b", "w[.]", "a", "a-b/c:", "nobody"]
TAILS = [".*", ".+", "", "[a-z0-9]+", "(-admin)?-\\d{1,3}", "?.*", "(?:b|2)*$"]
LABELS = ["app", "team", "pod", "code"]


@pytest.fixture(scope="module")
def ask(shared_prometheus, shared_exporter):
    """Evaluates every query at one moment, and gives None for an error."""
    shared_prometheus.start()
    rng = random.Random(1)
    for app, team, pod, code in itertools.product(APPS, TEAMS, "ab", (200, 500)):
        labels = {"app": app, "team": team, "pod": pod, "code": code}
        if rng.random() < 0.8:
            shared_exporter.gauge("merge_level", rng.choice([0, float("nan"), *range(1, 40)]), **labels)
        if rng.random() < 0.8:
            shared_exporter.counter("merge_calls_total", rng.randint(0, 50), **labels)
        if code == 200:
            for bound, share in (("1", rng.random()), ("2", 1), ("+Inf", 1)):
                shared_exporter.counter("merge_bucket", 10 * share, le=bound, **labels)
    wait_for(lambda: (shared_prometheus.value("min(count_over_time(merge_bucket[1m]))") or 0) >= 6)
    moment, session = shared_prometheus.value("vector(time())") - 2, local_session()

    def ask(query):
        url = f"{shared_prometheus.url}/api/v1/query"
        answer = session.post(url, data={"query": query, "time": moment, "latency_offset": "1ms"}, timeout=30).json()
        assert answer.get("errorType") != "bad_data", f"{query}: {answer['error']}"
        if answer["status"] == "success":
            return [Series(item["metric"], float(item["value"][1])) for item in answer["data"]["result"]]
        return None

    yield ask
    shared_exporter.remove()


def comparable(series):
    return sorted((sorted(labels.items()), f"{value + 0:.7g}") for labels, value in series)


def compare(ask, form, members, tail=None):
    """Returns how many members had a merged answer that was not empty, having checked every one.

    With a `tail`, each app is the start of a regular expression.
    """
    groups = defaultdict(dict)
    for app, team in members:
        matcher = f"app={quote(app)}" if tail is None else f"app=~{quote(app + tail)}"
        query = form.replace("TEAM", f"team={quote(team)}").replace("APP", matcher)
        template, values = template_of(query)
        groups[template][values] = query
    compared = 0
    for template, queries in groups.items():
        # A merged query that fails is cut up by the poller, so only a wrong answer would be a fault.
        if template.keys and (merged := ask((merge := Merge(template, queries)).query)) is not None:
            for values, series in split_answer(merge, merged).items():
                single = ask(queries[values])
                assert single is not None, queries[values]
                assert comparable(series) == comparable(single), (queries[values], merge.query)
                compared += bool(series) and len(queries) > 1
    return compared


def generate(rng, depth):
    def labels():
        return ", ".join(rng.sample(LABELS, rng.randint(0, 3)))

    def inner():
        return generate(rng, depth - 1)

    if depth == 0:
        matchers = rng.choice(["APP,TEAM"] * 6 + ["TEAM, APP,", "APP", 'APP,TEAM,code=~"5.."', 'pod="a",APP,TEAM'])
        leaves = [
            "merge_level{%s}",
            "rate(merge_calls_total{%s}[1m])",
            "max_over_time(merge_level{%s}[2500ms] offset 1s)",
        ]
        return rng.choice(leaves) % matchers
    aggregation = rng.choice(["sum", "SUM", "max", "min", "avg", "count", "group"])
    grouping = rng.choice(["", f"by ({labels()})", f"without ({labels()})"])
    matching = rng.choice(["", f"on ({labels()})", f"ignoring ({labels()})"])
    side = rng.choice(["", "", "group_left ()", "group_right ()", "group_left (pod)", "group_left (team)"])
    side = side if matching and not any(label in side and label in matching for label in LABELS) else ""
    forms = [
        lambda: f"{aggregation} {grouping} ({inner()})",
        lambda: f"{aggregation}({inner()}) {grouping}",
        lambda: f"quantile {grouping} (0.5, {inner()})",
        lambda: f"({inner()}) {rng.choice(['+', '/', '*', '>', '<= bool'])} {matching} {side} ({inner()})",
        lambda: f"({inner()}) {rng.choice(['and', 'or', 'unless'])} {matching} ({inner()})",
        lambda: "(sum {0} ({1})) / {2} {3} (max {0} ({4}))".format(grouping, inner(), matching, side, inner()),  # noqa: UP032
        lambda: rng.choice(["({}) * 2", "1 - ({})", "({}) > 10", "-({})", "clamp_min({}, 3)", "ceil({})"]).format(
            inner()
        ),
        lambda: f"max_over_time(({inner()})[3s:1s])",
        lambda: f"{inner()} or vector(7)",
        lambda: rng.choice(["absent({})", "topk(1, {})", "vector(scalar({}))", "({}) or on () vector(1)"]).format(
            inner()
        ),
    ]
    return rng.choice(forms)()


def test_generated_queries_give_the_same_answers_merged(ask):
    rng = random.Random(2)
    compared = sum(compare(ask, generate(rng, rng.randint(1, 3)), rng.sample(MEMBERS, 4)) for _ in range(700))
    assert compared > 700


def test_generated_queries_with_regular_expressions_give_the_same_answers_merged(ask):
    rng, members = random.Random(3), list(itertools.product(PREFIXES, TEAMS))
    forms = (generate(rng, rng.randint(0, 3)).replace(" offset 1s", "") for _ in range(300))
    assert sum(compare(ask, form, rng.sample(members, 5), rng.choice(TAILS)) for form in forms) > 300


@pytest.mark.parametrize("matcher", ['le="1"', 'le="1.0"', 'le=~"1|7"', 'le!="2.0",le!="+Inf"'])
def test_a_bucket_is_found_however_its_bound_is_spelt(ask, matcher):
    assert ask(for_any_version(f"count(merge_bucket{{{matcher}}})")) == ask("count(merge_bucket) / 3")


@pytest.mark.parametrize(
    "form",
    [
        "merge_level{APP,TEAM}",
        "sum(rate(merge_calls_total{APP,TEAM}[1m]))  # requests",
        'sum(rate(merge_calls_total{APP,TEAM,code="500"}[1m])) / sum(rate(merge_calls_total{APP,TEAM}[1m]))',
        "histogram_quantile(0.9, sum by (le) (rate(merge_bucket{APP,TEAM}[1m])))",
        'sum({__name__="merge_level",APP,TEAM}) or vector(0)',
        r"count(merge_level{APP,TEAM,code=~`\d+`,app!='\'x'})",
    ],
)
def test_usual_queries_merge_whatever_their_label_values(ask, form):
    assert compare(ask, form, MEMBERS) > 60
    # Prometheus looks a short list up in another way, and one value must not select another that resembles it.
    assert sum(compare(ask, form, [(app, "shop"), ("nobody", "shop")]) for app in APPS) > 30
