"""A fixed formula: a rule for the lens position, with an optics of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from moeaelp.arrays import Bools, Eyes, Floats
from moeaelp.optics.interface import Optics

# One value for all eyes, or one for each.
Constants: TypeAlias = Mapping[str, float | Floats]

TYPICAL_A = 118.9


@dataclass(frozen=True)
class Formula:
    """Besides its own constants, every formula takes `R`, dioptres added to its refraction."""

    name: str
    optics: Optics
    position: Callable[[Eyes, Constants], Floats]
    # The constant that moves every eye's lens alike, and is personalised.
    main: str
    # Its value for an A constant, given the others. None where no conversion is published.
    from_a: Callable[[Any, Constants], Any] | None
    others: Mapping[str, float] = field(default_factory=dict)  # with their defaults
    needs: tuple[str, ...] = ("al", "r_front")
    optional: tuple[str, ...] = ()  # read where present
    # A warning, and the eyes to which it applies.
    caution: tuple[str, Callable[[Eyes], Bools]] | None = None
    has_position: bool = True
    mm_per_unit: float = 1.0  # how far the lens moves for one unit of `main`
    # How `others` vary between lenses. With it they are always optimised too, shrunk to defaults.
    others_covariance: Floats | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        """The constants that it can be given."""
        own = (self.main, *self.others, "R")
        return (*own, "A") if self.from_a else own

    def starting_constants(self, given: Mapping[str, float]) -> dict[str, float]:
        """Every constant of this formula: as given, or a value from which to optimise."""
        others = {name: given.get(name, default) for name, default in self.others.items()}
        start = self.from_a(given.get("A", TYPICAL_A), others) if self.from_a else 0.0
        offset = {"R": given["R"]} if "R" in given else {}
        return {self.main: given.get(self.main, start), **others, **offset}

    def refraction(self, eyes: Eyes, constants: Constants, power: Floats) -> Floats:
        position = self.position(eyes, constants)
        return self.optics.refraction(eyes, position, power) + constants.get("R", 0.0)

    def power(self, eyes: Eyes, constants: Constants, refraction: Floats) -> Floats:
        position = self.position(eyes, constants)
        return self.optics.power(eyes, position, refraction - constants.get("R", 0.0))
