"""A chart laid out once at print size, and saved in each format."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import ScaledTranslation
from PIL import Image

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.reporting.figures.charts import Chart
from moeaelp.reporting.figures.lettering import font_families
from moeaelp.reporting.figures.palette import INK, tint
from moeaelp.reporting.figures.pdf_font import use_small_font
from moeaelp.reporting.view import SIMULATED
from moeaelp.settings.output import DrawSettings

WIDTHS = {"one": 89.0, "two": 183.0}  # mm, a journal's columns
MM_PER_INCH = 25.4
_EDGE, _GAP, _TAG = 1.5, 3.0, 3.5  # mm: around the figure, between panels, and for "simulated"
_LEAST_COLUMN, _LEAST_PANEL = 58, 12  # mm: a panel with its text, and without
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
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "moeaelp",
}
_UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "eps": {},
}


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
    with print_style():
        figure = lay_out(chart, settings.width, settings.dpi)
        suits_page = "png" in settings.formats and _PAGE_DPI[0] <= settings.dpi <= _PAGE_DPI[1]
        page_image = None if suits_page else _raster(_image(figure, 200), "png", 200)
        files = encode(figure, settings.formats)
    return Rendering(files, page_image or files["png"], figure.get_figwidth() * MM_PER_INCH)


def encode(figure: Figure, formats: Sequence[str]) -> dict[str, bytes]:
    """The figure's file in each format. Call it under `print_style`."""
    files = {}
    if rasters := [kind for kind in formats if kind in ("png", "tiff")]:
        image = _image(figure, figure.dpi)
        files = {kind: _raster(image, kind, figure.dpi) for kind in rasters}
    for kind in _UNDATED:  # EPS comes last, since it changes the colours
        if kind in formats:
            if kind == "eps":
                _make_opaque(figure)
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=figure.dpi, metadata=_UNDATED[kind])
            files[kind] = file.getvalue()
    return files


def lay_out(
    chart: Chart, width: str | float | None, dpi: int, height: float | None = None
) -> Figure:
    """`width` is a journal's "one" or "two" columns, or in mm. Without `height`, the figure is as
    tall as its panels and their text need.

    Matplotlib's own layouts keep the height and squeeze the panels, and measure all text twice.
    """
    count = len(chart.panels)
    width = width or ("one" if count == 1 else "two")
    width = WIDTHS[width] if isinstance(width, str) else width
    columns = chart.columns or (2 if count == 4 else min(count, 3))
    columns = max(1, min(columns, int(width // _LEAST_COLUMN)))
    rows = -(-count // columns)
    heights, shares = np.zeros((2, rows, columns))
    heights.flat[:count] = [chart.height_of(panel) for panel in chart.panels]
    shares.flat[:count] = [panel.width for panel in chart.panels]
    heights, shares = heights.max(axis=1), shares.max(axis=0)

    size = np.array([width, height or (heights + 15).sum()])
    figure = Figure(figsize=tuple(size / MM_PER_INCH), dpi=dpi)
    FigureCanvasAgg(figure)
    renderer = _measurer(dpi)
    grid = figure.add_gridspec(rows, columns, left=0.25, right=0.85, width_ratios=shares)
    axes = [figure.add_subplot(grid[place]) for place in range(count)]
    handles, labels = chart.draw(axes)
    tag = figure.text(0, 0, SIMULATED, ha="right", va="top", size=7, color=INK)
    for ax in axes:
        _freeze_ticks(ax)
    legend = _add_legend(figure, handles, labels, width, renderer) if handles else None
    use_small_font(figure)

    reach = np.zeros((rows, columns, 4))
    reach.reshape(-1, 4)[:count] = [_reach(ax, renderer) * MM_PER_INCH / dpi for ax in axes]
    left, right = reach[..., 0], np.maximum(reach[..., 2], 3)
    # Panels above one another line up, unless a list's long labels would squeeze a plot.
    if columns > 1 or len({bool(panel.rows) for panel in chart.panels}) == 1:
        left, right = (np.tile(side.max(axis=0), (rows, 1)) for side in (left, right))
    below, above = reach[..., 1].max(axis=1), reach[..., 3].max(axis=1)
    foot = _EDGE
    if legend:
        foot += legend.get_window_extent(renderer).height * MM_PER_INCH / dpi + _GAP
    head = _EDGE + (_TAG if chart.simulated else 0)

    margins = foot + head + (below + above).sum() + _GAP * (rows - 1)
    if height:
        heights = heights * (height - margins) / heights.sum()
    room = width - 2 * _EDGE - (left + right).sum(axis=1) - _GAP * (columns - 1)
    widths = room[:, None] * shares / shares.sum()
    if (height and heights.min() < _LEAST_PANEL) or widths.min() < _LEAST_PANEL / 2:
        raise InputError(f"{chart.name} has no room at that size. Enlarge it, or give --panel.")
    size[1] = margins + heights.sum()
    figure.set_size_inches(*size / MM_PER_INCH)
    ends = _EDGE + np.cumsum(left + widths + right + _GAP, axis=1) - _GAP
    tops = size[1] - head - above - np.r_[0, np.cumsum(above + heights + below + _GAP)[:-1]]
    for place, ax in enumerate(axes):
        at = row, _ = divmod(place, columns)
        corner = ends[at] - right[at] - widths[at], tops[row] - heights[row]
        ax.set_position((*corner / size, *(widths[at], heights[row]) / size))
        _thin_ticks(ax, renderer)
    tag.set(position=tuple(1 - _EDGE / size), visible=chart.simulated)
    return figure


@cache
def _measurer(dpi: int) -> RendererAgg:
    """One for all figures, since matplotlib remembers a text's size only for each renderer."""
    return RendererAgg(1, 1, dpi)


def _reach(ax: Axes, renderer: Any) -> Floats:
    """How far a panel's text reaches beyond it, in pixels: left, below, right and above.

    Its axis labels are then pinned, or matplotlib would measure the ticks again at each drawing.
    """
    texts: list[Any] = [text for text in ax.texts if text.get_in_layout()]
    outer = ax.get_tightbbox(renderer, bbox_extra_artists=texts, for_layout_only=True)
    assert outer is not None
    inches = ax.figure.dpi_scale_trans
    down = (ax.xaxis.label.get_position()[1] - ax.bbox.y0) / ax.figure.dpi
    out = (ax.yaxis.label.get_position()[0] - ax.bbox.x0) / ax.figure.dpi
    ax.xaxis.set_label_coords(0.5, 0, ax.transAxes + ScaledTranslation(0, down, inches))
    ax.yaxis.set_label_coords(0, 0.5, ax.transAxes + ScaledTranslation(out, 0, inches))
    return np.maximum(np.subtract(outer.extents, ax.bbox.extents) * [-1, -1, 1, 1], 0)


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
) -> Legend:
    """Puts the legend at the foot, in as few rows as fit."""
    font = mpl.font_manager.FontProperties(size=mpl.rcParams["legend.fontsize"])
    widths = [renderer.get_text_width_height_descent(text, font, False)[0] for text in labels]
    entry = np.array(widths) * MM_PER_INCH / figure.dpi + 9  # with its symbol and spacing
    for rows in range(1, len(labels) + 1):
        columns = -(-len(labels) // rows)
        if sum(part.max() for part in np.array_split(entry, columns)) <= width - 2 * _EDGE:
            break
    return figure.legend(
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


def _make_opaque(figure: Figure) -> None:
    """EPS has no transparency, so each see-through colour becomes its tint."""
    for ax in figure.axes:
        for line in ax.lines:
            if alpha := line.get_alpha():
                line.set(color=tint(line.get_color(), alpha), alpha=None)
        shapes: list[Any] = [*ax.collections, *ax.patches]
        for shape in shapes:
            faces, edges = (
                [tint(c[:3], c[3]) if c[3] else "none" for c in to_rgba_array(colours)] or ["none"]
                for colours in (shape.get_facecolor(), shape.get_edgecolor())
            )
            if isinstance(shape, Patch):
                shape.set(alpha=None, facecolor=faces[0], edgecolor=edges[0])
            else:
                shape.set(alpha=None, facecolor=faces, edgecolor=edges)


def _image(figure: Figure, dpi: float) -> Image.Image:
    own, canvas = figure.dpi, cast(FigureCanvasAgg, figure.canvas)
    figure.set_dpi(dpi)
    canvas.draw()
    pixels = canvas.buffer_rgba()
    image = Image.frombytes("RGB", canvas.get_width_height(), pixels, "raw", "RGBX")
    figure.set_dpi(own)
    return image


def _raster(image: Image.Image, kind: str, dpi: float) -> bytes:
    file = io.BytesIO()
    options: dict[str, Any] = (
        {"compression": "tiff_lzw"} if kind == "tiff" else {"compress_level": 2}
    )
    image.save(file, kind, dpi=(dpi, dpi), **options)
    return file.getvalue()
