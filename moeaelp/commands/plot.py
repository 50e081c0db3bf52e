"""The plot command: one figure of one run or several, shaped for a paper."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moeaelp.errors import InputError
from moeaelp.reporting.figures import chart_of
from moeaelp.reporting.figures.export import Figure, encode, lay_out, print_style
from moeaelp.reporting.figures.several_runs import combined
from moeaelp.reporting.view import View
from moeaelp.runs.files import save_file
from moeaelp.runs.run import Run
from moeaelp.runs.stored_runs import load_run
from moeaelp.settings.keywords import command
from moeaelp.settings.output import FIGURE_FORMATS
from moeaelp.settings.plotting import PlotSettings

RunSource = str | os.PathLike[str] | Run
MOST_RUNS = 8  # as many as there are styles that differ in grey


@command(PlotSettings)
def plot(runs: RunSource | Sequence[RunSource], settings: PlotSettings) -> Figure:
    """Draw one figure of a run, or of several runs together, and return matplotlib's figure.

    Nothing is fitted. A run is a folder, or what `compare`, `fit` or another command returned.
    """
    sources = [runs] if isinstance(runs, str | os.PathLike | Run) else list(runs)
    if not 1 <= len(sources) <= MOST_RUNS:
        raise InputError(f"plot takes 1 to {MOST_RUNS} runs, not {len(sources)}.")
    kind = _format(settings)
    loaded = [run if isinstance(run, Run) else load_run(run) for run in sources]
    names, renamed = _labels(loaded, settings)
    charts = [
        chart_of(settings.figure, _view(run, loaded, settings, renamed), settings.panel)
        for run in loaded
    ]
    chart = replace(combined(charts, names), xlim=settings.xlim, ylim=settings.ylim)
    if settings.ylim and all(panel.rows or chart.rows for panel in chart.panels):
        raise InputError("The vertical axis of this figure is a list, so --ylim has no meaning.")
    if settings.ax is not None:
        chart.draw_on([settings.ax])
        return settings.ax.get_figure(root=True)
    with print_style():
        figure = lay_out(chart, settings.width, settings.dpi, settings.height)
        if settings.out is not None and kind:
            content = encode(figure, [kind])[kind]
            save_file(Path(settings.out), content, overwrite=settings.overwrite)
    return figure


def _format(settings: PlotSettings) -> str | None:
    if settings.ax is not None and (settings.out or settings.width or settings.height):
        raise InputError("With ax=, the figure is your own: size it and save it with matplotlib.")
    if settings.out is None:
        return None
    kind = Path(settings.out).suffix.lower().removeprefix(".")
    kind = "tiff" if kind == "tif" else kind
    if kind not in FIGURE_FORMATS:
        raise InputError(
            f"--out must end in one of .{', .'.join(FIGURE_FORMATS)}, not {settings.out}."
        )
    return kind


def _labels(runs: list[Run], settings: PlotSettings) -> tuple[list[str], dict[str, str]]:
    """The runs' names, and new names for methods."""
    known = {name for run in runs for name in run.facts.methods}
    pairs = [label.partition("=") for label in settings.labels]
    renamed = {name.strip(): text.strip() for name, is_pair, text in pairs if is_pair}
    # A run may be named "n=55".
    renamed = {name: text for name, text in renamed.items() if name in known}
    names = [
        label
        for label, (name, is_pair, _) in zip(settings.labels, pairs, strict=True)
        if not (is_pair and name.strip() in known)
    ]
    if len(runs) == 1 and names and len(names) == len(settings.methods):
        return [""], renamed | dict(zip(settings.methods, names, strict=True))
    if names and (len(names) != len(runs) or (len(runs) == 1 and "=" in names[0])):
        raise InputError(
            f"--labels takes one name for each run, or METHOD=Name for any of "
            f"{', '.join(sorted(known))}. It has {len(names)} other names for {len(runs)} run(s)."
        )
    folders = [run.folder.resolve().name if run.folder else "" for run in runs]
    if len(runs) == 1:
        return names or [""], renamed
    if not all(folders) or len(set(folders)) < len(runs):
        folders = [f"Run {number}" for number in range(1, len(runs) + 1)]
    return names or folders, renamed


def _view(run: Run, runs: list[Run], settings: PlotSettings, renamed: dict[str, str]) -> View:
    """One run's view. Methods in --methods that only the other runs have are passed over."""
    elsewhere = {name for other in runs for name in other.facts.methods} - {*run.facts.methods}
    methods = [name for name in settings.methods if name not in elsewhere] or settings.methods
    is_overlaid_front = (
        len(runs) > 1 and settings.figure == "front" and "certificates" in run.tables
    )
    if is_overlaid_front and not methods:
        methods = [View(run).lead]
    labels = {name: text for name, text in renamed.items() if name in run.facts.methods}
    return View(run, methods, labels, split=settings.split)
