"""Where two features meet, the answer and the manuscript still say only what was done and found."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.equation_files import equation_files
from moeaelp.reporting.equations import equation_remarks
from moeaelp.reporting.figures.export import render_chart
from moeaelp.reporting.outline import outline
from moeaelp.reporting.prose.methods_text import methods_paragraphs
from moeaelp.reporting.prose.results_text import Exhibits, results_paragraphs
from moeaelp.reporting.view import View
from moeaelp.runs.run import Run
from moeaelp.settings.output import DrawSettings
from tests.support import QUICK, ROOT

ONCE = {name: value for name, value in QUICK.items() if name != "splits"}


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=150, seed=7)
    table = table[["al", "r_front", "acd", "iol_power", "refraction"]]
    return table.assign(Kane=table["refraction"] - np.random.default_rng(0).normal(0.6, 0.3, 150))


@pytest.fixture(scope="module")
def fitted(eyes):
    return moeaelp.fit(eyes, population=8, generations=2, jobs=1)


def paper(run, **choices):
    view = View(run, **choices).shared
    return " ".join([*methods_paragraphs(view), *results_paragraphs(view, Exhibits(view))])


def doubts(run):
    view = View(run).shared
    return " ".join([*answer_of(view).doubts, *view.facts.notices])


def changed(run, stem, **columns):
    return Run(run.facts, {**run.tables, stem: run.tables[stem].assign(**columns)})


def test_every_pair_is_allowed_for_only_where_the_lead_was_picked_from_the_results(eyes, fitted):
    picked = moeaelp.evaluate(eyes, predictions="Kane", formula="srkt", constants="A=119")
    for run, is_picked in ((fitted, False), (picked, True)):
        run = changed(run, "verdicts", verdict="better", p_adjusted=1.0)
        assert ("could be chance" in doubts(run)) == is_picked


def test_a_closed_formula_with_a_bias_is_not_said_to_have_the_right_constant(eyes):
    def claim(table):
        return answer_of(View(moeaelp.constants(table, predictions="Kane"))).findings[0].claim

    assert "do not fit" in claim(eyes)
    assert "within the 95%" in claim(eyes.assign(Kane=eyes["Kane"] + 0.6))


def test_a_batch_names_its_test_and_no_path_and_keeps_its_warnings(eyes, tmp_path):
    saved = tmp_path / "ZQ.csv"
    moeaelp.constants(eyes, formula="srkt").constants.to_csv(saved, index=False)
    study = {"cohort": eyes, "methods": "ols,srkt", "splits": 2, "resamples": 100}
    run = moeaelp.batch(study | {"grid": {"constants": [str(saved), "A=119"]}}, jobs=1)
    text = paper(run)
    assert "paired t test with the patient" in text and "Nadeau" not in text and "±0." not in text
    assert not any("ZQ" in table.to_csv() for table in View(run).shared.run.tables.values())
    assert "held at saved values" in doubts(run)


def test_verdicts_by_bootstrap_are_described_as_such(eyes):
    old = moeaelp.load_run(ROOT / "tests/fixtures/format-1/fit")
    for run in (old, moeaelp.constants(eyes, formula="srkt,haigis")):
        assert "only if the bootstrap test" in paper(run)


def test_saved_constants_are_not_called_optimised_on_the_training_eyes(eyes):
    saved = moeaelp.constants(eyes, formula="haigis-triple")
    run = moeaelp.compare(eyes, methods="ols,haigis-triple", constants=saved, **QUICK)
    assert "all three constants were held as saved" in paper(run)
    assert "also included Least squares" in paper(run, methods=["haigis-triple"])


def test_a_column_is_said_to_be_zeroed_even_where_formulas_have_given_constants(eyes):
    options = {"methods": "pareto-stable,srkt", "predictions": "Kane", "constants": "A=119"}
    findings = answer_of(View(moeaelp.compare(eyes, **options, **QUICK))).findings
    assert any("Kane has its mean error removed" in finding.evidence for finding in findings)


def test_columns_of_errors_get_no_calibration_and_no_formulas_details():
    errors = np.random.default_rng(0).normal(0, 0.4, (60, 2))
    table = pd.DataFrame(errors, columns=["Kane", "castrop"])
    text = paper(moeaelp.evaluate(table, prediction_errors="Kane,castrop", resamples=100))
    for untrue in ("calibration line", "posterior corneal radius", "were worked from"):
        assert untrue not in text


def test_a_win_on_training_eyes_is_not_to_be_reported(eyes, fitted):
    options = {"formula": "srkt", "constants": "A=117", "allow_training_eyes": True}
    answer = answer_of(View(moeaelp.evaluate(eyes, equation=fitted, resamples=100, **options)))
    assert answer.findings[0].verdict == "better" and "not fitted to" in answer.next_step


def test_a_win_over_a_formulas_position_is_reported_only_once_that_is_zeroed():
    options = {"predictors": "al,aqd", "population": 8, "generations": 2}
    equation = moeaelp.fit(moeaelp.simulate(eyes=60, seed=1), **options)
    later = moeaelp.simulate(eyes=60, seed=2)
    for zero, advice in ((None, "Add “--zero"), ("cohort", "Report this")):
        run = moeaelp.evaluate(later, equation=equation, formula="srkt", zero=zero, resamples=100)
        assert answer_of(View(run)).next_step.startswith(advice)


def test_a_fitted_formula_is_set_against_the_best_other_one(eyes):
    run = moeaelp.fit(eyes, method="haigis-triple", population=8, generations=2)
    assert "the best other formula" in answer_of(View(run)).findings[0].claim


def test_eyes_too_few_to_describe_get_no_empty_sentence(eyes):
    assert "(± SD)" not in paper(moeaelp.evaluate(eyes[:4], predictions="Kane", resamples=100))


def test_what_is_wrong_with_an_external_cohort_is_said_in_a_shared_report(eyes, fitted):
    training = moeaelp.simulate(eyes=60, seed=8)[eyes.columns.drop("Kane")]
    external = eyes.assign(al=eyes["al"].mask(eyes.index < 50))
    run = moeaelp.compare(
        training, external=external, prior=fitted, methods="pareto-stable,srkt", **ONCE
    )
    assert "33% of the external eyes were left out" in doubts(run)
    assert "--prior was itself fitted to 100 eyes" in doubts(run)
    assert "training eyes alone" not in paper(run)


def test_an_equation_of_spheres_says_so_wherever_it_gives_a_power(eyes, fitted, caplog):
    spheres = eyes.rename(columns={"refraction": "Postop sphere"})
    run = moeaelp.fit(spheres, column="refraction=Postop sphere", population=8, generations=2)
    for own, is_sphere in ((run, True), (fitted, False)):
        caplog.clear()
        moeaelp.predict(eyes[:3], equation=dict(own.equation))
        text = dict(equation_files(View(own)))["equation.txt"].decode()
        assert ("to spheres" in text) == ("to spheres" in caplog.text) == is_sphere
    won = changed(run, "verdicts", verdict="better")
    assert answer_of(View(won)).next_step.startswith("Add the cylinders")


def test_a_vault_is_no_lens_position(eyes):
    vaults = eyes[["al", "acd"]].assign(vault=500 + 100 * eyes["Kane"])
    run = moeaelp.compare(vaults, target="vault", methods="ols", **QUICK)
    assert "lens position" not in " ".join(equation_remarks(View(run)))


def test_a_group_too_small_to_show_still_spoils_a_win_in_each_group(eyes):
    rng, few = np.random.default_rng(1), eyes.drop(eyes.index[eyes["al"] <= 22][2:])
    few = few.assign(A=few["refraction"] + rng.normal(0, 0.02, len(few)), B=few["refraction"] + 1)
    run = moeaelp.evaluate(few, predictions="A,B", resamples=100)
    claims = [finding.claim for finding in answer_of(View(run).shared).findings]
    assert "The gain is not shown at axial lengths ≤ 22 mm." in claims


@pytest.mark.parametrize("sizes", [[1, 30, 29], [4] * 15])
def test_a_shared_report_has_no_errors_of_a_small_group_that_was_held_out(sizes, eyes, monkeypatch):
    monkeypatch.setattr("moeaelp.planning.splits.FEWEST_IN_A_GROUP", 1)  # as in a run of 0.1.0
    table = eyes[:60].assign(surgeon=np.repeat([f"S{n}" for n in range(len(sizes))], sizes))
    run = moeaelp.compare(table, hold_out="surgeon", methods="pareto,ols", **ONCE)
    assert f"smallest group has only {sizes[0]} eye" in doubts(run)
    private = run.split_metrics.query("eyes < 5")["mae"].to_numpy()
    view = View(run).shared
    sections = outline(view, answer_of(view))
    tables = {table.name: table for section in sections for table in section.tables}
    assert {row[4] for row in tables["groups"].rows if int(row[-1]) < 5} == {"–"}
    assert tables["paper_table_2"].rows[0][1] == "–"
    assert tables["paper_metrics"].rows[0][1].startswith(f"{run.summary['mae'][0]:.3f}")
    for chart in (chart for section in sections for chart in section.charts):
        assert not np.isin(chart.numbers.select_dtypes("float"), private).any(), chart.name
        if chart.name in ("front", "split_pairs"):
            assert render_chart(chart, DrawSettings(formats="png", dpi=150)).files


def test_a_shared_report_has_no_errors_of_a_lens_with_few_eyes(eyes):
    table = eyes.assign(iol_model=["Rare"] * 3 + ["Usual"] * 147)
    run = moeaelp.constants(table, formula="srkt", current="A=119")
    assert "Rare" in set(run.constant_changes["iol_model"])
    assert set(View(run).shared.table("constant_changes")["iol_model"]) == {"all", "Usual"}
