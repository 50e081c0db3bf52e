"""The select command, from a cohort to its report."""

import itertools

import numpy as np
import pandas as pd
import pytest

import moeaelp
from benchmarks.search_cohorts import correlated
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.view import View

SMALL = {"splits": 4, "resamples": 100, "jobs": 1}


def table_of(x, y):
    return pd.DataFrame(x).add_prefix("reading_").assign(outcome=y)


def select(table, **options):
    return moeaelp.select(table, **{"target": "outcome"} | SMALL | options)


def claims(run):
    return " ".join(finding.claim for finding in answer_of(View(run)).findings)


def errors(table, names, train=slice(None)):
    design, y = np.column_stack([np.ones(len(table)), table[list(names)]]), table["outcome"]
    return y.to_numpy() - design @ np.linalg.lstsq(design[train], y[train])[0]


def best(table, size, train=slice(None)):
    subsets = itertools.combinations(table.columns[:-1], size)
    return min(subsets, key=lambda names: np.sum(errors(table, names, train)[train] ** 2))


@pytest.fixture(scope="module")
def narrow():
    table = table_of(*correlated(60, 7, 3, signal=1))
    return table, select(table, max_terms=4)


def test_each_size_is_the_best_on_all_eyes_and_is_chosen_anew_in_each_split(narrow):
    table, run = narrow
    assert run.subsets["size"].tolist() == [1, 2, 3, 4] and run.subsets["certified"].all()
    trains = [(own["set"] == "train").to_numpy() for _, own in run.splits.groupby("split")]
    for row in run.subsets.itertuples():
        names = best(table, row.size)
        assert row.predictors == " + ".join(names)
        assert row.rmse == pytest.approx(np.sqrt(np.mean(errors(table, names) ** 2)))
        chosen = [best(table, row.size, train) for train in trains]
        maes = [np.abs(errors(table, c, t)[~t]).mean() for c, t in zip(chosen, trains, strict=True)]
        assert row.held_out_mae == pytest.approx(np.mean(maes))
        shares = run.predictor_shares.query(f"size == {row.size}")
        for share in shares.itertuples():
            assert share.share == np.mean([share.predictor in own for own in chosen])
            assert share.on_all_eyes == (share.predictor in names)


def test_each_point_of_the_front_is_an_equation_with_those_objectives(narrow):
    table, run = narrow
    front = run.subset_front
    slopes = front.filter(like="coef_").rename(columns=lambda name: name.removeprefix("coef_"))
    predicted = (
        front["intercept"].to_numpy() + table[slopes.columns].to_numpy() @ slopes.T.to_numpy()
    )
    absolute = np.abs(table[["outcome"]].to_numpy() - predicted)
    np.testing.assert_allclose(front[["f1", "f2"]].T, [absolute.mean(axis=0), absolute.std(axis=0)])
    assert ((slopes != 0).sum(axis=1) == front["size"]).all()


def test_pareto_sparse_is_the_same_in_select_compare_and_fit(narrow):
    table, run = narrow
    options = {"target": "outcome", "max_terms": 4, "jobs": 1}
    compared = moeaelp.compare(table, methods="pareto-sparse,lasso", **SMALL | options)
    pd.testing.assert_frame_equal(compared.predictions, run.predictions)
    fitted = moeaelp.fit(table, method="pareto-sparse", **options)
    assert fitted.equation["text"] == run.equations.set_index("method")["text"]["pareto-sparse"]


def test_a_sparse_truth_among_more_candidates_than_eyes_is_named_drawn_and_saved(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 120))
    table = table_of(x, 2 * x[:, 5] - 2 * x[:, 77] + rng.normal(size=90))
    run = select(table, max_terms=4, out=tmp_path / "run", formats="png")
    assert "has 2 predictors: reading_5 and reading_77" in claims(moeaelp.load_run(run.folder))
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert "How often each predictor is chosen" in page and "Every subset tried" in page
    for name in ("subset_sizes", "predictor_shares", "subset_front"):
        assert (run.folder / "figures" / f"{name}.png").exists()

    fitted = moeaelp.fit(table, target="outcome", method="pareto-sparse", max_terms=4, jobs=1)
    predicted = moeaelp.predict(table[["reading_5", "reading_77"]], equation=fitted)
    assert np.std(predicted.filter(like="predicted").iloc[:, 0] - table["outcome"]) < 1.2


def test_noise_shows_no_gain():
    run = select(table_of(*correlated(80, 60, 0)), max_terms=5, splits=8)
    assert (run.sizes["gain"].iloc[1:] < 0).all() and "No subset" in claims(run)


def test_the_report_says_when_the_lasso_predicts_better():
    x = np.random.default_rng(0).normal(size=(200, 20))
    assert "The lasso, which" in claims(select(table_of(x, x.sum(axis=1)), max_terms=3))


def test_forced_predictors_squares_and_products():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 4))
    x[:, 0] = x[:, 0] > 0
    table = table_of(x, 3 * x[:, 1] * x[:, 2] + 2 * x[:, 3] ** 2 + rng.normal(size=80))
    run = select(table, force_in="reading_0", squares=True, products=True, max_terms=3)
    assert len(run.facts.predictors) == 4 + 3 + 6
    assert run.sizes["size"].tolist() == [1, 2, 3]
    assert run.subsets["predictors"].iloc[-1] == "reading_0 + reading_3^2 + reading_1*reading_2"


def test_a_patchy_column_costs_no_eyes_unless_it_is_named():
    table = table_of(*correlated(60, 4, 2))
    table.loc[:19, "reading_1"] = np.nan
    run = select(table, max_terms=2)
    assert run.facts.eyes == 60 and any("reading_1" in notice for notice in run.facts.notices)
    assert select(table, max_terms=2, predictors="all,reading_1").facts.eyes == 40


def test_a_refraction_gets_fitted_optics_and_no_candidate_from_after_surgery():
    cohort = moeaelp.simulate(eyes=60, lenses=2)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 110))).add_prefix("reading_")
    run = moeaelp.select(cohort.join(noise), target="refraction", max_terms=3, **SMALL)
    later = {"elp", "postop_acd", "refraction", "iol_power", "target_refraction", "a_constant"}
    assert {"al", "reading_0"} <= set(run.facts.predictors)
    assert not later & set(run.facts.predictors)
    assert run.subsets["equation"].str.contains("optical length").all()


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (501, {}, "limit of 500"),
        (40, {"products": True}, "820 candidates"),
        (5, {"force_in": "reading_0,reading_1", "max_terms": 1}, "--max-terms"),
        (5, {"force_in": "reading_0", "max_terms": 1}, "nothing to select"),
        (5, {"force_in": "outcome"}, "is the outcome"),
        (5, {"squares": True, "methods": "ols"}, "only formulas"),
        (60, {"methods": "ols"}, "Too few eyes"),
    ],
)
def test_what_cannot_be_selected_is_refused(count, options, message):
    with pytest.raises(moeaelp.InputError, match=message):
        select(table_of(*correlated(60, count, 2)), **options)
