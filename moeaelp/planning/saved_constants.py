"""Reading what `moeaelp constants` returned or wrote."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from moeaelp.errors import InputError
from moeaelp.methods.rules import LENS, PerLens
from moeaelp.optics.formulas import FORMULAS
from moeaelp.runs.files import read_csv
from moeaelp.runs.run import Run
from moeaelp.settings.fitting import checked_constants
from moeaelp.storage.replacing import settled

UNNAMED_LENS = "all"  # in constants.csv, for a cohort that names no lens
SURGEON = "surgeon"


class NoConstants(InputError):
    """Nothing says which constants a formula should take."""


class Owner(NamedTuple):
    """Whom a set of constants is for."""

    lens: str
    surgeon: str = ""

    @property
    def label(self) -> str:
        return f"{self.lens} with {self.surgeon}" if self.surgeon else self.lens


@dataclass(frozen=True)
class SavedConstants:
    name: str  # for messages
    by_formula: dict[str, dict[Owner, dict[str, float]]]
    keratometric_index: float | None

    def of(self, formula: str) -> dict[Owner, dict[str, float]]:
        if formula not in self.by_formula:
            raise NoConstants(f"{self.name} does not hold the constants of {formula}.")
        return self.by_formula[formula]


def load_constants(source: Any) -> SavedConstants:
    """From a constants.csv, its folder, its table, or the run that made it."""
    name = "The table of constants"
    try:
        if isinstance(source, Path):
            name, path = str(source), source / "constants.csv" if source.is_dir() else source
            settled(path.parent)
            if not path.is_file():
                raise InputError(f"{name} is neither NAME=VALUE nor a constants.csv.")
            has_surgeons = SURGEON in pd.read_csv(path, nrows=0)
            source = read_csv(path, ["formula", LENS, "name", *([SURGEON] if has_surgeons else [])])
        table = source.constants if isinstance(source, Run) else source
        by_formula: dict[str, dict[Owner, dict[str, float]]] = {}
        for row in table[table["formula"].isin(FORMULAS)].to_dict("records"):
            owner = Owner(str(row[LENS]), str(row.get(SURGEON, "")))
            own = by_formula.setdefault(row["formula"], {}).setdefault(owner, {})
            value = checked_constants({row["name"]: float(row["value"])})
            if value.keys() & own.keys():
                raise InputError(f"{name} has several values of {row['name']} for {owner.label}.")
            own |= value
        index = max(map(float, table.get("keratometric_index", ())), default=None)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is not a usable constants.csv: {error}") from None
    # In a table that `constants` wrote, a missing constant or cell means that it was cut short.
    is_saved = "eyes" in table
    is_cut = is_saved and table.iloc[-1:, -1].isna().any()
    for formula, owners in by_formula.items():
        wanted = {FORMULAS[formula].main, *(FORMULAS[formula].others if is_saved else ())}
        if is_cut or any(wanted - own.keys() for own in owners.values()):
            raise InputError(f"{name} does not hold all the constants of {formula}.")
    return SavedConstants(name, by_formula, index)


def per_lens(formula: str, given: Mapping[Owner, Mapping[str, float]]) -> dict[str, PerLens]:
    """Each constant of the formula, by its owner's label. Any other eye gets their mean."""
    complete = {own.label: FORMULAS[formula].starting_constants(c) for own, c in given.items()}
    return {
        key: PerLens(
            pooled=float(np.mean([own.get(key, 0) for own in complete.values()])),
            lenses={
                lens: own.get(key, 0) for lens, own in complete.items() if lens != UNNAMED_LENS
            },
        )
        for key in dict.fromkeys(key for own in complete.values() for key in own)
    }
