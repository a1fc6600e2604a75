"""The users: they send evenly spaced requests, never retry, and count what is answered with 200."""

import json
import selectors
import socket
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from pathlib import Path
from typing import NamedTuple

from tests.rig.process import LOOPBACK, Process

_PATIENCE_SECONDS = 10
_REQUEST = b"GET / HTTP/1.1\r\nHost: app\r\nConnection: close\r\n\r\n"


class Tally(NamedTuple):
    """By the second in which the requests were sent."""

    sent: list[int]
    served: list[int]


class Client(Process):
    """Sends each port its load, a rate for each second from the epoch time `start`, and then ends."""

    def __init__(self, folder: Path, start: float, loads: Mapping[int, Sequence[float]]) -> None:
        plan, self._results = folder / "plan.json", folder / "tallies.json"
        plan.write_text(json.dumps({"start": start, "loads": loads}))
        super().__init__([sys.executable, "-m", __name__, plan, self._results], folder / "client.log")

    def tallies(self) -> dict[int, Tally]:
        assert self.exit_code() == 0, self.logs()
        return {int(port): Tally(*tally) for port, tally in json.loads(self._results.read_text()).items()}


def _arrivals(port: int, rates: Sequence[float]) -> Iterator[tuple[float, int]]:
    second = 0.0
    while second < len(rates):
        yield second, port
        second += 1 / rates[int(second)]


class _Users:
    def __init__(self, loads: Mapping[int, Sequence[float]]) -> None:
        self.tallies = {port: Tally([0] * len(rates), [0] * len(rates)) for port, rates in loads.items()}
        self._selector = selectors.DefaultSelector()
        self._waiting: deque[tuple[float, socket.socket]] = deque()

    def send(self, port: int, second: int) -> None:
        self.tallies[port].sent[second] += 1
        connection = socket.socket()
        connection.connect((LOOPBACK, port))
        connection.sendall(_REQUEST)
        self._selector.register(connection, selectors.EVENT_READ, (port, second))
        self._waiting.append((time.time() + _PATIENCE_SECONDS, connection))

    def listen(self, until: float) -> None:
        while (now := time.time()) < until:
            for key, _ in self._selector.select(until - now):
                port, second = key.data
                self.tallies[port].served[second] += _is_ok(key.fileobj)
                self._hang_up(key.fileobj)
            while self._waiting and self._waiting[0][0] < now:
                if (connection := self._waiting.popleft()[1]).fileno() >= 0:
                    self._hang_up(connection)

    def _hang_up(self, connection: socket.socket) -> None:
        self._selector.unregister(connection)
        connection.close()


def _is_ok(connection: socket.socket) -> bool:
    try:
        return connection.recv(4096).startswith(b"HTTP/1.1 200")
    except ConnectionError:
        return False


def main(plan_file: str, results_file: str) -> None:
    plan = json.loads(Path(plan_file).read_text())
    loads = {int(port): rates for port, rates in plan["loads"].items()}
    users = _Users(loads)
    for second, port in merge(*(_arrivals(port, rates) for port, rates in loads.items())):
        users.listen(plan["start"] + second)
        users.send(port, int(second))
    users.listen(time.time() + _PATIENCE_SECONDS)
    Path(results_file).write_text(json.dumps(users.tallies))


if __name__ == "__main__":
    main(*sys.argv[1:])
