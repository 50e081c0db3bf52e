"""Every command that judges methods does it by one rule."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from moeaelp.reporting.formatting import p_value
from moeaelp.reporting.tables.by_eye import significance_tables
from moeaelp.reporting.view import View
from moeaelp.scoring import side_by_side
from tests.support import QUICK

OPTIONS = {"target": "refraction", "methods": "ols,ridge,srkt,haigis", "resamples": 100, "jobs": 1}
JUDGED = ["method", "against", "role", "mae_difference", "low", "high", "verdict", "eyes_needed"]


@pytest.mark.parametrize("scheme", [{"splits": 4}, {"splits": 1}, {"hold_out": "sex"}])
def test_a_comparisons_verdicts_are_about_its_summary(scheme, cohort):
    run = moeaelp.compare(cohort, **OPTIONS, **scheme)
    rows, summary = run.verdicts, run.summary.set_index("method")
    for metric in ("mae", "sd"):
        expected = rows["method"].map(summary[metric]) - rows["against"].map(summary[metric])
        np.testing.assert_allclose(rows[f"{metric}_difference"], expected, atol=1e-7)
    assert list(rows["eyes_needed"].notna()) == list(rows["verdict"] == "inconclusive")
    assert rows.eval("low <= mae_difference <= high").all()


def test_evaluate_agrees_with_an_external_comparison(cohort):
    new = moeaelp.simulate(eyes=60, seed=1, lenses=2, both_eyes=0.5)
    compared = moeaelp.compare(cohort, external=new, **OPTIONS)
    columns = {
        f"p{i}": rows["predicted"].to_numpy()
        for i, (_, rows) in enumerate(compared.predictions.groupby("method", observed=True))
    }
    evaluated = moeaelp.evaluate(new.assign(**columns), predictions="p0,p1", reference="p0")
    theirs = compared.verdicts.query("method == 'ridge' and role == 'reference'")
    ours = evaluated.verdicts.query("role == 'reference'")
    pd.testing.assert_frame_equal(ours[JUDGED[3:]], theirs[JUDGED[3:]], atol=1e-9)


def test_fit_allows_for_its_training_and_takes_a_margin(cohort):
    options = {"method": "stepwise", "population": 20, "generations": 10, "target": "refraction"}
    run = moeaelp.fit(cohort, margin=0.5, reference="srkt", **options)
    row = run.verdicts.query("method == 'stepwise' and against == 'ols'").iloc[0]
    assert row["verdict"] == "equivalent" and set(
        run.verdicts.query("role == 'reference'")["against"]
    ) == {"srkt"}
    own = run.out_of_fold.pivot(index="row", columns="method", values="predicted")
    columns = {"a": own["stepwise"].to_numpy(), "b": own["ols"].to_numpy()}
    fixed = moeaelp.evaluate(
        cohort.assign(**columns), predictions="a,b", reference="b"
    ).verdicts.iloc[0]
    assert row["mae_difference"] == pytest.approx(fixed["mae_difference"])
    assert row["high"] - row["low"] > 1.02 * (fixed["high"] - fixed["low"])


@pytest.mark.parametrize("scheme", [{"splits": 5, "train": 30}, {"hold_out": "sex"}])
def test_a_batchs_contrast_is_the_verdict_of_a_comparison(scheme, cohort):
    """Stepwise that admits only a very strong predictor is least squares on that one."""
    cohort["depth"] = 3 * cohort["aqd"] + np.random.default_rng(0).normal(0, 0.05, len(cohort))
    shared = {"target": "depth", "resamples": 100, "jobs": 1} | scheme
    grid = {"predictors": {"one": ["aqd"], "two": ["aqd", "wtw"]}}
    contrast = moeaelp.batch(shared | {"cohort": cohort, "methods": "ols", "grid": grid}).contrasts
    strict = {"enter": 1e-9, "remove": 1e-8, "methods": "ols,stepwise", "predictors": "aqd,wtw"}
    verdict = moeaelp.compare(cohort, **shared, **strict).verdicts[:1]
    pd.testing.assert_frame_equal(contrast[JUDGED[3:]], verdict[JUDGED[3:]], atol=1e-9)


@pytest.mark.parametrize("given", ["22.5,24,k=44,age=70", {"AL": [22.5, 24], "K": [44], "age": 70}])
def test_cut_points_make_the_groups(given, cohort):
    cohort.loc[0, ["al", "age"]] = 24, np.nan
    run = moeaelp.evaluate(cohort, formula="srkt,haigis", zero="cohort", cut_points=given)
    expected = {
        ("al", "< 22.5 mm"): cohort["al"] < 22.5,
        ("al", "22.5 to < 24 mm"): cohort["al"].between(22.5, 24, inclusive="left"),
        ("al", "≥ 24 mm"): cohort["al"] >= 24,
        ("k", "≥ 44 D"): 337.5 / cohort["r_front"] >= 44,
        ("age", "< 70"): cohort["age"] < 70,
    }
    for table in (run.subgroups, run.group_verdicts):
        eyes = table.groupby(["grouping", "group"])["eyes"].first()
        assert {key: eyes[key] for key in expected} == {k: v.sum() for k, v in expected.items()}
        assert len(eyes["al"]) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut_points": "22,5,26"}, "must rise"),
        ({"cut_points": "al=220"}, "impossible"),
        ({"cut_points": "al=long"}, "number"),
        ({"cut_points": "iol_model=1"}, "use --by"),
        ({"cut_points": "agee=70"}, "Did you mean 'age'"),
        ({"reference": "kane"}, "not among the methods"),
    ],
)
def test_a_mistake_is_named(options, message, cohort):
    with pytest.raises(InputError, match=message):
        moeaelp.compare(cohort, methods="ols", **QUICK, **options)


def test_threads_change_no_table(cohort, monkeypatch):
    monkeypatch.setattr(side_by_side, "_FEWEST_EYES", 0)
    runs = []
    for threads in (1, 3):
        monkeypatch.setattr(side_by_side, "job_count", lambda jobs, threads=threads: threads)
        runs.append(moeaelp.compare(cohort, splits=3, **OPTIONS))
    for name in ("verdicts", "tests", "subgroups", "summary"):
        pd.testing.assert_frame_equal(*(run.tables[name] for run in runs), check_exact=True)


def test_the_printed_tests_of_a_group_are_the_saved_ones(cohort):
    run = moeaelp.evaluate(cohort, formula="srkt,haigis,srk2", zero="cohort", cut_points="24")
    view, saved = View(run), run.group_tests.query("group == '≥ 24 mm'")
    printed = {
        table.name: pd.DataFrame(table.rows, columns=table.header)
        for table in significance_tables(view)
    }
    row = printed["all_methods_tests"].set_index("Group").loc["Axial length ≥ 24 mm"]
    assert row["Within ±1 D"] == str(p_value(saved.query("test == 'cochran-1'")["p"].item()))
    row = printed["group_tests"].query("Group == 'Axial length ≥ 24 mm'").iloc[0]
    pair = [view.lead, next(name for name in view.rivals if view.label(name) == row["Against"])]
    saved = saved[saved["method_a"].isin(pair) & saved["method_b"].isin(pair)].set_index("test")
    assert row["MAE"] == str(p_value(saved["p_adjusted"]["mae-bootstrap"]))
    assert row["Mean error"] == str(p_value(saved["p_adjusted"]["mean-t"]))
