"""A run as the files of its folder, and back."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from moeaelp.errors import InputError
from moeaelp.methods.equation import load_equation
from moeaelp.runs.files import csv_bytes, json_bytes, read_csv, text_columns
from moeaelp.runs.long_predictions import LATER_SPLITS, divided, rejoined
from moeaelp.runs.manifests import FORMAT, MANIFESTS, RUN_FORMAT, Manifest
from moeaelp.runs.run import Run
from moeaelp.settings.names import EQUATION_FILE
from moeaelp.storage.replacing import MANIFEST, settled


def run_files(run: Run) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. The manifest, which marks the run finished, comes last."""
    checksums = {}
    for name, content in _results(run):
        checksums[name] = _checksum(name, content)
        yield name, content
    tables = {stem: text_columns(table) for stem, table in run.tables.items()}
    finished = run.facts.model_copy(update={"tables": tables, "checksums": checksums})
    yield MANIFEST, json_bytes(finished.as_json())


def _results(run: Run) -> Iterator[tuple[str, bytes]]:
    for stem, table in run.tables.items():
        if stem == "predictions":
            table, later_splits = divided(table)
            if later_splits:
                yield LATER_SPLITS, later_splits
        yield f"{stem}.csv", csv_bytes(table)
    if run.equation:
        yield EQUATION_FILE, json_bytes(run.equation)


def _checksum(name: str, content: bytes) -> int:
    # Git and some copying programs change the line ends of text, which does no harm.
    return zlib.crc32(content if name == LATER_SPLITS else content.replace(b"\r", b""))


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The folder's manifest.json as it stands, or None if it has none of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def load_run(folder: str | os.PathLike[str]) -> Run:
    """The results that a finished command saved in `folder`. A damaged file is an error."""
    folder = settled(Path(folder))
    content = read_manifest(folder)
    if content is None:
        fault = "is damaged, or not from moeaelp" if (folder / MANIFEST).exists() else "is missing"
        raise InputError(f"{folder} is not a run folder: its {MANIFEST} {fault}.")
    content = RUN_FORMAT.upgraded(content, folder)
    try:
        manifest = MANIFESTS[content["command"]].model_validate(content)
    except (KeyError, TypeError, ValueError) as error:
        raise _damaged(folder / MANIFEST) from error
    if manifest.tables is None:
        raise InputError(f"The run in {folder} did not finish. Repeat its command to resume it.")
    tables = _SavedTables(folder, manifest)
    for name in dict.fromkeys([*(f"{stem}.csv" for stem in tables), *manifest.checksums]):
        _whole_file(folder, name, manifest)
    equation = None
    if EQUATION_FILE in manifest.checksums:
        load_equation(folder)
        equation = json.loads((folder / EQUATION_FILE).read_bytes())
    return Run(manifest, tables, equation, folder)


def _whole_file(folder: Path, name: str, manifest: Manifest) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except OSError as error:
        raise _damaged(folder / name) from error
    # Format 1 kept no checksums, but a file that was cut short seldom ends where a line does.
    saved = manifest.checksums.get(name)
    if not (content.endswith(b"\n") if saved is None else _checksum(name, content) == saved):
        raise _damaged(folder / name)
    return content


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is missing, damaged or changed since the run. Put back a copy of it, or repeat "
        "the run's command."
    )


class _SavedTables(Mapping[str, pd.DataFrame]):
    """Reads each table on first use, since `predictions` can have millions of rows."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._text_columns = manifest.tables or {}
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, stem: str) -> pd.DataFrame:
        if stem not in self._read:
            name, text = f"{stem}.csv", self._text_columns[stem]
            content = _whole_file(self._folder, name, self._manifest)
            try:
                table = read_csv(content, text)
            except (ValueError, KeyError) as error:
                raise _damaged(self._folder / name) from error
            if stem == "predictions" and LATER_SPLITS in self._manifest.checksums:
                table = rejoined(table, _whole_file(self._folder, LATER_SPLITS, self._manifest))
            self._read[stem] = table
        return self._read[stem]

    def __contains__(self, stem: object) -> bool:
        return stem in self._text_columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._text_columns)

    def __len__(self) -> int:
        return len(self._text_columns)
