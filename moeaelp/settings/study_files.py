"""A batch's study file: options of `compare` at the top, and lists of them under [grid]."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moeaelp.errors import InputError, about_file
from moeaelp.settings.checking import suggestion
from moeaelp.settings.commands import CompareSettings
from moeaelp.settings.fitting import names_a_file
from moeaelp.settings.output import PoolSettings
from moeaelp.settings.reading_files import from_folder, underscored
from moeaelp.settings.toml_files import read_toml

MOST_CELLS = 2000
_PATHS = ("cohort", "external", "implant", "join", "reading", "prior")
_KEYS = ("cohort", *(k for k in CompareSettings.model_fields if k not in PoolSettings.model_fields))
_BATCH_KEYS = tuple(k for k, field in PoolSettings.model_fields.items() if not field.exclude)


@dataclass(frozen=True)
class Cell:
    """One comparison. `labels` has the name of its value for each key of the grid."""

    number: int
    labels: dict[str, str]
    cohort: Any
    settings: CompareSettings
    named: tuple[str, ...] = ()  # the keys whose labels the study chose, in a table of values

    @property
    def name(self) -> str:
        values = "; ".join(f"{key} {label}" for key, label in self.labels.items())
        return f"cell {self.number} ({values})" if values else f"cell {self.number}"


def read_study(source: Any) -> tuple[list[Cell], dict[str, Any]]:
    """Every cell, checked, and the file's options for the batch as a whole."""
    folder = Path()
    if not isinstance(source, Mapping):
        folder = Path(source).parent
        source = read_toml(Path(source))
    shared = underscored(source)
    grid = shared.pop("grid", {})
    if not isinstance(grid, Mapping):
        raise InputError("grid must be a table, as in [grid].")
    whole = {key: shared.pop(key) for key in _BATCH_KEYS if key in shared}
    axes = {key: _axis(key, values) for key, values in underscored(grid).items()}
    for key in (*shared, *axes):
        if key not in _KEYS:
            raise InputError(f"A study has no key '{key}' here.{suggestion(key, (*_KEYS, 'grid'))}")
        if key in shared and key in axes:
            raise InputError(f"{key} is given both at the top of the study and in its grid.")
    if "cohort" not in (*shared, *axes):
        raise InputError('The study names no file. Add a line such as cohort = "eyes.csv".')
    if math.prod(map(len, axes.values())) > MOST_CELLS:
        raise InputError(f"The grid has more than {MOST_CELLS:,} cells, which is the limit.")

    named = tuple(key for key, values in underscored(grid).items() if isinstance(values, Mapping))
    cells = []
    for number, chosen in enumerate(itertools.product(*axes.values()), start=1):
        labels = dict(zip(axes, chosen, strict=True))
        options = shared | {key: axes[key][label] for key, label in labels.items()}
        options |= {key: from_folder(folder, options[key]) for key in _PATHS if key in options}
        if isinstance(saved := options.get("constants"), str) and names_a_file(saved):
            options["constants"] = from_folder(folder, saved)
        cohort = options.pop("cohort")
        with about_file("In the study"):
            cells.append(Cell(number, labels, cohort, CompareSettings.checked(options), named))
    return cells, whole


def _axis(key: str, values: Any) -> dict[str, Any]:
    """Values by name. In a list, each is named after itself."""
    if isinstance(values, list | tuple):
        names = [_label(key, value) for value in values]
        if len(set(names)) < len(names):
            raise InputError(f"Two values of grid.{key} are alike. Name them under [grid.{key}].")
        values = dict(zip(names, values, strict=True))
    if not isinstance(values, Mapping) or not values:
        raise InputError(f"grid.{key} must be a list of values, or a table of named values.")
    return dict(values)


def _label(key: str, value: Any) -> str:
    if key == "join" and isinstance(value, list | tuple):
        return ", ".join(_label(key, path) for path in value) or "none"
    if key in _PATHS:
        if not isinstance(value, str | Path):
            raise InputError(f"grid.{key} takes file names, or a table of named cohorts.")
        return Path(value).stem
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
