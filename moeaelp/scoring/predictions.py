"""One prediction of each eye by each method, as a table and with its scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from moeaelp.arrays import Eyes, Floats
from moeaelp.planning.sample import BIOMETRY, row_table
from moeaelp.scoring.eye_scores import score_eyes
from moeaelp.stats.groups import CutPoints
from moeaelp.targets import Target

_LIMITS = {"D": (0.25, 0.5, 0.75, 1.0), "mm": (0.1, 0.2, 0.3, 0.5)}
_MARGIN = {"D": 0.02, "mm": 0.015}
_MARGIN_IN_SDS = 0.025  # for any other outcome
DEFAULT_RESAMPLES = 2000


def default_limits(target: Target, observed: Floats) -> tuple[float, ...]:
    """The field's limits, or round numbers from about a quarter of the outcome's SD up."""
    if target.is_lens_position:
        return _LIMITS[target.unit]
    rounds = np.array([float(f"{digit}e{power}") for power in range(-9, 10) for digit in (1, 2, 5)])
    first = min(int(np.searchsorted(rounds, observed.std() / 8)), len(rounds) - 4)
    return tuple(rounds[first : first + 4].tolist())


def verdict_limit(target: Target, observed: Floats) -> float:
    """The limit of the share of errors that stands beside each verdict: 0.5 D for a refraction."""
    return default_limits(target, observed)[1]


def default_margin(target: Target, observed: Floats) -> float:
    """A difference in MAE that no one would act on."""
    if target.is_lens_position:
        return _MARGIN[target.unit]
    return _MARGIN_IN_SDS * float(observed.std())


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
    cut_points: CutPoints | None = None,
) -> dict[str, pd.DataFrame]:
    """The scores of one prediction for each eye, and the biometry to draw errors against."""
    scores = score_eyes(
        eyes,
        observed,
        predicted,
        limits=limits,
        by=by,
        resamples=resamples,
        seed=seed,
        cut_points=cut_points,
    )
    return scores | {"eyes": row_table(eyes).assign(**{n: eyes[n] for n in BIOMETRY if n in eyes})}
