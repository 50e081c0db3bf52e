"""What optimised constants do to the errors, beside the constants in use."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.planning.saved_constants import UNNAMED_LENS

WITHIN = 0.5  # D


def change_table(
    groups: pd.DataFrame, current: Mapping[str, Floats], optimised: Mapping[str, Floats]
) -> pd.DataFrame:
    """For each formula, in all eyes and in each group: a row with each set of constants.

    `groups` has each eye's lens, and perhaps its surgeon. The others hold errors by formula. Both
    rows are of the same eyes, which are those that have both errors.
    """
    members = {key: own.index.to_numpy() for key, own in groups.groupby(list(groups))}
    if len(members) > 1:
        members = {(UNNAMED_LENS,) * groups.shape[1]: groups.index.to_numpy()} | members
    rows = []
    for formula, before in current.items():
        pair = {"current": before, "optimised": optimised[formula]}
        for key, index in members.items():
            both = index[np.isfinite(before[index] + optimised[formula][index])]
            for constants, errors in pair.items() if len(both) > 1 else ():
                error = errors[both]
                size = np.abs(error)
                scores = (
                    error.mean(),
                    error.std(ddof=1),
                    size.mean(),
                    np.mean(size <= WITHIN + 1e-9),
                )
                rows.append((formula, *key, constants, len(both), *scores))
    scores_named = ["mean_error", "sd", "mae", f"within_{WITHIN}"]
    return pd.DataFrame(rows, columns=["formula", *groups, "constants", "eyes", *scores_named])
