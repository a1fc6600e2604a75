"""The --prometheus-* options, which every command that reads Prometheus shares."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.api.durations import parse_duration
from seawall.errors import InputError
from seawall.prometheus.connection import DEFAULT_MAX_QPS, Connection, SettingError, option_of
from seawall.prometheus.servers import Servers

_HEADER_VARIABLE = "SEAWALL_PROMETHEUS_HEADER"


def _option(name: str, kind: Any, default: object, metavar: str | None, text: str) -> inspect.Parameter:
    # Click would split a list's variable at every space, so the headers' is read below.
    variable = None if name == "header" else f"SEAWALL_PROMETHEUS_{name.upper()}"
    annotation = Annotated[kind, typer.Option(option_of(name), envvar=variable, metavar=metavar, help=text)]
    return inspect.Parameter(
        f"prometheus_{name}", inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_URL = _option("url", str | None, None, "URL", "Prometheus, with any path prefix, such as http://prometheus:9090.")
_SERVERS = _option("servers", Path | None, None, "FILE", "More servers, each with its name and its namespaces.")
_OTHERS = (
    _option("token_file", Path | None, None, "FILE", "A bearer token. The file may be replaced at any time."),
    _option("username", str | None, None, "NAME", "The user for basic auth."),
    _option("password_file", Path | None, None, "FILE", "The password for basic auth."),
    _option("ca_file", Path | None, None, "FILE", "Trust these PEM certificates, in place of the public ones."),
    _option("cert_file", Path | None, None, "FILE", "A PEM client certificate."),
    _option("key_file", Path | None, None, "FILE", "The client certificate's key."),
    _option(
        "header",
        list[str] | None,
        None,
        "'NAME: VALUE'",
        f"A header to send, such as 'X-Scope-OrgID: shop'. May be repeated.  [env var: {_HEADER_VARIABLE}, one a line]",
    ),
    _option("insecure", bool, False, None, "Do not verify the server's certificate."),
    _option("max_qps", float, DEFAULT_MAX_QPS, "N", "The most queries to send a second."),
    _option("min_interval", str, "0s", "DURATION", "Poll each query at most this often, such as 30s."),
)


def with_prometheus(command: Callable[..., None]) -> Callable[..., None]:
    """Replace one parameter of a command with the options, and pass it what they describe.

    A parameter called `prometheus` gets a Connection. One called `servers` gets Servers, and adds --prometheus-servers.
    If the parameter has no default, a server is required. Otherwise it is None when there is none.
    """
    parameters = dict(inspect.signature(command, eval_str=True).parameters)
    several = "servers" in parameters
    default = parameters.pop("servers" if several else "prometheus").default
    options = (_URL, _SERVERS, *_OTHERS) if several else (_URL.replace(default=default), *_OTHERS)

    @functools.wraps(command)
    def connected(**given: Any) -> None:
        settings = {option.name.removeprefix("prometheus_"): given.pop(option.name) for option in options}
        file = settings.pop("servers", None)
        settings["min_interval"] = _seconds(settings["min_interval"])
        headers = settings.pop("header") or os.environ.get(_HEADER_VARIABLE, "").strip().splitlines()
        connection = None if settings["url"] is None else Connection(**settings, headers=headers)
        if not several:
            command(**given, prometheus=connection)
        elif connection or file:
            command(**given, servers=_servers(connection, file, settings["max_qps"], settings["min_interval"]))
        elif default is inspect.Parameter.empty:
            raise InputError("give --prometheus-url, --prometheus-servers or both")
        else:
            command(**given, servers=None)

    signature = inspect.Signature([*parameters.values(), *options])
    connected.__signature__ = signature  # type: ignore[attr-defined]
    connected.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return connected


def _seconds(min_interval: str) -> float:
    try:
        return parse_duration(min_interval)
    except ValueError:
        raise SettingError("write a number and a unit, such as 30s or 1m", "min_interval") from None


def _servers(default: Connection | None, file: Path | None, max_qps: float, min_interval: float) -> Servers:
    from seawall.cli.servers_file import read_servers

    servers = Servers(default, read_servers(file, max_qps=max_qps, min_interval=min_interval) if file else ())
    if not servers.clients():
        raise InputError("lists no server, and there is no --prometheus-url", source=str(file))
    return servers
