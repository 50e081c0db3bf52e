import io
import itertools
import re
from unittest import mock

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

import moeaelp
from moeaelp.reporting import figures
from moeaelp.reporting.figures.export import lay_out, print_style, render_chart
from moeaelp.reporting.figures.palette import method_looks
from moeaelp.reporting.view import View
from moeaelp.settings.output import DrawSettings


def drawn(name, run):
    axes = Figure().subplots(1, figures.panel_count(name, run), squeeze=False)
    return getattr(figures, name)(run, axes), axes.ravel()


def painted_texts(figure):
    """Only drawing tells which of a figure's texts are shown."""
    with mock.patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw:
        figure.draw_without_rendering()
    texts = [call.args[0] for call in draw.call_args_list]
    texts = [text for text in texts if text.get_visible() and text.get_text().strip()]
    return [(text.get_text(), text.get_window_extent().padded(-0.5)) for text in texts]


def errors(run, method):
    own = run.out_of_fold.query("method == @method")
    return (own["observed"] - own["predicted"]).to_numpy()


@pytest.mark.parametrize("width", ["one", "two"])
@pytest.mark.parametrize("kind", ["fifteen methods", "one-point front", "fit", "evaluate", "batch"])
def test_no_text_overlaps_or_leaves_the_figure(kind, width, runs):
    charts = [chart for make in figures.CHARTS.values() if (chart := make(View(runs[kind])))]
    assert charts
    for chart in charts:
        with print_style():
            figure = lay_out(chart, width, 100)
            boxes = painted_texts(figure)
        assert "Simulated eyes" in dict(boxes)
        for text, box in boxes:
            assert figure.bbox.count_contains(box.corners()) == 4, (chart.name, text)
        for (one, box), (other, other_box) in itertools.combinations(boxes, 2):
            assert not box.overlaps(other_box), (chart.name, one, other)


def test_formats_have_live_text_and_a_journals_width(runs):
    before = dict(mpl.rcParams)
    settings = DrawSettings(formats="png,pdf,svg,tiff", width="one", dpi=254)
    files = render_chart(figures.CHARTS["shares"](View(runs["fifteen methods"])), settings).files
    [page] = PdfReader(io.BytesIO(files["pdf"])).pages
    assert float(page.mediabox.width) / 72 * 25.4 == pytest.approx(89)
    words = "".join(page.extract_text().split())
    assert "Leastsquares" in words and "≤0.25D" in words and "Barrett" in words
    assert re.search(r"DejaVu Sans[^<]*>Least squares</text>", files["svg"].decode())
    png, tiff = (Image.open(io.BytesIO(files[kind])) for kind in ("png", "tiff"))
    assert abs(png.width - 890) <= 1 and tiff.info["compression"] == "tiff_lzw"
    assert png.tobytes() == tiff.tobytes() and dict(mpl.rcParams) == before


def test_boxes_are_matplotlibs(runs):
    run = runs["fifteen methods"]
    numbers, _ = drawn("error_boxes", run)
    own = numbers.query("panel == 'error' and method == 'ols'").set_index("statistic")["value"]
    [expected] = boxplot_stats(errors(run, "ols"))
    ours = own[["low_whisker", "lower_quartile", "median", "upper_quartile", "high_whisker"]]
    assert list(ours) == pytest.approx(
        [expected[k] for k in ("whislo", "q1", "med", "q3", "whishi")]
    )
    assert list(own[own.index == "outlier"]) == pytest.approx(sorted(expected["fliers"]))


def test_shares_and_limits_of_agreement_can_be_counted_by_hand(runs):
    run = runs["fifteen methods"]
    error = errors(run, "pareto-stable")
    shares = drawn("shares", run)[0].query("method == 'pareto-stable'")
    counts = np.histogram(abs(error), [0, 0.25, 0.5, 0.75, 1, np.inf])[0]
    assert list(shares["percent"]) == pytest.approx(100 * counts / len(error))
    _, axes = drawn("bland_altman", run)
    cloud, *levels = axes[0].lines
    assert list(cloud.get_ydata()) == pytest.approx(error)
    expected = error.mean() + np.array([-1.96, 0, 1.96]) * error.std(ddof=1)
    assert [line.get_ydata()[0] for line in levels] == pytest.approx(expected)


def test_the_drawn_verdicts_are_the_saved_ones(runs):
    run = runs["fifteen methods"]
    saved = run.verdicts.query("method == 'pareto-stable'")
    both = saved.merge(
        drawn("verdicts", run)[0].query("group == 'all'"), on="against", suffixes=("", "_drawn")
    )
    assert len(both) >= 2 and list(both["verdict"]) == list(both["verdict_drawn"])
    np.testing.assert_allclose(both[["low", "high"]], both[["low_drawn", "high_drawn"]])


def test_a_method_looks_the_same_everywhere_and_like_no_other_in_grey(runs):
    many, two = (method_looks(View(runs[kind])) for kind in ("fifteen methods", "one-point front"))
    assert all(many[method] == look for method, look in two.items())
    assert len({(look.marker, look.fill) for look in many.values()}) == 15


def test_the_wrong_axes_or_figure_is_refused(runs):
    with pytest.raises(moeaelp.InputError, match="takes 2 axes, not 1"):
        figures.error_boxes(runs["fit"], Figure().subplots())
    with pytest.raises(moeaelp.InputError, match="nothing to draw"):
        figures.front(runs["evaluate"], Figure().subplots())


def test_each_figure_is_a_public_function_of_its_name():
    assert {"panel_count", *figures.CHARTS} == set(moeaelp.figures.__all__)
    assert all(getattr(moeaelp.figures, name).__name__ == name for name in figures.CHARTS)


def test_a_bootstrap_difference_is_the_lead_minus_the_other_whichever_was_saved_first(runs):
    run = runs["fifteen methods"]
    numbers = drawn("bootstrap", run)[0].query("panel == 'mean_difference'")
    mae = run.accuracy.set_index("method")["mae"]
    assert numbers["method"].nunique() == 5
    for other, bins in numbers.groupby("method"):
        centre = np.average((bins["left"] + bins["right"]) / 2, weights=bins["count"])
        assert centre == pytest.approx(mae["pareto-stable"] - mae[other], rel=0.1, abs=3e-3)
