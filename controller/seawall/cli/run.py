"""`seawall run`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.servers import Servers


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def _option(name: str, help: str, **more: Any) -> Any:
    variable = "SEAWALL_" + name.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    return typer.Option(name, help=help, envvar=variable, **more)


@with_prometheus
def run(
    servers: Servers,
    kubeconfig: Annotated[
        Path | None,
        _option("--kubeconfig", "Default: $KUBECONFIG, the pod's service account, or ~/.kube/config.", metavar="FILE"),
    ] = None,
    context: Annotated[str | None, _option("--context", "The kubeconfig's context to use.", metavar="NAME")] = None,
    namespace: Annotated[
        list[str] | None,
        _option("--namespace", "Scale only in this namespace. Repeat it for several. Default: all.", metavar="NS"),
    ] = None,
    lease_namespace: Annotated[
        str | None,
        _option(
            "--lease-namespace",
            "Where the Lease and the pause are. Default: seawall-system if it exists, else the context's namespace.",
            metavar="NS",
        ),
    ] = None,
    listen: Annotated[
        str, _option("--listen", "Where to serve /healthz, /readyz and /metrics.", metavar="HOST:PORT")
    ] = "127.0.0.1:8080",
    dry_run: Annotated[bool, _option("--dry-run", "Log what would be done, and write nothing at all.")] = False,
    annotate_pods: Annotated[
        bool,
        _option(
            "--annotate-pods/--no-annotate-pods",
            "Annotate pods, so that mounted flags refresh at once and idle pods go first.",
        ),
    ] = True,
    leader_elect: Annotated[
        bool, _option("--leader-elect/--no-leader-elect", "Act only while holding the Lease.")
    ] = True,
    log_level: Annotated[
        LogLevel, _option("--log-level", "The least that is logged.", case_sensitive=False)
    ] = LogLevel.INFO,
    log_format: Annotated[
        LogFormat, _option("--log-format", "How log lines are written.", case_sensitive=False)
    ] = LogFormat.TEXT,
) -> None:
    """Run the controller. It needs only the CRDs installed.

    \b
    Examples:
      seawall crds | kubectl apply --server-side -f -
      seawall run --prometheus-url http://localhost:9090 --dry-run
      seawall run --prometheus-url http://localhost:9090 --namespace shop
      seawall run --prometheus-url http://localhost:9090 --prometheus-servers servers.yaml
    """
    from seawall.kube.client import Client
    from seawall.reconcile import logs
    from seawall.reconcile.process import Controller, Options

    namespaces = [_namespace("--namespace", name) for given in namespace or () for name in given.split(",")]
    home = None if lease_namespace is None else _namespace("--lease-namespace", lease_namespace)
    logs.configure(log_level, as_json=log_format is LogFormat.JSON)
    options = Options(
        namespaces=namespaces,
        lease_namespace=home,
        listen=listen,
        dry_run=dry_run,
        annotate_pods=annotate_pods,
        leader_elect=leader_elect,
    )
    servers.clients()  # A file with credentials that cannot be used is an error now, and not at the first query.
    Controller(Client(kubeconfig, context), servers, options).run()


def _namespace(option: str, name: str) -> str:
    # An empty one, as from an unset shell variable, would otherwise mean every namespace.
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise InputError(f"{name!r} is not the name of a namespace", source=option)
    return name
