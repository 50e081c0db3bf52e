"""The simulate command."""

from typing import Any

import pandas as pd

from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.commands.saving import Out
from moeaelp.runs.files import save_table
from moeaelp.settings.commands import SimulateSettings


def simulate(*, out: Out = None, **options: Any) -> pd.DataFrame:
    """A simulated cohort, with the true lens position in `true_elp`.

    >>> len(simulate(eyes=200, seed=1, lenses=2, both_eyes=0.5))
    200
    """
    settings = SimulateSettings.checked(options)
    table = simulate_cohort(settings.eyes, settings.seed, settings.lenses, settings.both_eyes)
    if out is not None:
        save_table(table, out, overwrite=settings.overwrite)
    return table
