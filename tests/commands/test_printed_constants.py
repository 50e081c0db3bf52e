"""What a report prints of each method gives, read back by hand, the predictions that it scored."""

import html
import re

import numpy as np
import pytest

import moeaelp

NUMBER = r"-?[\d.]+(?:e-?\d+)?"
FORMULAS = "srkt,haigis,hoffer-q,holladay1,t2"


@pytest.fixture(scope="module")
def eyes():
    table = moeaelp.simulate(eyes=150, seed=5, lenses=3)
    return table.assign(Kane=table["target_refraction"] + 0.3)


def for_lens(text, lens):
    """One lens's number, from "1.5" or from "1.5 for A, 2 for B"."""
    pairs = {name: value for value, name in re.findall(rf"({NUMBER}) for ([^,]+)", text)}
    return float(pairs.get(lens, pairs.get("every eye")) if pairs else text)


def by_hand(method, text, eyes):
    text, _, added = text.partition("\nTo every prediction is added ")
    predicted = np.full(len(eyes), float(added.split()[0]) if added else 0.0)
    for lens, own in eyes.groupby("iol_model"):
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
