"""The YAML, commands and links in the docs work.

A YAML block is validated unless it starts with `# invalid`.
A block with `title="NAME"` is saved as a file for the page's later commands. Every `seawall` command is parsed, and run
too if it needs no server and no other program. End one with `# exit 1` if it should fail, or `# not run` if it names
a file of the reader's own. In a `console` block, the lines shown under it must be in its output; `...` is anything.
"""

import re
import shlex
import shutil
import subprocess

import pytest
import typer
import yaml

from seawall.api.policy import PolicySpec
from seawall.cli import app
from seawall.validation import check_files
from tests import markdown
from tests.rig import REPOSITORY
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL

PAGES = [REPOSITORY / "README.md", REPOSITORY / "policies/README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
# The examples in --help name the reader's own files.
PARSED_ONLY = REPOSITORY / "docs/reference/commands.md"
OFFLINE = {"validate", "simulate", "tune", "import", "crds", "--help", "--version"}
SPEC_FIELDS = {field.alias for field in PolicySpec.model_fields.values()}
POLICY = yaml.safe_load((REPOSITORY / "policies/queue-depth.yaml").read_text())
MAKE_TARGETS = " ".join(re.findall(r"^\.PHONY:(.*)", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)).split()

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


@each_page
def test_yaml_is_valid(page, tmp_path):
    file = tmp_path / "block.yaml"
    for block in markdown.blocks(page):
        if block.language == "yaml" and not block.text.startswith("# invalid"):
            file.write_text(yaml.safe_dump_all(map(completed, yaml.safe_load_all(block.text))))
            assert list(map(str, check_files([file]).errors)) == [], block.text


def completed(data):
    """Part of a policy's spec, as a whole policy."""
    spec = data["spec"] if isinstance(data, dict) and data.keys() == {"spec"} else data
    if isinstance(spec, dict) and spec.keys() & SPEC_FIELDS:
        return POLICY | {"spec": POLICY["spec"] | spec}
    return data


@each_page
def test_links_lead_somewhere(page):
    for link in markdown.links(page):
        if not re.match(r"[a-z]+:", link):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in markdown.anchors(target), link


@each_page
def test_commands_work(page, tmp_path):
    for folder in ("policies", "manifests"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    for block in markdown.blocks(page):
        if block.title:
            (tmp_path / block.title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block.title).write_text(block.text)
        for line, shown in commands(block):
            parts = programs(line)
            for words in parts:
                check_usage(words)
            if page != PARSED_ONLY and "# not run" not in line and parts and all(map(is_offline, parts)):
                check_run(line, shown, tmp_path)


def commands(block):
    """Each command line, with the output that is shown for it."""
    text = re.sub(r"\\\n", " ", block.text)
    if block.language == "console":
        return [(command, shown) for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ ", text)[1:])]
    lines = text.splitlines() if block.language in ("sh", "bash", "shell") else []
    return [(line, []) for line in lines if re.search(r"(^|[\s/])(seawall|make) ", line)]


def programs(line):
    """The words of each program in a pipeline, without variables and redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    parts, words = [[]], iter(lexer)
    for word in words:
        if word in ("|", "&&", ";"):
            parts.append([])
        elif word in (">", ">>", "<"):
            next(words)
        elif parts[-1] or not re.match(r"\w+=", word):
            parts[-1].append(word if parts[-1] else word.removeprefix(".venv/bin/"))
    return [words for words in parts if words]


def check_usage(words):
    program, *arguments = words
    if program == "make":
        assert {word for word in arguments if "=" not in word} <= set(MAKE_TARGETS), words
    elif program == "seawall" and arguments and not arguments[0].startswith("-"):
        command = typer.main.get_command(app).commands[arguments[0]]
        _, unused, _ = command.make_parser(typer.Context(command)).parse_args(arguments[1:])
        assert not unused, words


def is_offline(words):
    needs_server = any(word.startswith("--prometheus-url") for word in words)
    return words[0] == "seawall" and OFFLINE.intersection(words[1:2]) and not needs_server


def check_run(line, shown, folder):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line.replace(".venv/bin/", "")],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=local_environment(PATH=f"{SEAWALL.parent}:/usr/bin:/bin", COLUMNS=120),
    )
    expected = re.search(r"# exit (\d)", line)
    assert done.returncode == (int(expected[1]) if expected else 0), f"{line}\n{done.stdout}"
    output = "".join(done.stdout.split())
    for wanted in shown:
        pattern = ".*".join(map(re.escape, "".join(wanted.split()).split("...")))
        assert re.search(pattern, output), f"{line}\ndoes not print\n{wanted}\nbut\n{done.stdout}"
