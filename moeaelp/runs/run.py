"""A run's results: a manifest and tables, in memory or as a folder holds them."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from moeaelp.errors import InputError
from moeaelp.runs.files import read_csv
from moeaelp.runs.manifests import FORMAT, MANIFESTS, RUN_FORMAT, FitManifest, Manifest
from moeaelp.runs.table_schemas import check_table, schema_of
from moeaelp.settings.names import EQUATION_FILE

MANIFEST = "manifest.json"


@dataclass(frozen=True, repr=False)
class Run:
    """A command's results. Each table is also an attribute: `run.summary` is summary.csv."""

    facts: Manifest
    tables: Mapping[str, pd.DataFrame]
    equation: dict[str, Any] | None = None
    folder: Path | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.tables, _SavedTables):
            for name, table in self.tables.items():
                check_table(name, table)

    @property
    def manifest(self) -> dict[str, Any]:
        """The `facts` as manifest.json has them."""
        return self.facts.as_json()

    def table(self, name: str) -> pd.DataFrame:
        """The table, with no rows if this run lacks it. A name that no run has is an error."""
        columns = schema_of(name).columns
        return self.tables[name] if name in self.tables else pd.DataFrame(columns=list(columns))

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self.__dict__.get("tables", ()):
            raise AttributeError(f"This run has no table '{name}'.")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Run of {self.facts.command}: {', '.join(self.tables)}>"


class _SavedTables(Mapping[str, pd.DataFrame]):
    """Reads each table on first use, since `predictions` can have millions of rows."""

    def __init__(self, folder: Path, text_columns: dict[str, list[str]]) -> None:
        self._folder, self._text_columns = folder, text_columns
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, stem: str) -> pd.DataFrame:
        if stem not in self._read:
            path, text = self._folder / f"{stem}.csv", self._text_columns[stem]
            try:
                self._read[stem] = read_csv(path, text)
            except (OSError, ValueError, KeyError) as error:
                raise InputError(f"{path} is missing or damaged. Repeat the run.") from error
        return self._read[stem]

    def __contains__(self, stem: object) -> bool:
        return stem in self._text_columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._text_columns)

    def __len__(self) -> int:
        return len(self._text_columns)


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The folder's manifest, or None if it has none of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def load_run(folder: str | os.PathLike[str]) -> Run:
    """The results that a finished command saved in `folder`."""
    folder = Path(folder)
    content = read_manifest(folder)
    if content is None:
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST} from moeaelp.")
    content = RUN_FORMAT.upgraded(content, folder)
    try:
        manifest = MANIFESTS[content["command"]].model_validate(content)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged. Repeat the run.") from error
    if manifest.tables is None:
        raise InputError(f"The run in {folder} did not finish. Repeat its command to resume it.")
    equation = None
    if isinstance(manifest, FitManifest):
        try:
            equation = json.loads((folder / EQUATION_FILE).read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{folder / EQUATION_FILE} is missing or damaged.") from error
    return Run(manifest, _SavedTables(folder, manifest.tables), equation, folder)
