"""The file of --prometheus-servers."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from seawall.api.base import Duration, Model, Name, Positive, to_camel
from seawall.errors import InputError
from seawall.files.checking import parse_model
from seawall.files.documents import Document
from seawall.files.parsing import parse_documents
from seawall.files.sources import read_text
from seawall.prometheus.connection import DEFAULT_SERVER, Connection, SettingError
from seawall.prometheus.credentials import Credentials
from seawall.prometheus.servers import Server

MAX_SERVERS = 200

_Namespace = Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]
_File = Annotated[str, Field(min_length=1)]


class ServerEntry(Model):
    """One server. The connection's fields mean what the --prometheus-* options of the same names do."""

    name: Name
    url: str
    # An empty list, as from a template that went wrong, must not open the server to everyone.
    namespaces: Annotated[list[_Namespace], Field(min_length=1)] = Field(default=[], validate_default=False)
    token_file: _File | None = None
    username: str | None = None
    password_file: _File | None = None
    ca_file: _File | None = None
    cert_file: _File | None = None
    key_file: _File | None = None
    headers: dict[str, str | int] = Field(default={})
    header_files: dict[str, _File] = Field(default={})
    insecure: bool = False
    max_qps: Positive | None = None
    min_interval: Duration | None = None


class ServersFile(Model):
    servers: Annotated[list[ServerEntry], Field(max_length=MAX_SERVERS)]


def read_servers(path: Path, *, max_qps: float, min_interval: float) -> list[Server]:
    """The servers in the file; the keywords are for those that set none. Raises InputError."""
    documents = parse_documents(read_text(path), str(path))
    if len(documents) != 1:
        raise InputError("expected one YAML document, with a list under `servers:`", source=str(path))
    document = documents[0]
    entries = parse_model(ServersFile, document).servers
    _check_names(document, entries)
    servers = []
    for index, entry in enumerate(entries):
        try:
            connection = _connection(entry, path.parent, max_qps, min_interval)
            Credentials(connection)
        except SettingError as error:
            place = ("servers", index, to_camel(error.setting)) if error.setting else ("servers", index)
            raise document.error(place, error.spelt(to_camel)) from None
        except InputError as error:
            raise document.error(("servers", index), str(error)) from None
        servers.append(Server(connection, frozenset(entry.namespaces)))
    return servers


def _check_names(document: Document, entries: list[ServerEntry]) -> None:
    names: set[str] = set()
    server_of: dict[str, str] = {}
    for index, entry in enumerate(entries):
        if entry.name == DEFAULT_SERVER:
            cause = f'"{DEFAULT_SERVER}" is the name of the server in --prometheus-url; choose another'
            raise document.error(("servers", index, "name"), cause)
        if entry.name in names:
            raise document.error(("servers", index, "name"), f'two servers are called "{entry.name}"')
        names.add(entry.name)
        for position, namespace in enumerate(entry.namespaces):
            if (first := server_of.setdefault(namespace, entry.name)) != entry.name:
                cause = f'{namespace} is already listed under the server "{first}"; a namespace has one default server'
                raise document.error(("servers", index, "namespaces", position), cause)


def _connection(entry: ServerEntry, folder: Path, max_qps: float, min_interval: float) -> Connection:
    def located(file: str | None) -> Path | None:
        return folder / file if file else None

    return Connection(
        entry.url,
        name=entry.name,
        token_file=located(entry.token_file),
        username=entry.username,
        password_file=located(entry.password_file),
        ca_file=located(entry.ca_file),
        cert_file=located(entry.cert_file),
        key_file=located(entry.key_file),
        headers=[f"{name}: {value}" for name, value in entry.headers.items()],
        header_files={name: folder / file for name, file in entry.header_files.items()},
        insecure=entry.insecure,
        max_qps=entry.max_qps or max_qps,
        min_interval=min_interval if entry.min_interval is None else entry.min_interval,
    )
