"""`seawall explain`."""

import shutil
import time
from typing import Annotated

import typer

from seawall.cli.cluster_options import Context, Kubeconfig, Labels, Namespace, PolicyName
from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.connection import Connection

_AT = "Explain a time in the past, from --prometheus-url: 03:12, 2027-01-04 03:12 or '2h ago'. With no zone, it is UTC."


@with_prometheus
def explain(
    name: PolicyName,
    namespace: Namespace = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help=_AT)] = None,
    labels: Labels = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    prometheus: Connection | None = None,
) -> None:
    """Say why a workload has the replicas that it has, or had.

    Shows each signal's reading and what it asks for, the capacity, the limit that binds, breakers, flags, quota, the
    next scale-in and the last few changes. It reads only the cluster's objects, so it works while Prometheus is down.
    With --at, it reads only the controller's metrics in Prometheus.

    \b
    Examples:
      seawall explain checkout -n shop
      seawall explain checkout -n shop --at 03:12 --prometheus-url http://localhost:9090
    """
    width = max(60, shutil.get_terminal_size((120, 24)).columns)
    if at is None:
        from seawall.oncall import explanation
        from seawall.oncall.access import connected
        from seawall.oncall.situation import read_situation

        with connected(kubeconfig, context) as client:
            situation = read_situation(client, namespace or client.namespace, name)
        typer.echo(explanation.explain(situation, time.time(), width))
        return

    from seawall.oncall.history.moment import explain_moment
    from seawall.oncall.history.source import Source, parse_labels
    from seawall.oncall.history.times import parse_time
    from seawall.prometheus.client import Client

    now = time.time()
    moment = parse_time(at, now, "--at")
    if not prometheus:
        raise InputError("needs --prometheus-url, for the Prometheus that scrapes the controller", field="--at")
    source = Source(Client(prometheus), namespace or "", [name], parse_labels(labels or ()))
    typer.echo(explain_moment(source, moment, now, width))
