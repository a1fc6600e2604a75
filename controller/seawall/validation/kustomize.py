"""What the kustomizations around some files say about them: which are patches, and which are applied together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seawall.errors import InputError
from seawall.files.parsing import read_documents

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MAX_CHAIN = 100
MAX_PLACEMENTS = 200_000
"""Kustomizations that include the same base twice, level after level, double its copies at each."""


@dataclass(frozen=True)
class Placement:
    """Where a kustomization puts the objects of a file. Objects in different places cannot conflict."""

    root: Path | None = None
    namespace: str | None = None
    name_affixes: tuple[str, ...] = ()


class Kustomizations:
    """Those in the files' own folders and above, so that one file checked alone is read as it is in its tree."""

    def __init__(self, files: Iterable[str]) -> None:
        folders = {folder for file in files for folder in Path(file).resolve().parents}
        self._settings = {folder: settings for folder in sorted(folders) if (settings := _read(folder))}
        self._patches = {path for folder in self._settings for path in self._patch_paths(folder)}
        self._placements: dict[Path, dict[Placement, None]] = {}
        self._parts = {each: [*self._resource_paths(each), *self._patch_paths(each)] for each in self._settings}
        self._placed = 0
        included = {path for folder in self._settings for path in self._resource_paths(folder)}
        for root in self._settings:
            if root not in included:
                self._place(root, Placement(root), ())

    def is_patch(self, file: str) -> bool:
        return bool(self._patches) and Path(file).resolve() in self._patches

    def placements(self, file: str) -> list[Placement]:
        return list(self._placements.get(Path(file).resolve(), [Placement()]))

    def _place(self, path: Path, outer: Placement, includers: tuple[Path, ...]) -> None:
        placements = self._placements.setdefault(path, {})
        if outer in placements or path in includers:
            return
        placements[outer] = None
        self._check_limits(includers)
        if settings := self._settings.get(path):
            namespace = outer.namespace or str(settings.get("namespace") or "") or None
            affixes = [str(settings[key]) for key in ("namePrefix", "nameSuffix") if key in settings]
            inner = Placement(outer.root, namespace, (*outer.name_affixes, *affixes))
            for resource in self._parts[path]:
                self._place(resource, inner, (*includers, path))

    def _check_limits(self, includers: tuple[Path, ...]) -> None:
        self._placed += 1
        if len(includers) > MAX_CHAIN:
            cause = f"starts a chain of more than the limit of {MAX_CHAIN} kustomizations"
        elif self._placed > MAX_PLACEMENTS:
            cause = f"the kustomizations include files more than the limit of {MAX_PLACEMENTS:,} times"
        else:
            return
        advice = "check its output: kustomize build FOLDER | seawall validate -"
        raise InputError(f"{cause}; {advice}", source=str(includers[0]) if includers else "")

    def _resource_paths(self, folder: Path) -> Iterator[Path]:
        return self._paths(folder, "resources", "bases", "components")

    def _patch_paths(self, folder: Path) -> Iterator[Path]:
        return self._paths(folder, "patches", "patchesStrategicMerge")

    def _paths(self, folder: Path, *keys: str) -> Iterator[Path]:
        for entries in map(self._settings[folder].get, keys):
            for entry in entries if isinstance(entries, list) else ():
                path = entry.get("path") if isinstance(entry, dict) else entry
                if isinstance(path, str) and path.isprintable():
                    yield Path(os.path.realpath(folder / path))  # Path.resolve raises on a loop of links.


def _read(folder: Path) -> dict[str, Any] | None:
    for name in _FILE_NAMES:
        # Most folders have none, and one that is broken is reported with the other files.
        with suppress(InputError):
            for document in read_documents([folder / name]):
                if isinstance(document.data, dict):
                    return document.data
    return None
