"""`seawall crds`."""

import json
from typing import Annotated

import typer


def crds(
    json_schema: Annotated[
        bool, typer.Option("--json-schema", help="Print a JSON Schema for editors instead.")
    ] = False,
) -> None:
    """Print the CustomResourceDefinitions.

    \b
    Examples:
      seawall crds | kubectl apply --server-side -f -
      seawall crds --json-schema > seawall.schema.json
    """
    from seawall.api.crds import crds_yaml
    from seawall.api.schema import editor_schema

    typer.echo(json.dumps(editor_schema(), indent=2) if json_schema else crds_yaml().rstrip())
