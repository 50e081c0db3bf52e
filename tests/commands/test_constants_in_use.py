"""Optimised constants beside those in use, and what takes them once they are saved."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError

SMALL = {"target": "refraction", "splits": 2, "resamples": 100, "jobs": 1}


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=240, seed=2, lenses=2)
    table["surgeon"] = np.where(np.arange(len(table)) % 2, "007", "Dr Ö")
    table.loc[table["surgeon"] == "007", "refraction"] += 0.5
    return table


def srkt(eyes, a=None):
    constants = {} if a is None else {"A": a}
    return moeaelp.predict(eyes, formula="srkt", constants=constants)["predicted"].to_numpy()


def test_the_files_constant_stands_beside_the_optimised_one_with_the_errors_of_each(eyes):
    run = moeaelp.constants(eyes, formula="srkt")
    assert set(run.constants["current_from"]) == {"the file"}
    for row in run.constants.itertuples():
        own = eyes[eyes["iol_model"] == row.iol_model]
        assert row.current == pytest.approx(own["a_constant"].iloc[0])
        changes = run.constant_changes.query("iol_model == @row.iol_model").set_index("constants")
        for which, a in (("current", row.current), ("optimised", row.value)):
            error = own["refraction"] - srkt(own, a)
            expected = error.mean(), error.std(), error.abs().mean(), (error.abs() <= 0.5).mean()
            found = changes.loc[which, ["mean_error", "sd", "mae", "within_0.5"]]
            assert list(found) == pytest.approx(expected, abs=1e-7)
    assert list(run.constant_changes.query("iol_model == 'all'")["eyes"]) == [240, 240]


def test_a_constant_in_use_is_given_published_or_left_unknown_and_never_guessed(eyes):
    bare = eyes.drop(columns="a_constant").replace({"Simulated A": "SN60WF"})
    found = moeaelp.constants(bare, formula="haigis,castrop").constants
    known = found.dropna(subset="current")
    assert set(zip(known["formula"], known["iol_model"], known["current_from"], strict=True)) == {
        ("haigis", "SN60WF", "ULIB")
    }
    assert list(known["current"]) == pytest.approx([-0.769, 0.234, 0.217])
    given = moeaelp.constants(bare, formula="srkt", current="A=118").constants
    assert list(given["current"]) == [118, 118] and given["optimised"].all()
    again = moeaelp.constants(bare, formula="srkt", current=given).constants
    assert list(again["current"]) == pytest.approx(list(given["value"]))


def test_a_closed_formula_gets_the_constant_that_its_open_twin_gets(eyes):
    table = eyes.assign(Kane=srkt(eyes))
    run = moeaelp.constants(table, formula="srkt", predictions="Kane")
    a = run.constants.query("name == 'A'").set_index(["formula", "iol_model"])
    assert (a["value"] - a["current"]).abs().min() > 0.3
    for column in ("value", "low", "high"):
        np.testing.assert_allclose(a.loc["Kane", column], a.loc["srkt", column], atol=0.05)
    after = run.constant_changes.query("constants == 'optimised'")
    assert after["mean_error"].abs().max() < 1e-6
    as_errors = table.assign(Kane=table["refraction"] - table["Kane"])
    same = moeaelp.constants(as_errors, prediction_errors="Kane").constants.query("name == 'A'")
    assert list(same["value"]) == pytest.approx(list(a["value"]["Kane"]))
    unsaid = moeaelp.constants(table.drop(columns="a_constant"), predictions="Kane").constants
    change = (a["value"] - a["current"])["Kane"]
    assert list(unsaid.query("name == 'change in A'")["value"]) == pytest.approx(list(change))


def test_predict_takes_each_surgeons_own_constants(eyes, tmp_path):
    saved = moeaelp.constants(eyes, formula="srkt", by_surgeon=True).constants
    saved.to_csv(path := tmp_path / "constants.csv", index=False)
    new = eyes.head(12).copy()
    new.loc[0, "surgeon"], new.loc[2, "surgeon"] = "Locum", "dr ö"
    found = moeaelp.predict(new, formula="srkt", constants=path)
    assert np.isnan(found["predicted"][0]) and "lens and surgeon" in found["note"][0]
    a = saved.set_index(["iol_model", "surgeon"])["value"]
    for place in range(1, 12):
        own = a[eyes["iol_model"][place], eyes["surgeon"][place]]
        assert found["predicted"][place] == pytest.approx(srkt(new, own)[place])
    with pytest.raises(InputError, match="--surgeon"):
        moeaelp.predict(new.drop(columns="surgeon"), formula="srkt", constants=path)
    told = moeaelp.predict(new, formula="srkt", constants=path, surgeon="007")
    assert told["predicted"][1] == found["predicted"][1] and set(told["surgeon"]) == {"007"}
    scored = moeaelp.evaluate(eyes, formula="srkt", constants=path, resamples=100)
    assert abs(scored.summary["mean_error"][0]) < 1e-6


def test_compare_holds_saved_constants_and_optimises_what_they_lack(eyes):
    saved = pd.DataFrame(
        {"formula": "srkt", "iol_model": ["simulated a"], "name": "A", "value": 117}
    )
    run = moeaelp.compare(eyes, methods="srkt,haigis", constants=saved, **SMALL)
    usual = moeaelp.compare(eyes, methods="srkt,haigis", **SMALL)
    is_held = (run.out_of_fold["method"] == "srkt") & np.tile(eyes["iol_model"] == "Simulated A", 2)
    found, own = run.out_of_fold["predicted"], eyes[eyes["iol_model"] == "Simulated A"]
    np.testing.assert_allclose(found[is_held], srkt(own, 117))
    np.testing.assert_allclose(found[~is_held], usual.out_of_fold["predicted"][~is_held], atol=1e-6)
    assert "in-sample" in " ".join(run.facts.notices)
    other = moeaelp.compare(eyes, methods="srkt,haigis", constants=saved.assign(value=118), **SMALL)
    assert other.facts.id != run.facts.id


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"iol_model": ["X", "Y"]}, "names none of them"),
        ({"surgeon": ["a", "b"]}, "by surgeon"),
        ({"formula": "t2"}, "none of the formulas"),
        ({"iol_model": "Simulated A"}, "several values"),
    ],
)
def test_compare_refuses_constants_that_are_for_something_else(eyes, changed, message):
    lenses = ["Simulated A", "Simulated B"]
    saved = pd.DataFrame({"formula": "srkt", "iol_model": lenses, "name": "A", "value": 119})
    with pytest.raises(InputError, match=message):
        moeaelp.compare(eyes, methods="srkt", constants=saved.assign(**changed), **SMALL)
