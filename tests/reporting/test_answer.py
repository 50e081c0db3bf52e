"""The first screen says what the saved results say, and the rest of the page stays short."""

from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moeaelp
from moeaelp.cli.results import show
from moeaelp.reporting.answer import answer_of
from moeaelp.reporting.figures import CHARTS
from moeaelp.reporting.figures.export import Rendering
from moeaelp.reporting.figures.trends import bins_of
from moeaelp.reporting.outline import outline
from moeaelp.reporting.page import page_html
from moeaelp.reporting.view import View
from moeaelp.runs.stored_runs import load_run
from tests.support import ROOT


class Unfolded(HTMLParser):
    """The text that a reader sees before opening any fold."""

    def __init__(self, page):
        super().__init__()
        self.text, self.hiding = "", 0
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.hiding += {"details": 1, "head": 1, "summary": -1}.get(tag, 0)

    def handle_endtag(self, tag):
        self.hiding -= {"details": 1, "head": 1, "summary": -1}.get(tag, 0)

    def handle_data(self, data):
        self.text += "" if self.hiding else f" {data}"


@pytest.fixture(scope="module")
def planted():
    """A is the best overall, but leaves long eyes 0.6 D hyperopic. B misses by more everywhere."""
    eyes, rng = moeaelp.simulate(eyes=700, seed=5), np.random.default_rng(1)
    eyes["A"] = eyes["refraction"] - rng.normal(0.6 * (eyes["al"] >= 26), 0.15)
    eyes["B"] = eyes["refraction"] - rng.normal(0, 0.4, len(eyes))
    eyes["C"] = eyes["refraction"] - rng.normal(0, 0.6, len(eyes))
    eyes.loc[:99, "target_refraction"] = np.nan
    return eyes


def evaluated(eyes, **options):
    return moeaelp.evaluate(eyes, **{"predictions": "A,B,C", "resamples": 100} | options)


def words_of(answer):
    return " ".join(f"{finding.claim} {finding.evidence}" for finding in answer.findings)


def test_a_win_overall_does_not_hide_a_loss_in_long_eyes(planted):
    answer = answer_of(View(evaluated(planted)))
    errors = {name: planted["refraction"] - planted[name] for name in "AB"}
    gain = 100 * (1 - errors["A"].abs().mean() / errors["B"].abs().mean())
    assert answer.findings[0].claim == "A is better than B, the next best."
    assert f"{gain:.0f}% lower" in answer.findings[0].evidence
    said = words_of(answer)
    assert "worse than B in eyes with axial length ≥ 26 mm" in said
    bias = errors["A"][planted["al"] >= 26].mean()
    assert f"≥ 26 mm, the outcome was {bias:.2f} D more hyperopic than A predicts" in said
    assert "Prefer B for eyes with axial length ≥ 26 mm" in answer.next_step
    assert any("scored best here" in doubt for doubt in answer.doubts)


def test_the_targets_stand_for_present_practice_unless_a_formula_is_named(planted):
    missed = (planted["refraction"] - planted["target_refraction"]).dropna()
    answer = answer_of(View(evaluated(planted)))
    rows = {row[0]: row[1:] for row in answer.table.rows}
    expected = missed.mean(), missed.std(), missed.abs().mean(), 100 * (missed.abs() <= 0.5).mean()
    shown = [float(cell.replace("−", "-")) for cell in rows["Target refractions: in use now"]]
    assert shown == pytest.approx(expected, rel=0.002, abs=0.0006)
    assert "600 eyes" in words_of(answer)

    named = answer_of(View(evaluated(planted, reference="C")))
    assert [row[0] for row in named.table.rows] == ["A", "B: next best", "C: in use now"]


def test_an_unsettled_comparison_advises_no_change(planted):
    eyes = planted[:40].assign(D=planted["B"][:40] + 0.1)
    run = evaluated(eyes, predictions="B,D")
    needed = int(run.verdicts["eyes_needed"].iloc[0])
    answer = answer_of(View(run))
    assert answer.findings[0].verdict == "inconclusive"
    assert answer.next_step.startswith("Do not switch") and f"{needed:,} eyes" in answer.next_step


def test_the_terminal_follows_the_page(planted, capsys):
    run = evaluated(planted)
    show("evaluate", run, None)
    out = capsys.readouterr().out
    order = ["A is better than B", "B: next best", "Next:", "Caution:", "Every method:"]
    assert (places := [out.index(words) for words in order]) == sorted(places)
    assert out.isascii()


def test_with_its_folds_closed_the_page_is_short_and_plain(runs):
    view = View(runs["fifteen methods"])
    sections = outline(view, answer := answer_of(view))
    drawn = {c.name: Rendering({}, b"", 89) for section in sections for c in section.charts}
    page = page_html(view, answer, sections, drawn).decode()
    seen = Unfolded(page).text
    assert len(seen.split()) <= 2000 and "hyperopic" in seen
    for jargon in ("whitened", "duality gap", "split error"):
        assert jargon in page.lower() and jargon not in seen.lower()


RELEASED = {
    "compare": (
        "headers verdicts verdicts_reference verdicts_formula cohort flow influence "
        "summary accuracy intervals differences tests sd_tests subgroups search "
        "paper_metrics paper_tests standardised",
        "verdicts shares error_boxes bland_altman bootstrap biometry front front_spread "
        "convergence split_errors coefficients split_pairs r_squared",
    ),
    "fit": (
        "headers cohort flow coefficients influence accuracy intervals differences tests "
        "sd_tests subgroups search chosen standardised",
        "verdicts shares error_boxes bland_altman bootstrap biometry front convergence "
        "coefficients",
    ),
}


@pytest.mark.parametrize("command", RELEASED)
def test_every_table_and_figure_that_version_0_1_drew_is_still_drawn(command):
    view = View(load_run(ROOT / "tests/fixtures/format-1" / command))
    sections, (tables, figures) = outline(view, answer_of(view)), RELEASED[command]
    assert set(tables.split()) <= {table.name for part in sections for table in part.tables}
    assert set(figures.split()) <= {chart.name for part in sections for chart in part.charts}


def test_figures_show_the_best_formula_and_no_two_lines_that_coincide(runs):
    run = runs["fifteen methods"]
    best = run.summary[run.summary["method"].isin(run.facts.formulas)].nsmallest(1, "mae")
    for name in ("biometry", "calibration", "shares", "error_boxes", "split_errors", "r_squared"):
        shown = set(CHARTS[name](View(run)).numbers["method"])
        assert best["method"].item() in shown and len(shown) <= 6, name
    assert not {"ols", "ridge"} <= set(CHARTS["biometry"](View(run)).numbers["method"])


def test_calibration_finds_a_planted_slope(planted):
    run = evaluated(planted.assign(Half=planted["refraction"] / 2), predictions="Half")
    points = CHARTS["calibration"](View(run)).numbers
    assert list(points["observed"]) == pytest.approx(list(2 * points["predicted"]))
    assert points["eyes"].sum() == len(planted)


@given(st.lists(st.integers(0, 6) | st.floats(0, 30), min_size=5, max_size=80))
def test_no_bin_has_fewer_than_five_eyes_or_parts_equal_values(values):
    bins = bins_of(np.array(values, float))
    assert np.bincount(bins).min() >= 5
    assert len(set(zip(values, bins, strict=True))) == len(set(values))
