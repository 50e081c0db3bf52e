"""What a report prints of each method gives, read back by hand, the predictions that it scored."""

import html
import re

import numpy as np
import pytest

import moeaelp
from moeaelp.reporting.equations import printed_equations
from moeaelp.reporting.tables.lens_constants import constant_tables
from moeaelp.reporting.view import View

NUMBER = r"-?[\d.]+(?:e-?\d+)?"
FORMULAS = "srkt,haigis,hoffer-q,holladay1,t2"
SMALL = {"population": 12, "generations": 4, "resamples": 100, "jobs": 1}


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=150, seed=5, lenses=3)
    return table.assign(Kane=table["target_refraction"] + 0.3)


def for_lens(text, lens):
    """One lens's number, from "1.5" or from "1.5 for A, 2 for B"."""
    pairs = {name: value for value, name in re.findall(rf"({NUMBER}) for ([^,]+)", text)}
    return float(pairs.get(lens, pairs.get("every eye")) if pairs else text)


def equation_by_hand(text, eyes, lens):
    """Each printed line as arithmetic, and then the vergence formula of a textbook."""
    lines = dict(line.split(" = ") for line in text.splitlines() if " = " in line)
    names = {"max": np.maximum, "C": for_lens(lines.pop("C", "0"), lens), **eyes}
    found = {name: eval(line, names) for name, line in lines.items()}
    d, length = found["ELP"], found.get("optical length", eyes["al"])
    at_cornea = 1336 / (1336 / (1336 / (length - d) - eyes["iol_power"]) + d)
    wanting = at_cornea - found.get("corneal power", 333 / eyes["r_front"])
    return wanting / (1 + 0.012 * wanting) + found.get("refraction offset", 0)


def by_hand(method, text, eyes):
    text, _, added = text.partition("\nTo every prediction is added ")
    predicted = np.full(len(eyes), float(added.split()[0]) if added else 0.0)
    for lens, own in eyes.groupby("iol_model"):
        if text.startswith("ELP"):
            predicted[own.index] += equation_by_hand(text, own, lens)
            continue
        if method == "Kane":
            shift = for_lens(text.partition("in mm by ")[2] or "0", lens)
            power, k = own["iol_power"], 337.5 / own["r_front"]
            predicted[own.index] += own["Kane"] + 0.0006 * (power**2 + 2 * k * power) * shift
            continue
        parts = (part.split(" = ") for part in text.partition(" with ")[2].split("; "))
        constants = {name: for_lens(values, lens) for name, values in parts}
        found = moeaelp.predict(own, formula=method, constants=constants)
        predicted[own.index] += found["predicted_refraction"].to_numpy()
    return predicted


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"zero": "cohort"},
        {"zero": "cohort", "constants": "A=119.3"},
        {"zero": "cohort", "zero_by": "subtraction"},
        {"zero": "two of the lenses"},
    ],
    ids=str,
)
def test_an_evaluation_prints_the_constants_that_it_used_for_each_lens(eyes, options):
    if options.get("zero") == "two of the lenses":
        other = moeaelp.simulate(eyes=60, seed=6, lenses=2)
        options = {"zero": other.assign(Kane=other["target_refraction"])}
    run = moeaelp.evaluate(eyes, formula=FORMULAS, predictions="Kane", resamples=100, **options)
    assert len(run.equations) == (6 if options else 5)
    for row in run.equations.itertuples():
        scored = run.predictions.query("method == @row.method")["predicted"]
        np.testing.assert_allclose(by_hand(row.method, row.text, eyes), scored, atol=2e-4)


def test_the_page_has_the_same_words_as_the_table(eyes, tmp_path):
    run = moeaelp.evaluate(
        eyes,
        formula="srkt",
        constants="A=119.3",
        predictions="Kane",
        zero="cohort",
        resamples=100,
        out=tmp_path,
        formats="svg",
    )
    page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert all(text in page for text in run.equations["text"])
    assert run.equations["text"][0].count(" for ") == 3 and "A = 119.3" not in page


def as_printed(run):
    """By method, what the page and the manuscript print."""
    view = View(run)
    texts = {equation.label: equation.text for equation in printed_equations(view)}
    return {name: text for name in view.methods if (text := texts.get(view.label(name)))}


def scored(run, method):
    return run.predictions.query("method == @method")["predicted"]


@pytest.mark.parametrize("optics", ["fitted", "thin"])
def test_every_equation_of_a_comparison_gives_its_external_predictions(eyes, optics):
    other = moeaelp.simulate(eyes=50, seed=6, lenses=3)
    run = moeaelp.compare(eyes, target="refraction", optics=optics, external=other, **SMALL)
    printed = as_printed(run)
    assert list(printed) == run.facts.methods and len(printed) > 12
    for method, text in printed.items():
        np.testing.assert_allclose(by_hand(method, text, other), scored(run, method), atol=2e-4)


def test_a_fit_and_its_evaluation_print_the_equation_that_each_used(eyes):
    fitted = moeaelp.fit(eyes, target="refraction", population=12, generations=4, jobs=1)
    other = moeaelp.simulate(eyes=50, seed=6, lenses=2)
    expected = moeaelp.predict(other, equation=fitted)["predicted"]
    for text in (as_printed(fitted)["pareto-stable"], fitted.equation["text"]):
        np.testing.assert_allclose(by_hand("", text, other), expected, atol=2e-4)
    run = moeaelp.evaluate(other, equation=fitted, zero="cohort", resamples=100)
    found = by_hand("", as_printed(run)["equation"], other)
    np.testing.assert_allclose(found, scored(run, "equation"), atol=2e-4)
    assert np.abs(found - expected).min() > 1e-3


@pytest.mark.parametrize("criterion", ["mean", "sd"])
def test_the_printed_table_of_constants_gives_its_runs_predictions(eyes, criterion):
    run = moeaelp.constants(eyes, formula="srkt,haigis", criterion=criterion)
    view = View(run)
    table = next(constant_tables(view)).as_frame()
    for method in view.methods:
        parts = [
            f"{name} = " + ", ".join(map("{} for {}".format, own["Optimised"], own["Lens"]))
            for name, own in table[table["Formula"] == view.label(method)].groupby("Constant")
        ]
        found = by_hand(method, f"{method} with {'; '.join(parts)}", eyes)
        np.testing.assert_allclose(found, scored(run, method), atol=0.005)
