"""`seawall explain`."""

import shutil
import time

import typer

from seawall.cli.cluster_options import Context, Kubeconfig, Namespace, PolicyName


def explain(
    name: PolicyName, namespace: Namespace = None, kubeconfig: Kubeconfig = None, context: Context = None
) -> None:
    """Say why a workload has the replicas that it has.

    Shows each signal's reading and what it asks for, the limit that binds, breakers, flags, quota, the next scale-in
    and the last few changes. It reads only the cluster's objects, so it works while Prometheus is down.

    \b
    Examples:
      seawall explain checkout -n shop
    """
    from seawall.oncall import explanation
    from seawall.oncall.access import connected
    from seawall.oncall.situation import read_situation

    with connected(kubeconfig, context) as client:
        situation = read_situation(client, namespace or client.namespace, name)
    typer.echo(explanation.explain(situation, time.time(), max(60, shutil.get_terminal_size((120, 24)).columns)))
