"""equation.json: a model with all that is needed to use it safely. It is data, never code."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError

from moeaelp.arrays import Floats
from moeaelp.cohort.columns import SEXES
from moeaelp.errors import InputError
from moeaelp.methods.fingerprints import Fingerprints
from moeaelp.methods.model import Model
from moeaelp.methods.rules import LensColumn
from moeaelp.methods.uncertainty.cv_plus import CvPlusIntervals
from moeaelp.methods.uncertainty.likeness import Likeness
from moeaelp.methods.uncertainty.scaled_intervals import ScaledIntervals
from moeaelp.settings.names import EQUATION_FILE
from moeaelp.storage.formats import Content, StoredFormat
from moeaelp.storage.replacing import settled
from moeaelp.targets import Saved

_MOST_BYTES = 50_000_000


def _from_format_1(content: Content) -> Content:
    """It had one kind of interval, and so did not name it. Its formulas for a sheet go."""
    content = {key: value for key, value in content.items() if key != "spreadsheet"}
    intervals = content.get("intervals")
    return (
        content | {"intervals": {"kind": "cv+"} | intervals}
        if isinstance(intervals, dict)
        else content
    )


EQUATION_FORMAT = StoredFormat((_from_format_1,))


class Equation(Saved):
    """People publish this, so nothing that is written to it may be about one eye."""

    format: Literal["moeaelp-equation"] = "moeaelp-equation"
    format_version: int = EQUATION_FORMAT.version
    method: str
    simulated: bool
    is_of_spheres: bool = False  # they stood in for spherical equivalents
    # For people to read. Only `model` is computed with.
    text: str
    optics: str
    latex: str
    model: Model
    lens_column: LensColumn | None
    lenses: dict[str, int]  # those with an intercept of their own, and their training eyes
    keratometric_index: float | None  # with which K gave the training eyes' radii
    # For the workbook, which asks for what the clinic's file had: the columns that gave each of
    # the model's, such as acd and cct for aqd, and what stood for a sex of 0 and of 1.
    read_from: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    sex_codes: tuple[str, str] = SEXES
    ranges: dict[str, tuple[float, float]]
    training_eyes: int
    intervals: ScaledIntervals | CvPlusIntervals = Field(discriminator="kind")
    fingerprints: Fingerprints | None = Field(default=None, exclude=True)  # only in format 1

    @property
    def likeness(self) -> Likeness | None:
        return self.intervals.likeness if isinstance(self.intervals, ScaledIntervals) else None

    def as_json(self) -> Content:
        content = self.model_dump(mode="json")
        return content | {"checksum": _checksum(content)}


def _checksum(content: Content) -> int:
    """It outlasts another program's saving of the file, which may reorder it or write 1.0 as 1."""
    as_floats = json.loads(json.dumps(content), parse_int=float)
    return zlib.crc32(json.dumps(as_floats, sort_keys=True).encode())


def outward_range(values: Floats) -> tuple[float, float]:
    """The range, rounded outward so that it gives away no eye's measurement.

    >>> outward_range(np.array([21.53, 24.0, 27.98])), outward_range(np.array([47.0, 93.0]))
    ((21.4, 28.0), (46.0, 94.0))
    >>> outward_range(np.array([1.26, 2.76]))
    (1.2, 2.8)
    """
    least, most = float(values.min()), float(values.max())
    widest = (most - least or 1) / 15
    steps = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(widest))
    step = max(s for s in steps if s <= widest * (1 + 1e-9))  # log10 can round up to a whole number
    ends = np.floor(least / step + 1e-9) * step, np.ceil(most / step - 1e-9) * step
    low, high = (float(f"{end + 0.0:.12g}") for end in ends)
    return min(low, least), max(high, most)


def load_equation(source: Any) -> Equation:
    """From a file, the folder that holds it, or its content as `fit` returns it."""
    name, content = "The equation", getattr(source, "equation", source)
    if isinstance(content, str | os.PathLike):
        path = Path(content) / EQUATION_FILE if Path(content).is_dir() else Path(content)
        settled(path.parent)
        name = str(path)
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise InputError(f"{name} is too large to be an equation.")
            content = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            content = None
    if not isinstance(content, Mapping) or content.get("format") != "moeaelp-equation":
        raise InputError(f"{name} is not an {EQUATION_FILE} as `moeaelp fit` writes it.")
    content = dict(content)
    checksum = content.pop("checksum", None)
    upgraded = EQUATION_FORMAT.upgraded(content, name)
    try:
        equation = Equation.model_validate(upgraded)
        _try_on_one_eye(equation)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{name} is damaged at {where}.") from None
    except (KeyError, IndexError, ValueError, AttributeError, AssertionError):
        raise InputError(f"{name} is damaged: its model is not whole.") from None
    if checksum is not None and checksum != _checksum(content):
        raise InputError(
            f"{name} is damaged, or was changed after the fit. Use the file as it was."
        )
    return equation


def _try_on_one_eye(equation: Equation) -> None:
    """Raises where names and shapes do not fit together. Format 1 has no checksum to tell."""
    model, intervals = equation.model, equation.intervals
    if equation.ranges.keys() != set(model.needs):
        raise ValueError("the ranges are not those of the model")
    marks = equation.fingerprints
    names = (*model.needs, *intervals.needs, "iol_power", *(marks.columns if marks else ()))
    eye = {"row": np.ones(1)} | {name: np.full(1, 10.0) for name in names}
    with np.errstate(all="ignore"):
        model.position(eye)
        if marks:
            marks.recognise(eye)
            intervals.bounds(model, eye)
