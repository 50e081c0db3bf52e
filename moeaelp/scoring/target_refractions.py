"""Each method against the refractions that the surgeons aimed for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from moeaelp.arrays import Floats
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import judge_pairs

TARGETS = "target refractions"
_FEWEST_KNOWN = 0.5  # as a share of the eyes: a few recorded targets may be the unusual ones


def judge_targets(
    scored: HeldOutErrors, missed: Floats, *, margin: float, limit: float
) -> dict[str, pd.DataFrame]:
    """The table `target_verdicts`, if enough eyes have a target. It is over those eyes alone.

    `missed` is each eye's refraction minus its target. The table has the columns of `verdicts`,
    and the mean error of the targets.
    """
    known = np.isfinite(missed[scored.eye])
    if known.mean() < _FEWEST_KNOWN:
        return {}
    eye, layout, count = scored.eye[known], scored.layout.of_group(known), len(scored.methods)
    layout = replace(layout, split=np.unique(layout.split, return_inverse=True)[1])
    refits = scored.refits
    if refits is not None:  # a target does not vary with the training eyes
        refits = np.dstack([refits, np.zeros(refits.shape[:2])])
    eyes = scored.eyes if known.all() else len(np.unique(eye))
    errors = np.column_stack([scored.errors[known], missed[eye]])
    both = HeldOutErrors([*scored.methods, TARGETS], errors, eye, layout, eyes, refits)
    rows = judge_pairs(both, range(count), [count] * count, margin=margin, limit=limit)
    mean_error = np.average(missed[eye], weights=layout.weight)
    return {"target_verdicts": rows.assign(mean_error_against=mean_error)}
