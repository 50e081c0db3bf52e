"""`check`: how a cohort is read, and its clean table."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from moeaelp import notices
from moeaelp.cohort.columns import COLUMNS
from moeaelp.cohort.eyes.lenses import lens_table
from moeaelp.cohort.reading import read_cohort
from moeaelp.cohort.saved_reading import reading_text
from moeaelp.cohort.table import Cohort
from moeaelp.errors import InputError
from moeaelp.runs.files import save_file, save_table
from moeaelp.settings.cohort_reading import CheckSettings
from moeaelp.settings.keywords import command
from moeaelp.targets import choose_target, default_predictors, needed_columns


@dataclass(frozen=True)
class CheckResult:
    table: pd.DataFrame  # one eye a row, in canonical columns and units, with no identifier
    headers: pd.DataFrame
    excluded: pd.DataFrame
    notices: list[str]
    lenses: pd.DataFrame  # iol_model, eyes, resembles
    unmatched: pd.DataFrame  # file, row, eye, reason


@command(CheckSettings)
def check(cohort: str | PathLike[str] | pd.DataFrame, settings: CheckSettings) -> CheckResult:
    """Show what each header is taken for, and save the clean table as the CSV file `out`.

    With `target`, the columns that it needs and its default predictors must be valid, and eyes
    that lack one are left out. Without it, an ambiguous column or an invalid value is only reported
    and left blank.
    """
    read = read_cohort(cohort, settings)
    lenses = lens_table(read.unfiltered(["iol_model"]).get("iol_model", ()))
    if settings.save_reading is not None:  # first, since the file is the place to mend a refusal
        _save_reading(read, lenses, Path(settings.save_reading), settings)
    needed = []
    if settings.target:
        predictors = default_predictors(read, choose_target(read, settings.target))
        needed = [*needed_columns(read, settings.target), *predictors]
    # Columns that are not understood stay out, because they may hold record numbers.
    selection = read.select(
        needed, optional=[*COLUMNS, *read.derived, *read.predictions], text_type=object
    )
    eyes = selection.eyes
    order = [name for name in ("row", *COLUMNS, *eyes) if name in eyes]
    table = pd.DataFrame({name: eyes[name] for name in order}, copy=False)
    if read.simulated:
        table["simulated"] = 1
    if settings.out is not None:
        save_table(table, settings.out, overwrite=settings.overwrite)
    said = read.notices + selection.notices
    notices.tell(*said)
    return CheckResult(table, read.headers, selection.excluded, said, lenses, read.unmatched)


def _save_reading(read: Cohort, lenses: pd.DataFrame, path: Path, settings: CheckSettings) -> None:
    if path.suffix.lower() != ".toml":
        raise InputError(f"--save-reading writes a TOML file, so {path.name} must end in .toml.")
    content = reading_text(settings, path.parent, read.likely_meanings, lenses).encode()
    save_file(path, content, overwrite=settings.overwrite, option="--save-reading")
