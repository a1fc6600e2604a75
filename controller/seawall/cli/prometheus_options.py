"""The --prometheus-* options, which every command that reads Prometheus shares."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.prometheus.connection import DEFAULT_MAX_QPS, Connection

_HEADER_VARIABLE = "SEAWALL_PROMETHEUS_HEADER"


def _option(name: str, kind: Any, default: object, metavar: str | None, text: str) -> inspect.Parameter:
    flag = f"--prometheus-{name.replace('_', '-')}"
    # Click would split a list's variable at every space, so the headers' is read below.
    variable = None if name == "header" else f"SEAWALL_PROMETHEUS_{name.upper()}"
    annotation = Annotated[kind, typer.Option(flag, envvar=variable, metavar=metavar, help=text)]
    return inspect.Parameter(
        f"prometheus_{name}", inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_URL = _option("url", str | None, None, "URL", "Prometheus, with any path prefix, such as http://prometheus:9090.")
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
)


def with_prometheus(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `prometheus` parameter with the options, and pass it the Connection that they describe.

    If the parameter has no default, --prometheus-url is required. Otherwise it is None when there is no URL.
    """
    parameters = dict(inspect.signature(command, eval_str=True).parameters)
    url = _URL.replace(default=parameters.pop("prometheus").default)

    @functools.wraps(command)
    def connected(**given: Any) -> None:
        settings = {option.name.removeprefix("prometheus_"): given.pop(option.name) for option in (url, *_OTHERS)}
        headers = settings.pop("header") or os.environ.get(_HEADER_VARIABLE, "").strip().splitlines()
        command(**given, prometheus=None if settings["url"] is None else Connection(**settings, headers=headers))

    signature = inspect.Signature([*parameters.values(), url, *_OTHERS])
    connected.__signature__ = signature  # type: ignore[attr-defined]
    connected.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return connected
