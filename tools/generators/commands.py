"""docs/reference/commands.md, from the command line's own definition."""

import inspect
import textwrap

import typer
from typer.core import TyperArgument, TyperOption

from seawall.cli import app
from tools.generators.markdown import page, table


def commands_page() -> str:
    root = typer.main.get_command(app)
    blocks = ["# Commands", inspect.cleandoc(root.help)]
    for name, command in root.commands.items():
        context = typer.Context(command)
        usage = " ".join(command.collect_usage_pieces(context))
        blocks += [f"## seawall {name}", f"```text\nseawall {name} {usage}\n```"]
        blocks += map(_paragraph, inspect.cleandoc(f"{command.help or ''}\n\n{command.epilog or ''}").split("\n\n"))
        if rows := [_row(parameter, context) for parameter in command.params if not parameter.hidden]:
            blocks.append(table(["Argument or option", "Default", "Variable", "Meaning"], rows))
    return page(*blocks)


def _paragraph(text: str) -> str:
    if "\b" not in text:
        return inspect.cleandoc(text)
    lines = textwrap.dedent(text.partition("\b")[2]).strip("\n")
    title, _, rest = lines.partition("\n")
    if title.startswith("Example"):
        return f"```sh\n{textwrap.dedent(rest)}\n```"
    return f"```text\n{lines}\n```"


def _row(parameter: TyperArgument | TyperOption, context: typer.Context) -> list[str]:
    spelling = parameter.get_help_record(context)[0].replace("list[str]", "str")
    default = getattr(parameter.default, "value", parameter.default)
    shown = "required" if parameter.required else "on" if default is True else f"`{default}`" if default else ""
    return [f"`{spelling}`", shown, f"`{parameter.envvar}`" if parameter.envvar else "", parameter.help or ""]
