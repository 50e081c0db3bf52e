"""The same figure of several runs, as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from moeaelp.errors import InputError
from moeaelp.reporting.figures.charts import MOST_PANELS, Chart, Legend, Panel, label_rows
from moeaelp.reporting.figures.lettering import short_labels, shortened
from moeaelp.reporting.figures.palette import Look, run_look


def combined(charts: Sequence[Chart], names: Sequence[str]) -> Chart:
    """Overlaid where the figure allows it and the axes mean the same, and else side by side."""
    if len(charts) == 1:
        first, *others = charts[0].panels
        return replace(charts[0], panels=[first._replace(title=names[0] or first.title), *others])
    axes = {tuple((panel.key, panel.x, panel.y) for panel in chart.panels) for chart in charts}
    whole = _overlaid if charts[0].overlays and len(axes) == 1 else _side_by_side
    return replace(whole(charts, names), simulated=any(chart.simulated for chart in charts))


def _overlaid(charts: Sequence[Chart], names: Sequence[str]) -> Chart:
    """The numbers gain the column `run`, whose values are keys of the looks."""
    runs = {f"run {place + 1:02}": run_look(place, name) for place, name in enumerate(names)}
    numbers = [chart.numbers.assign(run=run) for chart, run in zip(charts, runs, strict=True)]
    panels = []
    for alike in zip(*(chart.panels for chart in charts), strict=True):
        is_shared = len({panel.title for panel in alike}) == 1
        title = alike[0].title if is_shared else alike[0].key.capitalize()
        panels.append(alike[0]._replace(title=title, rows=sum(panel.rows for panel in alike)))
    looks = {name: look for chart in charts for name, look in chart.looks.items()} | runs
    return replace(
        charts[0], numbers=pd.concat(numbers, ignore_index=True), panels=panels, looks=looks
    )


def _side_by_side(charts: Sequence[Chart], names: Sequence[str]) -> Chart:
    """A column for each run. Panels that show the same thing get the same scale."""
    parts: dict[str, tuple[Chart, Panel]] = {}
    panels = []
    for place in range(max(len(chart.panels) for chart in charts)):
        for chart, name in zip(charts, names, strict=True):
            for panel in chart.panels[place : place + 1]:
                key = str(len(parts))
                parts[key] = chart, panel
                panels.append(
                    panel._replace(
                        title=": ".join(filter(None, [shortened(name), panel.title])),
                        key=key,
                        rows=panel.rows or len(chart.rows),
                        width=1,
                        scale=repr((panel.key, panel.x, panel.y)),
                    )
                )
    if len(panels) > MOST_PANELS:
        raise InputError(f"That would be {len(panels)} panels. Choose one with --panel.")
    return replace(
        charts[0],
        numbers=pd.DataFrame({"panel": list(parts)}),
        paint=partial(_paint_part, parts=parts),
        panels=panels,
        rows=(),
        columns=min(len(charts), 3),
    )


def _paint_part(
    ax: Axes,
    numbers: pd.DataFrame,
    looks: dict[str, Look],
    parts: Mapping[str, tuple[Chart, Panel]],
) -> Legend:
    chart, panel = parts[numbers["panel"].iloc[0]]
    legend = chart.paint(ax, chart.numbers_of(panel), chart.looks)
    if chart.rows:
        label_rows(ax, short_labels(chart.rows))
    return legend
