"""Figures that set search algorithms side by side, over the seeds of a batch."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from moeaelp.reporting.figures.charts import MOST_PANELS, Chart, Legend, Panel, plot_method
from moeaelp.reporting.figures.lettering import shortened
from moeaelp.reporting.figures.palette import GREY, INK, Look, run_look, tint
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
        columns=len(INDICATORS),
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
        ax.xaxis.get_major_locator().set_params(numticks=3)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())
    return []


def attainment_chart(view: View) -> Chart | None:
    if not view.has("attainment"):
        return None
    curves, looks = view.table("attainment"), _looks(view)
    units = view.table("algorithms").drop_duplicates("problem").set_index("problem")["front_unit"]
    parts, panels = [], []
    for problem, own in curves.groupby("problem", sort=False, dropna=False):
        unit = f" ({units[problem]})" if units[problem] else ""
        for name in own["algorithm"].unique()[1:]:  # after the reference
            key = f"{name} {problem}".strip()
            parts.append(own[own["algorithm"].isin([name, REFERENCE])].assign(panel=key))
            title = "; ".join(filter(None, [looks[name].label, shortened(str(problem))]))
            panels.append(Panel(f"Mean{unit}", f"SD{unit}", title, key, scale=f"of {problem}"))
    caption = (
        "What each algorithm attains on the eyes that were fitted: the line is reached by half of "
        "the seeds, and the band runs from what one seed reaches to what all do. The dotted curve "
        "is the reference front."
    )
    if len(panels) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {len(panels)} panels are drawn."
    numbers = pd.concat(parts[:MOST_PANELS], ignore_index=True)
    title, panels = "Attainment over seeds", panels[:MOST_PANELS]
    return Chart(
        "attainment",
        title,
        caption,
        numbers,
        _paint_bands,
        panels,
        looks,
        view.simulated,
        height=36,
    )


def _paint_bands(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    lines = {level: own[["f1", "f2"]].to_numpy() for level, own in numbers.groupby("level")}
    colour = looks[numbers["algorithm"].iloc[-1]].colour
    right, top = numbers[["f1", "f2"]].max()

    def steps(level: str) -> np.ndarray:
        """A boundary runs up from its first point and right from its last."""
        f1, f2 = lines[level].T
        return np.array([np.append(np.repeat(f1, 2), right), np.insert(np.repeat(f2, 2), 0, top)])

    band = np.hstack([steps("best"), steps("worst")[:, ::-1]])
    ax.fill(*band, color=tint(colour, 0.3), linewidth=0)
    ax.plot(*steps("median"), color=colour, linewidth=1)
    (line,) = ax.plot(*lines[REFERENCE].T, ":", color=INK, linewidth=0.9)
    ax.locator_params(nbins=3)
    return [(line, "Reference front")]
