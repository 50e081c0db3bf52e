"""A saved file that is cut short or changed is named, and never used."""

import copy
import json
import shutil

import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from moeaelp.methods.equation import load_equation
from moeaelp.runs import long_predictions
from tests.support import QUICK, ROOT, saved_tables

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("stored", ["format-1/fit", "format-2/fit", "format-2/compare"])
def test_each_file_that_is_cut_short_is_named(stored, tmp_path):
    folder = shutil.copytree(FIXTURES / stored, tmp_path / "run")
    for path in [*folder.glob("*.csv"), *folder.glob("*.json")]:
        whole = path.read_bytes()
        cuts = [b"", whole[:-3]]
        if "format-2" in stored:
            cuts.append(whole[: whole.rfind(b"\n", 0, -1) + 1])
        for cut in cuts:
            path.write_bytes(cut)
            with pytest.raises(InputError, match=path.name):
                moeaelp.report(folder)
        path.write_bytes(whole.replace(b"\n", b"\r\n"))  # as Git does on Windows
    assert len(moeaelp.load_run(folder).accuracy)


def test_repeating_the_command_mends_a_damaged_table(cohort, no_report, tmp_path):
    moeaelp.compare(cohort, methods="ols", out=tmp_path, **QUICK)
    before = saved_tables(tmp_path)
    (tmp_path / "summary.csv").write_text("method\n")
    moeaelp.compare(cohort, methods="ols", out=tmp_path, **QUICK)
    assert saved_tables(tmp_path) == before


def places(content, place=()):
    """The path to each part of some JSON, with only the first item of each list."""
    parts = content.items() if isinstance(content, dict) else ()
    for key, value in enumerate(content[:1]) if isinstance(content, list) else parts:
        yield (*place, key)
        yield from places(value, (*place, key))


def damaged_copies(content):
    for *outer, last in places(content):
        for junk in (..., None, "x", 7.5, [], {"x": 1}):
            whole = part = copy.deepcopy(content)
            for key in outer:
                part = part[key]
            if junk is ...:
                del part[last]
            else:
                part[last] = junk
            if whole != content and last != "checksum":
                yield whole


def test_any_change_to_an_equation_is_refused():
    content = json.loads((FIXTURES / "format-2/fit/equation.json").read_bytes())
    for changed in damaged_copies(content):
        with pytest.raises(InputError):
            load_equation(changed)
    saved_again = json.loads(json.dumps(content, sort_keys=True).replace(".0,", ","))
    assert load_equation(saved_again).model == load_equation(content).model


def test_a_damaged_equation_of_format_1_gives_no_traceback():
    content = json.loads((FIXTURES / "format-1/fit/equation.json").read_bytes())
    content["intervals"]["refits"] = content["intervals"]["refits"][:1]
    eyes, refused = pd.read_csv(FIXTURES / "format-1/new-eyes.csv"), 0
    for changed in damaged_copies(content):
        try:
            load_equation(changed)
            moeaelp.predict(eyes, equation=changed)
        except InputError:
            refused += 1
    assert refused > 300


@pytest.mark.parametrize("two_eyes_in_a_row", [False, True])
def test_the_later_splits_of_a_large_run_come_back_exactly(
    two_eyes_in_a_row, cohort, no_report, tmp_path, monkeypatch
):
    if two_eyes_in_a_row:
        measured = cohort[["al", "aqd", "elp"]]
        sides = [measured[:60].add_suffix(" OD"), measured[60:].add_suffix(" OS")]
        cohort = pd.concat([side.reset_index(drop=True) for side in sides], axis=1)
    options = QUICK | {"methods": "stepwise,ols", "splits": 5}
    whole = moeaelp.load_run(moeaelp.compare(cohort, out=tmp_path / "a", **options).folder)
    monkeypatch.setattr(long_predictions, "MOST_ROWS", 400)
    monkeypatch.setattr(long_predictions, "SPREADSHEET_ROWS", 250)
    divided = moeaelp.load_run(moeaelp.compare(cohort, out=tmp_path / "b", **options).folder)
    assert set(pd.read_csv(tmp_path / "b/predictions.csv")["split"]) == {1, 2}
    pd.testing.assert_frame_equal(divided.predictions, whole.predictions, check_exact=True)


def test_saved_constants_that_are_cut_short_are_refused(cohort, no_report, tmp_path):
    moeaelp.constants(cohort.drop(columns="iol_model"), formula="haigis", out=tmp_path)
    path, eye = tmp_path / "constants.csv", cohort[:1]
    lines = path.read_text().splitlines(keepends=True)
    options = {"formula": "haigis", "constants": tmp_path}
    assert len(moeaelp.predict(eye, **options)) == 1
    for cut in ("".join(lines[:2]), "".join(lines)[: -len(lines[-1]) + lines[-1].index(".")]):
        path.write_text(cut)
        with pytest.raises(InputError, match="constants"):
            moeaelp.predict(eye, **options)
