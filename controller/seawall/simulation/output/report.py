"""The HTML page. It holds everything, the charting library too."""

from importlib.resources import files
from typing import TextIO

from seawall.simulation.output.plots import Plots, as_data
from seawall.simulation.output.summary import Summary
from seawall.simulation.output.terminal import one_line


def write_report(summary: Summary, plots: Plots, file: TextIO) -> None:
    # Most runs write no report, and need not wait for these.
    from jinja2 import Environment, StrictUndefined
    from plotly.offline import get_plotlyjs

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["plain"] = one_line
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    template = environment.from_string(_resource("report.html"))
    scripts = {"plotly": get_plotlyjs(), "script": _resource("report.js")}
    file.writelines(template.generate(summary=summary, plots=plots, data=as_data(plots), **scripts))


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
