import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.support import saved_tables

STUDY = """
cohort = "eyes.csv"
methods = ["ols", "haigis"]
splits = 5
resamples = 100
jobs = 1
[grid]
train = [30, 60]
[grid.predictors]
short = ["al"]
long = ["al", "aqd", "lt"]
"""


@pytest.fixture
def study(cohort, tmp_path):
    cohort.loc[:9, "lt"] = np.nan
    cohort.to_csv(tmp_path / "eyes.csv", index=False)
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def test_predictor_sets_are_compared_on_the_same_eyes(study, cohort):
    run = moeaelp.batch(study)
    assert set(run.cells["cohort_eyes"]) == {110}
    options = {"methods": "ols,haigis", "splits": 5, "jobs": 1}
    alone = moeaelp.compare(cohort[10:], predictors="al", train=60, **options).summary
    cell = run.summary.query("train == '60' and predictors == 'short'")
    np.testing.assert_allclose(cell["mae"], alone["mae"], rtol=1e-12)
    contrast = run.contrasts.query("train == '60'").iloc[0]
    assert list(contrast[["predictors", "against", "share_won"]]) == ["long", "short", 1]
    assert contrast["low"] < contrast["mae"] - contrast["mae_against"] < min(0, contrast["high"])
    assert contrast["mae_against"] == pytest.approx(alone["mae"][0])


def test_a_batch_resumes_and_its_cells_are_runs(study, no_report, tmp_path, caplog):
    out = tmp_path / "out"
    first = moeaelp.batch(study, out=out)
    before = saved_tables(out)
    (out / "cells/2/summary.csv").unlink()
    moeaelp.batch(study, out=out)
    assert "3 of 4 comparisons were already done" in caplog.text
    assert saved_tables(out) == before
    cell = moeaelp.load_run(out / "cells/2").summary
    pd.testing.assert_series_equal(
        cell["mae"], first.summary.query("cell == 2")["mae"], check_index=False
    )

    study.write_text(STUDY.replace("[30, 60]", "[40]"))
    with pytest.raises(InputError, match="other data or settings"):
        moeaelp.batch(study, out=out)
    moeaelp.batch(study, out=out, overwrite=True)
    assert sorted(path.name for path in (out / "cells").iterdir()) == ["1", "2"]


def test_a_dry_run_lists_the_work_and_writes_nothing(study, tmp_path):
    run = moeaelp.batch(study, dry_run=True, out=tmp_path / "out")
    assert list(run.cells["tasks"]) == [32] * 4 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("splits", "splitz", "Did you mean 'splits'"),
        ("train", "trian", "Did you mean 'train'"),
        ("[30, 60]", "[30, 600]", "cell 3.*Too few eyes"),
        ('"aqd"', '"aqdd"', "aqdd"),
        ("[grid]", "[grid", "not TOML"),
        ("eyes.csv", "none.csv", "none.csv"),
    ],
)
def test_a_mistake_is_refused_before_any_work(old, new, message, study, tmp_path):
    study.write_text(STUDY.replace(old, new))
    with pytest.raises(InputError, match=message):
        moeaelp.batch(study, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
