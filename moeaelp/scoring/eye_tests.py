"""The tests between methods that each predicted the same eyes once."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from moeaelp.arrays import Floats, Ints
from moeaelp.scoring.table_parts import Rows, adjusted_tests, outcome_rows
from moeaelp.stats import paired
from moeaelp.stats.metrics import median, within, without_rounding
from moeaelp.stats.resampling import Bootstrap

ALL_METHODS = "all"  # in place of both methods' names, for a test of all at once
PAIR_BLOCK = 2**18  # pairs × eyes compared at once, which keeps the arrays near the cache


def eye_tests(
    methods: NDArray[np.str_], errors: Floats, limits: Sequence[float], bootstrap: Bootstrap
) -> pd.DataFrame:
    """The `tests` table, from errors of shape (methods, eyes)."""
    patients, absolute = bootstrap.patients, np.abs(errors)
    inside = {limit: within(errors, limit) for limit in limits}
    medae, resampled = median(absolute), bootstrap.medians(absolute)
    trimmed = paired.Trimmed.of(absolute)
    rows: list[Rows] = []
    for a, b in pair_blocks(len(methods), patients.eyes):
        excess = without_rounding(absolute[a] - absolute[b])
        outcomes = {
            "sd-hc4": paired.sd_test(errors[a], errors[b], patients),
            "mae-bootstrap": paired.bootstrap_t_test(excess, bootstrap),
            "medae-bootstrap": paired.percentile_test(
                medae[a] - medae[b], resampled[a] - resampled[b]
            ),
            "rmse-bootstrap": paired.bootstrap_t_test(
                excess * (absolute[a] + absolute[b]), bootstrap
            ),
            "trimmed-absolute": paired.trimmed_test(trimmed.rows(a), trimmed.rows(b), patients),
            "wilcoxon": paired.wilcoxon_test(excess, patients),
            "mean-t": paired.mean_test(errors[a] - errors[b], patients),
        }
        for limit, is_in in inside.items():
            outcomes[f"mcnemar-{limit:g}"] = paired.mcnemar_test(is_in[a], is_in[b], patients)
        rows += [outcome_rows(test, methods[a], methods[b], own) for test, own in outcomes.items()]
    bias = paired.trimmed_zero_test(errors, patients)
    rows.append(outcome_rows("trimmed-mean-zero", methods, "zero", bias))
    if len(methods) > 2:
        outcomes = {"friedman": paired.friedman_test(absolute, patients)}
        for limit, is_in in inside.items():
            outcomes[f"cochran-{limit:g}"] = paired.cochran_test(is_in, patients)
        rows += [
            outcome_rows(test, ALL_METHODS, ALL_METHODS, own) for test, own in outcomes.items()
        ]
    return adjusted_tests(rows)


def pair_blocks(methods: int, eyes: int) -> Iterator[tuple[Ints, Ints]]:
    """The places of each pair of methods, a few pairs at a time."""
    first, second = np.triu_indices(methods, 1)
    size = max(1, PAIR_BLOCK // eyes)
    for start in range(0, len(first), size):
        yield first[start : start + size], second[start : start + size]
