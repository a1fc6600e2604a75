"""docs/reference/commands.md, from the command line's own definition."""

import inspect
import textwrap

import typer

from seawall.cli import app
from tests.generated.markdown import page, table


def commands_page():
    root = typer.main.get_command(app)
    blocks = ["# Commands", inspect.cleandoc(root.help)]
    for name, command in root.commands.items():
        usage = " ".join(command.collect_usage_pieces(typer.Context(command)))
        blocks += [f"## seawall {name}", f"```text\nseawall {name} {usage}\n```"]
        blocks += map(_paragraph, inspect.cleandoc(f"{command.help or ''}\n\n{command.epilog or ''}").split("\n\n"))
        if rows := [_row(parameter) for parameter in command.params if not parameter.hidden]:
            blocks.append(table(["Argument or option", "Default", "Variable", "Meaning"], rows))
    return page(*blocks)


def _paragraph(text):
    if "\b" not in text:
        return inspect.cleandoc(text)
    lines = textwrap.dedent(text.partition("\b")[2]).strip("\n")
    title, _, rest = lines.partition("\n")
    if title.startswith("Example"):
        return f"```sh\n{textwrap.dedent(rest)}\n```"
    return f"```text\n{lines}\n```"


def _row(parameter):
    if parameter.param_type_name == "argument":
        spelling = parameter.metavar or parameter.name.upper()
    else:
        value = "" if parameter.is_flag else f" {parameter.make_metavar(None)}"
        spelling = ", ".join(parameter.opts + parameter.secondary_opts) + value
    default = getattr(parameter.default, "value", parameter.default)
    shown = "required" if parameter.required else "on" if default is True else f"`{default}`" if default else ""
    return [f"`{spelling}`", shown, f"`{parameter.envvar}`" if parameter.envvar else "", parameter.help or ""]
