import pytest

from seawall.prometheus.answers import PrometheusError, Series
from seawall.prometheus.polling.splitting import split_answer
from seawall.promql.merging import Merge, template_of


def test_queries_that_differ_in_values_share_a_template():
    first, first_values = template_of('sum(rate(x{app="a.b", ns="1", code=~"5.."}[1500ms]))')
    second, second_values = template_of("sum( rate(x{ns='1',code=~\"5..\",app='c'}[1500ms]) ) # c")
    assert first == second
    merged = Merge(first, [first_values, second_values]).query
    assert (
        merged.replace(" ", "") == r'sumby(app,ns,seawall_prefix_0)(rate(x{app=~"a\\.b|c",ns="1",code=~"5.."}[1500ms]))'
    )


@pytest.mark.parametrize(
    "query",
    [
        "sum(x)",
        'sum(x{app=""})',
        'sum(x{app=~"a|b"})',
        'sum(x{app=~"a.*|b"})',
        'sum(x{app=~"a?b"})',
        'sum(x{app=~"a(?i)b"})',
        'sum(x{app=~".*a"})',
        'sum(timestamp(x{app=~"a.*"}))',
        'sum(rate(x{app=~"a.*"}[1m] offset 1m))',
        'sum(x{quantile="1"})',
        'sum(x{app="a"}) / sum(y)',
        'sum(x{app="a"}) / sum(y{app="b"})',
        'sum(x{app="a"}) / sum by (app) (y{app="a"})',
        'sum(x{app="a"}) / scalar(y{app="a"})',
        'absent(x{app="a"})',
        'topk(1, x{app="a"})',
        'label_replace(x{app="a"}, "app", "b", "", "")',
        'vector(0) or x{app="a"}',
        'x{app="a"} * on (pod) group_left (app) y{app="a"}',
        "sum(x{",
    ],
)
def test_what_is_not_provably_the_same_stays_single(query):
    assert template_of(query)[0].keys == ()


def test_selectors_that_look_into_the_past_are_not_current():
    template, _ = template_of("a + rate(b[1m] offset 5m) + max_over_time((c + d)[5m:] @ 100) + e offset 1m + f")
    assert [selector.text for selector in template.selectors] == ["a", "f"]


def test_a_server_that_lower_cases_labels_does_not_make_a_member_look_idle():
    template, _ = template_of('sum(x{app="Web"}) or vector(0)')
    with pytest.raises(PrometheusError, match="not asked for"):
        split_answer(Merge(template, [("Web",), ("api",)]), [Series({"app": "web"}, 900)])
