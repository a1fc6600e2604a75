"""`seawall report`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import simulation_options as options
from seawall.cli.cluster_options import Labels
from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.connection import Connection


@with_prometheus
def report(
    prometheus: Connection,
    since: Annotated[str, typer.Option(metavar="DURATION", help="How long the period is.")] = "7d",
    until: Annotated[str, typer.Option(metavar="TIME", help="When it ends, as in 2027-01-04 03:12 (UTC).")] = "now",
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NS", help="Only this namespace. By default, all.")
    ] = None,
    policy: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this policy. May be repeated.")] = None,
    labels: Labels = None,
    startup: Annotated[
        str, typer.Option(metavar="DURATION", help="How long a new pod takes to become ready, for the estimate.")
    ] = "60s",
    output: options.Output = options.Format.TEXT,
    page: Annotated[
        Path | None,
        typer.Option("--report", metavar="FILE", help="Write charts as one HTML page, which works offline."),
    ] = None,
) -> None:
    """Show what ran over a period, and what Seawall would have run where it only observed.

    Gives replica-hours, and the time short of capacity, blind, limited or degraded, by policy and in total. It reads
    the controller's own metrics from the Prometheus that scrapes it, and needs no cluster.

    \b
    Examples:
      seawall report --prometheus-url http://localhost:9090 --since 7d
      seawall report --prometheus-url http://localhost:9090 -n shop -o markdown --report shop.html
    """
    from seawall.api.durations import parse_duration
    from seawall.oncall.history.reporting import report_on
    from seawall.oncall.history.source import Source, parse_labels
    from seawall.oncall.history.times import Period, parse_time
    from seawall.prometheus.client import Client
    from seawall.simulation.output.delivery import check_destinations

    period = Period.ending(parse_time(until, time.time(), "--until"), since)
    try:
        seconds = round(parse_duration(startup))
    except ValueError as error:
        raise InputError(str(error), field="--startup") from None
    check_destinations([page], inputs=[])
    source = Source(Client(prometheus), namespace or "", policy or (), parse_labels(labels or ()))
    report_on(source, period, startup=seconds, output=output, page=page)
