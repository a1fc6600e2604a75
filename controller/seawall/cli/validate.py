"""`seawall validate`."""

from typing import Annotated

import typer

from seawall.cli.prometheus_options import with_prometheus
from seawall.prometheus.servers import Servers


@with_prometheus
def validate(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")],
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    namespace: Annotated[
        str,
        typer.Option("--namespace", "-n", metavar="NS", help="For live checks of a policy that names none."),
    ] = "default",
    servers: Servers | None = None,
) -> None:
    """Check policies and Bulkheads, and the conflicts between them.

    Other kinds of object are passed over. No cluster is needed. With --prometheus-url or --prometheus-servers, each
    query is run too.

    \b
    Examples:
      seawall validate policies/
      kustomize build overlays/production | seawall validate -
      seawall validate checkout.yaml --prometheus-url http://localhost:9090
    """
    from seawall.validation import check_files
    from seawall.validation.report import report_lines

    resources = check_files(paths)
    if servers:
        from seawall.validation.live import check_live

        placed = [(policy.spec, policy.metadata.namespace or namespace) for policy in resources.policies]
        for policy, findings in zip(resources.policies, check_live(servers, placed), strict=True):
            resources.report(policy, findings)
    typer.echo("\n".join(report_lines(resources)))
    if resources.errors or (strict and resources.warnings):
        raise typer.Exit(1)
