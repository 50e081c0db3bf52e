"""The tables for one prediction of each eye by each method."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Eyes, Floats
from moeaelp.runs.table_schemas import TABLES
from moeaelp.scoring.eye_tests import eye_tests, pair_blocks
from moeaelp.scoring.table_parts import (
    FEWEST_PATIENTS_TO_TEST,
    SMALL_GROUP,
    Rows,
    adjusted_tests,
    stack_predictions,
    table,
)
from moeaelp.stats.groups import CutPoints, groups
from moeaelp.stats.metric_intervals import mean_interval, median_interval, metric_intervals
from moeaelp.stats.metrics import calibration, error_metrics, median, without_rounding
from moeaelp.stats.patients import Patients
from moeaelp.stats.resampling import Bootstrap

BINS = 40
BINNED_METRICS = ("mean_error", "sd", "mae", "medae", "rmse")
DIFFERENCE_COLUMNS = TABLES["differences"].columns
BOOTSTRAP_COLUMNS = TABLES["bootstrap"].columns


def score_eyes(
    eyes: Eyes,
    observed: Floats,
    predicted: Mapping[str, Floats],
    *,
    limits: Sequence[float],
    by: Sequence[str],
    resamples: int,
    seed: int,
    cut_points: CutPoints | None = None,
) -> dict[str, pd.DataFrame]:
    """Score and compare methods on the same eyes. An error is observed minus predicted.

    `eyes` holds `patient`, the columns named in `by` and `cut_points`, and `al`, `r_front` and
    `acd` where known. Every test and interval takes the patient as the unit. docs/statistics.md
    defines them, and says which cells can be empty.

    Under five patients, the tables of tests, `differences` and `bootstrap` have no rows.
    """
    methods = np.array(list(predicted))
    predictions = stack_predictions(observed, predicted, list(predicted))
    errors, patients = observed - predictions, Patients(eyes["patient"])
    limits = list(dict.fromkeys(limits))
    tested = {"al", *(cut_points or {})}

    subgroups = [_metric_rows(_group("all", "all", patients), methods, errors, limits, patients)]
    group_tests: list[Rows] = []
    for grouping, name, members in groups(eyes, by, cut_points):
        own, among = errors.compress(members, axis=1), Patients(patients.of_eye[members])
        group = _group(grouping, name, among)
        subgroups.append(_metric_rows(group, methods, own, limits, among))
        if grouping in tested and among.count >= FEWEST_PATIENTS_TO_TEST:
            tests = eye_tests(methods, own, limits, Bootstrap(among, resamples, seed))
            group_tests.append({**group, **{c: tests[c].to_numpy() for c in tests}})

    accuracy = {"method": methods, "eyes": len(observed)} | error_metrics(errors, limits)
    found = {
        "accuracy": table([accuracy | calibration(observed, predictions)]),
        "subgroups": table(subgroups),
        "group_tests": table(group_tests, TABLES["group_tests"].columns),
        "tests": adjusted_tests([]),
        "differences": table([], DIFFERENCE_COLUMNS),
        "bootstrap": table([], BOOTSTRAP_COLUMNS),
    }
    if patients.count >= FEWEST_PATIENTS_TO_TEST:
        bootstrap = Bootstrap(patients, resamples, seed)
        found["tests"] = eye_tests(methods, errors, limits, bootstrap)
        found |= _differences_and_bins(methods, errors, bootstrap)
    return found


def _group(grouping: str, name: str, patients: Patients) -> Rows:
    eyes = patients.eyes
    return {"grouping": grouping, "group": name, "eyes": eyes, "small": eyes < SMALL_GROUP}


def _metric_rows(
    group: Rows,
    methods: NDArray[np.str_],
    errors: Floats,
    limits: Sequence[float],
    patients: Patients,
) -> Rows:
    metrics, intervals = error_metrics(errors, limits), metric_intervals(errors, limits, patients)
    no_interval = np.full((2, len(methods)), np.nan)
    low, high = np.dstack([intervals.get(name, no_interval) for name in metrics])
    value = np.column_stack(list(metrics.values()))
    row = {**group, "method": methods[:, None], "metric": list(metrics), "value": value}
    # Where all errors are alike, rounding could leave the value outside its own interval.
    row |= {"low": np.minimum(low, value), "high": np.maximum(high, value)}
    return {name: row[name] for name in TABLES["subgroups"].columns}


def _differences_and_bins(
    methods: NDArray[np.str_], errors: Floats, bootstrap: Bootstrap
) -> dict[str, pd.DataFrame]:
    """The differences in absolute error of each pair, and the bootstrap's histograms."""
    patients, absolute = bootstrap.patients, np.abs(errors)
    resampled = error_metrics(errors, bootstrap=bootstrap)
    bins = [_bin_rows(m, methods, np.array(["none"]), resampled[m]) for m in BINNED_METRICS]
    mae = resampled["mae"]
    means: list[Rows] = []
    medians: list[Rows] = []
    for a, b in pair_blocks(len(methods), patients.eyes):
        excess, pairs = without_rounding(absolute[a] - absolute[b]), (methods[a], methods[b])
        mean = ("mean_difference", *pairs, excess.mean(axis=1), *mean_interval(excess, patients))
        middle = ("median_difference", *pairs, median(excess), *median_interval(excess, patients))
        means.append(dict(zip(DIFFERENCE_COLUMNS, mean, strict=True)))
        medians.append(dict(zip(DIFFERENCE_COLUMNS, middle, strict=True)))
        bins.append(_bin_rows("mean_difference", *pairs, without_rounding(mae[a] - mae[b])))
    return {
        "differences": table(means + medians, DIFFERENCE_COLUMNS),
        "bootstrap": table(bins, BOOTSTRAP_COLUMNS),
    }


def _bin_rows(
    metric: str, methods: NDArray[np.str_], against: NDArray[np.str_], resampled: Floats
) -> Rows:
    # The padding gives bins a width where every resample has the same value.
    padding = 1e-6 * np.maximum(np.abs(resampled).max(axis=1), 1)
    left, right = resampled.min(axis=1) - padding, resampled.max(axis=1) + padding
    place = ((resampled - left[:, None]) * (BINS / (right - left))[:, None]).astype(np.int64)
    place += BINS * np.arange(len(place))[:, None]
    counts = np.bincount(place.ravel(), minlength=BINS * len(place)).reshape(-1, BINS)
    edges = np.linspace(left, right, BINS + 1).T
    row = (metric, methods[:, None], against[:, None], edges[:, :-1], edges[:, 1:], counts)
    return dict(zip(BOOTSTRAP_COLUMNS, row, strict=True))
