"""`seawall init`."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated

import typer

from seawall.cli.cluster_options import Context, Kubeconfig, Namespace
from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.servers import Servers


@with_prometheus
def init(
    target: Annotated[str, typer.Argument(metavar="KIND/NAME", help="A Deployment, a StatefulSet or a Rollout.")],
    servers: Servers,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Write a first policy for a workload, from the metrics that it has.

    The policy is printed, in Observe mode, with a comment on each choice. Nothing in the cluster is changed. If an HPA
    has the workload, its limits and its CPU target are kept. Exits with 1 if the workload has no metric of its load.

    \b
    Examples:
      seawall init deployment/checkout -n shop --prometheus-url http://localhost:9090 > policy.yaml
    """
    from seawall.cli.import_ import print_policies
    from seawall.migration.output import NEXT_STEP
    from seawall.migration.starting import parse_workload, read_cluster, start_policy
    from seawall.oncall.access import connected

    workload, objects = parse_workload(target, namespace or "default"), []
    with ExitStack() as stack:
        try:
            cluster = stack.enter_context(connected(kubeconfig, context))
        except InputError as error:  # There is no kubeconfig. Prometheus alone tells most of what is needed.
            if kubeconfig or context:
                raise
            typer.echo(f"The workload's Services, probes and HPA are not known: {error}", err=True)
        else:
            workload = replace(workload, namespace=namespace or cluster.namespace)
            objects = read_cluster(cluster, workload)
    result = start_policy(workload, objects, servers.client)
    if result.error:
        raise result.error
    print_policies([result])
    if not result.policy:
        raise typer.Exit(1)
    typer.echo(NEXT_STEP, err=True)
