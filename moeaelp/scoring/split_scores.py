"""The tables for held-out predictions over repeated splits of one cohort."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Floats
from moeaelp.runs.table_schemas import TABLES
from moeaelp.scoring.table_parts import (
    Rows,
    adjusted_tests,
    outcome_rows,
    stack_predictions,
    table,
)
from moeaelp.stats.metrics import (
    at_least,
    calibration,
    centre,
    divide,
    error_metrics,
    without_rounding,
)
from moeaelp.stats.paired import wilcoxon_test
from moeaelp.stats.patients import Patients
from moeaelp.stats.verdicts import SplitDifferences

LEAST_SQUARES = "ols"
ERROR_METRICS = ("mean_error", "sd", "mae", "medae", "rmse")
VERDICT_COLUMNS = TABLES["verdicts"].columns
PAPER_COLUMNS = TABLES["paper_splits"].columns


@dataclass(frozen=True)
class HeldOut:
    """One split's held-out eyes: what was observed, and what each method predicted."""

    split: int
    train_eyes: int
    observed: Floats
    predicted: Mapping[str, Floats]


def score_splits(
    splits: Sequence[HeldOut],
    *,
    reference: str,
    formulas: Sequence[str],
    margin: float,
    large_error: float,
) -> dict[str, pd.DataFrame]:
    """Score and compare methods over splits. An error is observed minus predicted.

    `margin` and `large_error` are in the target's unit. Every split has the same methods.
    docs/statistics.md defines each score, test and verdict.

    With one split, `tests` and `verdicts` have no rows. NaN stands only for an SD of one value (one
    split, or one held-out eye) and for Shapiro-Wilk on fewer than three eyes.
    """
    methods = list(splits[0].predicted)
    metric_rows, paper_rows = [], []
    for held_out in splits:
        predictions = stack_predictions(held_out.observed, held_out.predicted, methods)
        metric_rows.append(_metric_rows(held_out, methods, predictions, large_error))
        if reference in methods:
            paper_rows.append(_paper_rows(held_out, methods, predictions, reference))
    split_metrics = table(metric_rows)

    tests: list[Rows] = []
    verdicts: list[Rows] = []
    if len(splits) > 1:
        overlap = overlap_ratio(split_metrics, splits[0].train_eyes + len(splits[0].observed))
        scores = {
            name: split_metrics[name].to_numpy().reshape(len(splits), len(methods)).T
            for name in ("mae", "sd_absolute", "large_error_rate")
        }
        tests.extend(_test_rows(np.array(methods), scores, overlap))
        for role, against in _rivals(methods, scores["mae"], reference, formulas).items():
            verdicts.append(_verdict_rows(methods, against, role, scores["mae"], overlap, margin))
    return {
        "split_metrics": split_metrics,
        "summary": _summary(split_metrics),
        "tests": adjusted_tests(tests),
        "verdicts": _without_self_comparisons(table(verdicts, VERDICT_COLUMNS)),
        "paper_splits": _without_self_comparisons(table(paper_rows, PAPER_COLUMNS)),
    }


def overlap_ratio(split_metrics: pd.DataFrame, cohort_eyes: int) -> float:
    """Held-out eyes over training eyes, by which the corrected t test widens its interval."""
    held_out = float(split_metrics["eyes"].mean())
    return held_out / (cohort_eyes - held_out)


def _metric_rows(
    held_out: HeldOut, methods: list[str], predictions: Floats, large_error: float
) -> Rows:
    errors = held_out.observed - predictions
    metrics = error_metrics(errors)
    return {
        "split": held_out.split,
        "method": methods,
        "eyes": errors.shape[1],
        **{name: metrics[name] for name in ERROR_METRICS},
        "sd_absolute": error_metrics(np.abs(errors))["sd"],
        "r2": calibration(held_out.observed, predictions)["r2"],
        "large_error_rate": at_least(errors, large_error).mean(axis=1),
    }


def _paper_rows(held_out: HeldOut, methods: list[str], predictions: Floats, reference: str) -> Rows:
    absolute = np.abs(held_out.observed - predictions)
    rival = methods.index(reference)
    mae, normality = absolute.mean(axis=1), _shapiro_p(absolute)
    ranks = wilcoxon_test(absolute - absolute[rival], _independent(absolute))
    scores = mae, mae[rival], normality, normality[rival], ranks.p
    return dict(zip(PAPER_COLUMNS, (held_out.split, methods, reference, *scores), strict=True))


def _shapiro_p(samples: Floats) -> Floats:
    """Shapiro-Wilk's p for each row: 1 for a constant row, and NaN for fewer than three values."""
    from scipy.stats import shapiro  # slow to import, and only a comparison needs it

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of those two cases, and of rough p past 5,000 values
        return shapiro(without_rounding(centre(samples)), axis=1).pvalue


def _summary(split_metrics: pd.DataFrame) -> pd.DataFrame:
    by_method = split_metrics.drop(columns="split").groupby("method", sort=False)
    return (
        by_method.mean()
        .assign(mae_sd_over_splits=by_method["mae"].std(), r2_median=by_method["r2"].median())
        .reset_index()
    )


def _test_rows(
    methods: NDArray[np.str_], scores: Mapping[str, Floats], overlap: float
) -> Iterator[Rows]:
    a, b = np.triu_indices(len(methods), 1)
    mae, sd, large = (
        scores[name][a] - scores[name][b] for name in ("mae", "sd_absolute", "large_error_rate")
    )
    sd = sd[:, np.isfinite(scores["sd_absolute"][0])]  # a split with one held-out eye has no SD
    outcomes = {
        "corrected-t": SplitDifferences(mae, overlap).test(),
        "paper-wilcoxon-mae": wilcoxon_test(mae, _independent(mae)),
        "paper-wilcoxon-large-errors": wilcoxon_test(large, _independent(large)),
    }
    if sd.shape[1] > 1:
        outcomes["paper-t-sd"] = SplitDifferences(sd, overlap=0).test()
    for test, outcome in outcomes.items():
        yield outcome_rows(test, methods[a], methods[b], outcome)


def _rivals(
    methods: list[str], mae: Floats, reference: str, formulas: Sequence[str]
) -> dict[str, str]:
    mean_mae = dict(zip(methods, mae.mean(axis=1), strict=True))
    ranked = sorted((name for name in formulas if name in methods), key=mean_mae.__getitem__)
    rivals = {
        "reference": reference,
        "best formula": ranked[0] if ranked else None,
        "least squares": LEAST_SQUARES,
    }
    return {role: name for role, name in rivals.items() if name is not None and name in methods}


def _verdict_rows(
    methods: list[str], against: str, role: str, mae: Floats, overlap: float, margin: float
) -> Rows:
    rival = methods.index(against)
    differences = SplitDifferences(mae - mae[rival], overlap)
    mean_mae = without_rounding(mae.mean(axis=1))
    ratio = divide(mean_mae, mean_mae[rival], otherwise=np.where(mean_mae == 0, 1, np.inf))
    row = {"method": methods, "against": against, "role": role, "mae_ratio": ratio}
    row |= differences.columns(margin)
    return {name: row[name] for name in VERDICT_COLUMNS}


def _independent(values: Floats) -> Patients:
    """Each column as a unit of its own, as the main paper's tests assume."""
    return Patients(np.arange(values.shape[1]))


def _without_self_comparisons(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["method"] != rows["against"]].reset_index(drop=True)
