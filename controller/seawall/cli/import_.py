"""`seawall import`."""

import sys
from typing import Annotated

import typer

from seawall.errors import InputError


def import_(
    paths: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input.")],
) -> None:
    """Turn HPAs and KEDA ScaledObjects into policies in Observe mode.

    The policies are printed, and no cluster is touched. What does not carry over is named in a comment above each.
    Exits with 1 if no policy could be made, and with 2 if an autoscaler could not be read.

    \b
    Examples:
      seawall import hpa.yaml > policy.yaml
      kubectl get hpa,scaledobjects -n shop -o yaml | seawall import - > policies.yaml
    """
    from seawall.files.parsing import read_documents
    from seawall.files.sources import source_name
    from seawall.migration.importing import import_autoscalers
    from seawall.migration.output import as_yaml, remarks, summary

    documents = read_documents(paths)
    results = import_autoscalers(documents)
    if not results:
        raise InputError("holds no HorizontalPodAutoscaler or ScaledObject", source=", ".join(map(source_name, paths)))
    typer.echo(as_yaml(results), nl=False)
    if not sys.stdout.isatty():  # The comments went where the user may never look.
        typer.echo("\n".join(line for result in results for line in remarks(result)), err=True)
    typer.echo(summary(results, documents), err=True)
    if any(result.error for result in results):
        raise typer.Exit(2)
    if not any(result.policy for result in results):
        raise typer.Exit(1)
