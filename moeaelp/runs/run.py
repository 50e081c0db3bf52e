"""A run's results: what it records of itself, its tables and, from a fit, its equation."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from moeaelp.runs.manifests import Manifest
from moeaelp.runs.table_schemas import check_table, schema_of


class RunEquation(dict[str, Any]):
    """The content of equation.json. It remembers its run, which knows the training eyes."""

    tables: Mapping[str, pd.DataFrame]
    folder: Path | None


@dataclass(frozen=True, repr=False)
class Run:
    """A command's results. Each table is also an attribute: `run.summary` is summary.csv."""

    facts: Manifest
    tables: Mapping[str, pd.DataFrame]
    equation: dict[str, Any] | None = None
    folder: Path | None = None

    def __post_init__(self) -> None:
        if self.folder is None:  # a saved run may be from a version with other columns
            for name, table in self.tables.items():
                check_table(name, table)
        if self.equation is not None:
            equation = RunEquation(self.equation)
            equation.tables, equation.folder = self.tables, self.folder
            object.__setattr__(self, "equation", equation)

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
