"""The base of the rig's own HTTP servers."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.rig.process import LOOPBACK


class Exchange(BaseHTTPRequestHandler):
    """One request and its reply."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answer(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def reply(self, status, body, content_type="application/json", headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class LoopbackServer(ThreadingHTTPServer):
    """Serves `answer` from threads for as long as it is entered."""

    request_queue_size = 128

    def __init__(self):
        super().__init__((LOOPBACK, 0), Exchange)
        self.address = f"{LOOPBACK}:{self.server_port}"
        self.url = f"http://{self.address}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, exchange):
        raise NotImplementedError

    def handle_error(self, request, client_address):
        # Clients that give up or are killed are part of the tests.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
