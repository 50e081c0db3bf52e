"""A clinic's exports in every command, with saved reading options."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import moeaelp
from moeaelp import InputError
from moeaelp.cli.app import app

QUICK = {"methods": "ols", "target": "refraction", "jobs": 1, "resamples": 100}


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Quenneville")
    commands = [
        "simulate --eyes 150 --lenses 2 --both-eyes 0.5 --exports . --out truth.csv",
        "check biometer.csv --join surgery.xlsx --join visits.csv --follow-up 21:180"
        " --min-acuity 20/40 --lens Simulated?=Both --save-reading saved/clinic.toml",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in commands:
            result = CliRunner().invoke(app, command.split())
            assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def saved(clinic):
    return {"cohort": clinic / "biometer.csv", "reading": clinic / "saved/clinic.toml"}


def test_simulated_exports_give_the_simulated_eyes(clinic, saved):
    table = moeaelp.check(**saved, target="refraction").table
    names = ["eye", "age", "sex", "al", "r_front", "acd", "iol_power", "refraction", "simulated"]
    truth = pd.read_csv(clinic / "truth.csv")
    assert 130 < len(table[names].round(6).merge(truth[names])) == len(table) < 150
    assert set(table["iol_model"]) == {"Both"}


def test_options_that_are_given_win_over_saved_ones(saved):
    table = moeaelp.check(**saved, follow_up="0:1", min_acuity="20/60", lens="*A=First").table
    assert set(table["follow_up_days"]) == {1} and set(table["iol_model"]) == {"First", "Both"}


def test_a_saved_reading_is_neither_replaced_nor_misspelt(saved, tmp_path):
    with pytest.raises(InputError, match="--overwrite"):
        moeaelp.check(saved["cohort"], save_reading=saved["reading"])
    (tmp_path / "r.toml").write_text('folow_up = "21:180"')
    with pytest.raises(InputError, match="Did you mean 'follow_up'"):
        moeaelp.check(saved["cohort"], reading=tmp_path / "r.toml")


def test_a_joined_file_is_never_overwritten(clinic, saved):
    with pytest.raises(InputError, match="--out"):
        moeaelp.check(**saved, out=clinic / "visits.csv", overwrite=True)


def test_a_run_holds_no_path_record_number_or_date(clinic, saved, no_report, tmp_path):
    run = moeaelp.compare(**saved, hold_out="year", out=tmp_path, **QUICK)
    assert run.manifest["groups"] == ["2023", "2024", "2025"] and run.manifest["simulated"]
    assert len(run.unmatched)
    text = json.dumps(run.manifest["settings"]) + json.dumps(run.manifest["notices"])
    assert not re.search(r"Quenneville|\.xlsx|\.csv|\.toml", text)
    text += "".join(path.read_text("utf-8") for path in tmp_path.glob("*.csv"))
    assert not re.search(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}|(?<![\d.])0*(7013|7026)(?![\d.])", text)


def test_the_saved_reading_serves_next_weeks_eyes(clinic, saved):
    fitted = moeaelp.fit(**saved, method="ols", target="refraction", jobs=1)
    table = moeaelp.predict(clinic / "next-week.csv", equation=fitted, reading=saved["reading"])
    assert len(table) == 6 and table["power_for_target"].notna().all()


def test_the_saved_reading_denies_no_power_to_a_fellow_eye(saved):
    table = moeaelp.predict(**saved, formula="srkt", constants="A=119")
    assert table["power_for_target"].count() == len(pd.read_csv(saved["cohort"]))


def test_another_clinics_record_numbers_are_not_joined_to_ours(saved):
    other = moeaelp.simulate(eyes=40, seed=5).assign(iol_model="Both")
    other["patient"] = other["patient"] * 13 + 7000
    run = moeaelp.compare(**saved, external=other, **QUICK)
    np.testing.assert_allclose(run.predictions["observed"], other["refraction"])
    zeroed = moeaelp.evaluate(**saved, formula="srkt", zero=other, resamples=100)
    assert "No file is joined" in str(zeroed.manifest["notices"])


def test_a_second_export_of_the_same_kind_is_joined(saved):
    biometer = pd.read_csv(saved["cohort"])
    run = moeaelp.compare(
        biometer[:100], external=biometer[100:], reading=saved["reading"], **QUICK
    )
    assert len(run.predictions) == len(
        moeaelp.check(biometer[100:], reading=saved["reading"]).table
    )


def test_a_studys_paths_start_from_its_file(clinic, no_report):
    (clinic / "study.toml").write_text(
        'cohort = "biometer.csv"\njoin = ["surgery.xlsx", "visits.csv"]\nmethods = "ols"\n'
        'splits = 2\n[grid]\nfollow-up = ["21:180", "60:180"]\n'
    )
    eyes = moeaelp.batch(clinic / "study.toml", dry_run=True).cells["cohort_eyes"]
    assert eyes[0] == 144 > eyes[1]
