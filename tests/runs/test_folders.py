import json

import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from moeaelp.runs.files import read_csv, save_table, text_columns
from moeaelp.runs.folder import locked_folder
from tests.support import QUICK, saved_tables, stop_after

PLAIN = QUICK | {"methods": "ols,stepwise"}
pytestmark = pytest.mark.usefixtures("no_report")


def test_a_saved_run_holds_what_was_returned(cohort, tmp_path):
    run = moeaelp.compare(cohort, out=tmp_path, **QUICK)
    saved = moeaelp.load_run(tmp_path)
    assert list(saved.tables) == list(run.tables)
    for stem, table in run.tables.items():
        as_text = dict.fromkeys(text_columns(table), object)
        expected = table.astype(as_text).fillna(dict.fromkeys(as_text, ""))
        pd.testing.assert_frame_equal(
            saved.tables[stem], expected, check_dtype=False, check_exact=True
        )
    assert saved.manifest == json.loads((tmp_path / "manifest.json").read_bytes())
    assert {"format_version", "settings", "seed", "cohort_hash", "versions"} < set(saved.manifest)


def test_a_misspelt_table_or_column_is_an_error(cohort):
    run = moeaelp.compare(cohort, **PLAIN)
    assert run.table("fronts").empty
    with pytest.raises(KeyError, match="Did you mean 'fronts'"):
        run.table("fronnts")
    with pytest.raises(KeyError, match="sumary"):
        moeaelp.Run(run.facts, {"sumary": run.summary})
    with pytest.raises(KeyError, match="lacks the columns mae"):
        moeaelp.Run(run.facts, {"summary": run.summary.drop(columns="mae")})


def test_an_unfinished_run_is_not_opened(cohort, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        moeaelp.compare(cohort, out=tmp_path, progress=stop_after(0), **PLAIN)
    with pytest.raises(InputError, match="did not finish"):
        moeaelp.load_run(tmp_path)


def test_with_no_out_nothing_is_written(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    moeaelp.compare(cohort, **PLAIN)
    assert not list(tmp_path.iterdir())


def test_other_data_or_settings_are_never_mixed_in(cohort, tmp_path):
    moeaelp.compare(cohort, out=tmp_path, **PLAIN)
    before = saved_tables(tmp_path)
    changed = cohort.assign(al=cohort["al"].mask(cohort.index == 5, 25.55))
    for table, options in ((changed, PLAIN), (cohort, PLAIN | {"seed": 1})):
        with pytest.raises(InputError, match="--overwrite"):
            moeaelp.compare(table, out=tmp_path, **options)
    assert saved_tables(tmp_path) == before


def test_overwriting_removes_only_our_own_files(cohort, tmp_path):
    out = tmp_path / "run"
    moeaelp.compare(cohort, out=out, **PLAIN)
    theirs = [out / "notes.txt", out / "tasks/mine.zip", tmp_path / "outside.txt"]
    (out / "tasks").mkdir()
    for path in theirs:
        path.write_text("keep")
    with (out / "written-files.txt").open("a") as ledger:
        ledger.write("\n../outside.txt")
    moeaelp.compare(cohort, out=out, overwrite=True, **PLAIN | {"methods": "ols"})
    assert [path.read_text() for path in theirs] == ["keep"] * 3
    assert not (out / "steps.csv").exists() and not list(out.glob("tasks/*stepwise*"))


def test_someone_elses_folder_is_left_alone(cohort, tmp_path):
    cohort.to_csv(tmp_path / "cohort.csv", index=False)
    before = saved_tables(tmp_path)
    with pytest.raises(InputError, match="not from moeaelp"):
        moeaelp.compare(cohort, out=tmp_path, **PLAIN)
    assert [path.name for path in tmp_path.iterdir()] == ["cohort.csv"]
    with pytest.raises(InputError, match=r"cohort\.csv was not written by moeaelp"):
        moeaelp.compare(tmp_path / "cohort.csv", out=tmp_path, overwrite=True, **PLAIN)
    assert before.items() <= saved_tables(tmp_path).items()


def test_two_runs_cannot_share_a_folder(cohort, tmp_path):
    with locked_folder(tmp_path), pytest.raises(InputError, match="Another run"):
        moeaelp.compare(cohort, out=tmp_path, overwrite=True, **PLAIN)


def test_a_single_file_is_never_replaced_by_accident(cohort, tmp_path):
    path = tmp_path / "eyes.csv"
    moeaelp.simulate(eyes=20, out=path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        moeaelp.simulate(eyes=30, out=path)
    with pytest.raises(InputError, match="This command reads"):
        moeaelp.predict(path, formula="srkt", out=path, overwrite=True)
    assert path.read_bytes() == before


def test_text_comes_back_as_it_was_and_is_never_a_formula(tmp_path):
    words = ["=1+1", "'=1+1", "-x", "@a", "NA", "2019", 'a,"b"', "two\nlines", "é", ""]
    table = pd.DataFrame({"=name": words, "year": ["2019", "007"] * 5, "value": -0.1 - 0.2})
    save_table(table, tmp_path / "t.csv", overwrite=False)
    plain = pd.read_csv(tmp_path / "t.csv", dtype=str, keep_default_na=False)
    assert not any(cell.startswith(tuple("=+-@")) for cell in (*plain, *plain.iloc[:, 0]))
    back = read_csv(tmp_path / "t.csv", ["=name", "year"])
    assert back.to_dict("list") == table.to_dict("list")


def test_tasks_left_by_another_run_are_never_resumed(cohort, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        moeaelp.compare(cohort, methods="ols", out=tmp_path, progress=stop_after(5), **QUICK)
    for path in tmp_path.glob("*.*"):
        path.unlink()
    other = cohort.assign(elp=cohort["elp"] + 1)
    with pytest.raises(InputError, match="was not written by moeaelp"):
        moeaelp.compare(other, methods="ols", out=tmp_path, overwrite=True, **QUICK)
