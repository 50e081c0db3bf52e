"""Figures that set search algorithms side by side, over the seeds of a batch."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from moeaelp.reporting.figures.charts import MOST_PANELS, Chart, Legend, Panel, plot_method
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.palette import GREY, Look, run_look
from moeaelp.reporting.formatting import with_unit
from moeaelp.reporting.tables.algorithm_grid import INDICATOR_NOTE, INDICATORS, start_note
from moeaelp.reporting.view import View
from moeaelp.scoring.algorithm_scores import REFERENCE
from moeaelp.settings.names import ALGORITHMS


def _looks(view: View) -> dict[str, Look]:
    names = view.table("algorithms")["algorithm"].unique()
    return {name: run_look(list(ALGORITHMS).index(name), ALGORITHMS[name]) for name in names}


def indicator_chart(view: View) -> Chart | None:
    if not view.has("algorithms"):
        return None
    scores, looks = view.table("algorithms"), _looks(view)
    problems = scores["problem"].unique()[: MOST_PANELS // len(INDICATORS)]
    numbers = scores[scores["problem"].isin(problems)].melt(
        ["problem", "algorithm", "seed"], list(INDICATORS), "indicator"
    )
    numbers["panel"] = (numbers["indicator"] + " " + numbers["problem"]).str.strip()
    panels = [
        Panel(label, "", shortened(problem), f"{name} {problem}".strip())
        for problem in problems
        for name, label in INDICATORS.items()
    ]
    caption = f"A dot is a seed, and a symbol their median. {INDICATOR_NOTE} {start_note(view)}"
    if len(problems) < scores["problem"].nunique():
        caption += " Only the first settings are drawn; the table has them all."
    rows = [look.label for look in looks.values()]
    title = "Algorithms side by side"
    return Chart(
        "algorithms",
        title,
        caption,
        numbers,
        _paint_seeds,
        panels,
        looks,
        view.simulated,
        rows,
        columns=2,
    )


def _paint_seeds(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    rows = {name: place for place, name in enumerate(looks)}
    values = numbers["value"]
    ax.plot(values, numbers["algorithm"].map(rows), ".", color=GREY, markersize=2.5)
    for name, median in values.groupby(numbers["algorithm"]).median().items():
        plot_method(ax, median, rows[str(name)], looks[str(name)])
    ax.locator_params(axis="x", nbins=3)
    ax.margins(x=0.1)
    if values.min() > 0 and values.max() > 100 * values.min():
        ax.set_xscale("log")
        ax.locator_params(axis="x", numticks=3)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())
    return []


def attainment_chart(view: View) -> Chart | None:
    if not view.has("attainment"):
        return None
    units = view.table("algorithms").drop_duplicates("problem").set_index("problem")["front_unit"]
    panels = [
        Panel(with_unit("Mean", unit), with_unit("SD", unit), shortened(problem), problem)
        for problem, unit in units[:MOST_PANELS].items()
    ]
    numbers = view.table("attainment").rename(columns={"problem": "panel"})
    caption = (
        "What each algorithm attains on the eyes that were fitted. Half of the seeds reach its "
        "line, and its band runs from what any seed reaches to what all do."
    )
    if len(units) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {len(units)} panels are drawn."
    title, looks = "Attainment over seeds", _looks(view)
    return Chart(
        "attainment",
        title,
        caption,
        numbers,
        _paint_bands,
        panels,
        looks,
        view.simulated,
        height=60,
    )


def _paint_bands(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    lines = {
        key: own[["f1", "f2"]].to_numpy() for key, own in numbers.groupby(["algorithm", "level"])
    }
    right, top = numbers[["f1", "f2"]].max()

    def steps(algorithm: str, level: str) -> np.ndarray:
        """A boundary runs up from its first point and right from its last."""
        f1, f2 = lines[algorithm, level].T
        return np.array([np.append(np.repeat(f1, 2), right), np.insert(np.repeat(f2, 2), 0, top)])

    (line,) = ax.plot(*lines[REFERENCE, REFERENCE].T, color=GREY, linewidth=2.2)
    legend: Legend = [(line, "Reference front")]
    for name, look in looks.items():
        if (name, "median") in lines:
            band = np.hstack([steps(name, "best"), steps(name, "worst")[:, ::-1]])
            ax.fill(*band, color=look.colour, alpha=0.3 / np.sqrt(len(looks)), linewidth=0)
            f1, f2 = steps(name, "median")
            legend.append(plot_method(ax, f1, f2, look, joined=True))
            legend[-1][0].set_markevery(0.2)
    return legend
