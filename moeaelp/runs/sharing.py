"""What a report for sharing may know of a run. Whatever is not marked here as fit is withheld."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from moeaelp.cohort.wording import counted
from moeaelp.methods.equation import outward_range
from moeaelp.runs.manifests import BatchManifest, Manifest
from moeaelp.runs.run import Run
from moeaelp.runs.table_schemas import TABLES
from moeaelp.settings.fitting import names_a_file

FEWEST_EYES = 5  # in a group that is described: the mean of fewer says too much about each
WITHHELD = "[not shown in a shared report]"
ABOUT_PRIVACY = (
    "This run's folder and report are as private as the cohort: they give back each eye's "
    "measurements and outcome, with its row in the cohort's file. For a report to share, run "
    "“moeaelp report THIS-FOLDER --out NEW-FOLDER”."
)
ABOUT_SHARING = (
    "This report is for sharing, and shows nothing about a single eye. Ranges are rounded outward, "
    f"groups of fewer than {FEWEST_EYES} eyes are left out, and figures count eyes where the run's "
    "own report has a dot for each."
)
# Options whose text is a choice from a list, or a name that the results show anyway.
_PLAIN_OPTIONS = {
    *("target", "predictors", "optics", "train_on", "one_eye", "predictions", "prediction_errors"),
    *("by", "hold_out", "errors", "preset", "algorithm", "methods", "method", "reference"),
    *("formula", "constants", "criterion", "biometer", "precision", "zero_by", "iol_model"),
    *("lens", "cut_points", "repeats", "follow_up", "min_acuity", "formats", "width"),
    *("acuity_scale", "blank_cylinder", "date_order", "force_in", "products", "squares"),
    *("current", "metric", "unit"),
    *("splits", "train", "seed", "margin", "population", "generations", "lane", "pupil"),
}
# Saved beside the report. Results for each split are not: there are enough of them, at full
# precision, to be solved for the eyes of a small cohort.
_SAVED_TABLES = {
    *("summary", "verdicts", "accuracy", "tests", "differences", "subgroups", "group_verdicts"),
    *("target_verdicts", "flow", "cohort"),
    *("equations", "coefficient_intervals", "constants", "subsets", "sizes"),
    *("constant_changes", "group_tests", "plan", "alternatives", "curve"),
    *("cells", "contrasts", "algorithms", "reoptimised_accuracy", "reoptimised_tests"),
}


class EyesWithheld(LookupError):
    """A report for sharing asked for a table about single eyes."""


def for_sharing(run: Run) -> Run:
    """The run without anything that is about one eye, or that quotes the user's files."""
    tables = {
        name: _without_single_eyes(_without_small_splits(_with_plain_labels(table, run), run))
        for name in run.tables
        if name in TABLES
        and not TABLES[name].about_single_eyes
        and "row" not in (table := run.tables[name])
    }
    # The training eyes can be recovered from an equation of format 1.
    equation = None if run.equation and "fingerprints" in run.equation else run.equation
    facts = run.facts.unsaved().model_copy(
        update={
            "for_sharing": True,
            "id": f"{run.facts.id}-shared",  # so that it is never written among the run's own files
            "settings": {n: _plain_option(n, value) for n, value in run.facts.settings.items()},
            "notices": _notices(run.facts, lost_equation=equation is not run.equation),
        }
    )
    return Run(facts, tables, equation, run.folder)


def saved_part(shared: Run) -> Run:
    return replace(shared, tables={n: t for n, t in shared.tables.items() if n in _SAVED_TABLES})


def rounded_for_sharing(numbers: pd.DataFrame) -> pd.DataFrame:
    """A figure's numbers to four digits: enough to draw it again, and too few to solve for eyes."""
    floats = numbers.select_dtypes("float")
    return numbers.assign(**dict(floats.map(lambda value: float(f"{value:.4g}"))))


def _notices(facts: Manifest, lost_equation: bool) -> list[str]:
    notices = list(facts.public_notices)
    if private := len(set(facts.notices) - set(notices)):
        notices.append(
            f"The run's own report has {counted(private, 'further notice')}, withheld here because "
            "notices can name rows or quote the cohort's file."
        )
    if lost_equation:
        notices.append(
            "The equation's files are withheld: moeaelp 0.1 saved equations from which the "
            "training eyes can be recovered. Run fit again for one that may be shared."
        )
    return notices


def _plain_option(name: str, value: Any) -> Any:
    if name in _PLAIN_OPTIONS or not value or isinstance(value, int | float):
        return value
    if isinstance(value, list):
        return value if all(isinstance(item, int | float) for item in value) else [WITHHELD]
    return {} if isinstance(value, dict) else WITHHELD


def _with_plain_labels(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """In a batch, file names and conditions become numbers, unless the study file named them."""
    if not isinstance(run.facts, BatchManifest):
        return table
    for key in set(run.facts.grid) - {*run.facts.named_in_grid}:
        labels = run.tables["cells"][key].unique()
        if key in _PLAIN_OPTIONS and not (key == "constants" and any(map(names_a_file, labels))):
            continue
        if pd.to_numeric(pd.Series(labels), errors="coerce").notna().all() and key != "cohort":
            continue
        numbered = {label: f"{key} {number}" for number, label in enumerate(labels, start=1)}
        if key in table:
            table = table.assign(**{key: table[key].map(numbered)})
        if "problem" in table:  # it spells out the labels of the grid
            problems = pd.factorize(table["problem"], sort=True)[0] + 1
            table = table.assign(problem=[f"problem {number}" for number in problems])
    return table


def _without_small_splits(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Blanks the errors of a split that holds out few eyes, such as a rare surgeon's."""
    if not {"split", "mae"} <= {*table}:
        return table
    splits = run.table("split_metrics")
    is_small = table["split"].isin(splits.loc[splits["eyes"] < FEWEST_EYES, "split"])
    return table.assign(**dict(table.select_dtypes("float").mask(is_small, axis=0)))


def _without_single_eyes(table: pd.DataFrame) -> pd.DataFrame:
    if {"constants", "eyes", "mean_error"} <= {*table}:
        table = table[table["eyes"] >= FEWEST_EYES]
    if {"grouping", "eyes"} <= {*table}:
        table = table[(table["eyes"] >= FEWEST_EYES) | (table["grouping"] == "all")]
    for prefix in ("", "excluded_"):
        if {f"{prefix}eyes", f"{prefix}mean"} <= {*table}:
            few = table[f"{prefix}eyes"] < FEWEST_EYES
            names = [prefix + n for n in ("mean", "sd", "median", "minimum", "maximum")]
            table = table.assign(**{n: table[n].mask(few) for n in names if n in table})
    if {"minimum", "maximum"} <= {*table}:
        extremes = table[["minimum", "maximum"]].to_numpy(float)
        ranges = [outward_range(pair) if np.isfinite(pair).all() else pair for pair in extremes]
        low, high = np.reshape(ranges, (-1, 2)).T
        table = table.assign(minimum=low, maximum=high)
    return table
