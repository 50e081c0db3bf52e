"""The front figure, and the plot command."""

import itertools
import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader
from typer.testing import CliRunner

import moeaelp
from moeaelp import InputError, figures
from moeaelp.cli.app import app
from moeaelp.reporting.figures.point_labels import place_labels
from tests.support import QUICK, ROOT


@pytest.fixture(scope="module")
def two_runs():
    return [moeaelp.demo(seed=seed, eyes=eyes, **QUICK) for seed, eyes in ((1, 96), (2, 300))]


def words(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def in_view(ax, points):
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    return ((points >= low) & (points <= high)).all(axis=-1)


def front_of(run, split=1):
    return run.fronts.query("split == @split")[["f1", "f2"]].to_numpy()


def test_the_held_out_panel_has_every_splits_errors(runs):
    run = runs["fifteen methods"]
    numbers = figures.front(run, Figure().subplots(), panel="held-out")
    size = (run.predictions["observed"] - run.predictions["predicted"]).abs()
    by_split = size.groupby([run.predictions["method"], run.predictions["split"]], observed=True)
    assert {"pareto-stable", "stepwise", "ols"} < set(numbers["method"])
    for method, own in numbers.groupby("method"):
        dots, [mean] = own.query("part == 'split'"), own.query("part == 'mean'")["f1"]
        assert list(dots["f1"]) == pytest.approx(list(by_split.mean()[method]))
        assert list(dots["f2"]) == pytest.approx(list(by_split.std()[method]))
        assert mean == pytest.approx(by_split.mean()[method].mean())


def test_the_front_is_large_and_distant_formulas_are_in_the_inset(two_runs):
    run = two_runs[0]
    figure = moeaelp.plot(run, split=2, width="one")
    ax, front = figure.axes[0], front_of(run, 2)
    [inset] = ax.child_axes
    assert in_view(ax, front).all() and figure.get_figheight() * 25.4 < 150
    assert (np.ptp(front, axis=0) > 0.5 * np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)).all()
    solutions = run.solutions.query("split == 2").set_index("method")[["f1", "f2"]]
    named = {text.get_text(): text.xy for text in (*ax.texts, *inset.texts)}
    assert named["Stepwise"] == pytest.approx(tuple(solutions.loc["stepwise"]), abs=1e-6)
    assert named["Haigis"] == pytest.approx(tuple(solutions.loc["haigis"]), abs=1e-6)
    assert "Haigis" in words(inset) and in_view(inset, np.array(named["Haigis"]))


def test_limits_that_take_in_the_formulas_leave_no_inset(two_runs):
    [ax] = moeaelp.plot(two_runs[0], panel="A", xlim="0,0.5", ylim=(0, 0.4)).axes
    assert (ax.get_xlim(), ax.get_ylim()) == ((0, 0.5), (0, 0.4))
    assert not ax.child_axes and "Haigis" in words(ax)


@pytest.mark.parametrize("seed", range(20))
def test_labels_of_crowded_points_cover_nothing(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(40, 170, 2) + rng.normal(0, 12, (6, 2))
    sizes = np.column_stack([rng.uniform(25, 70, 6), np.full(6, 8)])
    frame = np.array([-40, -20, 240, 220])
    places = place_labels(points, list(sizes), np.empty((0, 2)), frame, [])
    centres = points + [offset for offset, _ in places]
    assert (centres - sizes / 2 >= frame[:2]).all() and (centres + sizes / 2 <= frame[2:]).all()
    for a, b in itertools.permutations(range(6), 2):
        assert (abs(centres[a] - centres[b]) >= (sizes[a] + sizes[b]) / 2).any()
        assert (abs(centres[a] - points[b]) >= sizes[a] / 2 + 2).any()


def test_overlaid_runs_differ_in_grey_and_are_all_in_view(two_runs):
    figure = moeaelp.plot(two_runs, panel="training", labels="n=96,n=300,pareto-stable=Ours")
    [ax], [legend] = figure.axes, figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["n=96", "n=300"]
    assert len({line.get_linestyle() for line in legend.legend_handles}) == 2
    for run, line in zip(two_runs, ax.lines, strict=False):
        np.testing.assert_array_equal(line.get_xydata(), front_of(run))
        assert in_view(ax, front_of(run)).all()
    assert "Ours\nn=300" in words(figure)


def test_other_figures_and_other_units_stand_side_by_side(two_runs, runs):
    first, second = moeaelp.plot(two_runs, figure="error_boxes", panel="absolute").axes
    assert first.get_xlim() == second.get_xlim() and "Run 2" in second.get_title("left")
    in_mm, in_d = moeaelp.plot([two_runs[0], runs["fit"]], panel=1).axes
    assert "(mm)" in in_mm.get_xlabel() and "(D)" in in_d.get_xlabel()
    assert in_mm.get_xlim() != in_d.get_xlim()


@pytest.mark.parametrize("name", ["convergence", "front_spread", "verdicts", "biometry"])
def test_two_runs_are_both_named(name, two_runs):
    said = " ".join(words(moeaelp.plot(two_runs, figure=name, labels=["Small", "Large"])))
    assert "Small" in said and "Large" in said


def test_one_panel_goes_on_one_axes_of_the_users(two_runs):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert moeaelp.plot(two_runs[0], figure="error_boxes", panel="B", ax=right) is figure
    assert "Absolute" in right.get_xlabel() and "Haigis" in words(right) and not left.has_data()


def test_the_command_draws_a_released_run_at_the_size_asked_for(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    run = str(ROOT / "tests/fixtures/format-1/compare")

    def plot(*options):
        return CliRunner().invoke(app, ["plot", run, *options])

    size = ["--width", "150", "--height", "80"]
    assert plot(*size, "--labels", r"stepwise=$\x^$ %").exit_code == 0
    [page] = PdfReader("front.pdf").pages
    assert np.array(page.mediabox[2:], float) / 72 * 25.4 == pytest.approx([150, 80])
    assert r"$\x^$%" in "".join(page.extract_text().split())
    assert plot(*size, "--dpi", "254", "--out", "a.png").exit_code == 0
    assert Image.open("a.png").size == pytest.approx((1500, 800), abs=1)
    assert Image.open("a.png").info["dpi"] == pytest.approx((254, 254))
    with caplog.at_level(logging.WARNING):
        assert plot("--figure", "error_boxes", "--xlim", "-1,1", "--out", "a.eps").exit_code == 0
    eps = (tmp_path / "a.eps").read_text("latin-1")
    assert re.search(r"%%BoundingBox: 0 0 519 ", eps) and "transparency" not in caplog.text
    before = (tmp_path / "front.pdf").read_bytes()
    assert plot().exit_code == 2 and (tmp_path / "front.pdf").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figure": "frnt"}, "no figure 'frnt'"),
        ({"figure": "learning_curve"}, "nothing to draw as learning_curve. It has .*front"),
        ({"panel": "C"}, r"It has A \(training eyes\), B"),
        ({"split": 4}, "no split 4"),
        ({"split": 1, "figure": "shares"}, "--split goes with"),
        ({"methods": "kane"}, "no method kane"),
        ({"labels": "kane=Kane"}, "--labels takes"),
        ({"labels": "a,b"}, "--labels takes"),
        ({"xlim": "2,1"}, "not below"),
        ({"xlim": "0,inf"}, "--xlim"),
        ({"ylim": "0,1", "figure": "shares"}, "is a list"),
        ({"xlim": "0,10", "figure": "convergence"}, "logarithmic"),
        ({"width": "wide"}, "--width"),
        ({"width": "one", "height": 40}, "no room"),
        ({"out": "front.jpg"}, "must end in"),
        ({"ax": Figure().subplots()}, "give panel="),
    ],
)
def test_what_cannot_be_drawn_is_refused(options, message, two_runs):
    with pytest.raises(InputError, match=message):
        moeaelp.plot(two_runs[0], **options)


@pytest.mark.parametrize("x", np.linspace(0, 2.5, 6))
@pytest.mark.parametrize("y", np.linspace(0.3, 2.3, 5))
def test_a_formula_anywhere_is_named_once_and_leaves_the_front_large(x, y, two_runs):
    run = two_runs[0]
    front, solutions = front_of(run), run.solutions.copy()
    moved = front.min(axis=0) + (x, y) * np.ptp(front, axis=0)
    solutions.loc[solutions["method"] == "haigis", ["f1", "f2"]] = moved
    run = replace(run, tables={**run.tables, "solutions": solutions})
    moeaelp.plot(run, panel="A", methods="haigis,srkt", ax=(ax := Figure().subplots()))
    [inset] = ax.child_axes
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    assert (np.ptp(front, axis=0) > 0.4 * np.ptp(limits, axis=1)).all()
    [named] = [text for text in (*ax.texts, *inset.texts) if text.get_text() == "Haigis"]
    assert in_view(named.axes, moved)
    assert named.axes is inset or not inset.bbox.contains(*ax.transData.transform(moved))
