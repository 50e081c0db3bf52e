"""The options of each command."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    PositiveFloat,
    field_validator,
    model_validator,
)

from moeaelp.settings.checking import Converted, Names, option, parse_pairs, split_names
from moeaelp.settings.cohort_reading import ReadSettings
from moeaelp.settings.fitting import (
    LensConstants,
    MethodSettings,
    Numbers,
    Source,
    Sources,
    TargetSettings,
    ValuesOrSaved,
    one_of,
)
from moeaelp.settings.judging import VerdictSettings
from moeaelp.settings.names import FORMULA_NAMES, METHODS, RECOMMENDED
from moeaelp.settings.output import Out, PoolSettings, RunSettings, TaskSettings, WriteSettings

_FORMULAS = ", ".join(FORMULA_NAMES)
_METHODS = ", ".join(METHODS)


class SuppliedSettings(ReadSettings):
    predictions: Names = option(
        (), "Columns that hold other formulas' predictions, such as Kane,Barrett."
    )
    prediction_errors: Names = option(
        (), "Columns that hold other formulas' errors, observed minus predicted."
    )


class ScoreSettings(VerdictSettings, SuppliedSettings):
    by: Names = option((), "Also score each group of these columns.")
    limits: Annotated[
        Converted[str | Iterable[float], tuple[PositiveFloat, ...]], BeforeValidator(split_names)
    ] = option((), "Report the share of errors within these, such as 0.25,0.5.")
    resamples: int = option(2000, "Bootstrap resamples.", ge=100, le=100_000)


class CompareSettings(PoolSettings, MethodSettings, ScoreSettings, TargetSettings):
    methods: Annotated[Names, one_of(METHODS)] = option((), f"Any of {_METHODS}.")
    splits: int = option(30, "Number of random splits.", ge=1, le=100_000)
    train: PositiveFloat | None = option(
        None, "Training eyes in a split: a count, or a fraction. By default 55/96."
    )
    external: Source = option(None, "Train on the whole cohort and test on this file.")
    hold_out: str | None = option(
        None, "Leave out each group of this column (surgeon, centre, year) in turn."
    )

    @field_validator("train")
    @classmethod
    def _whole_or_fraction(cls, train: float | None) -> float | None:
        if train is not None and train > 1 and not train.is_integer():
            raise ValueError(f"{train:g} is neither a count of eyes nor a fraction below 1")
        return train

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        ways = [self.external is not None, self.hold_out is not None]
        if sum(ways) + bool({"splits", "train"} & self.model_fields_set) > 1:
            raise ValueError("Give only one of --external, --hold-out, and --splits with --train")
        return self


class SelectSettings(CompareSettings):
    methods: Annotated[Names, one_of(METHODS)] = option(
        (), f"Rivals besides pareto-sparse and the lasso: any of {_METHODS}."
    )
    squares: bool = option(False, "Also offer the square of each candidate.")
    products: bool = option(False, "Also offer the product of each two candidates.")


class DemoSettings(CompareSettings):
    eyes: int = option(96, "Number of simulated eyes.", ge=1, le=1_000_000)


class FitSettings(TaskSettings, VerdictSettings, MethodSettings, ReadSettings, TargetSettings):
    method: Annotated[str, one_of(METHODS)] = option(
        RECOMMENDED, f"The equation to keep: one of {_METHODS}."
    )
    coverage: float = option(
        0.9, "The share of eyes that a prediction interval holds.", ge=0.5, le=0.99
    )


class ApplySettings(ReadSettings):
    constants: ValuesOrSaved = option(
        {}, "Lens constants, such as A=119; or a constants.csv, or its folder."
    )
    iol_model: str | None = option(
        None, "Treat every eye as having this lens; 'pooled' is an equation's average."
    )
    surgeon: str | None = option(
        None, "Treat every eye as this surgeon's, where constants were saved by surgeon."
    )


class PredictSettings(WriteSettings, ApplySettings):
    # These chose the eyes of a study, and would deny a power to eyes not yet operated on.
    not_from_reading = ("follow_up", "min_acuity", "where", "one_eye")

    equation: Source = option(None, "An equation.json that fit wrote, or its folder.")
    formula: Annotated[Names, one_of(FORMULA_NAMES)] = option(
        (), f"Any of {_FORMULAS}. Beside an equation or another formula, each adds its power."
    )
    out: Out = option(None, "The CSV or Excel file to write.", exclude=True)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.equation is None and not self.formula:
            raise ValueError("Give --equation FILE or --formula NAME, or both")
        if not self.formula and "constants" in self.model_fields_set:
            raise ValueError("--constants goes with --formula; an equation holds its own")
        return self


class RivalSettings(SuppliedSettings, ApplySettings):
    """What is scored on a cohort without being fitted to it."""

    equation: Sources = option((), "An equation.json that fit wrote, or its folder. Repeatable.")
    target: str | None = option(
        None,
        "What was predicted. By default the equation's target, else refraction, or "
        "elp for columns of positions.",
    )
    formula: Annotated[Names, one_of(FORMULA_NAMES)] = option((), f"Any of {_FORMULAS}.")
    zero: Source = option(
        None, "Zero each mean error first: on this file, or on the 'cohort' itself."
    )
    zero_by: Literal["constant", "subtraction"] = option(
        "constant", "Zero by moving each lens's constant, or by subtracting the mean."
    )
    allow_training_eyes: bool = option(
        False, "Score an equation on the eyes it was fitted to, which flatters it."
    )


class EvaluateSettings(RunSettings, ScoreSettings, RivalSettings):
    pass


class ConstantsSettings(RunSettings, SuppliedSettings):
    formula: Annotated[Names, one_of(FORMULA_NAMES)] = option((), f"Any of {_FORMULAS}.")
    current: ValuesOrSaved = option(
        {},
        "The constants in use now, such as A=119; or a constants.csv. By default the file's A "
        "constants, or the published ones.",
    )
    criterion: Literal["mean", "rmse", "sd", "ols", "wls"] = option(
        "mean",
        "mean: zero mean error. rmse: least RMSE. sd: least SD, then zero mean. "
        "ols, wls: regress Haigis's three.",
    )
    constants: LensConstants = option({}, "Constants to hold fixed, such as a1=0.4.")
    by_surgeon: bool = option(False, "One set of constants for each surgeon and lens.")
    biometer: Literal["iolmaster700", "aladdin"] = option(
        "iolmaster700", "Whose repeatability gives the weights of wls."
    )
    precision: Numbers = option(
        {}, "Your own SDs for wls, such as al=0.02,acd=0.04,k=0.11,refraction=0.2."
    )


class SimulateSettings(WriteSettings):
    eyes: int = option(96, "Number of eyes.", ge=1, le=1_000_000)
    seed: int = option(0, "Seed of every random choice.", ge=0)
    lenses: int = option(1, "Number of lens models.", ge=1, le=5)
    both_eyes: float = option(
        0.0, "The share of eyes whose fellow eye is in the cohort too.", ge=0, le=1
    )
    exports: Out = option(
        None,
        "Write the eyes to this folder as a clinic's three exports, with a list of next week's.",
        exclude=True,
    )


class BatchSettings(PoolSettings):
    dry_run: bool = option(False, "List the work, and do none.")


def _new_names(value: Any) -> Any:
    # A comma that no further METHOD= follows is part of a name.
    return parse_pairs(re.split(r",(?=[^,=]*=)", value) if isinstance(value, str) else value)


class ReportSettings(RunSettings):
    out: Out = option(
        None,
        "Write a report for sharing, with nothing on single eyes, in this folder.",
        exclude=True,
    )
    methods: Names = option((), "Show only these methods.")
    labels: Annotated[
        Converted[str | Iterable[str] | Mapping[str, str], dict[str, str]],
        BeforeValidator(_new_names),
    ] = option({}, "METHOD=Name: what to call a method. Repeatable.")
    manuscript: bool = option(
        False, "Also write manuscript.docx, with Methods, Results, tables and figures."
    )

    def protect_inputs(self, *arguments: object) -> None:
        """`report` does this itself, as it may draw in the folder that it reads."""
