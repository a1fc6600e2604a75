"""The poller against the real Prometheus. What may happen is asserted by counts and order, not by the clock."""

import contextlib
import time

import pytest

from tests.integration.followed import Followed
from tests.rig.waiting import stays, wait_for


@pytest.fixture
def follow(prometheus_proxy):
    with contextlib.ExitStack() as running:
        yield lambda *queries, **settings: running.enter_context(Followed(prometheus_proxy.url, queries, **settings))


def fleet(exporter, metric, size):
    for number in range(size):
        exporter.gauge(metric, number, app=f"app-{number}")
    return [f'sum({metric}{{app="app-{number}"}})' for number in range(size)]


def test_a_fleet_is_read_with_one_query_and_follows_changes(follow, exporter, prometheus_proxy):
    followed = follow(*fleet(exporter, "fleet_load", 300))
    wait_for(followed.values, list(range(300)))
    assert len(followed.poller.drain()) == 300
    exporter.gauge("fleet_load", 999, app="app-0")
    wait_for(lambda: (followed.reading().value, followed.reading().period), (999, 1))
    assert prometheus_proxy.count("sum(fleet_load") == 0

    for query in followed.queries[1:]:
        followed.poller.unregister(("shop", query))
    wait_for(lambda: prometheus_proxy.count(followed.queries[0]))
    assert followed.poller.drain() <= {("shop", followed.queries[0])}


def test_a_newcomer_is_tried_alone_and_then_joins(follow, exporter, prometheus_proxy):
    *first, last = fleet(exporter, "joined_load", 3)
    followed = follow(*first)
    wait_for(followed.values, [0, 1])
    followed.add(last)
    wait_for(lambda: prometheus_proxy.count('sum by (app) ( joined_load{app=~"app-0|app-1|app-2"} )'))
    assert prometheus_proxy.count(last)


def test_each_kind_of_no_data_says_what_it_is(follow, exporter):
    for pod in "ab":
        exporter.gauge("several", 1, pod=pod)
    problems = {
        "several": "2 series where one is expected",
        "vector(NaN)": "gives NaN",
        "1 / 0": "gives inf",
        "-1": "gives -1",
        "sum(nothing)": "no series",
        "several + on () several": "many-to-many",
    }
    followed = follow(*problems)
    for query, problem in problems.items():
        wait_for(lambda query=query, problem=problem: problem in followed.reading(query).problem)
    assert followed.values() == [None] * 6
    assert [query for query in problems if followed.reading(query).absent] == ["sum(nothing)"]


def test_a_member_whose_query_fails_is_parted_from_its_group(follow, exporter, prometheus):
    fleet(exporter, "ratio_load", 20)
    fleet(exporter, "ratio_size", 20)
    exporter.gauge("ratio_size", 1, app="app-0", copy="second")
    wait_for(lambda: prometheus.value("count(ratio_size)"), 21)
    followed = follow(*(f'ratio_load{{app="app-{n}"}} + on (app) ratio_size{{app="app-{n}"}}' for n in range(20)))
    wait_for(followed.values, [None, *range(2, 40, 2)])
    wait_for(lambda: "duplicate series" in followed.reading().problem)


def test_queries_that_hang_delay_no_others(follow, exporter, prometheus_proxy):
    queries = fleet(exporter, "hung_load", 8)
    prometheus_proxy.hang(only="stuck")
    followed = follow(*queries)
    for query in ['sum(hung_load{app="stuck"})', *(f"stuck_{number}" for number in range(30))]:
        followed.add(query)
    wait_for(followed.values, list(range(8)))
    stays(followed.values, list(range(8)), seconds=5)


def test_a_member_that_turns_slow_is_parted_from_its_group(follow, exporter, prometheus_proxy):
    followed = follow(*fleet(exporter, "tardy_load", 3))
    wait_for(followed.values, [0, 1, 2])
    prometheus_proxy.slow(1.2, only="app-2")
    wait_for(lambda: all(prometheus_proxy.count(query) for query in followed.queries))
    wait_for(followed.values, [0, 1, 2])


def test_a_server_that_is_slow_for_every_query_costs_only_the_delay(follow, exporter, prometheus_proxy):
    followed = follow(*fleet(exporter, "busy_load", 40))
    wait_for(lambda: (followed.values(), followed.reading().period), (list(range(40)), 1))
    prometheus_proxy.slow(1.1, only="busy_load")
    for value in (100, 200):
        exporter.gauge("busy_load", value, app="app-0")
        wait_for(lambda: followed.reading().value, value)
    sizes = [request.count("app-") for request in prometheus_proxy.requests if "seawall_probe" not in request]
    assert [size for size in sizes if size != 40] in ([], [20], [20, 20]), "at most its halves were timed"


def test_a_warning_leaves_the_value_but_doubts_it(follow, prometheus_proxy):
    prometheus_proxy.warn("a store is down")
    followed = follow("vector(4)", "nothing")
    wait_for(
        lambda: [followed.reading(query).problem for query in followed.queries],
        ["Prometheus warns: a store is down"] * 2,
    )
    assert (followed.reading().value, followed.reading("nothing").absent) == (4, False)


@pytest.mark.parametrize("fault", ["hang", "drop", "throttle", "flood"])
def test_readings_go_blind_in_an_outage_and_come_back(follow, exporter, prometheus_proxy, fault):
    followed = follow(*fleet(exporter, f"outage_{fault}", 3))
    wait_for(followed.values, [0, 1, 2])
    getattr(prometheus_proxy, fault)()
    wait_for(lambda: all(followed.reading(query).value is None for query in followed.queries))
    prometheus_proxy.heal()
    wait_for(followed.values, [0, 1, 2], timeout=15)


def test_a_fleet_that_cannot_merge_shares_the_rate_limit(follow, prometheus_proxy):
    started = time.monotonic()
    followed = follow(*(f"vector({number})" for number in range(100)), max_qps=40)
    wait_for(followed.values, list(range(100)))
    first = [followed.reading(query) for query in followed.queries]
    wait_for(
        lambda: all(followed.reading(query) is not old for query, old in zip(followed.queries, first, strict=True))
    )
    assert followed.values() == list(range(100))
    assert prometheus_proxy.count() <= 40 * (time.monotonic() - started + 1)
