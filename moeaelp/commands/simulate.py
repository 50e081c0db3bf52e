"""The simulate command."""

import pandas as pd

from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.runs.files import save_table
from moeaelp.settings.commands import SimulateSettings
from moeaelp.settings.keywords import command_without_input


@command_without_input(SimulateSettings)
def simulate(settings: SimulateSettings) -> pd.DataFrame:
    """A simulated cohort, with the true lens position in `true_elp`.

    >>> len(simulate(eyes=200, seed=1, lenses=2, both_eyes=0.5))
    200
    """
    table = simulate_cohort(settings.eyes, settings.seed, settings.lenses, settings.both_eyes)
    if settings.out is not None:
        save_table(table, settings.out, overwrite=settings.overwrite)
    return table
