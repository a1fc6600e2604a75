"""`seawall simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import simulation_options as options
from seawall.cli.prometheus_options import with_prometheus
from seawall.errors import InputError
from seawall.prometheus.servers import Servers

_SCENARIOS = (
    "A scenario file, or one that is built in: flash-crowd, daily-cycle, queue-burst, slow-dependency, "
    "outage-rebound, prometheus-outage, noisy-neighbour, slow-deploy, lost-scrapes, crash-loop, long-jobs."
)
_COMPARE = (
    "Also run hpa, hpa-tuned, hpa-tuned:WINDOW, kpa, or the policy as it was before, from a file. May be repeated."
)


@with_prometheus
def simulate(
    paths: options.Paths,
    trace: options.Trace = None,
    scenario: Annotated[str | None, typer.Option("--scenario", metavar="NAME_OR_FILE", help=_SCENARIOS)] = None,
    since: options.Since = None,
    compare: Annotated[list[str] | None, typer.Option(metavar="NAME_OR_FILE", help=_COMPARE)] = None,
    policy: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this policy of those found. May be repeated.")
    ] = None,
    capacity: options.Capacity = None,
    startup: options.Startup = None,
    scrape_interval: options.ScrapeInterval = None,
    max_unserved: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Exit with 1 if more load than this is unserved, as in 0.1%.")
    ] = None,
    max_wait: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Exit with 1 if the mean wait in a queue is longer.")
    ] = None,
    output: options.Output = options.Format.TEXT,
    timeline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each change, with its reason, as CSV.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write charts as one HTML page, which works offline.")
    ] = None,
    print_scenario: Annotated[
        bool, typer.Option("--print-scenario", help="Print the built-in scenario as a file to edit, and do not run it.")
    ] = False,
    signal: options.Signal = None,
    column: options.Column = None,
    date_order: options.DateOrder = None,
    decimal_mark: options.DecimalMark = None,
    time_zone: options.TimeZone = None,
    total_per: options.TotalPer = None,
    servers: Servers | None = None,
) -> None:
    """Show what policies would have done, on recorded load or in a scenario.

    The controller's own rules scale a model of each workload. No cluster is touched. Exits with 1 if an expectation
    is not met.

    \b
    Examples:
      seawall simulate policies/request-rate.yaml --scenario flash-crowd --compare hpa
      seawall simulate checkout.yaml --trace last-week.csv --report report.html
      seawall simulate checkout.yaml --prometheus-url http://localhost:9090 --since 7d \\
          --compare <(git show main:checkout.yaml) -o markdown
    """
    from dataclasses import replace

    from seawall.simulation.output.delivery import check_destinations, deliver
    from seawall.simulation.output.progress import progress_bar
    from seawall.simulation.policies import read_policies
    from seawall.simulation.scenarios.builtin import BUILT_IN, write_built_in
    from seawall.simulation.scenarios.expectations import goal_checks
    from seawall.simulation.sources import Source
    from seawall.simulation.study import conduct, read_rivals

    layout = {"column": column, "date_order": date_order, "decimal_mark": decimal_mark, "time_zone": time_zone}
    layout["total_per"] = total_per
    source = Source(trace, layout, signal, scenario, servers, since, capacity, startup, scrape_interval)
    if trace is scenario is since is None:
        raise InputError("give the load: --scenario flash-crowd, --trace FILE, or --prometheus-url URL --since 7d")
    check_destinations([timeline, report], inputs=[*paths, trace, scenario, *(compare or ())])
    policies = read_policies(paths, policy or ())
    if print_scenario:
        if scenario not in BUILT_IN:
            raise InputError("needs --scenario with the name of a built-in one", field="--print-scenario")
        typer.echo(write_built_in(scenario, policies.specs, policies.bulkheads)[0], nl=False)
        return
    rivals = read_rivals(compare or ())
    with progress_bar("Reading") as progress:
        staged = source.stage(policies, progress)
    goals = goal_checks(staged.world.services, max_unserved=max_unserved, max_wait=max_wait)
    with progress_bar("Simulating") as progress:
        study = conduct(source.name, replace(staged, checks=[*staged.checks, *goals]), rivals, progress)
    deliver(study, output, timeline=timeline, report=report)
    if not study.passed:
        raise typer.Exit(1)
