"""What every optics offers: the three ways between position, power and refraction."""

from abc import ABC, abstractmethod

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.optics.vergence import evaluate_ratio, solve_ratio

TYPICAL_POSITION = 5.0  # mm
_TOLERANCE = 1e-9  # D
_MOST_STEPS = 30


class Optics(ABC):
    """Turns a lens position (mm behind the epithelium) into a refraction or a power (D).

    Every argument has one value for each eye. An eye with no solution gives NaN.
    """

    name: str

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that the optics reads."""
        return ("al", "r_front")

    @abstractmethod
    def describe(self) -> str:
        """The assumptions without which a position means nothing."""

    @abstractmethod
    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        """The spectacle refraction with an implant of `power` at `position`."""

    def slope(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        """The change in refraction, in D, for each mm that the lens moves back."""
        step = 1e-3
        deeper = self.refraction(eyes, position + step, power)
        return (deeper - self.refraction(eyes, position - step, power)) / (2 * step)

    @abstractmethod
    def power(self, eyes: Eyes, position: Floats, refraction: Floats) -> Floats:
        """The implant's power that leaves the eye with `refraction`."""


class EyeModel(Optics):
    """An optics that follows light through an eye, so that a position can be solved for."""

    @abstractmethod
    def ratio(self, eyes: Eyes, power: Floats, position: Floats) -> Floats:
        """Six numbers an eye (see `refraction_ratio`), exact at `position` at least."""

    def refraction(self, eyes: Eyes, position: Floats, power: Floats) -> Floats:
        return evaluate_ratio(self.ratio(eyes, power, position), position)

    def position(self, eyes: Eyes, power: Floats, refraction: Floats) -> Floats:
        """The back-calculated position: where the lens must sit to explain `refraction`."""
        typical = position = np.full(len(power), TYPICAL_POSITION)
        for _ in range(_MOST_STEPS):
            position = solve_ratio(self.ratio(eyes, power, position), refraction, typical)
            miss = np.abs(self.refraction(eyes, position, power) - refraction)
            if not (miss > _TOLERANCE).any():
                break
        return np.where(miss <= 1000 * _TOLERANCE, position, np.nan)

    def solve_power(
        self, eyes: Eyes, position: Floats, refraction: Floats, start: Floats
    ) -> Floats:
        """`power` by the secant method, for a lens whose shape changes with its power."""
        power, slope = start, np.full(len(start), -0.7)  # D of refraction for each D of power
        miss = self.refraction(eyes, position, power) - refraction
        for _ in range(_MOST_STEPS):
            moving = np.abs(miss) > _TOLERANCE
            if not moving.any():
                break
            step = np.where(moving, -miss / slope, 0.0)
            power, before = power + step, miss
            miss = self.refraction(eyes, position, power) - refraction
            np.divide(miss - before, step, out=slope, where=moving & (miss != before))
        return np.where(np.abs(miss) <= 1000 * _TOLERANCE, power, np.nan)
