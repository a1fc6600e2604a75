"""The options that choose a cluster and a namespace, spelt as kubectl's are."""

from pathlib import Path
from typing import Annotated

import typer

Kubeconfig = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The kubeconfig file. By default, $KUBECONFIG or ~/.kube/config.")
]
Context = Annotated[str | None, typer.Option(metavar="NAME", help="The kubeconfig context, if not the current one.")]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="NS", help="The policy's namespace, if not the context's.")
]
PolicyName = Annotated[str, typer.Argument(metavar="NAME", help="The ScalingPolicy's name.")]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label", metavar="NAME=VALUE", help="Where Prometheus holds several clusters, the label that chooses one."
    ),
]
