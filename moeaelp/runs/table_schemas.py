"""The name and columns of every table that a run may have."""

from dataclasses import dataclass

import pandas as pd

from moeaelp.settings.checking import suggestion


@dataclass(frozen=True)
class TableSchema:
    """`columns` are always there. A run may add others, such as one for each predictor."""

    columns: tuple[str, ...]
    about_single_eyes: bool


def _of_groups(columns: str) -> TableSchema:
    return TableSchema(tuple(columns.split()), about_single_eyes=False)


def _of_eyes(columns: str) -> TableSchema:
    return TableSchema(tuple(columns.split()), about_single_eyes=True)


_ERRORS = "method eyes mean_error sd mae medae rmse"

TABLES = {
    # How the cohort was read
    "headers": _of_eyes("header taken_as unit minimum maximum missing forced note"),
    "flow": _of_groups("step eyes"),
    "missing": _of_groups("column missing"),
    "excluded": _of_eyes("row reason"),
    "unmatched": _of_eyes("file row eye reason"),
    "cohort": _of_groups("column label unit eyes mean sd median minimum maximum"),
    "characteristics": _of_groups(
        "column level eyes mean sd excluded_eyes excluded_mean excluded_sd"
    ),
    # One prediction for each eye
    "eyes": _of_eyes("row"),
    "predictions": _of_eyes("method row observed predicted"),
    "out_of_fold": _of_eyes("method row observed predicted"),
    "training_eyes": _of_eyes("row"),
    "influence": _of_eyes("row error leverage cook_distance"),
    "accuracy": _of_groups(f"{_ERRORS} r2 calibration_slope calibration_intercept"),
    "subgroups": _of_groups("grouping group method eyes small metric value low high"),
    "differences": _of_groups("metric method_a method_b value low high"),
    "bootstrap": _of_groups("metric method against left right count"),
    "group_tests": _of_groups(
        "grouping group eyes small test method_a method_b statistic p p_adjusted p_hommel"
    ),
    "tests": _of_groups("test method_a method_b statistic p p_adjusted p_hommel"),
    # Over splits
    "splits": _of_eyes("split row set"),
    "refit_errors": _of_eyes("fit method error"),
    "split_metrics": _of_groups(f"split {_ERRORS} sd_absolute r2 large_error_rate"),
    "summary": _of_groups(_ERRORS),
    "verdicts": _of_groups(
        "method against role mae_difference mae_ratio low high p verdict share_won split_error "
        "more_splits_could_change"
    ),
    "group_verdicts": _of_groups(
        "grouping group method against eyes small mae mae_against mae_difference low high p verdict"
    ),
    "target_verdicts": _of_groups(
        "method against eyes mae mae_against mae_difference low high p verdict mean_error_against"
    ),
    "paper_splits": _of_groups(
        "split method against mae mae_against shapiro_p shapiro_p_against wilcoxon_p"
    ),
    # What was fitted. In a comparison, most of these have `split` in front.
    "equations": _of_groups("method text optics latex"),
    "coefficients": _of_groups("method term value standardised"),
    "coefficient_intervals": _of_groups("term value standard_error low high"),
    "steps": _of_groups("step action predictor p"),
    "constants": _of_groups("formula iol_model name value low high optimised eyes"),
    "constant_changes": _of_groups("formula iol_model constants eyes mean_error sd mae"),
    # The search
    "front": _of_groups("f1 f2 certified intercept"),
    "chosen": _of_groups("rule f1 f2 intercept"),
    "fronts": _of_groups("split f1 f2 certified test_f1 test_f2"),
    "arcs": _of_groups("f1 f2"),
    "solutions": _of_groups("method f1 f2"),
    "certificates": _of_groups("arc_kind duality_gap search_gap population generations"),
    "convergence": _of_groups("generation search_gap hypervolume"),
    "search_scores": _of_groups("hypervolume igd_plus epsilon evaluations seconds"),
    "search_points": _of_groups("f1 f2 is_reference"),
    # A selection of predictors
    "subsets": _of_groups("size predictors rmse mae held_out_mae certified equation optics"),
    "sizes": _of_groups(
        "size held_out_mae best recommended excess excess_low excess_high against_best "
        "gain gain_low gain_high against_none"
    ),
    "subset_front": _of_groups("size f1 f2 intercept"),
    "split_subsets": _of_groups("split size predictor certified"),
    "predictor_shares": _of_groups("size predictor share on_all_eyes"),
    # A plan. The aim is "mae", "sd" or "fit".
    "plan": _of_groups("aim eyes patients"),
    "alternatives": _of_groups("aim size power eyes"),
    "curve": _of_groups("aim eyes value"),
    # A batch
    "algorithms": _of_groups(
        "cell problem algorithm seed preset front_unit "
        "hypervolume igd_plus epsilon evaluations seconds"
    ),
    "attainment": _of_groups("problem algorithm level f1 f2"),
    "cells": _of_groups("cell outcome unit simulated cohort_eyes train_eyes tasks"),
    "contrasts": _of_groups("cell predictors against method mae mae_against low high verdict"),
}
# With --external: that cohort's own account, and its scores after re-optimising.
_OF_A_COHORT = ("headers", "flow", "missing", "excluded", "unmatched", "cohort", "characteristics")
TABLES |= {f"external_{n}": TABLES[n] for n in _OF_A_COHORT}
TABLES |= {f"reoptimised_{n}": TABLES[n] for n in ("accuracy", "subgroups", "tests", "predictions")}


def schema_of(name: str) -> TableSchema:
    if name not in TABLES:
        raise KeyError(f"No run has a table '{name}'.{suggestion(name, TABLES)}")
    return TABLES[name]


def check_table(name: str, table: pd.DataFrame) -> None:
    absent = [column for column in schema_of(name).columns if column not in table]
    if absent and len(table):
        raise KeyError(f"The table '{name}' lacks the columns {', '.join(absent)}.")
