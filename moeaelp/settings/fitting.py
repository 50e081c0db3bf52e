"""What is fitted, and how."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from moeaelp.settings.checking import Names, Settings, parse_pairs, suggestion
from moeaelp.settings.names import CONSTANT_LIMITS, MOST_POPULATION, MOST_PREDICTORS


def one_of(known: Iterable[str]) -> AfterValidator:
    """Checks a name, or each of several, against `known`."""

    def check(value: str | tuple[str, ...]) -> str | tuple[str, ...]:
        for name in (value,) if isinstance(value, str) else value:
            if name not in known:
                hint = suggestion(name, known)
                raise ValueError(f"'{name}' is none of {', '.join(known)}.{hint}")
        return value

    return AfterValidator(check)


def _split_pairs(value: Any) -> Any:
    return parse_pairs(value.split(",") if isinstance(value, str) else value)


def checked_constants(constants: dict[str, float]) -> dict[str, float]:
    keys = {key.lower(): key for key in CONSTANT_LIMITS}
    checked = {}
    for given, value in constants.items():
        if given.lower() not in keys:
            raise ValueError(f"'{given}' is none of {', '.join(CONSTANT_LIMITS)}")
        key = keys[given.lower()]
        low, high = CONSTANT_LIMITS[key]
        if not low <= value <= high:
            raise ValueError(f"{key}={value:g} is impossible; it lies from {low:g} to {high:g}")
        checked[key] = value
    return checked


# "a=1,b=2" or {"a": 1, "b": 2}.
Numbers = Annotated[dict[str, float], BeforeValidator(_split_pairs)]
LensConstants = Annotated[Numbers, AfterValidator(checked_constants)]
# A path or, from Python, the thing itself. It is checked where it is read.
Source = Any


class SearchSettings(Settings):
    errors: Literal["absolute", "signed"] = Field(
        "absolute", description="Minimise the mean and SD of absolute or of signed errors."
    )
    preset: Literal["fast", "paper"] = Field(
        "fast", description="fast starts from the exact arc; paper is plain NSGA-II, 3000 × 5000."
    )
    population: int | None = Field(
        None, ge=4, le=MOST_POPULATION, description="NSGA-II's population, if not the preset's."
    )
    generations: int | None = Field(
        None, ge=1, description="NSGA-II's generations, if not the preset's."
    )


class MethodSettings(SearchSettings):
    constants: LensConstants = Field(
        {}, description="Lens constants to hold fixed, such as A=119.1,a1=0.243,a2=0.2."
    )
    enter: float = Field(0.05, gt=0, lt=1, description="Stepwise regression enters below this p.")
    remove: float = Field(0.10, gt=0, le=1, description="Stepwise regression removes above this p.")

    @model_validator(mode="after")
    def _steps_end(self) -> Self:
        if self.enter >= self.remove:
            raise ValueError("--enter must be below --remove, or the steps may never end")
        return self


class TargetSettings(Settings):
    target: str | None = Field(
        None,
        description="elp, back-calculated-elp, refraction or any column. "
        "By default elp where it was measured, else refraction.",
    )
    predictors: Annotated[Names, Field(min_length=1, max_length=MOST_PREDICTORS)] | None = Field(
        None, description="Columns to predict from, as a,b. By default the main paper's ten."
    )
    optics: Literal["thin", "thick", "raytrace"] = Field(
        "thin", description="What turns a fitted position into a refraction."
    )
    train_on: Literal["elp", "postop_acd"] | None = Field(
        None, description="Fit to this measured position, then an offset to the refractions."
    )
    implant: Source = Field(
        None, description="A CSV of the lens's radii and thicknesses, for thick or raytrace optics."
    )
    pupil: float = Field(3.0, gt=0, le=8, description="Pupil diameter in mm, for raytrace optics.")
