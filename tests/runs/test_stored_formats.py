"""What users stored must open in every later version. Never regenerate these fixtures."""

import json
import shutil

import pandas as pd
import pytest

import moeaelp
from moeaelp.runs.manifests import RUN_FORMAT
from moeaelp.storage.formats import StoredFormat
from tests.support import ROOT

FORMATS = sorted((ROOT / "tests/fixtures").glob("format-*"))
every_format = pytest.mark.parametrize("stored", FORMATS, ids=[path.name for path in FORMATS])


def test_the_current_format_has_a_fixture():
    assert f"format-{RUN_FORMAT.version}" in [path.name for path in FORMATS]


@every_format
@pytest.mark.parametrize("command", ["compare", "fit"])
def test_a_stored_run_opens_whole_and_is_redrawn(command, stored, tmp_path):
    shutil.copytree(stored / command, tmp_path, dirs_exist_ok=True)
    run = moeaelp.report(tmp_path, formats="png", dpi=150)
    for path in (stored / command).glob("*.csv"):
        assert run.tables[path.stem].shape == pd.read_csv(path).shape
    mae = pd.read_csv(stored / command / "accuracy.csv")["mae"]
    assert list(pd.read_csv(tmp_path / "tables/accuracy.csv")["MAE (D)"]) == list(mae.round(3))


@every_format
def test_a_stored_equation_predicts_what_it_did(stored):
    now = moeaelp.predict(stored / "new-eyes.csv", equation=stored / "fit/equation.json")
    then = pd.read_csv(stored / "predicted.csv").drop(columns="note")
    pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, rtol=1e-9)


def test_a_newer_format_is_refused_by_name(tmp_path):
    folder = shutil.copytree(FORMATS[0] / "fit", tmp_path / "fit")
    for path in folder.glob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 99}))
    with pytest.raises(moeaelp.InputError, match="newer"):
        moeaelp.load_run(folder)
    with pytest.raises(moeaelp.InputError, match="newer"):
        moeaelp.predict(FORMATS[0] / "new-eyes.csv", equation=folder)


def test_migrations_run_in_order_from_the_files_own_version():
    steps = StoredFormat((lambda c: c | {"n": c["n"] + 1}, lambda c: c | {"n": c["n"] * 10}))
    for version, expected in ((1, 20), (2, 10), (3, 1)):
        content = {"format_version": version, "n": 1}
        assert steps.upgraded(content, "f") == {"format_version": 3, "n": expected}
