"""A figure before it is drawn: its numbers, its words, and the function that paints it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from moeaelp.errors import InputError
from moeaelp.reporting.figures.lettering import short_labels, shortened, wrapped
from moeaelp.reporting.figures.palette import Look
from moeaelp.reporting.view import SIMULATED, View

ROW_HEIGHT = 4.4  # mm
MOST_PANELS = 12
MOST_VECTOR_POINTS = 2000  # more are rasterised in PDF and SVG
_LINE_OF_TEXT = 31  # characters under the narrowest panel

Legend = list[tuple[Any, str]]


class Panel(NamedTuple):
    """The axis labels and title of one panel. It draws the rows whose `panel` equals `key`."""

    x: str
    y: str = ""
    title: str = ""
    key: str = ""
    width: float = 1  # relative to its neighbours
    rows: int = 0  # how many, if it is a list that its painter labels
    scale: str = ""  # panels with the same get the same limits


@dataclass(frozen=True)
class Chart:
    """All that is needed to draw a figure, without its run, so it is cheap to send to a worker.

    `paint` draws one panel from that panel's numbers, and returns its part of the legend.
    `rows` labels the vertical axis, from the top, of a chart that is a list. `height` is in mm.
    With `overlays`, `paint` can draw several runs at once: the numbers then have a column `run`,
    whose values are keys of `looks`.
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
    overlays: bool = False
    columns: int | None = None  # of panels, where the page is wide enough
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None

    def height_of(self, panel: Panel) -> float:
        rows = panel.rows or len(self.rows)
        return max(ROW_HEIGHT * rows, 18) if rows else self.height

    def numbers_of(self, panel: Panel) -> pd.DataFrame:
        numbers = self.numbers
        return numbers[numbers["panel"] == panel.key] if "panel" in numbers else numbers

    @property
    def saved_numbers(self) -> pd.DataFrame:
        return self.numbers.assign(data=SIMULATED.lower()) if self.simulated else self.numbers

    def only(self, wanted: str | int) -> "Chart":
        """One panel, by its letter, its number from 1, its key, or the start of its key."""
        text, letters = str(wanted).strip().casefold(), ascii_uppercase[: len(self.panels)]
        names = [
            (letter.lower(), str(number), panel.key.casefold())
            for number, (letter, panel) in enumerate(zip(letters, self.panels, strict=True), 1)
        ]
        found = [place for place, own in enumerate(names) if text in own]
        if not found and len(text) > 1:
            found = [place for place, own in enumerate(names) if own[-1].startswith(text)]
        if len(found) != 1:
            choices = ", ".join(f"{a.upper()} ({key})" if key else a.upper() for a, _, key in names)
            raise InputError(f"{self.name} has no panel '{wanted}' here. It has {choices}.")
        panel = self.panels[found[0]]
        return replace(self, panels=[panel], numbers=self.numbers_of(panel))

    def draw(self, axes: Sequence[Axes]) -> tuple[list[Any], list[str]]:
        """Paints every panel, and returns the legend's handles and labels."""
        entries: dict[str, Any] = {}
        for place, (ax, panel) in enumerate(zip(axes, self.panels, strict=True)):
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
                axis.set_major_formatter(ScalarFormatter(useOffset=False))
            self._set_limits(ax, panel)  # first, so that a painter knows what is in view
            legend = self.paint(ax, self.numbers_of(panel), self.looks)
            entries |= {label: handle for handle, label in legend}
            self._set_limits(ax, panel)
            letter = f"{ascii_uppercase[place]}  " if len(axes) > 1 else ""
            ax.set_title(letter + wrapped(panel.title, _LINE_OF_TEXT - 3), loc="left", y=1)
            ax.set_xlabel(wrapped(panel.x, _LINE_OF_TEXT + (12 if len(axes) == 2 else 0)))
            ax.set_ylabel(wrapped(panel.y, _LINE_OF_TEXT - 3))
            if self.rows:
                spot = ax.get_subplotspec()
                is_first = place == 0 or spot is None or spot.is_first_col()
                label_rows(ax, short_labels(self.rows), is_labelled=is_first)
        self._share_scales(axes)
        return list(entries.values()), short_labels(entries)

    def draw_on(self, axes: Sequence[Axes]) -> None:
        """On a user's own axes, with the legend beside the last."""
        if len(axes) != len(self.panels):
            raise InputError(
                f"For this run {self.name} takes {len(self.panels)} axes, not {len(axes)}. "
                "To draw one of its panels, give panel=."
            )
        handles, labels = self.draw(axes)
        if handles:
            axes[-1].legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        if self.simulated:
            axes[0].set_title(f"{SIMULATED}\n{axes[0].get_title('left')}".strip(), loc="left")

    def _set_limits(self, ax: Axes, panel: Panel) -> None:
        if self.xlim:
            if ax.get_xscale() == "log" and self.xlim[0] <= 0:
                raise InputError("This horizontal axis is logarithmic: --xlim must be above 0.")
            ax.set_xlim(self.xlim)
        if self.ylim and not (self.rows or panel.rows):
            if ax.get_yscale() == "log" and self.ylim[0] <= 0:
                ax.set_yscale("linear")
            ax.set_ylim(self.ylim)

    def _share_scales(self, axes: Sequence[Axes]) -> None:
        for scale in {panel.scale for panel in self.panels} - {""}:
            alike = [pair for pair in zip(axes, self.panels, strict=True) if pair[1].scale == scale]
            x, y = zip(*((ax.get_xlim(), ax.get_ylim()) for ax, _ in alike), strict=True)
            for ax, panel in alike:
                ax.set_xlim(np.min(x), np.max(x))
                if not panel.rows:
                    ax.set_ylim(np.min(y), np.max(y))


def label_rows(ax: Axes, labels: Sequence[str], is_labelled: bool = True) -> None:
    """Makes the vertical axis a list, with its first row at the top."""
    ax.set_ylim(len(labels) - 0.4, -0.6)
    if is_labelled:
        ax.tick_params(axis="y", length=0)
        ax.set_yticks(range(len(labels)), labels)
    else:
        ax.set_yticks([])


def axis_label(view: View, quantity: str, unit: str | None = None) -> str:
    """As "MAE (D)". A user's own outcome has no known unit, so the label names the outcome."""
    unit = view.unit if unit is None else unit
    return f"{quantity} ({unit or 'unit of ' + shortened(view.study.target.label, 14)})"


def row_labels(looks: dict[str, Look]) -> list[str]:
    return [look.label for look in looks.values()]


def by_run(numbers: pd.DataFrame, looks: dict[str, Look]) -> list[tuple[pd.DataFrame, Look]]:
    """The numbers and the look of each overlaid run; none if there is only one."""
    if "run" not in numbers:
        return []
    return [(own, looks[str(run)]) for run, own in numbers.groupby("run")]


def plot_method(ax: Axes, x: Any, y: Any, look: Look, joined: bool = False) -> tuple[Line2D, str]:
    (line,) = ax.plot(x, y, zorder=3, **(look.curve if joined else look.points))
    return line, look.label
