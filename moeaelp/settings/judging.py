"""The options of every command that judges one method against another."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PositiveFloat

from moeaelp.errors import InputError
from moeaelp.settings.checking import Converted, Settings, option

MOST_CUT_POINTS = 20  # of one column


def _by_column(value: Any) -> Any:
    """From "al=22,26,age=70". Numbers before any name are axial lengths."""
    if isinstance(value, Mapping):
        value = [f"{name}={_joined(points)}" for name, points in value.items()]
    points: dict[str, list[str]] = {}
    column = "al"
    for part in filter(str.strip, _joined(value).split(",")):
        name, is_named, number = (text.strip() for text in part.rpartition("="))
        column = name if is_named else column
        points.setdefault(column, []).append(number)
    return points


def _joined(value: Any) -> str:
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return ",".join(map(str, value)) if is_several else str(value)


def _rising(cut_points: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
    for column, points in cut_points.items():
        if len(points) > MOST_CUT_POINTS:
            raise ValueError(f"{column} has more than {MOST_CUT_POINTS} points, which is the limit")
        if any(low >= high for low, high in pairwise(points)):
            raise ValueError(f"the points of {column} must rise, as in al=22,24.5,26")
    return cut_points


CutPoints = Annotated[
    Converted[str | Iterable[float] | Mapping[str, Iterable[float]], dict[str, tuple[float, ...]]],
    BeforeValidator(_by_column),
    AfterValidator(_rising),
]


class VerdictSettings(Settings):
    reference: str | None = option(
        None,
        "The method against which every other is judged, such as the formula that you use now. "
        "In compare, by default stepwise.",
    )
    margin: PositiveFloat | None = option(
        None, "A difference in MAE too small to matter. By default 0.02 D or 0.015 mm."
    )
    cut_points: CutPoints = option(
        {}, "Your own groups of a numeric column, such as al=22,24.5,26 or age=70. Repeatable."
    )

    def reference_among(self, methods: Sequence[str]) -> str | None:
        if self.reference is not None and self.reference not in methods:
            raise InputError(
                f"--reference {self.reference} is not among the methods: {', '.join(methods)}."
            )
        return self.reference
