"""How a cohort file is read, and which of its eyes are used."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, model_validator

from moeaelp.settings.checking import Converted, Settings, option, parse_pairs
from moeaelp.settings.fitting import Source, Sources
from moeaelp.settings.output import Out, WriteSettings
from moeaelp.settings.reading_files import saved_options

USUAL_INDEX = 1.3375
NO_LAST_DAY = 36_525  # ends a window that was left open, as in "28:"

Pairs = str | Iterable[str] | Mapping[str, str]


def _headers_by_name(value: Any) -> Any:
    """As `parse_pairs`, but a name may come again, with its header in another file."""
    if not isinstance(value, list | tuple):
        return parse_pairs(value)
    headers: dict[str, dict[str, None]] = {}
    for name, header in (pair for item in value for pair in parse_pairs(str(item)).items()):
        headers.setdefault(name, {})[header] = None
    return {name: tuple(own) if len(own) > 1 else next(iter(own)) for name, own in headers.items()}


def _window(value: Any) -> Any:
    text = ":".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    match = re.fullmatch(r"(\d*):(\d*)", text.replace(" ", "").replace("None", ""))
    first, last = (int(match[1] or 0), int(match[2] or NO_LAST_DAY)) if match else (1, 0)
    if first > last:
        raise ValueError("give the first and the last day after surgery, as in 21:180")
    return first, last


_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class ReadSettings(Settings):
    not_from_reading: ClassVar[tuple[str, ...]] = ()  # saved options that this command passes over

    reading: Source = option(None, "A file of these options, from check --save-reading.")
    join: Sources = option(
        (),
        "Another file about the same eyes, matched by record number and side. Repeatable. "
        "FILE#SHEET names a workbook's sheet.",
    )
    follow_up: Converted[
        str | tuple[int, int] | None, Annotated[tuple[int, int], BeforeValidator(_window)] | None
    ] = option(None, "Use each eye's latest refraction within these days after surgery.")
    min_acuity: Converted[str | float | None, Annotated[str, BeforeValidator(str)] | None] = option(
        None, "Keep the eyes with this corrected acuity or better, such as 20/40."
    )
    repeats: Literal["mean", "first", "last"] | None = option(
        None, "What to make of several measurements of one eye."
    )
    lens: Annotated[Converted[Pairs, dict[str, str]], BeforeValidator(parse_pairs)] = option(
        {}, "Lens names that are one model, as in SN6AT*=SN6AT. Repeatable."
    )
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _Lower] = option(
        None, "The order of day, month and year, where a column's dates do not show it."
    )
    acuity_scale: Annotated[Literal["decimal", "logmar"] | None, _Lower] = option(
        None, "What an acuity such as 0.5 is, where its header does not say."
    )
    column: Annotated[
        Converted[Pairs | Mapping[str, Iterable[str]], dict[str, str | tuple[str, ...]]],
        BeforeValidator(_headers_by_name),
    ] = option({}, "CANONICAL=HEADER: say what a header means. Repeatable.")
    sheet: Converted[str | int | None, Annotated[str, BeforeValidator(str)] | None] = option(
        None, "The workbook's sheet that holds the cohort, by name or number."
    )
    encoding: str | None = option(None, "A text file's encoding, such as cp1250.")
    keratometric_index: float = option(
        USUAL_INDEX, "The index with which the device turned radii into K.", ge=1.3, le=1.4
    )
    lane: float = option(
        6.0, "Length of the refraction lane in metres; corrected to 6.", ge=1, le=100
    )
    blank_cylinder: Literal["zero", "missing"] | None = option(
        None, "What a blank cylinder beside a sphere means, and a blank sphere beside a cylinder."
    )
    exclude_invalid: bool = option(
        False, "Leave out eyes with an impossible value, and do not stop."
    )
    keep_surprises: bool = option(
        False, "Keep eyes whose refraction is over 4 D from the formulas', and do not stop."
    )
    where: str | None = option(
        None, "Keep the eyes that meet a condition, such as 'va >= 0.5 and days > 28'."
    )
    one_eye: Literal["first", "random"] | None = option(None, "Keep one eye of each patient.")
    seed: int = option(0, "Seed of every random choice.", ge=0)

    @model_validator(mode="before")
    @classmethod
    def _with_saved_options(cls, options: Any) -> Any:
        """Options that are given win over saved ones. Those for columns and lenses add to them."""
        path = options.get("reading") if isinstance(options, dict) else None
        if path is None:
            return options
        if not isinstance(path, str | os.PathLike):
            raise ValueError("--reading takes the path of a file")
        saved = saved_options(Path(path), SAVED_OPTIONS)
        merged = {k: v for k, v in saved.items() if k not in cls.not_from_reading} | options
        for name, parse in (("column", _headers_by_name), ("lens", parse_pairs)):
            given, earlier = parse(options.get(name)), parse(saved.get(name))
            if isinstance(given, dict) and isinstance(earlier, dict):
                merged[name] = given | {k: v for k, v in earlier.items() if k not in given}
        return merged


SAVED_OPTIONS = tuple(name for name in ReadSettings.model_fields if name not in ("reading", "seed"))


class CheckSettings(WriteSettings, ReadSettings):
    save_reading: Out = option(
        None, "Write the reading options to this commented TOML file, for --reading.", exclude=True
    )
    target: str | None = option(None, "Also check that the file has what this target needs.")
