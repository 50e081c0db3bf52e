"""A chart laid out once at print size, and saved in each format."""

import io
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from PIL import Image

from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.lettering import font_families
from moeaelp.reporting.figures.palette import INK
from moeaelp.reporting.figures.pdf_font import use_small_font
from moeaelp.reporting.view import SIMULATED
from moeaelp.settings.output import DrawSettings

WIDTHS = {"one": 89.0, "two": 183.0}  # mm, a journal's columns
MM_PER_INCH = 25.4
_EDGE, _GAP, _TAG = 1.5, 3.0, 3.5  # mm: around the figure, between panels, and for "simulated"
_PAGE_DPI = (150, 300)  # the least that is sharp on a screen, and the most that is worth its bytes
_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "legend.fontsize": 7,
    "text.hinting": "no_hinting",  # so that text is as wide in every format
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "moeaelp",
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Rendering:
    files: dict[str, bytes]  # by format
    page_image: bytes  # a PNG
    width: float  # mm


def print_style() -> Any:
    """A context with our style in place of the user's matplotlibrc, which returns on leaving."""
    defaults = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key != "backend"}
    style: Any = defaults | _STYLE | {"font.family": font_families()}
    return mpl.rc_context(style)


def render_chart(chart: Chart, settings: DrawSettings) -> Rendering:
    files = {}
    with print_style():
        figure = lay_out(chart, settings.width, settings.dpi)
        if {"png", "tiff"} & set(settings.formats):
            image = _image(figure)
            files = {
                kind: _encoded(image, kind, settings.dpi)
                for kind in settings.formats
                if kind in ("png", "tiff")
            }
        page_image = files.get("png")
        if page_image is None or not _PAGE_DPI[0] <= settings.dpi <= _PAGE_DPI[1]:
            figure.set_dpi(200)
            page_image = _encoded(_image(figure), "png", 200)
        if "pdf" in settings.formats:
            use_small_font(figure)
        for kind in settings.formats:
            if kind in _UNDATED:
                file = io.BytesIO()
                figure.savefig(file, format=kind, dpi=settings.dpi, metadata=_UNDATED[kind])
                files[kind] = file.getvalue()
    return Rendering(files, page_image, figure.get_figwidth() * MM_PER_INCH)


def lay_out(chart: Chart, columns_wide: str | None, dpi: int) -> Figure:
    """The width is the journal's, and the height is whatever the panels and their text need.

    Matplotlib's own layouts keep the height and squeeze the panels, and measure all text twice.
    """
    count = len(chart.panels)
    width = WIDTHS[columns_wide or ("one" if count == 1 else "two")]
    columns = 1 if width == WIDTHS["one"] else 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    size = np.array([width, rows * (chart.panel_height + 15)])
    figure = Figure(figsize=tuple(size / MM_PER_INCH), dpi=dpi)
    renderer = FigureCanvasAgg(figure).get_renderer()
    grid = figure.add_gridspec(rows, columns, left=0.25, right=0.85)
    axes = [figure.add_subplot(grid[place]) for place in range(count)]
    handles, labels = chart.draw(axes)

    # How far the text reaches beyond each panel: to the left, below, to the right and above.
    reach = np.zeros((rows, columns, 4))
    for place, ax in enumerate(axes):
        _freeze_ticks(ax)
        outer = ax.get_tightbbox(renderer, bbox_extra_artists=list(ax.texts), for_layout_only=True)
        assert outer is not None
        beyond = np.subtract(outer.extents, ax.bbox.extents) * [-1, -1, 1, 1]
        reach[divmod(place, columns)] = np.maximum(beyond * MM_PER_INCH / dpi, 0)
    left, right = reach[..., 0].max(axis=0), np.maximum(reach[..., 2].max(axis=0), 3)
    below, above = reach[..., 1].max(axis=1), reach[..., 3].max(axis=1)

    foot = _EDGE
    if handles:
        legend_height = _add_legend(figure, handles, labels, width, renderer)
        foot += legend_height * MM_PER_INCH / dpi + _GAP
    panel_width = (width - 2 * _EDGE - left.sum() - right.sum() - _GAP * (columns - 1)) / columns
    ends = _EDGE + np.cumsum(left + panel_width + right + _GAP) - _GAP
    tops = foot + np.cumsum((below + chart.panel_height + above + _GAP)[::-1])[::-1] - _GAP
    size[1] = tops[0] + _EDGE + (_TAG if chart.simulated else 0)
    figure.set_size_inches(*size / MM_PER_INCH)
    for place, ax in enumerate(axes):
        row, column = divmod(place, columns)
        x, y = (
            ends[column] - right[column] - panel_width,
            tops[row] - above[row] - chart.panel_height,
        )
        ax.set_position(
            (x / size[0], y / size[1], panel_width / size[0], chart.panel_height / size[1])
        )
        _thin_ticks(ax, renderer)
    if chart.simulated:
        x, y = 1 - _EDGE / size
        figure.text(x, y, SIMULATED, ha="right", va="top", size=7, color=INK)
    return figure


def _freeze_ticks(ax: Axes) -> None:
    """Fixes the visible ticks, to save matplotlib from choosing them again at every drawing."""
    for axis, limits in ((ax.xaxis, ax.get_xlim()), (ax.yaxis, ax.get_ylim())):
        ticks = np.asarray(axis.get_majorticklocs())
        slack = 1e-9 * np.ptp(limits)
        seen = ticks[(ticks >= min(limits) - slack) & (ticks <= max(limits) + slack)]
        axis.set_major_locator(FixedLocator(seen.tolist()))


def _thin_ticks(ax: Axes, renderer: Any) -> None:
    """Drops every other tick of a narrow panel until the labels stand apart. Zero stays."""
    while len(ticks := ax.get_xticks()) > 1:
        boxes = [label.get_window_extent(renderer) for label in ax.get_xticklabels()]
        if all(b.x0 - a.x1 > a.height / 3 for a, b in pairwise(boxes)):
            return
        kept = ticks[np.argmin(np.abs(ticks)) % 2 :: 2]
        ax.xaxis.set_major_locator(FixedLocator(kept.tolist()))


def _add_legend(
    figure: Figure, handles: list[Any], labels: list[str], width: float, renderer: Any
) -> float:
    """Puts the legend at the foot, in as few rows as fit. Returns its height in pixels."""
    font = mpl.font_manager.FontProperties(size=mpl.rcParams["legend.fontsize"])
    widths = [renderer.get_text_width_height_descent(text, font, False)[0] for text in labels]
    entry = np.array(widths) * MM_PER_INCH / figure.dpi + 9  # with its symbol and spacing
    for rows in range(1, len(labels) + 1):
        columns = -(-len(labels) // rows)
        if sum(part.max() for part in np.array_split(entry, columns)) <= width - 2 * _EDGE:
            break
    legend = figure.legend(
        handles,
        labels,
        loc="lower center",
        ncols=columns,
        frameon=False,
        borderpad=0,
        borderaxespad=0.6,
        columnspacing=1.2,
        handlelength=1.8,
        handletextpad=0.5,
        labelspacing=0.4,
    )
    return legend.get_window_extent(renderer).height


def _image(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _encoded(image: Image.Image, kind: str, dpi: int) -> bytes:
    file = io.BytesIO()
    options: dict[str, Any] = (
        {"compression": "tiff_lzw"} if kind == "tiff" else {"compress_level": 3}
    )
    image.save(file, kind, dpi=(dpi, dpi), **options)
    return file.getvalue()
