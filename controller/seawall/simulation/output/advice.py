"""What `seawall tune` prints."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from seawall.api.durations import format_duration
from seawall.files.documents import Document, FieldPath, field_name
from seawall.simulation.assumptions import assumptions, cautions
from seawall.simulation.output import markdown
from seawall.simulation.output.data import figures_json
from seawall.simulation.output.digest import against
from seawall.simulation.output.summary import Table
from seawall.simulation.output.terminal import Page, echo
from seawall.simulation.results import Figures
from seawall.simulation.tuning.search import LEAST_SAVING, Advice, Trial
from seawall.simulation.wording import amount

_CONTRADICTED = "The record contradicts the model"
_DIFF_STYLES = {"-": "red", "+": "green", "#": "dim"}


class _Edit(NamedTuple):
    path: FieldPath
    before: str | float
    after: str | float


def show_advice(advice: Advice, source: str, document: Document, output: str) -> None:
    title = f"{advice.as_it_is.world.services[0].key[1]} on {source}, for {advice.goal}"
    if output == "json":
        echo(json.dumps(_as_json(advice, document), indent=2))
    elif output == "markdown":
        echo(_as_markdown(advice, title, document))
    else:
        _print(advice, title, document)


def _print(advice: Advice, title: str, document: Document) -> None:
    page = Page()
    page.paragraph(title, "bold")
    page.bullets(_CONTRADICTED, advice.contradictions, "bold red")
    page.paragraph(_parts(advice))
    page.line()
    page.table(_table(advice))
    page.bullets("Worth knowing", _notes(advice), "yellow")
    page.bullets("Assumed", assumptions([advice.as_it_is]), "dim")
    page.line()
    page.paragraph(_verdict(advice), "bold green" if advice.holds else "bold red")
    if diff := list(_diff(advice, document)):
        page.line()
    for line in diff:
        page.line((line, _DIFF_STYLES[line[0]]))


def _as_markdown(advice: Advice, title: str, document: Document) -> str:
    diff = list(_diff(advice, document))
    blocks = [
        f"### Seawall: {markdown.text(title)}",
        markdown.bullets(advice.contradictions),
        f"**{markdown.text(_verdict(advice))}**",
        markdown.fenced(diff, "diff") if diff else "",
        _parts(advice),
        markdown.table(_table(advice)),
        markdown.bullets(_notes(advice)),
        markdown.folded("Assumed", markdown.bullets(assumptions([advice.as_it_is]))),
    ]
    return "\n\n".join(filter(None, blocks))


def _parts(advice: Advice) -> str:
    later = round(advice.as_it_is.world.duration - advice.split)
    return f"Fitted on the first {format_duration(advice.split)}, and checked on the last {format_duration(later)}."


def _notes(advice: Advice) -> list[str]:
    return [*advice.as_it_is.world.notes, *cautions(advice.as_it_is), *filter(None, [advice.knob.note])]


def _verdict(advice: Advice) -> str:
    goal, best, current = advice.goal, advice.best, advice.current
    if advice.contradictions:
        return f"{_CONTRADICTED}, so nothing is advised. Tune again with the capacity that fits the record."
    if not advice.reachable:
        return (
            f"No setting meets the goal: the safest gives {goal.shown(best.fitted)}. Load rises faster than pods "
            "start, or past a limit. Look at minReplicas, maxReplicas and the start-up time, or ease the goal."
        )
    if not advice.holds:
        missed = f"The best fit misses the goal on the later part, with {goal.shown(best.later)}."
        if not advice.safer:
            return f"{missed} Nothing safer with its window meets it there. Tune on a longer history."
        return f"{missed} This safer change meets it on both parts, but no history is left to check it on:"
    if best.setting == current.setting:
        return (
            f"Keep the policy as it is: it meets the goal on both parts, and no change found saves {LEAST_SAVING:.0%}."
        )
    cost = against(best.later.replica_hours, current.later.replica_hours, "replica-hours", "fewer", amount)
    if current.setting.value > advice.knob.ceiling:
        most = amount(advice.knob.ceiling)
        return f"A target above {most} leaves too little headroom (--max-utilization). This change has {cost}:"
    return f"This change meets the goal on the later part too, with {cost} there:"


def _trials(advice: Advice) -> dict[str, Trial]:
    trials = {"current": advice.current}
    if advice.best.setting != advice.current.setting:
        trials["best fit" if advice.reachable else "safest"] = advice.best
    return trials | ({"safer": advice.safer} if advice.safer else {})


def _table(advice: Advice) -> Table:
    def cells(figures: Figures) -> list[str]:
        met = "unsure" if advice.contradictions else "met" if advice.goal.met_by(figures) else "missed"
        return [advice.goal.shown(figures), met, amount(figures.replica_hours), f"{figures.pod_starts:,}"]

    rows = []
    for name, trial in _trials(advice).items():
        setting = f"{advice.knob.written(trial.setting.value)}, {format_duration(trial.setting.window)}"
        rows += [[name, setting, "fitted", *cells(trial.fitted)], ["", "", "later", *cells(trial.later)]]
    figure = "Mean wait" if advice.goal.on_wait else "Unserved"
    return Table(["", f"{advice.knob.title}, window", "Part", figure, "Goal", "Replica-hours", "Pod starts"], rows, 3)


def _edits(advice: Advice) -> list[_Edit]:
    trial = advice.best if advice.holds else advice.safer
    if trial is None:
        return []
    knob, before, after = advice.knob, advice.current.setting, trial.setting
    edits = [
        _Edit(knob.path, knob.written(before.value), knob.written(after.value)),
        _Edit(("spec", "scaleIn", "sustainedFor"), format_duration(before.window), format_duration(after.window)),
    ]
    return [edit for edit in edits if edit.before != edit.after]


def _diff(advice: Advice, document: Document) -> Iterator[str]:
    for path, before, after in _edits(advice):
        yield f"# {document.source}:{document.line(path)}: {field_name(path[:-1])}"
        yield f"- {path[-1]}: {before}"
        yield f"+ {path[-1]}: {after}"


def _as_json(advice: Advice, document: Document) -> dict[str, Any]:
    def trial_json(trial: Trial) -> dict[str, Any]:
        kept = ("unservedShare", "meanWaitSeconds", "replicaHours", "podStarts")
        return {
            str(advice.knob.path[-1]): advice.knob.written(trial.setting.value),
            "sustainedFor": format_duration(trial.setting.window),
            "fitted": {name: figures_json(trial.fitted)[name] for name in kept},
            "later": {name: figures_json(trial.later)[name] for name in kept},
        }

    return {
        "goal": str(advice.goal),
        "passed": advice.holds,
        "verdict": _verdict(advice).removesuffix(":"),
        "fittedSeconds": advice.split,
        "changes": [
            {"file": document.source, "line": document.line(path), "field": field_name(path), "from": old, "to": new}
            for path, old, new in _edits(advice)
        ],
        "current": trial_json(advice.current),
        "best": trial_json(advice.best),
        "safer": advice.safer and trial_json(advice.safer),
        "contradictions": advice.contradictions,
        "notes": _notes(advice),
        "assumptions": assumptions([advice.as_it_is]),
    }
