"""The eyes that move a least-squares fit the most."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from moeaelp.arrays import Eyes
from moeaelp.planning.sample import row_table
from moeaelp.targets import Target

_INFLUENTIAL = 10


@threadpool_limits.wrap(1)  # so that no table depends on the number of cores
def influence_table(eyes: Eyes, target: Target, predictors: tuple[str, ...]) -> pd.DataFrame:
    """The eyes with the largest Cook's distance in the least-squares fit."""
    from moeaelp.methods.design import Design
    from moeaelp.methods.priors.calibration import with_learned_optics

    target = with_learned_optics(eyes, target.for_training(), predictors)
    design = Design.of(eyes, target, predictors)
    matrix, outcome = design.beyond_intercepts()
    basis, count = np.linalg.qr(matrix)[0], len(outcome)
    size = count - design.freedom + len(design.kept)
    leverage = np.sum(basis**2, axis=1) + design.by_lens.leverage(np.ones(count))
    error = outcome - basis @ (basis.T @ outcome)
    scale = size * (error @ error) / (count - size) * (1 - leverage) ** 2
    # A lens model's only eye is fitted exactly, and moves nothing but its own intercept.
    cook = np.divide(
        error**2 * leverage, scale, out=np.zeros(count), where=(leverage < 1 - 1e-9) & (scale > 0)
    )
    top = np.argsort(-cook, kind="stable")[:_INFLUENTIAL]
    return row_table(eyes, top).assign(
        error=error[top], leverage=leverage[top], cook_distance=cook[top]
    )
