"""/healthz, /readyz and /metrics."""

import socket
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import structlog
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from seawall.errors import InputError

log = structlog.get_logger()

Probe = Callable[[], str | None]
"""Gives what is wrong, if anything."""


def serve(listen: str, *, health: Probe, readiness: Probe, metrics: Callable[[], bytes]) -> ThreadingHTTPServer:
    """Start serving in the background. Raises InputError if the address cannot be used."""
    probes = {"/healthz": health, "/readyz": readiness}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._answer(200, metrics(), CONTENT_TYPE_PLAIN_0_0_4)
            elif path in probes:
                problem = probes[path]()
                self._answer(503 if problem else 200, f"{problem or 'ok'}\n".encode())
            else:
                self._answer(404, b"try /healthz, /readyz or /metrics\n")

        def _answer(self, status: int, body: bytes, content_type: str = "text/plain; charset=utf-8") -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes would fill the log."""

    host, port = _address(listen)

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            if not isinstance(sys.exception(), OSError):  # A scraper that hangs up is no fault of ours.
                log.exception("answering a request failed unexpectedly")

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise InputError(f"cannot listen on {listen}: {error.strerror}", source="--listen") from None
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    return server


def _address(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.port is not None and parts.netloc == listen:
            return parts.hostname or "", parts.port
    except ValueError:
        pass
    raise InputError(f"{listen!r} is not HOST:PORT, such as 127.0.0.1:8080", source="--listen")
