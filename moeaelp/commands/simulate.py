"""The simulate command."""

import io
from datetime import datetime
from pathlib import Path

import pandas as pd

from moeaelp.cohort.simulated_exports import clinic_exports
from moeaelp.cohort.simulator import simulate_cohort
from moeaelp.runs.files import csv_bytes, save_file, save_table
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
    if settings.exports is not None:
        for name, export in clinic_exports(table, settings.seed).items():
            path = Path(settings.exports) / name
            content = _workbook(export) if path.suffix == ".xlsx" else csv_bytes(export)
            save_file(path, content, overwrite=settings.overwrite, option="--exports")
    return table


def _workbook(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter", datetime_format="yyyy-mm-dd") as writer:
        # With a fixed date, one seed gives one file.
        writer.book.set_properties({"created": datetime(2026, 1, 1)})
        table.to_excel(writer, sheet_name="Simulated", index=False)
        writer.sheets["Simulated"].set_column(0, table.shape[1], 16)
    return file.getvalue()
