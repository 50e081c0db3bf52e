"""The options of plot."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from moeaelp.settings.checking import Converted, Names, Settings, option
from moeaelp.settings.output import Out

_MILLIMETRES = (30, 500)


def _limits(value: Any) -> tuple[float, float]:
    parts = value.replace(":", ",").split(",") if isinstance(value, str) else value
    try:
        low, high = map(float, parts)
    except (TypeError, ValueError):
        raise ValueError(f"give two numbers, as in 0.1,0.3, not {value!r}") from None
    if not low < high:
        raise ValueError(f"{low:g} is not below {high:g}")
    return low, high


def _millimetres(value: Any) -> float:
    least, most = _MILLIMETRES
    try:
        size = float(str(value).removesuffix("mm"))
    except ValueError:
        size = 0
    if not least <= size <= most:
        raise ValueError(f"{value!r} is not a size from {least} to {most} mm")
    return size


def _width(value: Any) -> Any:
    return value if value in ("one", "two") else _millimetres(value)


def _labels(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{name}={text}" for name, text in value.items()]
    return [text.strip() for text in value.split(",")] if isinstance(value, str) else value


Limits = Annotated[
    Converted[str | Sequence[float] | None, tuple[float, float] | None], BeforeValidator(_limits)
]


class PlotSettings(Settings):
    figure: str = option("front", "The figure to draw, by its name in the report.")
    out: Out = option(None, "The file to write: .pdf, .eps, .svg, .png or .tiff.")
    overwrite: bool = option(False, "Replace the file at --out.")
    panel: str | int | None = option(None, "Draw only this panel: its letter, or its name.")
    split: int | None = option(None, "The split whose search is drawn.", ge=1)
    methods: Names = option((), "Show only these methods.")
    labels: Annotated[
        Converted[str | Iterable[str] | Mapping[str, str], tuple[str, ...]],
        BeforeValidator(_labels),
    ] = option((), "A name for each run, in order; or METHOD=Name, to rename a method.")
    xlim: Limits = option(None, "The ends of the horizontal axis, such as 0.1,0.3.")
    ylim: Limits = option(None, "The ends of the vertical axis.")
    width: Annotated[Literal["one", "two"] | float | None, BeforeValidator(_width)] = option(
        None, "One or two journal columns, or a width in mm."
    )
    height: Annotated[float | None, BeforeValidator(_millimetres)] = option(
        None, "The height in mm. By default, whatever the panels need."
    )
    dpi: int = option(300, "Resolution of PNG and TIFF figures.", ge=50, le=1200)
    ax: Any = option(None, "A matplotlib axes on which to draw one panel, in place of a file.")
