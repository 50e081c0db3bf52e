"""How a cohort file is read, and which of its eyes are used."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator

from moeaelp.settings.checking import Converted, Settings, option, parse_pairs
from moeaelp.settings.output import WriteSettings

USUAL_INDEX = 1.3375


class ReadSettings(Settings):
    column: Annotated[
        Converted[str | Iterable[str] | Mapping[str, str], dict[str, str]],
        BeforeValidator(parse_pairs),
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


class CheckSettings(WriteSettings, ReadSettings):
    target: str | None = option(None, "Also check that the file has what this target needs.")
