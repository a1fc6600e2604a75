"""The rig's own stand-ins, on which the other tests' conclusions rest."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.rig.api import Api, Watch, path
from tests.rig.kubelet import condition
from tests.rig.process import local_session
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import stays, wait_for
from tests.rig.web import LoopbackServer


def test_pods_follow_the_behaviour_that_a_test_sets(namespace):
    web = namespace.deployment("web", replicas=2, room_for=3, shutdown_seconds=60)

    web.scale(4)
    wait_for(web.ready, 3)
    wait_for(lambda: [condition(pod, "PodScheduled").get("reason") for pod in web.pods()].count("Unschedulable"), 1)

    web.behaviour.pass_readiness = False
    wait_for(web.ready, 0)

    web.scale(1)
    wait_for(lambda: (len(web.pods()), len(namespace.list("pods"))), (1, 3))
    web.behaviour.shutdown_seconds = 0
    wait_for(lambda: len(namespace.list("pods")), 1)
    assert web.history == [2, 4, 1]


def test_a_silenced_watch_hears_nothing_until_it_is_made_again(cluster, namespace, api_proxy):
    through_proxy = Api(api_proxy.url, cluster.api_server.certificate, cluster.api_server.admin_token)
    heard = []
    watch = Watch(through_proxy, path("configmaps", namespace.name), lambda _, item: heard.append(item["data"]["n"]))
    namespace.callback(watch.close)
    settings = namespace.create("configmaps", "settings", data={"n": "1"})
    wait_for(lambda: heard, ["1"])

    api_proxy.expire_watches()
    wait_for(lambda: heard, ["1", "1"])
    settings.patch({"data": {"n": "2"}})
    wait_for(lambda: heard, ["1", "1", "2"])

    api_proxy.silence_watches()
    settings.patch({"data": {"n": "3"}})
    stays(lambda: heard, ["1", "1", "2"], seconds=1)
    assert api_proxy.count("watch=") == 2


class ShortWatches(LoopbackServer):
    """Ends every watch as soon as it has begun."""

    def answer(self, exchange):
        exchange.send_response(200)
        exchange.send_header("Transfer-Encoding", "chunked")
        exchange.end_headers()
        exchange.wfile.write(b"0\r\n\r\n")


def test_ending_a_watch_that_has_just_ended_by_itself_harms_no_other_request():
    with ShortWatches() as upstream, FaultProxy(upstream.url) as proxy, ThreadPoolExecutor(8) as clients:
        watches = [clients.submit(local_session().get, f"{proxy.url}/?watch=1", timeout=30) for _ in range(300)]
        while not all(watch.done() for watch in watches):
            proxy.expire_watches()

    assert {watch.result().status_code for watch in watches} == {200}


class BusyWatch(LoopbackServer):
    """Sends `before` as fast as it can, and `after` once it is told that the watch was silenced."""

    silenced = False

    def answer(self, exchange):
        exchange.send_response(200)
        exchange.send_header("Transfer-Encoding", "chunked")
        exchange.end_headers()
        for _ in range(100_000):
            exchange.wfile.write(b"6\r\nafter\n\r\n" if self.silenced else b"7\r\nbefore\n\r\n")


def test_a_silenced_watch_passes_on_nothing_that_comes_right_after():
    with BusyWatch() as upstream, ThreadPoolExecutor(1) as reader:
        with FaultProxy(upstream.url) as proxy:
            lines = local_session().get(f"{proxy.url}/?watch=1", stream=True, timeout=30).iter_lines()
            assert next(lines) == b"before"
            heard = reader.submit(set, lines)
            proxy.silence_watches()
            upstream.silenced = True
        assert b"after" not in heard.result()


def test_the_proxy_strikes_only_the_requests_that_it_is_told_to(exporter, prometheus, prometheus_proxy):
    def ask(query):
        return local_session().get(f"{prometheus_proxy.url}/api/v1/query", params={"query": query}, timeout=2)

    exporter.gauge("depth", 7, queue='a "quoted" name')
    wait_for(lambda: prometheus.value("depth"), 7)

    prometheus_proxy.throttle(only="depth", times=1)
    assert [ask(query).status_code for query in ("up", "depth", "depth")] == [200, 429, 200]

    prometheus_proxy.warn("partial")
    assert ask("depth").json()["warnings"] == ["partial"]

    prometheus_proxy.hang()
    with pytest.raises(requests.Timeout):
        ask("depth")
