"""`seawall pause` and `seawall resume`."""

from typing import Annotated

import typer

from seawall.cli.cluster_options import Context, Kubeconfig
from seawall.errors import printable

_Home = Annotated[
    str | None,
    typer.Option(
        "--namespace",
        "-n",
        "--lease-namespace",
        metavar="NS",
        help="The namespace that Seawall runs in. By default, it is found from the controller's Lease.",
    ),
]


def pause(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for whoever runs `seawall explain` next.")] = "",
    namespace: _Home = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Stop all scaling, out and in, until `seawall resume`.

    Every workload keeps its count. Flags go on following breakers. Exits with 1 if no running controller was seen.

    \b
    Examples:
      seawall pause --reason "node pool upgrade"
    """
    from seawall.oncall import pausing
    from seawall.oncall.access import connected

    with connected(kubeconfig, context) as client:
        lines, obeyed = pausing.pause(client, namespace, reason)
    typer.echo(printable("\n".join(lines)))
    if not obeyed:
        raise typer.Exit(1)


def resume(namespace: _Home = None, kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Start scaling again after `seawall pause`.

    \b
    Examples:
      seawall resume
    """
    from seawall.oncall import pausing
    from seawall.oncall.access import connected

    with connected(kubeconfig, context) as client:
        typer.echo(printable(pausing.resume(client, namespace)))
