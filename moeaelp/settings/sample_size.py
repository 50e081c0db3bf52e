"""The options of plan."""

from typing import Literal

from pydantic import PositiveFloat

from moeaelp.settings.checking import Names, Settings, option
from moeaelp.settings.commands import RivalSettings
from moeaelp.settings.names import MOST_PREDICTORS
from moeaelp.settings.output import RunSettings

# By unit: the SD of a formula's errors, and a difference worth finding.
USUAL_SD = {"D": 0.4, "mm": 0.15}
USUAL_DIFFERENCE = {"D": 0.03, "mm": 0.02}
USUAL_PREDICTORS = 5
# What a pilot tells, and must otherwise be assumed.
ASSUMED = ("sd", "correlation", "kurtosis", "both_eyes", "unit")


class AimSettings(Settings):
    difference: PositiveFloat | None = option(
        None,
        "The difference between two formulas that the study must detect. By default the pilot's, "
        "or else 0.03 D or 0.02 mm.",
    )
    metric: Literal["mae", "sd"] = option("mae", "What the difference is in.")
    power: float = option(0.8, "The chance of detecting it.", ge=0.5, le=0.999)
    alpha: float = option(0.05, "The level of the two-sided test.", ge=0.0001, le=0.2)
    methods: Names = option(
        (), "The pilot's two methods to compare. By default its lead and its best rival."
    )
    sd: PositiveFloat | None = option(
        None, "With no pilot: the SD of the worse formula's errors. By default 0.4 D or 0.15 mm."
    )
    correlation: float = option(
        0.85, "With no pilot: the correlation of the two formulas' errors.", ge=0, le=0.999
    )
    kurtosis: float = option(
        3.0, "With no pilot, for an SD: 3 for normal errors, and more for long tails.", ge=2, le=50
    )
    both_eyes: float = option(
        0.0, "With no pilot: the share of eyes whose fellow eye is in the study too.", ge=0, le=1
    )
    fellow_correlation: float = option(
        0.6, "The correlation of errors between a patient's eyes.", ge=0, le=1
    )
    unit: Literal["D", "mm"] = option("D", "With no pilot: D for a refraction, mm for a position.")
    predictors: int | None = option(
        None,
        "Plan the fit of an equation with this many predictors. Count each lens after the first.",
        ge=1,
        le=MOST_PREDICTORS,
    )
    within: float = option(
        0.05,
        "The share by which that equation's RMSE may exceed its limit with endless eyes.",
        ge=0.0001,
        lt=1,
    )


class PlanSettings(RunSettings, RivalSettings, AimSettings):
    """AimSettings is the last base so that its options come first in the help."""
