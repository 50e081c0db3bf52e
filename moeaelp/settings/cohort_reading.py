"""How a cohort file is read, and which of its eyes are used."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from moeaelp.settings.checking import Settings, parse_pairs

USUAL_INDEX = 1.3375


class ReadSettings(Settings):
    column: Annotated[dict[str, str], BeforeValidator(parse_pairs)] = Field(
        {}, description="CANONICAL=HEADER: say what a header means. Repeatable."
    )
    sheet: Annotated[str, BeforeValidator(str)] | None = Field(
        None, description="The workbook's sheet that holds the cohort, by name or number."
    )
    encoding: str | None = Field(None, description="A text file's encoding, such as cp1250.")
    keratometric_index: float = Field(
        USUAL_INDEX,
        ge=1.3,
        le=1.4,
        description="The index with which the device turned radii into K.",
    )
    lane: float = Field(
        6.0, ge=1, le=100, description="Length of the refraction lane in metres; corrected to 6."
    )
    exclude_invalid: bool = Field(
        False, description="Leave out eyes with an impossible value, and do not stop."
    )
    where: str | None = Field(
        None, description="Keep the eyes that meet a condition, such as 'va >= 0.5 and days > 28'."
    )
    one_eye: Literal["first", "random"] | None = Field(
        None, description="Keep one eye of each patient."
    )
    seed: int = Field(0, ge=0, description="Seed of every random choice.")


class CheckSettings(ReadSettings):
    target: str | None = Field(
        None, description="Also check that the file has what this target needs."
    )
    overwrite: bool = Field(False, description="Replace the output file if it exists.")
