"""From files to their documents, or to the line at which they are not YAML."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from seawall.errors import InputError
from seawall.files.builder import Builder
from seawall.files.documents import Document
from seawall.files.sources import find_files, read_text, source_name

MAX_DOCUMENTS = 50_000

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
# Byte order marks turn up in the middle of files that were joined with `cat`.
_PREAMBLE = re.compile(r"^(?:\ufeff|%YAML .*)", re.MULTILINE)


@dataclass(frozen=True)
class Unreadable:
    """A part of a file that is not YAML, or is past a limit."""

    text: str
    error: InputError


def read_documents(paths: Iterable[str | Path]) -> list[Document]:
    """Every document in these files, folders or `-`. Raises InputError at the first that cannot be read."""
    return [document for path in find_files(paths) for document in parse_documents(read_text(path), source_name(path))]


def parse_documents(text: str, source: str) -> list[Document]:
    """Every document in the text. Raises InputError at the first that cannot be read."""
    documents = []
    for part in scan_documents(text, source):
        if isinstance(part, Unreadable):
            raise part.error
        documents.append(part)
    return documents


def scan_documents(text: str, source: str) -> Iterator[Document | Unreadable]:
    """Like `parse_documents`, but a broken document does not hide those after it. Empty ones are left out."""
    parts = _DOCUMENT_START.split(_PREAMBLE.sub("", re.sub("\r\n?", "\n", text)), maxsplit=MAX_DOCUMENTS + 1)
    if len(parts) > MAX_DOCUMENTS + 1:
        cause = f"has more than the limit of {MAX_DOCUMENTS:,} documents; split it"
        yield Unreadable(text, InputError(cause, source=source))
        return
    builder = Builder(source)
    for part in parts:
        try:
            for document in builder.build(part):
                yield from _items(document)
        except yaml.YAMLError as error:
            line, cause = _describe(error, part, builder.first_line)
            yield Unreadable(part, InputError(f"not valid YAML: {cause}", source=source, line=line))
        except InputError as error:
            if builder.is_full:
                yield Unreadable(text, error)
                return
            yield Unreadable(part, error)
        builder.first_line += part.count("\n")


def _items(document: Document) -> Iterator[Document]:
    match document.data:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for index, item in enumerate(items):
                yield from _items(replace(document, data=item, first_line=document.line(("items", index))))
        case data if data is not None:
            yield document


def _describe(error: yaml.YAMLError, text: str, first_line: int) -> tuple[int, str]:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
        return first_line + text.count("\n", 0, control.start() if control else 0), "it holds a control character"
    lines = text.rstrip("\n").split("\n")
    index = min(error.problem_mark.line, len(lines) - 1)
    cause = str(error.problem)
    if re.match(r" *\t", lines[index]):
        cause = "a tab is used to indent; use spaces"
    elif any("\xa0" in line for line in lines[max(index - 1, 0) : index + 1]):
        cause = "a no-break space, as pasted from a web page, is here or on the line above; use a plain one"
    elif lines[index].startswith("```"):
        cause = "this line is a Markdown fence; remove it"
    elif error.context_mark and error.context_mark.line < index:
        cause += f" ({error.context} that starts on line {first_line + error.context_mark.line})"
    elif isinstance(error, yaml.scanner.ScannerError) and lines[index].startswith(":", error.problem_mark.column):
        cause += "; check the indentation, and put quotes round a value that holds ': '"
    return first_line + index, cause
