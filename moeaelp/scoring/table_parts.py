"""What the scoring of eyes and the scoring of splits share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.stats.multiplicity import holm, hommel
from moeaelp.stats.paired import Outcome

SMALL_GROUP = 30  # eyes
FEWEST_PATIENTS_TO_TEST = 5
TEST_COLUMNS = ("test", "method_a", "method_b", "statistic", "p")

# Part of a table: columns of one length, or single values that hold for all its rows.
Rows = Mapping[str, Any]


def stack_predictions(
    observed: Floats, predicted: Mapping[str, Floats], methods: Sequence[str]
) -> Floats:
    """The predictions as (methods, eyes). All methods must be scored on the same eyes."""
    if not len(observed) or not methods:
        raise InputError("There is nothing to score: it takes at least one eye and one method.")
    named = {"The observed outcome": observed} | {name: predicted[name] for name in methods}
    for name, values in named.items():
        if missing := np.count_nonzero(~np.isfinite(values)):
            raise InputError(f"{name} has no value for {missing} of the {len(values)} eyes scored.")
    return np.array([predicted[name] for name in methods], dtype=np.float64)


def table(parts: Iterable[Rows], columns: Sequence[str] = ()) -> pd.DataFrame:
    """The parts one below another. `columns` heads the table if there are none."""
    filled = [dict(zip(part, np.broadcast_arrays(*part.values()), strict=True)) for part in parts]
    if not filled:
        return pd.DataFrame(columns=list(columns))
    return pd.DataFrame(
        {name: np.concatenate([part[name].ravel() for part in filled]) for name in filled[0]}
    )


def outcome_rows(test: str, method_a: Any, method_b: Any, outcome: Outcome) -> Rows:
    """The rows of one test, for `adjusted_tests`."""
    return dict(zip(TEST_COLUMNS, (test, method_a, method_b, *outcome), strict=True))


def adjusted_tests(parts: Iterable[Rows]) -> pd.DataFrame:
    """The `tests` table, in which the rows of each test are together and form one family."""
    tests = table(parts, TEST_COLUMNS).astype({"statistic": float, "p": float})
    family = pd.factorize(tests["test"])[0]
    for column, adjust in (("p_adjusted", holm), ("p_hommel", hommel)):
        adjusted = np.empty(len(tests))
        for members in tests.groupby(family).indices.values():
            adjusted[members] = adjust(tests["p"].to_numpy()[members])
        tests[column] = adjusted
    return tests.iloc[np.argsort(family, kind="stable")].reset_index(drop=True)
