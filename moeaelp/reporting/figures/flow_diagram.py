"""The flow diagram: from the eyes that were read to those that were analysed."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.cohort.wording import counted
from moeaelp.reporting.figures.charts import Chart, Legend, Panel
from moeaelp.reporting.figures.lettering import wrapped
from moeaelp.reporting.figures.palette import INK, Look
from moeaelp.reporting.tables.cohorts import flow_steps
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import CohortManifest

_LINE, _ARROW = 3.3, 11.0  # mm: a line of text, and from one box's text to the next one's
_BOX_WIDTH, _MOST_LETTERS = 32, 160
_STEM, _BRANCH = 0.36, 0.72  # as shares of the panel's width


def flow_numbers(view: View) -> pd.DataFrame:
    """A row for each box. `left_out` counts the eyes lost on the way to it."""
    flow = view.table("flow")
    steps, used = flow_steps(flow), flow["eyes"].iloc[-1]
    read = steps[0].left + steps[0].lost if steps else used
    boxes = [(f"{counted(read, 'eye')} in the records", read, 0)]
    boxes += [(f"{counted(s.left, 'eye')} {s.criterion}", s.left, s.lost) for s in steps]
    analysed = f"{view.participants} analysed"
    if view.scheme == "external":
        analysed = f"{view.participants} for training"
    return pd.DataFrame([*boxes, (analysed, used, 0)], columns=["box", "eyes", "left_out"])


def flow_chart(view: View) -> Chart | None:
    if not (isinstance(view.facts, CohortManifest) and view.has("flow")):
        return None
    numbers = flow_numbers(view)
    caption = "An eye is counted at the first criterion that it fails."
    height = sum(_height(_text(box)) + _ARROW for box in numbers["box"])
    title, panels = "Selection of the eyes", [Panel("", key="flow")]
    return Chart("flow", title, caption, numbers, _paint, panels, {}, view.simulated, height=height)


def _text(box: str) -> str:
    return wrapped(textwrap.shorten(box, _MOST_LETTERS, placeholder="…"), _BOX_WIDTH)


def _height(text: str) -> float:
    return _LINE * len(text.splitlines())


def _paint(ax: Axes, numbers: pd.DataFrame, looks: dict[str, Look]) -> Legend:
    frame = {"boxstyle": "square,pad=0.5", "facecolor": "white", "edgecolor": INK, "linewidth": 0.6}
    top = _ARROW / 2
    for place, step in enumerate(numbers.itertuples()):
        text = _text(step.box)
        ax.text(_STEM, top + _height(text) / 2, text, ha="center", va="center", bbox=frame)
        if place:
            ax.plot([_STEM, _STEM], [top - _ARROW, top - 2], color=INK, linewidth=0.6)
            ax.plot(_STEM, top - 2.2, "v", color=INK, markersize=3)
        if step.left_out:
            level = top - _ARROW / 2
            ax.plot([_STEM, _BRANCH], [level, level], color=INK, linewidth=0.6)
            ax.text(_BRANCH, level, f"{step.left_out:,} left out", va="center", bbox=frame)
        top += _height(text) + _ARROW
    ax.set(xlim=(0, 1), ylim=(top - _ARROW / 2, 0), xticks=[], yticks=[])
    ax.set_frame_on(False)
    return []
