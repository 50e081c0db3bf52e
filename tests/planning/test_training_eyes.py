"""A fit knows its training eyes again, and its equation.json alone knows nothing of them."""

import json
import re
import shutil

import numpy as np
import pytest

import moeaelp
from moeaelp import InputError
from moeaelp.arrays import take
from moeaelp.planning.training_eyes import recognised
from tests.support import as_eyes

SMALL = {"population": 8, "generations": 2, "jobs": 1}
BIOMETER = ["al", "r_front", "acd", "iol_power", "refraction"]
pytestmark = pytest.mark.usefixtures("no_report")


def with_k(table, decimals=2):
    return table.assign(k=(337.5 / table["r_front"]).round(decimals)).drop(columns="r_front")


EXPORTS = {
    "as it was": lambda table: table,
    "K for radii": with_k,
    "one decimal": lambda table: with_k(table, 1).round(1),
    "a later age": lambda table: table.assign(age=table["age"] + 2),
    "a later refraction": lambda table: table.assign(refraction=table["refraction"] + 0.25),
}


@pytest.fixture(scope="module")
def clinic():
    return moeaelp.simulate(eyes=260, seed=5)[[*BIOMETER, "age"]]


@pytest.fixture(scope="module")
def fitted(clinic, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("moeaelp.reporting.rendering.render_files", lambda *arguments: [])
        return moeaelp.fit(clinic[:60], out=tmp_path_factory.mktemp("fit"), **SMALL)


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_training_eyes_are_known_in_a_later_export(export, clinic, fitted):
    run = moeaelp.evaluate(export(clinic), equation=fitted.folder / "equation.json", resamples=100)
    assert list(run.excluded["row"]) == list(range(2, 62))


def test_the_bare_file_says_that_it_cannot_tell(clinic, fitted, tmp_path):
    with pytest.raises(InputError, match="own training eyes"):
        moeaelp.evaluate(clinic[:60], equation=fitted.equation)
    bare = shutil.copy(fitted.folder / "equation.json", tmp_path)
    run = moeaelp.evaluate(clinic[:60], equation=bare, resamples=100)
    assert "cannot be recognised" in " ".join(run.manifest["notices"])


def test_strangers_in_two_large_cohorts_are_not_taken_for_each_other():
    eyes = moeaelp.simulate(eyes=20_000)[BIOMETER].assign(row=0)
    known = as_eyes(eyes[:10_000])
    assert recognised(known, as_eyes(eyes[10_000:])).sum() <= 3
    again = eyes[9_000:].assign(r_front=337.5 / (337.5 / eyes["r_front"]).round(2))
    seen = recognised(known, as_eyes(again))
    assert seen[:1000].all() and seen[1000:].sum() <= 20


def numbers_in(content):
    return np.array(re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", json.dumps(content)), dtype=float)


@pytest.mark.parametrize("method", ["pareto-stable", "srkt", "boosting"])
def test_an_equation_holds_nothing_for_each_eye(method):
    table = moeaelp.simulate(eyes=400, seed=4)[BIOMETER]
    table += np.random.default_rng(0).uniform(0, 0.01, table.shape)  # so that no value is round
    few, many = (moeaelp.fit(table[:n], method=method, **SMALL) for n in (60, 400))
    computed = [[run.equation[part] for part in ("model", "intervals")] for run in (few, many)]
    assert len(numbers_in(computed[1])) == len(numbers_in(computed[0]))
    # The same count of numbers takes a few more or fewer digits.
    assert len(json.dumps(many.equation)) <= 1.05 * len(json.dumps(few.equation))
    for run, eyes in ((few, table[:60]), (many, table)):
        errors = (run.out_of_fold["observed"] - run.out_of_fold["predicted"]).abs()
        own = np.r_[eyes.to_numpy().ravel(), errors, run.influence["error"].abs()]
        assert not np.isin(np.abs(own).round(9), np.abs(numbers_in(run.equation)).round(9)).any()
        if method == "boosting":  # a threshold is otherwise the midpoint of two eyes' values
            assert not (np.array(run.equation["model"]["rule"]["threshold"]) * 32 % 1).any()


@pytest.mark.parametrize("method", ["pareto-stable", "srkt"])
def test_a_lens_with_one_eye_keeps_too_few_digits_to_be_solved_for_it(method):
    table = moeaelp.simulate(eyes=60, seed=4)[BIOMETER].assign(iol_model=["Rare", *["Usual"] * 59])
    run = moeaelp.fit(table, method=method, **SMALL)
    text = json.dumps(run.equation["model"])
    for name, decimals in (("Rare", 2), ("Usual", 3)):
        values = np.array(re.findall(rf'"{name}": ([-\d.e]+)', text), dtype=float)
        assert len(values) and (values == values.round(decimals)).all()


def test_an_external_or_zeroing_file_is_cleared_of_eyes_that_it_shares(clinic):
    run = moeaelp.compare(clinic[:100], external=with_k(clinic[70:]), methods="ols", jobs=1)
    assert list(run.external_excluded["row"]) == list(range(2, 32))
    options = {"formula": "srkt", "constants": "A=119", "resamples": 100}
    apart = moeaelp.evaluate(clinic[:100], zero=clinic[100:], **options)
    mixed = moeaelp.evaluate(clinic[:100], zero=clinic, **options)
    assert mixed.summary["mean_error"][0] == pytest.approx(apart.summary["mean_error"][0])


def test_an_equation_that_knows_no_lens_is_not_used_for_several(clinic, fitted):
    eyes = clinic[60:64].assign(iol_model=["SN60WF", "ZCB00"] * 2)
    with pytest.raises(InputError, match="cannot tell 'SN60WF' and 'ZCB00' apart"):
        moeaelp.predict(eyes, equation=fitted)
    assert len(moeaelp.predict(eyes, equation=fitted, where="iol_model == ZCB00")) == 2
    assert len(moeaelp.predict(eyes, equation=fitted, iol_model="pooled")) == 4


def test_columns_of_predictions_do_not_make_strangers_look_alike():
    eyes = moeaelp.simulate(eyes=6000, seed=3)
    for formula in ("srkt", "holladay1", "haigis"):
        eyes[formula] = moeaelp.predict(eyes, formula=formula)["predicted_refraction"]
    eyes = as_eyes(eyes[["al", "r_front", "acd", "iol_power", "srkt", "holladay1", "haigis"]])
    eyes["row"] = np.arange(6000)
    known, new = take(eyes, np.arange(4000)), take(eyes, np.arange(3990, 6000))
    assert np.flatnonzero(recognised(known, new)).tolist() == list(range(10))
