"""`seawall tune`."""

from typing import Annotated

import typer

from seawall.cli import simulation_options as options
from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.servers import Servers


@with_prometheus
def tune(
    paths: options.Paths,
    trace: options.Trace = None,
    since: options.Since = None,
    max_unserved: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="The goal: the most load that may be unserved.  [default: the policy's maxUnserved, or 0.1%]",
        ),
    ] = None,
    max_wait: Annotated[
        str | None, typer.Option(metavar="DURATION", help="The goal for a queue: the longest mean wait.  [default: 5s]")
    ] = None,
    max_utilization: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="The highest target, as a share of the capacity.  [default: the policy's maxUtilization, or 90%]",
        ),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy to tune, if several are found.")
    ] = None,
    capacity: options.Capacity = None,
    startup: options.Startup = None,
    scrape_interval: options.ScrapeInterval = None,
    output: options.Output = options.Format.TEXT,
    signal: options.Signal = None,
    column: options.Column = None,
    date_order: options.DateOrder = None,
    decimal_mark: options.DecimalMark = None,
    time_zone: options.TimeZone = None,
    total_per: options.TotalPer = None,
    servers: Servers | None = None,
) -> None:
    """Find a target and scale-in window that meet a goal at a low cost, and print the change.

    They are fitted on the first 70% of the history and checked on the rest. No file is changed. Exits with 1 if
    nothing meets the goal, if what was fitted misses it on the later part, or if the record contradicts the model.

    \b
    Examples:
      seawall tune checkout.yaml --trace last-week.csv --capacity-per-replica 100 --max-unserved 0.1%
      seawall tune worker.yaml --prometheus-url http://localhost:9090 --since 7d --max-wait 2s
    """
    from seawall.simulation.output.advice import show_advice
    from seawall.simulation.output.progress import progress_bar
    from seawall.simulation.policies import read_policies
    from seawall.simulation.sources import Source
    from seawall.simulation.tuning.goal import Goal
    from seawall.simulation.tuning.knobs import knob_for
    from seawall.simulation.tuning.search import search
    from seawall.simulation.wording import listed

    layout = {"column": column, "date_order": date_order, "decimal_mark": decimal_mark, "time_zone": time_zone}
    source = Source(
        trace=trace,
        trace_options=layout | {"total_per": total_per},
        signal=signal,
        prometheus=servers,
        since=since,
        capacity=capacity,
        startup=startup,
        scrape_interval=scrape_interval,
    )
    if trace is since is None:
        raise InputError("give the history: --trace FILE, or --prometheus-url URL --since 7d")
    policies = read_policies(paths, [policy] if policy else ())
    if len(policies.specs) > 1:
        names = listed(["/".join(key) if policy else key[1] for key in policies.specs], 12)
        raise InputError(f"one policy is tuned at a time; choose with --policy from {names}")
    with progress_bar("Reading") as progress:
        world = source.stage(policies, progress).world
    goal = Goal.from_options(world.services[0], max_unserved=max_unserved, max_wait=max_wait)
    knob = knob_for(world.services[0], goal, max_utilization)
    with progress_bar("Searching") as progress:
        advice = search(world, goal, knob, progress)
    show_advice(advice, source.name, policies.documents[world.services[0].key], output)
    if not advice.holds:
        raise typer.Exit(1)
