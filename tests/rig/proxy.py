"""A proxy on loopback that makes the API server or Prometheus misbehave, and counts what is asked of it."""

import contextlib
import json
import math
import threading
import time
from dataclasses import dataclass
from urllib.parse import unquote_plus

import urllib3

from tests.rig.web import LoopbackServer

FORWARDED_HEADERS = ("Accept", "Authorization", "Content-Type", "User-Agent")
LONGEST_HANG_SECONDS = 600
EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}


@dataclass
class _Fault:
    act: object
    only: str
    times: float


@dataclass(eq=False)
class _Stream:
    upstream: urllib3.BaseHTTPResponse
    path: str
    fate: str = "open"


class FaultProxy(LoopbackServer):
    """Forwards to `upstream` until it is told to fail. A new fault replaces the last one.

    Each fault takes `only`, text that a request must contain, and `times`, how many requests it strikes.
    A request reads as `METHOD /path?query body`, with the URL encoding undone.
    """

    def __init__(self, upstream, certificate=None):
        super().__init__()
        self.requests = []
        self._upstream = urllib3.connection_from_url(upstream, maxsize=32, **_trust(certificate))
        self._fault = None
        self._lock = threading.Lock()
        self._healed, self._closed = threading.Event(), threading.Event()
        self._streams = set()

    def __exit__(self, *_):
        self.heal()
        self._closed.set()
        self._end_streams("closed")
        super().__exit__()

    def count(self, text=""):
        """How many requests so far contained this text."""
        return sum(text in request for request in list(self.requests))

    def heal(self):
        self._fault = None
        self._healed.set()
        self._healed = threading.Event()

    def hang(self, **which):
        """Accept requests and never answer. They are dropped when the proxy heals."""

        def act(exchange):
            self._healed.wait(LONGEST_HANG_SECONDS)
            _drop(exchange)

        self._fail(act, **which)

    def drop(self, **which):
        """Close the connection without an answer."""
        self._fail(_drop, **which)

    def refuse(self, status=503, headers=None, **which):
        body = {"kind": "Status", "status": "Failure", "code": status, "message": "refused by the fault proxy"}
        self._fail(lambda exchange: exchange.reply(status, body, headers=headers), **which)

    def throttle(self, retry_after=1, **which):
        self.refuse(429, {"Retry-After": retry_after}, **which)

    def html(self, **which):
        """Answer 200 with a sign-in page."""
        self._fail(lambda exchange: exchange.reply(200, b"<html><h1>Sign in</h1></html>", "text/html"), **which)

    def slow(self, seconds, **which):
        def act(exchange):
            time.sleep(seconds)
            self._forward(exchange)

        self._fail(act, **which)

    def warn(self, warning="partial response: a store is unavailable", **which):
        """Add a warning to Prometheus's real answer."""

        def act(exchange):
            answer = self._ask(exchange)
            exchange.reply(answer.status, answer.json() | {"warnings": [warning]})

        self._fail(act, **which)

    def flood(self, series=200_000, **which):
        """Answer as Prometheus does to a query that matches this many series."""
        result = [{"metric": {"pod": f"pod-{number:0>60}"}, "value": [time.time(), "1"]} for number in range(series)]
        body = json.dumps({"status": "success", "data": {"resultType": "vector", "result": result}}).encode()
        self._fail(lambda exchange: exchange.reply(200, body), **which)

    def silence_watches(self, only=""):
        """The watches that are open now stay open and never say anything again. New ones work."""
        self._end_streams("silent", only)

    def expire_watches(self):
        """The watches that are open now end with 410 Gone."""
        self._end_streams("expired")

    def _end_streams(self, fate, only=""):
        with self._lock:
            for stream in [stream for stream in self._streams if only in stream.path]:
                stream.fate = fate
                # It may just have ended by itself: its socket is then closed, or back in urllib3's pool.
                with contextlib.suppress(OSError, RuntimeError):
                    stream.upstream.shutdown()
                self._streams.remove(stream)

    def _fail(self, act, only="", times=math.inf):
        self._fault = _Fault(act, only, times)

    def answer(self, exchange):
        request = unquote_plus(f"{exchange.command} {exchange.path} {exchange.body.decode(errors='replace')}")
        act = self._forward
        with self._lock:
            self.requests.append(request)
            if (fault := self._fault) and fault.times > 0 and fault.only in request:
                fault.times -= 1
                act = fault.act
        try:
            act(exchange)
        except urllib3.exceptions.HTTPError:
            _drop(exchange)

    def _ask(self, exchange):
        headers = {name: exchange.headers[name] for name in FORWARDED_HEADERS if name in exchange.headers}
        body = exchange.body or None
        return self._upstream.urlopen(
            exchange.command, exchange.path, body, headers, retries=False, preload_content=False
        )

    def _forward(self, exchange):
        answer = self._ask(exchange)
        if "watch=" in exchange.path and answer.chunked:
            self._relay(exchange, _Stream(answer, exchange.path))
        else:
            exchange.reply(answer.status, answer.data, answer.headers.get("Content-Type", "text/plain"))

    def _relay(self, exchange, stream):
        exchange.send_response(stream.upstream.status)
        exchange.send_header("Content-Type", "application/json")
        exchange.send_header("Transfer-Encoding", "chunked")
        exchange.end_headers()
        with self._lock:
            self._streams.add(stream)
        try:
            for chunk in stream.upstream.read_chunked():
                if stream.fate != "open":  # A socket that is shut for reading still gives what arrives in time.
                    break
                _send_chunk(exchange, chunk)
        except urllib3.exceptions.HTTPError:
            if stream.fate == "open":
                raise
        finally:
            with self._lock:
                self._streams.discard(stream)
            stream.upstream.close()
        if stream.fate == "silent":
            self._closed.wait(LONGEST_HANG_SECONDS)
        elif stream.fate == "expired":
            _send_chunk(exchange, json.dumps(EXPIRED).encode() + b"\n")
        _send_chunk(exchange, b"")


def _trust(certificate):
    return {"ca_certs": str(certificate)} if certificate else {}


def _drop(exchange):
    exchange.close_connection = True


def _send_chunk(exchange, chunk):
    exchange.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
