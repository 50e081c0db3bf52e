"""What a method fits: a rule from an eye's measurements to a position. Each is plain data."""

from collections.abc import Callable, Hashable
from typing import Annotated, Any, Final, Literal, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import Field, model_validator

from moeaelp.arrays import Bools, Eyes, Floats, Ints
from moeaelp.optics.formulas import FORMULAS
from moeaelp.targets import Saved

LENS: Final = "iol_model"
# What tells one lens model from another.
LensColumn: TypeAlias = Literal["iol_model", "a_constant"]


Result = TypeVar("Result")


class SharedEyes(dict[str, np.ndarray]):
    """Eyes that several methods use in turn, and that no one changes. They keep what is derived."""

    def __init__(self, eyes: Eyes) -> None:
        super().__init__(eyes)
        self.derived: dict[Hashable, Any] = {}


def shared(eyes: Eyes) -> SharedEyes:
    return eyes if isinstance(eyes, SharedEyes) else SharedEyes(eyes)


def remembered(eyes: Eyes, key: Hashable, derive: Callable[[], Result]) -> Result:
    """What `derive` returns. For shared eyes it is called only once for each `key`."""
    derived = eyes.derived if isinstance(eyes, SharedEyes) else {}
    if key not in derived:
        derived[key] = derive()
    return derived[key]


def count(eyes: Eyes) -> int:
    return len(next(iter(eyes.values())))


def columns(eyes: Eyes, names: tuple[str, ...]) -> Floats:
    """The named columns side by side, as (eyes, names)."""
    return np.array([eyes[name] for name in names], dtype=float).reshape(-1, count(eyes)).T


def lens_groups(eyes: Eyes) -> tuple[list[str], Ints]:
    """The lens models in order, and each eye's place among them. With none known, all are 0."""
    if LENS not in eyes:
        return [], np.zeros(count(eyes), dtype=np.int64)
    lenses, group = remembered(eyes, LENS, lambda: np.unique(eyes[LENS], return_inverse=True))
    return lenses.tolist(), group


def informed_lenses(group: Ints, slope: Floats) -> Bools:
    """For each lens model, whether its eyes say enough about where it sits to fit an intercept.

    `slope` is the outcome's change for 1 mm. The squared slopes must add up to 1 (D/mm)², which
    fixes the position to about 0.4 mm; powers near 0 do not. The best known lens always counts.
    """
    information = np.bincount(group, slope**2)
    return information >= min(1.0, information.max())


class PerLens(Saved):
    """A number for each lens model, and one for any other."""

    pooled: float = 0.0
    lenses: dict[str, float] = Field(default_factory=dict)

    def at(self, eyes: Eyes) -> Floats:
        if not self.lenses or LENS not in eyes:
            return np.full(count(eyes), self.pooled)
        lenses, group = lens_groups(eyes)
        return np.array([self.lenses.get(lens, self.pooled) for lens in lenses])[group]

    def plus(self, other: "PerLens", times: float = 1.0) -> "PerLens":
        return PerLens(
            pooled=self.pooled + times * other.pooled,
            lenses={
                lens: self.lenses.get(lens, self.pooled)
                + times * other.lenses.get(lens, other.pooled)
                for lens in self.lenses | other.lenses
            },
        )


class Linear(Saved):
    kind: Literal["linear"] = "linear"
    intercept: PerLens = PerLens()
    coefficients: dict[str, float] = Field(default_factory=dict)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(name for name, value in self.coefficients.items() if value)

    def position(self, eyes: Eyes) -> Floats:
        position = self.intercept.at(eyes)
        for name in self.needs:
            position += self.coefficients[name] * eyes[name]
        return position


class FormulaRule(Saved):
    kind: Literal["formula"] = "formula"
    formula: str
    constants: dict[str, PerLens]
    # The main constant comes from each eye's `a_constant`, and is not among `constants`.
    reads_a_constant: bool = False

    @property
    def needs(self) -> tuple[str, ...]:
        needs = FORMULAS[self.formula].needs
        return (*needs, "a_constant") if self.reads_a_constant else needs

    def constants_of(self, eyes: Eyes) -> dict[str, Floats]:
        constants = {name: value.at(eyes) for name, value in self.constants.items()}
        formula = FORMULAS[self.formula]
        if self.reads_a_constant and formula.from_a:
            constants[formula.main] = formula.from_a(eyes["a_constant"], constants)
        return constants

    def position(self, eyes: Eyes) -> Floats:
        return FORMULAS[self.formula].position(eyes, self.constants_of(eyes))


class Features(Saved):
    """A learner's inputs, z-scored: the predictors, then a constant for each lens if several."""

    names: tuple[str, ...]
    lens_constant: PerLens | None = None
    centre: tuple[float, ...]
    scale: tuple[float, ...]

    def of(self, eyes: Eyes) -> Floats:
        raw = columns(eyes, self.names)
        if self.lens_constant:
            raw = np.column_stack([raw, self.lens_constant.at(eyes)])
        return (raw - self.centre) / self.scale


class Learned(Saved):
    """A rule that maps z-scored features to a z-scored position."""

    features: Features
    centre: float
    scale: float

    @property
    def needs(self) -> tuple[str, ...]:
        return self.features.names


class Network(Learned):
    """Dense layers with ReLU between them."""

    kind: Literal["network"] = "network"
    weights: list[list[list[float]]]
    biases: list[list[float]]

    def position(self, eyes: Eyes) -> Floats:
        signal = self.features.of(eyes)
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            signal = (np.maximum(signal, 0) if layer else signal) @ np.array(weights) + biases
        return self.centre + self.scale * signal[:, 0]


class Trees(Learned):
    """A sum of complete binary trees, each stored level by level: node i has 2i + 1 and 2i + 2."""

    kind: Literal["trees"] = "trees"
    depth: int = Field(ge=1, le=12)
    feature: list[list[int]]
    threshold: list[list[float]]
    leaf: list[list[float]]

    def position(self, eyes: Eyes) -> Floats:
        values = self.features.of(eyes).astype(np.float32)  # as the thresholds were chosen on
        every = np.arange(len(values))
        total = np.zeros(len(values))
        trees = zip(*map(np.array, (self.feature, self.threshold, self.leaf)), strict=True)
        for feature, threshold, leaf in trees:
            node = np.zeros_like(every)
            for _ in range(self.depth):
                node = 2 * node + 1 + (values[every, feature[node]] > threshold[node])
            total += leaf[node - len(feature)]
        return self.centre + self.scale * total

    @model_validator(mode="after")
    def _complete(self) -> Self:
        leaves = 2**self.depth
        sizes = ((self.feature, leaves - 1), (self.threshold, leaves - 1), (self.leaf, leaves))
        if any(len(tree) != size for trees, size in sizes for tree in trees):
            raise ValueError("a tree is incomplete")
        return self


Rule = Annotated[Linear | FormulaRule | Network | Trees, Field(discriminator="kind")]
