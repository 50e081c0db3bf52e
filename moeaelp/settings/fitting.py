"""What is fitted, and how."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from moeaelp.settings.checking import (
    Converted,
    Names,
    Settings,
    option,
    parse_pairs,
    split_names,
    suggestion,
)
from moeaelp.settings.names import (
    ALGORITHMS,
    CONSTANT_LIMITS,
    MOST_CANDIDATES,
    MOST_POPULATION,
    MOST_TERMS,
)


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
Numbers = Annotated[
    Converted[str | Mapping[str, float], dict[str, float]], BeforeValidator(_split_pairs)
]
LensConstants = Annotated[Numbers, AfterValidator(checked_constants)]
# A path or, from Python, the thing itself. It is checked where it is read.
Source = Any
Sources = Annotated[
    Converted[Source, tuple[Source, ...]],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]


def names_a_file(constants: str) -> bool:
    return "=" not in constants or constants.lower().endswith(".csv")


def _values_or_saved(value: Any) -> Any:
    """Anything but pairs is what `constants` made, and is checked where it is read."""
    if isinstance(value, str) and names_a_file(value):
        return Path(value)
    if isinstance(value, str | Mapping | list | tuple):
        return TypeAdapter(LensConstants).validate_python(value)
    return value


ValuesOrSaved = Annotated[dict[str, float] | Source, PlainValidator(_values_or_saved)]
_Predictors = Annotated[
    tuple[str, ...], BeforeValidator(split_names), Field(min_length=1, max_length=MOST_CANDIDATES)
]


class SearchSettings(Settings):
    errors: Literal["absolute", "signed"] = option(
        "absolute", "Minimise the mean and SD of absolute or of signed errors."
    )
    preset: Literal["fast", "paper"] = option(
        "fast", "fast starts from the exact arc; paper is plain NSGA-II, 3000 × 5000."
    )
    algorithm: Annotated[str, one_of(ALGORITHMS)] = option(
        "nsga2",
        f"What searches for the front: {', '.join(ALGORITHMS)}. All but the first are pymoo's own, "
        "and hundreds of times slower: lower --generations for them.",
    )
    population: int | None = option(
        None, "The search's population, if not the preset's.", ge=4, le=MOST_POPULATION
    )
    generations: int | None = option(
        None, "The search's generations, if not the preset's.", ge=1, le=1_000_000
    )


class MethodSettings(SearchSettings):
    constants: ValuesOrSaved = option(
        {}, "Lens constants to hold fixed, such as A=119.1; or a constants.csv, or its folder."
    )
    enter: float = option(0.05, "Stepwise regression enters below this p.", gt=0, lt=1)
    remove: float = option(0.10, "Stepwise regression removes above this p.", gt=0, le=1)
    max_terms: int = option(
        10, "The most predictors in an equation of select or pareto-sparse.", ge=1, le=MOST_TERMS
    )
    force_in: Names = option(
        (), "Predictors that select, pareto-sparse and the lasso must keep, as a,b."
    )

    @model_validator(mode="after")
    def _steps_end(self) -> Self:
        if self.enter >= self.remove:
            raise ValueError("--enter must be below --remove, or the steps may never end")
        if len(self.force_in) > self.max_terms:
            raise ValueError("--force-in names more predictors than --max-terms allows")
        return self


class TargetSettings(Settings):
    target: str | None = option(
        None,
        "elp, back-calculated-elp, refraction or any column. "
        "By default elp where it was measured, else refraction.",
    )
    predictors: Converted[str | Iterable[str] | None, _Predictors | None] = option(
        None,
        "Columns to predict from, as a,b, or all. By default the main paper's ten; in select, all.",
    )
    optics: Literal["fitted", "thin", "thick", "raytrace"] | None = option(
        None,
        "What turns a position into a refraction. By default fitted: a thin lens whose length, "
        "cornea and offset are learned too. thin is the papers', with nothing learned.",
    )
    train_on: Literal["elp", "postop_acd"] | None = option(
        None, "Fit to this measured position, then an offset to the refractions."
    )
    prior: Source = option(
        None, "Start from another cohort's equation.json. The eyes decide how far to trust it."
    )
    implant: Source = option(
        None, "A CSV of the lens's radii and thicknesses, for thick or raytrace optics."
    )
    pupil: float = option(3.0, "Pupil diameter in mm, for raytrace optics.", gt=0, le=8)
