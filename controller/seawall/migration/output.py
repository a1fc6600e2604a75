"""Imported policies as YAML, with what did not carry over in comments, so that it reaches the pull request."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

import yaml

from seawall.errors import printable
from seawall.files.documents import Document
from seawall.files.parsing import parse_documents
from seawall.files.scalars import plain_value
from seawall.migration.importing import KINDS, Imported
from seawall.migration.signals import Json

NEXT_STEP = "Read the comments, then check the queries: seawall validate --prometheus-url URL FILE"
_WIDTH = 116


def as_yaml(results: Sequence[Imported]) -> str:
    parts: list[str] = []
    started = False
    for result in results:
        comments = remarks(result)
        if result.outline:
            comments += ["", *_dump(result.outline).splitlines()]
        # Comments alone get no separator, since not every tool accepts an empty document.
        if parts:
            parts.append("---\n" if started and result.policy else "\n")
        parts += [f"# {line}".rstrip() + "\n" for line in comments]
        if result.policy:
            parts.append(_with_comments(_dump(result.policy), result.comments))
            started = True
    return "".join(parts)


def remarks(result: Imported) -> list[str]:
    """Lines that say where a policy came from, and what to check."""
    if result.policy:
        heading = f"From {result.origin}."
    elif result.outline:
        heading = f"Not imported: {result.origin} has no metric that Seawall can scale on. Give its outline a signal."
    else:
        heading = f"Not imported: {result.origin}."
    lines = _wrap(heading, "")
    for note in [*result.notes, *([str(result.error)] if result.error else [])]:
        lines += _wrap(note, "- ")
    return lines


def summary(results: Sequence[Imported], documents: Sequence[Document]) -> str:
    made = sum(result.policy is not None for result in results)
    lines = [f"Imported {made} of {len(results)} autoscaler{'s' if len(results) > 1 else ''}."]
    kinds = Counter(str(document.data.get("kind")) for document in documents if isinstance(document.data, dict))
    if others := [f"{count} {kind}" for kind, count in kinds.items() if kind not in KINDS]:
        lines += _wrap(f"Passed over: {', '.join(others)}.", "")
    if made:
        lines.append(NEXT_STEP)
    return "\n".join(lines)


def _wrap(text: str, bullet: str) -> list[str]:
    indent = " " * len(bullet)
    return textwrap.wrap(
        printable(text), _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def _with_comments(text: str, comments: Mapping[tuple[str | int, ...], str]) -> str:
    if not comments:
        return text
    [document] = parse_documents(text, "")
    by_line = {document.line(("spec", *path)): comment for path, comment in comments.items()}
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        start = " " * (len(line) - len(line.lstrip())) + "# "
        lines += textwrap.wrap(
            printable(by_line.get(number, "")),
            _WIDTH,
            initial_indent=start,
            subsequent_indent=start,
            break_on_hyphens=False,
            break_long_words=False,
        )
        lines.append(line)
    return "\n".join(lines)


def _dump(policy: Json) -> str:
    return yaml.dump(policy, Dumper=_Dumper, sort_keys=False, width=float("inf"))


class _Dumper(yaml.SafeDumper):
    """Also quotes what kubectl takes for a number or a boolean and PyYAML does not, such as 1e3 and y."""


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if plain_value(text) == text else '"')


_Dumper.add_representer(str, _represent_text)
