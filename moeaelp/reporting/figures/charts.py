"""A figure before it is drawn: its numbers, its words, and the function that paints it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from moeaelp.reporting.figures.lettering import short_labels, shortened, wrapped
from moeaelp.reporting.figures.palette import Look
from moeaelp.reporting.view import SIMULATED, View

ROW_HEIGHT = 4.4  # mm
MOST_VECTOR_POINTS = 2000  # more are rasterised in PDF and SVG
_LINE_OF_TEXT = 31  # characters under the narrowest panel

Legend = list[tuple[Any, str]]


class Panel(NamedTuple):
    """The axis labels and title of one panel. It draws the rows whose `panel` equals `key`."""

    x: str
    y: str = ""
    title: str = ""
    key: str = ""


@dataclass(frozen=True)
class Chart:
    """All that is needed to draw a figure, without its run, so it is cheap to send to a worker.

    `paint` draws one panel from that panel's numbers, and returns its part of the legend.
    `rows` labels the vertical axis, from the top, of a chart that is a list. `height` is in mm.
    """

    name: str
    title: str
    caption: str
    numbers: pd.DataFrame
    paint: Callable[[Axes, pd.DataFrame, dict[str, Look]], Legend]
    panels: Sequence[Panel]
    looks: dict[str, Look]
    simulated: bool
    rows: Sequence[str] = ()
    height: float = 46

    @property
    def panel_height(self) -> float:
        return max(ROW_HEIGHT * len(self.rows), 18) if self.rows else self.height

    @property
    def saved_numbers(self) -> pd.DataFrame:
        return self.numbers.assign(data=SIMULATED.lower()) if self.simulated else self.numbers

    def draw(self, axes: Sequence[Axes]) -> tuple[list[Any], list[str]]:
        """Paints every panel, and returns the legend's handles and labels."""
        entries: dict[str, Any] = {}
        for place, (ax, panel) in enumerate(zip(axes, self.panels, strict=True)):
            numbers = self.numbers
            if "panel" in numbers:
                numbers = numbers[numbers["panel"] == panel.key]
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
                axis.set_major_formatter(ScalarFormatter(useOffset=False))
            entries |= {label: handle for handle, label in self.paint(ax, numbers, self.looks)}
            letter = f"{ascii_uppercase[place]}  " if len(axes) > 1 else ""
            ax.set_title(letter + wrapped(panel.title, _LINE_OF_TEXT - 3), loc="left", y=1)
            ax.set_xlabel(wrapped(panel.x, _LINE_OF_TEXT + (12 if len(axes) == 2 else 0)))
            ax.set_ylabel(wrapped(panel.y, _LINE_OF_TEXT - 3))
            if self.rows:
                self._label_rows(ax)
        return list(entries.values()), short_labels(entries)

    def _label_rows(self, ax: Axes) -> None:
        ax.set_ylim(len(self.rows) - 0.4, -0.6)
        place = ax.get_subplotspec()
        if place is None or place.is_first_col():
            ax.tick_params(axis="y", length=0)
            ax.set_yticks(range(len(self.rows)), short_labels(self.rows))
        else:
            ax.set_yticks([])


def axis_label(view: View, quantity: str, unit: str | None = None) -> str:
    """As "MAE (D)". A user's own outcome has no known unit, so the label names the outcome."""
    unit = view.unit if unit is None else unit
    return f"{quantity} ({unit or 'unit of ' + shortened(view.study.target.label, 14)})"


def row_labels(looks: dict[str, Look]) -> list[str]:
    return [look.label for look in looks.values()]


def plot_method(ax: Axes, x: Any, y: Any, look: Look, joined: bool = False) -> tuple[Line2D, str]:
    (line,) = ax.plot(x, y, zorder=3, **(look.curve if joined else look.points))
    return line, look.label
