"""One prediction of each eye by each method, as a table and with its scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from moeaelp.arrays import Eyes, Floats
from moeaelp.planning.sample import BIOMETRY, row_table
from moeaelp.scoring.eye_scores import score_eyes
from moeaelp.targets import Target

_LIMITS = {"D": (0.25, 0.5, 0.75, 1.0), "mm": (0.1, 0.2, 0.3, 0.5)}
DEFAULT_RESAMPLES = 2000


def default_limits(target: Target, observed: Floats) -> tuple[float, ...]:
    """The field's limits, or round numbers from about a quarter of the outcome's SD up."""
    if target.is_lens_position:
        return _LIMITS[target.unit]
    rounds = np.array([float(f"{digit}e{power}") for power in range(-9, 10) for digit in (1, 2, 5)])
    first = min(int(np.searchsorted(rounds, observed.std() / 8)), len(rounds) - 4)
    return tuple(rounds[first : first + 4].tolist())


def prediction_table(eyes: Eyes, observed: Floats, predicted: Mapping[str, Floats]) -> pd.DataFrame:
    every = np.tile(np.arange(len(observed)), len(predicted))
    table = row_table(eyes, every)
    codes = np.repeat(np.arange(len(predicted)), len(observed))
    table.insert(0, "method", pd.Categorical.from_codes(codes, list(predicted)))
    return table.assign(observed=observed[every], predicted=np.concatenate([*predicted.values()]))


@threadpool_limits.wrap(1)  # so that no table depends on the number of cores
def eye_tables(
    eyes: Eyes,
    observed: Floats,
    predicted: Mapping[str, Floats],
    limits: Sequence[float],
    seed: int,
    by: Sequence[str] = (),
    resamples: int = DEFAULT_RESAMPLES,
) -> dict[str, pd.DataFrame]:
    """The scores of one prediction for each eye, and the biometry to draw errors against."""
    scores = score_eyes(
        eyes, observed, predicted, limits=limits, by=by, resamples=resamples, seed=seed
    )
    return scores | {"eyes": row_table(eyes).assign(**{n: eyes[n] for n in BIOMETRY if n in eyes})}
