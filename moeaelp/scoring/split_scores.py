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
    error_metrics,
    without_rounding,
)
from moeaelp.stats.paired import wilcoxon_test
from moeaelp.stats.patients import Patients
from moeaelp.stats.verdicts import corrected_t

ERROR_METRICS = ("mean_error", "sd", "mae", "medae", "rmse")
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
    large_error: float,
) -> dict[str, pd.DataFrame]:
    """Score and compare methods over splits. An error is observed minus predicted.

    `large_error` is in the target's unit. Every split has the same methods.
    docs/statistics.md defines each score and test.

    With one split, `tests` has no rows. NaN stands only for an SD of one value (one split,
    or one held-out eye) and for Shapiro-Wilk on fewer than three eyes.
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
    if len(splits) > 1:
        overlap = overlap_ratio(split_metrics, splits[0].train_eyes + len(splits[0].observed))
        scores = {
            name: split_metrics[name].to_numpy().reshape(len(splits), len(methods)).T
            for name in ("mae", "sd_absolute", "large_error_rate")
        }
        tests.extend(_test_rows(np.array(methods), scores, overlap))
    return {
        "split_metrics": split_metrics,
        "summary": _summary(split_metrics),
        "tests": adjusted_tests(tests),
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
        "sd_absolute": np.abs(errors).std(axis=1, ddof=1) if errors.shape[1] > 1 else np.nan,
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
        "corrected-t": corrected_t(mae, overlap).test(),
        "paper-wilcoxon-mae": wilcoxon_test(mae, _independent(mae)),
        "paper-wilcoxon-large-errors": wilcoxon_test(large, _independent(large)),
    }
    if sd.shape[1] > 1:
        outcomes["paper-t-sd"] = corrected_t(sd, overlap=0).test()
    for test, outcome in outcomes.items():
        yield outcome_rows(test, methods[a], methods[b], outcome)


def _independent(values: Floats) -> Patients:
    """Each column as a unit of its own, as the main paper's tests assume."""
    return Patients(np.arange(values.shape[1]))


def _without_self_comparisons(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["method"] != rows["against"]].reset_index(drop=True)
