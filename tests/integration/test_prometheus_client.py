"""The client against the real Prometheus: plain, through a faulty proxy, and behind TLS."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from seawall.prometheus.answers import Fault, PrometheusError, Series
from seawall.prometheus.client import Client
from seawall.prometheus.connection import Connection
from tests.rig.certificate import self_signed
from tests.rig.process import LOOPBACK, Process, free_port
from tests.rig.prometheus import IS_VICTORIA_METRICS, prometheus_program
from tests.rig.web import LoopbackServer

ONE = [Series({}, 1)]


@pytest.fixture
def client(prometheus_proxy):
    return Client(Connection(prometheus_proxy.url))


def failure(client, query="1", **options):
    with pytest.raises(PrometheusError) as raised:
        client.query(query, **options)
    return raised.value


def test_a_long_query_travels_in_the_body(client, prometheus_proxy):
    assert client.query(f'absent(x{{a=~"{"b|" * 50_000}c"}})').series == ONE
    assert prometheus_proxy.requests[-1].startswith("POST /api/v1/query query=absent")


def test_a_range_is_paged_with_no_point_lost_or_repeated(client, prometheus_proxy):
    (series,) = client.query_range("time()", 1000, 1000 + 25_000 * 15, 15).series
    assert list(series.points) == [(moment, moment) for moment in range(1000, 1001 + 25_000 * 15, 15)]
    assert prometheus_proxy.count("query_range") == 3


@pytest.mark.parametrize(
    ("query", "cause"),
    [("sum(", "400: .*parse error"), ("up[1m]", "a range or a string"), ('"a"', "a range or a string")],
)
def test_a_bad_query_is_the_querys_fault(client, query, cause):
    with pytest.raises(PrometheusError, match=cause) as raised:
        client.query(query)
    assert raised.value.fault is Fault.QUERY


@pytest.mark.parametrize(
    ("status", "requests_sent"), [(429, 3), (503, 3), (401, 1), (403, 1), (404, 1), (302, 1), (500, 1)]
)
def test_only_transient_statuses_are_retried(client, prometheus_proxy, status, requests_sent):
    prometheus_proxy.refuse(status, {"Location": f"{prometheus_proxy.url}/elsewhere"})
    assert str(status) in str(failure(client))
    assert prometheus_proxy.count() == requests_sent


def test_a_dropped_connection_is_retried(client, prometheus_proxy):
    prometheus_proxy.drop(times=2)
    assert client.query("1").series == ONE


def test_answers_that_are_no_answers(client, prometheus_proxy):
    prometheus_proxy.html()
    assert "sign-in page" in str(failure(client))
    prometheus_proxy.flood(series=50_000)
    assert "larger than 4,096 KiB" in str(failure(client))
    prometheus_proxy.hang()
    assert failure(client, timeout=0.2).fault is Fault.TIMEOUT
    prometheus_proxy.heal()
    assert client.query("1").series == ONE


def test_warnings_cast_doubt_but_advice_does_not(client, prometheus_proxy):
    prometheus_proxy.warn("a store \x1b[31mis down")
    assert client.query("1").doubt == r"Prometheus warns: a store \x1b[31mis down"
    prometheus_proxy.warn("PromQL info: metric might not be a counter")
    assert client.query("1").doubt == ""


class Gateway(LoopbackServer):
    """Refuses every request, quoting its headers, or sends an answer a byte at a time."""

    def answer(self, exchange):
        self.headers = exchange.headers
        if "trickle" not in exchange.path:
            exchange.reply(400, {"status": "error", "error": str(exchange.headers)})
            return
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
        for _ in range(1000):
            exchange.wfile.write(b" ")
            time.sleep(0.05)


def test_a_rotated_token_is_sent_and_never_shown(tmp_path):
    token = tmp_path / "token"
    token.write_bytes(b"\xef\xbb\xbffirst-token\r\n")
    with Gateway() as gateway:
        client = Client(Connection(gateway.url, token_file=token, headers=["X-Scope-OrgID: tenant-key"]))
        for content, sent in ((None, "first-token"), ("", "first-token"), ("second-token\n", "second-token")):
            if content is not None:
                token.write_text(content)
            message = str(failure(client))
            assert (gateway.headers["Authorization"], gateway.headers["X-Scope-OrgID"]) == (
                f"Bearer {sent}",
                "tenant-key",
            )
            assert "Authorization: ***" in message
            assert "-token" not in message
            assert "tenant-key" not in message


class Google(LoopbackServer):
    """Refuses the parameters that it does not know, in the form that Google's APIs have."""

    refusals = 0

    def answer(self, exchange):
        given = parse_qs(urlsplit(exchange.path).query)
        unknown = given.keys() - {"query", "timeout", "start", "end", "step"}
        if unknown or given["query"] == ["bad"]:
            self.refusals += 1
            message = f"Unknown name {min(unknown)}" if unknown else "no such metric"
            exchange.reply(400, {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}})
        else:
            result = [{"metric": {}, "value": [5, "1"], "values": [[5, "1"]]}]
            exchange.reply(200, {"status": "success", "data": {"resultType": "vector", "result": result}})


def test_a_server_that_refuses_other_vendors_parameters_is_asked_without_them():
    with Google() as google:
        client = Client(Connection(google.url))
        assert list(client.query_range("up", 5, 5, 1).series[0].points) == [(5, 1)]
        assert client.query("up").series == ONE
        assert google.refusals == 2
        assert str(failure(client, "bad")).endswith("answered 400: no such metric")


def test_a_bad_query_does_not_switch_partial_answers_on(client, prometheus_proxy):
    failure(client, "sum(")
    client.query("up")
    assert all("partial_response=false" in request for request in prometheus_proxy.requests)


def test_an_answer_that_trickles_in_times_out():
    with Gateway() as gateway:
        assert failure(Client(Connection(gateway.url)), "trickle", timeout=0.3).fault is Fault.TIMEOUT


def test_a_password_in_the_url_is_not_in_the_error():
    address = f"{LOOPBACK}:{free_port()}"
    message = str(failure(Client(Connection(f"http://me:hunter2@{address}"))))
    assert message == f"cannot reach Prometheus at http://{address}: Connection refused"


PASSWORD = "pä:ss@word"
BCRYPT = "$2b$04$abcdefghijklmnopqrstuu2hIZYPrSfFPBjIw1tN/kC9AUfkx99cW"


class GuardedPrometheus(Process):
    """Wants TLS from a private CA, a client certificate, basic auth and a path prefix."""

    def __init__(self, folder):
        (folder / "client").mkdir()
        self.ca, key = self_signed(folder)
        self.client_pair = self_signed(folder / "client")
        tls = {"cert_file": str(self.ca), "key_file": str(key), "client_ca_file": str(self.client_pair[0])}
        tls["client_auth_type"] = "RequireAndVerifyClientCert"
        (folder / "web.yaml").write_text(yaml.safe_dump({"tls_server_config": tls, "basic_auth_users": {"me": BCRYPT}}))
        (folder / "empty.yaml").touch()
        self.password_file = folder / "password"
        self.password_file.write_text(f"{PASSWORD}\n", encoding="utf-8")
        address = f"{LOOPBACK}:{free_port()}"
        self.url = f"https://{address}/prefix"
        flags = [f"--config.file={folder}/empty.yaml", f"--storage.tsdb.path={folder}/data"]
        flags += [
            f"--web.listen-address={address}",
            f"--web.config.file={folder}/web.yaml",
            "--web.route-prefix=/prefix",
        ]
        super().__init__([prometheus_program(), *flags], folder / "prometheus.log")

    def ready(self):
        return "Server is ready" in self.logs()

    def client(self, **changes):
        certificate, key = self.client_pair
        settings = {"url": f"{self.url}/", "ca_file": self.ca, "cert_file": certificate, "key_file": key}
        return Client(Connection(**settings | {"username": "me", "password_file": self.password_file} | changes))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    if IS_VICTORIA_METRICS:
        pytest.skip("only Prometheus has this web configuration")
    with GuardedPrometheus(tmp_path_factory.mktemp("guarded")) as server:
        yield server


def test_tls_basic_auth_and_a_prefix_work_together(guarded):
    assert guarded.client().query("1").series == ONE
    assert guarded.client(ca_file=None, insecure=True).query("1").series == ONE
    url = guarded.url.replace("//", "//me:p%C3%A4:ss%40word@")
    assert guarded.client(url=url, username=None, password_file=None).query("1").series == ONE


def test_each_missing_setting_is_named(guarded):
    assert "is not trusted (self" in str(failure(guarded.client(ca_file=None)))
    assert "is not trusted" in str(failure(guarded.client(ca_file=guarded.client_pair[0])))
    assert "cannot reach" in str(failure(guarded.client(cert_file=None, key_file=None)))
    assert "401: check the token, the password" in str(failure(guarded.client(username="you")))
    assert "404: check the URL" in str(failure(guarded.client(url=guarded.url.removesuffix("/prefix"))))
