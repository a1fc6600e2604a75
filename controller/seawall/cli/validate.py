"""`seawall validate`."""

from typing import Annotated

import typer


def validate(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")],
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
) -> None:
    """Check policies and Bulkheads, and the conflicts between them.

    Other kinds of object are passed over. No cluster is needed.

    \b
    Examples:
      seawall validate policies/
      kustomize build overlays/production | seawall validate -
    """
    from seawall.validation import check_files
    from seawall.validation.report import report_lines

    resources = check_files(paths)
    typer.echo("\n".join(report_lines(resources)))
    if resources.errors or (strict and resources.warnings):
        raise typer.Exit(1)
