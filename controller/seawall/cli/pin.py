"""`seawall pin`."""

from typing import Annotated

import typer

from seawall.cli.cluster_options import Context, Kubeconfig, Namespace, PolicyName
from seawall.errors import InputError, printable


def pin(
    name: PolicyName,
    count: Annotated[int | None, typer.Argument(metavar="COUNT", min=0, help="The replicas to run.")] = None,
    duration: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long the pin lasts.")] = "1h",
    release: Annotated[bool, typer.Option("--release", help="End the pin now.")] = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Fix a workload's replica count for a while.

    A pin overrides load, outages and maxReplicas, but not minReplicas or a Bulkhead. The command waits for the
    controller, and exits with 1 if the workload does not get the count; the pin then stays in place.

    \b
    Examples:
      seawall pin checkout 20 --for 1h -n shop
      seawall pin checkout --release -n shop
    """
    from seawall.oncall import pinning
    from seawall.oncall.access import connected

    if release == (count is not None):
        raise InputError(f"give either a count, as in `seawall pin {name} 20 --for 1h`, or --release")
    with connected(kubeconfig, context) as client:
        namespace = namespace or client.namespace
        if count is None:
            typer.echo(pinning.release(client, namespace, name))
            return
        try:
            for line in pinning.pin(client, namespace, name, count, duration):
                typer.echo(line)
        except pinning.NotInForceError as error:
            typer.echo(printable(str(error)), err=True)
            raise typer.Exit(1) from None
