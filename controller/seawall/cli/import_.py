"""`seawall import`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.servers import Servers

if TYPE_CHECKING:
    from seawall.migration.importing import Imported


@with_prometheus
def import_(
    paths: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input.")],
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NS", help="The namespace of objects that name none.")
    ] = None,
    servers: Servers | None = None,
) -> None:
    """Turn HPAs and KEDA ScaledObjects into policies in Observe mode.

    The policies are printed, and no cluster is touched. What does not carry over is named in a comment above each.
    With --prometheus-url, it looks for each workload's own metrics, so that an HPA on CPU carries over too.
    Exits with 1 if no policy could be made, and with 2 if an autoscaler could not be read.

    \b
    Examples:
      seawall import hpa.yaml --prometheus-url http://localhost:9090 > policy.yaml
      kubectl get hpa,scaledobjects -n shop -o yaml | seawall import - > policies.yaml
    """
    from seawall.files.parsing import read_documents
    from seawall.files.sources import source_name
    from seawall.migration.importing import import_autoscalers
    from seawall.migration.output import summary

    documents = read_documents(paths)
    results = import_autoscalers(
        documents, namespace=namespace or "", prometheus_of=servers.client if servers else None
    )
    if not results:
        raise InputError("holds no HorizontalPodAutoscaler or ScaledObject", source=", ".join(map(source_name, paths)))
    print_policies(results)
    typer.echo(summary(results, documents), err=True)
    if any(result.error for result in results):
        raise typer.Exit(2)
    if not any(result.policy for result in results):
        raise typer.Exit(1)


def print_policies(results: Sequence["Imported"]) -> None:
    from seawall.migration.output import as_yaml, remarks

    typer.echo(as_yaml(results), nl=False)
    if not (sys.stdout and sys.stdout.isatty()):  # The comments went where the user may never look.
        typer.echo("\n".join(line for result in results for line in remarks(result)), err=True)
