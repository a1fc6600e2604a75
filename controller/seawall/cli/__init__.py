"""The `seawall` command: thin wiring. Each command imports what it needs when it runs, so `--help` stays quick."""

import sys
from typing import Annotated

import typer

from seawall import __version__
from seawall.cli import crds, explain, import_, init, pause, pin, report, run, simulate, status, tune, validate
from seawall.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("run")(run.run)
app.command("validate")(validate.validate)
app.command("simulate")(simulate.simulate)
app.command("tune")(tune.tune)
app.command("init")(init.init)
app.command("import")(import_.import_)
app.command("status")(status.status)
app.command("explain")(explain.explain)
app.command("report")(report.report)
app.command("pin")(pin.pin)
app.command("pause")(pause.pause)
app.command("resume")(pause.resume)
app.command("crds")(crds.crds)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"seawall {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A Kubernetes autoscaler that scales on queues, requests and connections, and knows an outage from demand.

    Exit codes: 0 fine, 1 a check failed, 2 bad usage or input.
    """


def main() -> None:
    try:
        app(prog_name="seawall")
    except InputError as error:
        _fail(error)
    except OSError as error:
        _fail(InputError(error.strerror or str(error), source=str(error.filename or "")))


def _fail(error: InputError) -> None:
    typer.echo(f"error: {error}", err=True)
    sys.exit(2)
