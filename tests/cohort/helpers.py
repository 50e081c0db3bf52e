"""Four invented eyes, and short ways to write and read them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from moeaelp.cohort.reading import read_cohort
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the outside files are absent")

EYES = pd.DataFrame(
    {
        "al": [23.12, 25.4, 21.87, 24.06],
        "r_front": [7.65, 7.9, 7.41, 7.78],
        "acd": [3.05, 3.62, 2.48, 3.3],
        "iol_power": [22.0, 16.5, 26.0, 20.0],
        "refraction": [-0.25, -1.5, 0.375, 0.0],
    }
)
NAMES = list(EYES)
HEADER, *LINES = EYES.to_csv(index=False, lineterminator="\n").splitlines()
CELLS = EYES.to_numpy().tolist()


def read(source, **options):
    return read_cohort(source, ReadSettings.checked(options))


def frame(*without, **more):
    return EYES.drop(columns=list(without)).assign(**more)


def values(source, name, **options):
    return read(source, **options).select([name]).eyes[name]


def assert_same_eyes(source, rows=None, **options):
    eyes = read(source, **options).select(NAMES).eyes
    np.testing.assert_allclose(np.column_stack([eyes[n] for n in NAMES]), EYES, atol=1e-9)
    if rows is not None:
        assert eyes["row"].tolist() == rows
    return eyes


def refusal(source, numbers=NAMES, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options).select(numbers)
    return str(caught.value)


def write_lines(folder, lines, encoding="utf-8", end="\n"):
    path = folder / "eyes.csv"
    path.write_bytes((end.join(lines) + end).encode(encoding))
    return path


def write_workbook(folder, sheets, edit=None):
    path = folder / "eyes.xlsx"
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
        if edit:
            edit(sheet)
    return path
