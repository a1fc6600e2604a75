"""`seawall status`."""

import json
import shutil
import sys
import time
from enum import StrEnum
from typing import Annotated

import typer

from seawall.cli.cluster_options import Context, Kubeconfig
from seawall.errors import InputError


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def status(
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NS", help="The namespace, if not the context's.")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--all-namespaces", "-A", help="Show every namespace.")] = False,
    output: Annotated[Format, typer.Option("--output", "-o", help="json has every policy, in full.")] = Format.TEXT,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Show what is wrong right now, across all policies.

    Policies that are held back, blind, saturated, degraded, pinned or parked come first. It reads only the cluster's
    objects, so it works while Prometheus is down.

    \b
    Examples:
      seawall status -A
      seawall status -n shop -o json
    """
    from seawall.oncall.access import connected
    from seawall.oncall.fleet import read_fleet
    from seawall.oncall.overview import as_json, overview

    if namespace and everywhere:
        raise InputError("give -n or -A, not both")
    with connected(kubeconfig, context) as client:
        now = time.time()
        fleet = read_fleet(client, "" if everywhere else namespace or client.namespace, now)
    if output is Format.JSON:
        typer.echo(json.dumps(as_json(fleet), indent=2))
    else:
        typer.echo(overview(fleet, now, shutil.get_terminal_size() if sys.stdout.isatty() else None))
