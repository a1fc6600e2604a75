"""One pod of the app: a fixed number of threads that each sleep through a request, and its metrics on a second port.

It is run as a script with no site packages, so that hundreds fit on a small machine. It prints its two ports.
"""

import contextlib
import os
import socket
import sys
import threading
import time

THREADS = 8
DEGRADED_SPEEDUP = 2
_LOOPBACK = "127.0.0.1"


class App:
    """While `degraded_file` exists a request is cheaper, and while `unreachable_file` exists scrapes fail."""

    def __init__(self, request_seconds: float, degraded_file: str, unreachable_file: str) -> None:
        self._request_seconds = request_seconds
        self._degraded_file, self._unreachable_file = degraded_file, unreachable_file
        self._served = [0] * THREADS
        self._busy = [False] * THREADS

    def work(self, listener: socket.socket, thread: int) -> None:
        while True:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                connection.recv(4096)
                self._busy[thread] = True
                time.sleep(self._request_seconds / (DEGRADED_SPEEDUP if _exists(self._degraded_file) else 1))
                self._busy[thread] = False
                self._served[thread] += 1
                connection.sendall(_response("ok"))

    def report(self, listener: socket.socket) -> None:
        while True:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                connection.recv(4096)
                if not _exists(self._unreachable_file):
                    lines = f"http_requests_total {sum(self._served)}\nbusy_threads {sum(self._busy)}\n"
                    connection.sendall(_response(f"{lines}max_threads {THREADS}\n"))


def _exists(file: str) -> bool:
    return os.access(file, os.F_OK)


def _response(body: str) -> bytes:
    headers = f"Content-Type: text/plain; version=0.0.4\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}".encode()


def main(listens_after: str, request_seconds: str, degraded_file: str, unreachable_file: str) -> None:
    requests, metrics = socket.socket(), socket.socket()
    for listener in (requests, metrics):
        listener.bind((_LOOPBACK, 0))
    print(requests.getsockname()[1], metrics.getsockname()[1], flush=True)
    time.sleep(float(listens_after))
    requests.listen()
    metrics.listen()
    app = App(float(request_seconds), degraded_file, unreachable_file)
    for thread in range(THREADS):
        threading.Thread(target=app.work, args=(requests, thread), daemon=True).start()
    app.report(metrics)


if __name__ == "__main__":
    main(*sys.argv[1:])
