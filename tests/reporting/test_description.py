import numpy as np
import pytest

import moeaelp
from moeaelp.reporting.tables.characteristics import description_tables, exclusion_tables
from moeaelp.reporting.view import View


def cells(table):
    return {row[0]: row[1:] for row in table.rows}


@pytest.fixture(scope="module")
def eyes():
    return moeaelp.simulate(eyes=150, seed=3, lenses=2)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("evaluate", {"predictions": "target_refraction", "resamples": 100}),
        ("constants", {"formula": "srkt"}),
    ],
)
def test_table_one_describes_what_the_analysis_does_not_use(command, options, eyes):
    run = getattr(moeaelp, command)(eyes, where="al < 25", **options)
    used, others = eyes[eyes["al"] < 25], eyes[eyes["al"] >= 25]
    described = cells(next(description_tables(View(run))))
    assert described["Age (years)"][1] == f"{used['age'].mean():.1f} ± {used['age'].std():.1f}"
    assert described["Mean keratometry (D)"][1].startswith(f"{(337.5 / used.r_front).mean():.2f}")
    assert described["Right eye"][1].split()[0] == str((used["eye"] == "OD").sum())
    for lens, count in used["iol_model"].value_counts().items():
        assert described[f"IOL model {lens}"][1].split()[0] == str(count)

    length = cells(next(exclusion_tables(View(run))))["Axial length (mm)"]
    assert length[2:4] == [str(len(others)), f"{others.al.mean():.2f} ± {others.al.std():.2f}"]
    pooled = np.sqrt((used["al"].var() + others["al"].var()) / 2)
    assert length[4] == f"−{(others['al'].mean() - used['al'].mean()) / pooled:.2f}"


def test_a_few_excluded_eyes_are_not_described(eyes):
    limit = eyes["al"].nlargest(2).min()
    run = moeaelp.constants(eyes, formula="srkt", where=f"al < {limit}")
    assert run.characteristics["excluded_mean"].isna().all()
    assert not list(exclusion_tables(View(run)))
