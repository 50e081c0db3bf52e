"""equation.xlsx, filled in as a person would and recalculated by LibreOffice, against predict."""

import io
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import moeaelp
from moeaelp.reporting.equation_files import equation_files
from moeaelp.reporting.view import View
from tests.support import ROOT

OLD = ROOT / "tests/fixtures/format-1"
SMALL = {"population": 12, "generations": 4, "jobs": 1}
# How each heading begins, and the column of a clinic's file that a person would copy there.
ASKED = {
    "Lens": "iol_model",
    "Age": "age",
    "Sex": "sex",
    "Axial length": "al",
    "ACD": "acd",
    "Aqueous depth": "aqd",
    "Lens thickness": "lt",
    "Corneal thickness": "cct",
    "K1": "k1",
    "K2": "k2",
    "Mean anterior corneal radius": "r_front",
    "Posterior corneal radius": "r_back",
    "Angle-to-angle width": "ata_width",
    "Angle-to-angle depth": "ata_depth",
    "Target refraction": "target_refraction",
    "IOL power, if": "iol_power",
}
TOLD = {
    "IOL power for the target": "power_for_target",
    "Lower 0.5": "power_lower",
    "Upper 0.5": "power_upper",
    "Refraction with the lower": "refraction_lower",
    "Refraction with the upper": "refraction_upper",
    "Predicted refraction": "predicted_refraction",
    "Predicted lens position": "predicted_elp",
    "Predicted:": "predicted",
    r".*interval.*low": "low",
    r".*interval.*high": "high",
    "Note": "note",
}


def as_a_biometer_has_it(eyes, index=1.3375):
    k = 1000 * (index - 1) / eyes["r_front"]
    return eyes.drop(columns=["r_front", "aqd", "r_back"]).assign(
        k1=(k - 0.6).round(2),
        k2=(k + 0.6).round(2),
        cct=(1000 * eyes["cct"]).round(),
        sex=np.where(eyes["sex"], "male", "female"),
    )


def new_eyes():
    eyes = moeaelp.simulate(eyes=40, seed=9, lenses=3)
    eyes.loc[0, ["al", "iol_power"]], eyes.loc[1, ["al", "iol_power"]] = (34.5, -4), (19.2, 38)
    eyes.loc[2:6, "iol_power"], eyes.loc[5:8, "target_refraction"] = np.nan, np.nan
    eyes.loc[9, ["aqd", "acd", "lt", "ata_depth"]] = 3.3, 3.85, 5.3, 2.95  # each usual alone
    return eyes


def workbook(run):
    return openpyxl.load_workbook(io.BytesIO(dict(equation_files(View(run)))["equation.xlsx"]))


def names_of(sheet, starts):
    return {
        cell.column: name
        for cell in sheet[1]
        for start, name in starts.items()
        if re.match(start + ("$" if start == "Lens" else ""), cell.value)
    }


@pytest.fixture(scope="module")
def cases():
    """By name: a fit, the eyes to enter, and predict's options."""
    eyes, new = moeaelp.simulate(eyes=150, seed=4, lenses=3), new_eyes()
    refraction = {"target": "refraction"} | SMALL
    index = {"keratometric_index": 1.332}
    names = ["A*", 'B "?" =1', "119", *(f"Lens {number}" for number in range(77))]
    many = moeaelp.simulate(eyes=640, seed=5).drop(columns="a_constant")
    many["iol_model"] = np.resize(names, len(many))
    coded = eyes.assign(sex=2 - eyes["sex"])
    return {
        "radii": (moeaelp.fit(eyes, **refraction), new, {}),
        "K": (
            moeaelp.fit(as_a_biometer_has_it(eyes, 1.332), **index, **refraction),
            as_a_biometer_has_it(new, 1.332),
            index,
        ),
        "80 lenses": (
            moeaelp.fit(many, method="ols", predictors="al,acd", optics="thin", **refraction),
            new.drop(columns="a_constant").assign(iol_model=np.resize(names[::2] + names[1:2], 40)),
            {},
        ),
        "position": (moeaelp.fit(coded, **SMALL), new.assign(sex=2 - new["sex"]), {}),
        "format 1": (moeaelp.load_run(OLD / "fit"), pd.read_csv(OLD / "new-eyes.csv"), {}),
    }


@pytest.fixture(scope="module")
def recalculated(cases, tmp_path_factory):
    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    slips = cases["K"][1].iloc[10:16].astype(object).reset_index(drop=True)
    slips.loc[0, "al"], slips.loc[1, "k1"], slips.loc[2, "lt"] = 235, np.nan, "4,5"
    slips.loc[3, "iol_model"], slips.loc[4, "target_refraction"] = "Simulated*", "plano"
    slips.loc[5, "cct"] /= 1000
    for name, (run, eyes, _) in (cases | {"slips": (cases["K"][0], slips, {})}).items():
        book = workbook(run)
        for column, own in names_of(book["Calculator"], ASKED).items():
            for row, value in eyes[own].dropna().items():
                book["Calculator"].cell(row + 2, column, value)
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    subprocess.run([*command, *folder.glob("*.xlsx")], cwd=folder, check=True, timeout=300)
    tables = {}
    for path in folder.glob("done/*.xlsx"):
        sheet = openpyxl.load_workbook(path, data_only=True)["Calculator"]
        assert not [cell for row in sheet for cell in row if cell.data_type == "e"]
        told = names_of(sheet, TOLD).items()
        rows = range(2, 52)
        found = {name: [sheet.cell(row, column).value for row in rows] for column, name in told}
        tables[path.stem] = pd.DataFrame(found).fillna({"note": ""})
    return tables


@pytest.mark.parametrize("name", ["radii", "K", "80 lenses", "position", "format 1"])
def test_the_workbook_agrees_with_predict(name, cases, recalculated):
    run, eyes, options = cases[name]
    expected = moeaelp.predict(eyes, equation=run, **options)
    found, unused = recalculated[name].iloc[: len(eyes)], recalculated[name].iloc[len(eyes) :]
    assert found.shape[1] == {"position": 4, "format 1": 8}.get(name, 10)
    for column in found.columns.drop("note"):
        np.testing.assert_allclose(found[column].astype(float), expected[column], atol=1e-6)
    is_marked = found["note"].str.contains("Outside the training range|unlike the training eyes")
    assert list(is_marked) == list(expected["outside_training_range"])
    assert name == "format 1" or (is_marked[:2].all() and not is_marked.all())
    assert name != "radii" or "unlike" in found["note"][9]
    assert unused.drop(columns="note").isna().all(axis=None) and set(unused["note"]) == {""}


def test_a_slip_gives_no_power_and_is_named(recalculated):
    found = recalculated["slips"]
    assert found.iloc[:5].drop(columns="note").isna().all(axis=None)
    for note, named in zip(found["note"], ["AL", "K1", "LT", "lens", "Target"], strict=False):
        assert named in note
    assert found["power_for_target"][5] == pytest.approx(recalculated["K"]["power_for_target"][15])


def test_it_asks_for_what_the_file_had(cases):
    sheet = workbook(cases["K"][0])["Calculator"]
    asked = set(names_of(sheet, ASKED).values())
    assert {"acd", "cct", "k1", "k2"} <= asked and not asked & {"aqd", "r_front"}
    assert "K1 (D, index 1.332)" in [cell.value for cell in sheet[1]]
    checked = {
        area.min_col for rule in sheet.data_validations.dataValidation for area in rule.sqref
    }
    assert checked >= names_of(sheet, ASKED).keys()


def test_formulas_do_not_grow_with_the_lenses_and_hold_no_name(cases):
    sheet = workbook(cases["80 lenses"][0])["Calculator"]
    formulas = [cell.value for cell in sheet[2] if cell.data_type == "f"]
    depths = (np.cumsum([(c == "(") - (c == ")") for c in text]).max() for text in formulas)
    assert max(depths) < 20 and max(map(len, formulas)) < 3000
    assert not any("Lens 7" in formula for formula in formulas)


def test_the_workbook_holds_no_more_for_more_eyes():
    def cells(eyes):
        run = moeaelp.fit(moeaelp.simulate(eyes=eyes), target="refraction", method="ols", **SMALL)
        return sum(
            cell.value is not None for sheet in workbook(run) for row in sheet for cell in row
        )

    assert cells(60) == cells(300)
