"""The tables for one prediction of each eye by each method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.runs.table_schemas import TABLES
from moeaelp.scoring.table_parts import (
    FEWEST_PATIENTS_TO_TEST,
    SMALL_GROUP,
    Rows,
    adjusted_tests,
    outcome_rows,
    stack_predictions,
    table,
)
from moeaelp.stats import paired
from moeaelp.stats.groups import CutPoints, groups
from moeaelp.stats.metrics import calibration, error_metrics, within, without_rounding
from moeaelp.stats.patients import Patients
from moeaelp.stats.resampling import Bootstrap, percentile_interval

BINS = 40
BINNED_METRICS = ("mean_error", "sd", "mae", "medae", "rmse")
PAIR_BLOCK = 2**21  # pairs × eyes compared at once, which bounds memory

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

    `eyes` holds `patient`, the columns named in `by`, and `al`, `r_front` and `acd` where known.
    Every test and interval takes the patient as the unit. Intervals are 95 % percentile intervals.
    docs/statistics.md defines each score and test.

    NaN stands only for the sd and variance of one eye, the intervals of a group with one patient,
    and the interval of a range. Under five patients, `tests`, `differences` and `bootstrap` have
    no rows.
    """
    methods = np.array(list(predicted))
    predictions = stack_predictions(observed, predicted, list(predicted))
    errors = observed - predictions
    limits = list(dict.fromkeys(limits))

    def sample(members: NDArray[np.bool_] | slice) -> _ScoredEyes:
        bootstrap = Bootstrap(Patients(eyes["patient"][members]), resamples, seed)
        return _ScoredEyes.measure(
            methods, np.ascontiguousarray(errors[:, members]), limits, bootstrap
        )

    subgroups = [
        sample(members).metric_rows(grouping, group)
        for grouping, group, members in groups(eyes, by, cut_points)
    ]
    cohort = sample(slice(None))
    accuracy = {"method": methods, "eyes": len(observed)} | cohort.metrics
    return {
        "accuracy": table([accuracy | calibration(observed, predictions)]),
        "subgroups": table([cohort.metric_rows("all", "all"), *subgroups]),
        **_comparisons(cohort, limits),
    }


@dataclass(frozen=True)
class _ScoredEyes:
    """Some eyes' errors, as (methods, eyes), with their metrics as observed and as resampled."""

    methods: NDArray[np.str_]
    errors: Floats
    bootstrap: Bootstrap
    metrics: dict[str, Floats]
    resampled: dict[str, Floats]

    @classmethod
    def measure(
        cls,
        methods: NDArray[np.str_],
        errors: Floats,
        limits: Sequence[float],
        bootstrap: Bootstrap,
    ) -> "_ScoredEyes":
        resampled = error_metrics(errors, limits, bootstrap) if bootstrap.patients.count > 1 else {}
        return cls(methods, errors, bootstrap, error_metrics(errors, limits), resampled)

    def metric_rows(self, grouping: str, group: str) -> Rows:
        eyes = self.errors.shape[1]
        bounds = np.full((2, len(self.methods), len(self.metrics)), np.nan)
        for place, (name, values) in enumerate(self.metrics.items()):
            if name in self.resampled:
                bounds[:, :, place] = percentile_interval(values, self.resampled[name])
        return {
            "grouping": grouping,
            "group": group,
            "method": self.methods[:, None],
            "eyes": eyes,
            "small": eyes < SMALL_GROUP,
            "metric": list(self.metrics),
            "value": np.column_stack(list(self.metrics.values())),
            "low": bounds[0],
            "high": bounds[1],
        }


def _comparisons(cohort: _ScoredEyes, limits: Sequence[float]) -> dict[str, pd.DataFrame]:
    tests: list[Rows] = []
    differences: list[Rows] = []
    bins: list[Rows] = []
    methods, patients = cohort.methods, cohort.bootstrap.patients
    if patients.count >= FEWEST_PATIENTS_TO_TEST:
        for metric in BINNED_METRICS:
            bins.append(_bin_rows(metric, methods, np.array(["none"]), cohort.resampled[metric]))
        for a, b in _pair_blocks(len(methods), patients.eyes):
            for test, outcome in _pair_tests(cohort, a, b, limits):
                tests.append(outcome_rows(test, methods[a], methods[b], outcome))
            for metric, value, resampled in _pair_differences(cohort, a, b):
                row = (metric, methods[a], methods[b], value)
                interval = percentile_interval(value, resampled)
                differences.append(dict(zip(DIFFERENCE_COLUMNS, row + interval, strict=True)))
                bins.append(_bin_rows(metric, methods[a], methods[b], resampled))
        bias = paired.trimmed_zero_test(cohort.errors, patients)
        tests.append(outcome_rows("trimmed-mean-zero", methods, "zero", bias))
    return {
        "tests": adjusted_tests(tests),
        "differences": table(differences, DIFFERENCE_COLUMNS).sort_values(
            "metric", kind="stable", ignore_index=True
        ),
        "bootstrap": table(bins, BOOTSTRAP_COLUMNS),
    }


def _pair_blocks(methods: int, eyes: int) -> Iterator[tuple[Ints, Ints]]:
    first, second = np.triu_indices(methods, 1)
    size = max(1, PAIR_BLOCK // eyes)
    for start in range(0, len(first), size):
        yield first[start : start + size], second[start : start + size]


def _pair_tests(
    cohort: _ScoredEyes, a: Ints, b: Ints, limits: Sequence[float]
) -> Iterator[tuple[str, paired.Outcome]]:
    errors, bootstrap, patients = cohort.errors, cohort.bootstrap, cohort.bootstrap.patients
    absolute = np.abs(errors)
    excess = without_rounding(absolute[a] - absolute[b])
    medae, resampled = cohort.metrics["medae"], cohort.resampled["medae"]
    yield "sd-hc4", paired.sd_test(errors[a], errors[b], patients)
    yield "mae-bootstrap", paired.bootstrap_t_test(excess, bootstrap)
    yield (
        "medae-bootstrap",
        paired.percentile_test(medae[a] - medae[b], resampled[a] - resampled[b]),
    )
    yield "rmse-bootstrap", paired.bootstrap_t_test(excess * (absolute[a] + absolute[b]), bootstrap)
    yield "trimmed-absolute", paired.trimmed_test(absolute[a], absolute[b], patients)
    yield "wilcoxon", paired.wilcoxon_test(excess, patients)
    for limit in limits:
        inside = within(errors, limit)
        yield f"mcnemar-{limit:g}", paired.mcnemar_test(inside[a], inside[b], patients)


def _pair_differences(
    cohort: _ScoredEyes, a: Ints, b: Ints
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each metric of the differences in absolute error, as observed and as resampled."""
    excess = without_rounding(np.abs(cohort.errors[a]) - np.abs(cohort.errors[b]))
    sums = cohort.bootstrap.sums(np.vstack([np.ones(excess.shape[1]), excess]))
    yield "mean_difference", excess.mean(axis=1), sums[1:] / sums[0]
    yield "median_difference", np.median(excess, axis=1), cohort.bootstrap.medians(excess)


def _bin_rows(
    metric: str, methods: NDArray[np.str_], against: NDArray[np.str_], resampled: Floats
) -> Rows:
    # The padding gives bins a width where every resample has the same value.
    padding = 1e-6 * np.maximum(np.abs(resampled).max(axis=1), 1)
    edges = np.linspace(
        resampled.min(axis=1) - padding, resampled.max(axis=1) + padding, BINS + 1
    ).T
    counts = [np.histogram(row, bins)[0] for row, bins in zip(resampled, edges, strict=True)]
    row = (metric, methods[:, None], against[:, None], edges[:, :-1], edges[:, 1:], counts)
    return dict(zip(BOOTSTRAP_COLUMNS, row, strict=True))
