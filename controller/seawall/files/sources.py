"""From the paths on a command line to text."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from seawall.errors import InputError

STDIN = "-"
MAX_BYTES = 16 * 2**20
MAX_FOLDER_DEPTH = 100
_SUFFIXES = (".yaml", ".yml", ".json")


def find_files(paths: Iterable[str | Path]) -> list[str]:
    """The files that were named, `-`, and the YAML and JSON files below the folders, each once."""
    found: dict[str, str] = {}
    for path in map(str, paths):
        if path != STDIN and not os.access(path, os.R_OK):
            raise InputError("permission denied" if os.access(path, os.F_OK) else "no such file or folder", source=path)
        for file in _files_below(path) if path != STDIN and Path(path).is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _files_below(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        if parent.count(os.sep) - folder.count(os.sep) > MAX_FOLDER_DEPTH:
            raise InputError(f"has folders nested deeper than the limit of {MAX_FOLDER_DEPTH}", source=folder)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = Path(parent, name)
            if name.lower().endswith(_SUFFIXES) and not name.startswith(".") and file.is_file():
                yield str(file)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot be read: {error.strerror}", source=str(error.filename))


def source_name(path: str | Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


def read_text(path: str | Path, *, max_bytes: int = MAX_BYTES) -> str:
    """The text of a file, or of standard input for `-`."""
    source = source_name(path)
    try:
        if path == STDIN:
            if sys.stdin is None:
                raise InputError("standard input is closed; pipe the text in, or name a file", source=source)
            content = sys.stdin.buffer.read(max_bytes + 1)
        else:
            with Path(path).open("rb") as file:
                content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source=source) from None
    if len(content) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes // 2**20} MiB; split it", source=source)
    try:
        # A browser's rule, which also reads the UTF-16 of PowerShell's > and of exports for Excel.
        return str(webencodings.decode(content, "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text; save the file as UTF-8", source=source, line=line) from None
