"""What predict says of each eye on a list."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError


@pytest.fixture(scope="module")
def eyes():
    return moeaelp.simulate(eyes=80, seed=8, lenses=2)


@pytest.fixture(scope="module")
def fitted(eyes):
    return moeaelp.fit(eyes, target="refraction", method="ols", predictors=["al"], jobs=1)


def test_an_eye_is_marked_beyond_either_end_of_the_training_range(eyes, fitted):
    least, most = fitted.equation["ranges"]["al"]
    new = eyes.head(4).assign(al=[least - 0.01, least, most, most + 0.01])
    found = moeaelp.predict(new, equation=fitted)
    assert list(found["outside_training_range"]) == [True, False, False, True]


def test_an_unknown_lens_or_a_gap_keeps_its_line_with_its_side_and_lens(eyes, fitted):
    new = eyes.head(6).copy()
    clean = moeaelp.predict(new, equation=fitted)
    new.loc[1, "iol_model"], new.loc[3, "al"] = "ZCB00", np.nan
    found = moeaelp.predict(new, equation=fitted)
    assert list(found["row"]) == list(range(2, 8))
    assert list(found["eye"]) == list(new["eye"])
    assert list(found["iol_model"]) == list(new["iol_model"])
    assert "this lens" in found["note"][1] and "missing al" in found["note"][3]
    assert found.loc[[1, 3], "predicted":"high"].isna().all(axis=None)
    numbers = clean.select_dtypes(float).drop([1, 3])
    pd.testing.assert_frame_equal(found[numbers.columns].drop([1, 3]), numbers)


def test_a_lens_outside_the_published_table_gets_no_other_lenss_constants(eyes):
    new = eyes.head(2).drop(columns="a_constant").assign(iol_model=["SN60WF", "Unheard of"])
    found = moeaelp.predict(new, formula="haigis")
    assert list(found["power_for_target"].isna()) == [False, True]


def test_formulas_beside_the_equation_are_what_they_are_alone(eyes, fitted):
    new = eyes.head(5).drop(columns="aqd")
    new.loc[1, "acd"], new.loc[2, "iol_model"] = np.nan, "ZCB00"
    found = moeaelp.predict(new, equation=fitted, formula="srkt,haigis")
    for name in ("srkt", "haigis"):
        alone = moeaelp.predict(new, formula=name)
        for column in ("power_for_target", "predicted_refraction"):
            np.testing.assert_array_equal(found[f"{name}_{column}"], alone[column])
    alone = moeaelp.predict(new, equation=fitted)
    np.testing.assert_array_equal(found["power_for_target"], alone["power_for_target"])
    assert "haigis: missing acd" in found["note"][1] and found["power_for_target"].notna()[1]


def test_the_excel_list_has_the_tables_numbers_and_only_text_for_a_lens(eyes, fitted, tmp_path):
    new = eyes.head(4).assign(iol_model=["Simulated A", "=1+1", "{=A1}", "Simulated B"])
    found = moeaelp.predict(new, equation=fitted, out=tmp_path / "list.XLSX")
    book = openpyxl.load_workbook(tmp_path / "list.XLSX")
    assert {cell.data_type for row in book.active for cell in row} <= {"s", "n", "b"}
    saved = pd.read_excel(tmp_path / "list.XLSX", engine="openpyxl")
    assert list(saved) == list(found) and list(saved["iol_model"]) == list(new["iol_model"])
    np.testing.assert_allclose(saved["power_for_target"], found["power_for_target"])
    with pytest.raises(InputError, match="exists"):
        moeaelp.predict(new.head(1), equation=fitted, out=tmp_path / "list.XLSX")
    with pytest.raises(InputError, match=r"\.csv or \.xlsx"):
        moeaelp.predict(new, equation=fitted, out=tmp_path / "list.xls")
