"""The report: one HTML page that holds everything, the charting library too."""

from importlib.resources import files
from typing import TextIO

from seawall.simulation.output import digest
from seawall.simulation.output.charts import MOST_CHARTS, charts
from seawall.simulation.output.terminal import one_line
from seawall.simulation.study import Study

_MOST_WORKLOADS = 1000
_MOST_DECISIONS = 20


def write_report(study: Study, file: TextIO) -> None:
    # Most runs write no report, and need not wait for these.
    from jinja2 import Environment, StrictUndefined
    from plotly.offline import get_plotlyjs

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["plain"] = one_line
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    file.writelines(
        template.generate(
            study=study,
            title=digest.title(study),
            subtitle=digest.subtitle(study),
            verdict=digest.verdict_line(study),
            comparisons=digest.comparisons(study),
            figures=digest.figures_table(study, _MOST_WORKLOADS),
            decisions=digest.decisions_table(study, _MOST_DECISIONS),
            charts=charts(study),
            most_charts=MOST_CHARTS,
            plotly=get_plotlyjs(),
        )
    )
