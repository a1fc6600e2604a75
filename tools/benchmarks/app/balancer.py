"""A real HAProxy with a port for each workload. Pods are put into its server slots while it runs."""

import shutil
import socket
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from tests.rig.process import LOOPBACK, Process, free_port
from tools.benchmarks.app.server import THREADS

_COMMON = """\
global
    stats socket {socket} level admin
    nbthread 1
    maxconn 4000
defaults
    mode http
    option http-server-close
    balance leastconn
    timeout queue 1s
    timeout connect 2s
    timeout client 30s
    timeout server 30s
"""
_WORKLOAD = """\
listen {name}
    bind {loopback}:{port}
    server-template slot {slots} {loopback}:{port} maxconn {threads} disabled
"""


class Balancer(Process):
    """A request goes to the pod with most free threads. One that finds none within a second gets a 503."""

    def __init__(self, folder: Path, workloads: Sequence[str], *, slots: int) -> None:
        self.ports = {name: free_port() for name in workloads}
        self._free = {name: deque(range(1, slots + 1)) for name in workloads}
        self._socket, config = folder / "haproxy.sock", folder / "haproxy.cfg"
        sections = [
            _WORKLOAD.format(name=name, loopback=LOOPBACK, port=port, slots=slots, threads=THREADS)
            for name, port in self.ports.items()
        ]
        config.write_text(_COMMON.format(socket=self._socket) + "".join(sections))
        super().__init__([haproxy(), "-db", "-f", config], folder / "haproxy.log")

    def ready(self) -> bool:
        return self._socket.exists()

    def add(self, workload: str, port: int) -> int:
        """Gives the slot that the pod was put in."""
        slot = self._free[workload].popleft()
        server = f"set server {workload}/slot{slot}"
        self._tell(f"{server} addr {LOOPBACK} port {port}; {server} state ready")
        return slot

    def remove(self, workload: str, slot: int) -> None:
        """Requests that the pod has already taken are finished."""
        self._tell(f"set server {workload}/slot{slot} state maint")
        self._free[workload].append(slot)

    def _tell(self, commands: str) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self._socket))
            connection.sendall(f"{commands}\n".encode())
            while connection.recv(4096):
                pass


def haproxy() -> str:
    program = shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")
    return program or sys.exit("This benchmark needs HAProxy. On Debian or Ubuntu: apt-get install haproxy")
