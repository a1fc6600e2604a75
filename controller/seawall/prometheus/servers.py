"""Which Prometheus answers for which namespace. Light to import, since every command's options need it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seawall.errors import InputError
from seawall.prometheus.connection import DEFAULT_SERVER, Connection

if TYPE_CHECKING:
    from seawall.prometheus.client import Client


class NoServerError(InputError):
    """A policy has no server that it may read."""


@dataclass(frozen=True)
class Server:
    connection: Connection
    namespaces: frozenset[str] = frozenset()
    """It is the default of these, and no others may use it. With none, any policy may name it."""


class Servers:
    """Thread-safe. Each server has one client, so its own rate limit and circuit breaker."""

    def __init__(self, default: Connection | None, others: Sequence[Server] = ()) -> None:
        self.default = default
        servers = [*([Server(default)] if default else []), *others]
        self._by_name = {server.connection.name: server for server in servers}
        self._of_namespace = {name: server.connection.name for server in servers for name in server.namespaces}
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()

    def client(self, namespace: str, name: str | None = None) -> "Client":
        """The client for a policy in this namespace; `name` is its signal's `prometheus`. Raises NoServerError."""
        server = self._by_name.get(name or self._of_namespace.get(namespace, DEFAULT_SERVER))
        if server and _is_open_to(server, namespace):
            return self._client(server)
        if server:
            cause = f'the Prometheus server "{name}" belongs to other namespaces'
        elif name:
            cause = f'there is no Prometheus server "{name}" in --prometheus-servers'
        else:
            cause = "this namespace has no server in --prometheus-servers, and there is no --prometheus-url"
        usable = ", ".join(other for other, item in self._by_name.items() if _is_open_to(item, namespace))
        raise NoServerError(f"{cause}; namespace {namespace} may use: {usable}" if usable else cause)

    def clients(self) -> list["Client"]:
        """Every server's client. Raises InputError if a file with credentials cannot be used."""
        return [self._client(server) for server in self._by_name.values()]

    def _client(self, server: Server) -> "Client":
        from seawall.prometheus.client import Client

        with self._lock:
            if (name := server.connection.name) not in self._clients:
                self._clients[name] = Client(server.connection)
            return self._clients[name]


def _is_open_to(server: Server, namespace: str) -> bool:
    return not server.namespaces or namespace in server.namespaces
