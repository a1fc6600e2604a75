"""What a reading says beside its value, on the real Prometheus."""

import time

from seawall.decision.inputs import Reading
from seawall.prometheus.client import Client
from seawall.prometheus.connection import Connection
from seawall.prometheus.freshness.skipped import read_skipped
from seawall.prometheus.polling.feeds import Feed
from seawall.prometheus.servers import Server
from seawall.promql.merging import template_of
from tests.integration.followed import Followed, spec_of
from tests.rig.waiting import wait_for


def record(followed):
    """Every reading of each query from now on, with none missed."""
    seen = {query: [] for query in followed.queries}

    def note():
        for query, readings in seen.items():
            readings.append(followed.reading(query))

    followed.on_news = note
    return seen


def test_a_fall_comes_with_the_number_of_pods_that_are_left(exporter, prometheus):
    for app in ("lost", "slower"):
        for pod in range(4):
            for code in (200, 500):
                exporter.gauge("pods_open", 10, pod=f"{app}-{pod}", code=code)
    lost, slower = queries = [f'sum(pods_open{{pod=~"{app}-.*"}})' for app in ("lost", "slower")]
    with Followed(prometheus.url, queries) as followed:
        wait_for(lambda: [(item.value, item.pods) for item in map(followed.reading, queries)], [(80, 4)] * 2)
        seen = record(followed)
        exporter.remove(pod="lost-0")
        exporter.gauge("pods_open", 0, pod="slower-0", code=200)
        wait_for(followed.values, [60, 70])
    assert {(item.value, item.pods) for item in seen[lost]} - {(80, 4)} == {(60, 3)}
    assert {item.pods for item in seen[slower]} == {4}


def test_a_counter_that_steps_back_is_told_from_a_restart_in_a_crowd(exporter, prometheus):
    apps = ("stepped", "restarted")
    for app in apps:
        for pod in "ab":
            exporter.counter_from(1e6, "jumps_total", 10, app=app, pod=pod)
    stepped, restarted = queries = [f'sum(rate(jumps_total{{app="{app}"}}[4s]))' for app in apps]
    with Followed(prometheus.url, queries) as followed:
        wait_for(lambda: all((value or 0) > 18 for value in followed.values()))
        seen = record(followed)
        exporter.counter_from(5e5, "jumps_total", 10, app="stepped", pod="a")
        exporter.counter_from(0, "jumps_total", 200, app="restarted", pod="a")
        exporter.counter("jumps_total", 200, app="restarted", pod="b")
        wait_for(lambda: followed.reading(stepped).counter_reset)
        wait_for(lambda: not followed.reading(stepped).counter_reset and (followed.reading(restarted).value or 0) > 300)
    assert all(item.counter_reset for item in seen[stepped] if (item.value or 0) > 100)
    assert not any(item.counter_reset for item in seen[restarted])


def test_utilization_and_the_work_of_each_pod(exporter, prometheus):
    for namespace, pod, jobs in (("shop", "a", 2), ("shop", "b", 0), ("shop", "c", float("nan")), ("blog", "b", 5)):
        exporter.gauge("pod_jobs", jobs, namespace=namespace, pod=pod)
    with Followed(prometheus.url, []) as followed:
        poller, key, summed = followed.poller, ("shop", "worker"), ("shop", "summed")
        poller.register(key, spec_of("1", utilization="0.5", scaleIn={"busyPodsQuery": "pod_jobs"}))
        poller.register(summed, spec_of("1", scaleIn={"busyPodsQuery": "count(pod_jobs)"}))
        wait_for(lambda: poller.pod_work(key, "abcd").by_pod, {"a": 2, "b": 0, "c": None, "d": None})
        wait_for(lambda: poller.signals(key)[0].utilization.value, 0.5)
        wait_for(lambda: "no pod label" in poller.pod_work(summed, "a").problem)


def test_a_server_that_hangs_or_is_refused_affects_only_its_own_signals(prometheus, prometheus_proxy):
    prometheus_proxy.hang()
    theirs = Server(Connection(prometheus_proxy.url, name="blog"), frozenset({"blog"}))
    with Followed(prometheus.url, ["time()"], [theirs]) as followed:
        for number in range(40):
            followed.poller.register(("blog", str(number)), spec_of(f"vector({number})"))
        followed.poller.register(("shop", "prying"), spec_of("vector(777)", server="blog"))
        wait_for(lambda: prometheus_proxy.count() >= 8)
        asked = time.time()
        wait_for(lambda: (followed.reading().value or 0) > asked)
        assert followed.poller.signals(("blog", "0"))[0].load.value is None
        assert "belongs to other namespaces" in followed.reading("prying").problem
        followed.poller.unregister(("shop", "prying"))
    assert prometheus_proxy.count("777") == 0


def test_the_values_between_two_polls_are_read_for_each_member(exporter, prometheus):
    queries = [f'sum(rate(skipped_total{{pod=~"{app}-.*"}}[6s]))' for app in ("steady", "rising")]
    for app in ("steady", "rising"):
        exporter.counter("skipped_total", 100, pod=f"{app}-0")
    wait_for(lambda: (prometheus.value(queries[1]) or 0) > 60)
    exporter.counter("skipped_total", 1000, pod="rising-0")
    wait_for(lambda: prometheus.value(queries[1]) > 700)
    feeds, client = [Feed(query, False, *template_of(query)) for query in queries], Client(Connection(prometheus.url))
    for feed in feeds:
        feed.latest = Reading(1, period=6), ()
    steady, rising = read_skipped(client, 5, feeds, time.time()).values()
    ages, values = zip(*rising, strict=True)
    assert list(ages) == sorted(ages, reverse=True)
    assert 0 < ages[-1] < ages[0] <= 6
    assert values[0] + 200 < values[-1]
    assert max(value for _, value in steady) < 130
