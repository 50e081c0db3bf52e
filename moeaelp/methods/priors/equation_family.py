"""All the equations for refraction that some predictors and an optics allow, as one vector each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.rules import columns
from moeaelp.optics.corrected import Correction
from moeaelp.optics.thin import THIN_FACTOR
from moeaelp.targets import OpticsChoice

_USUAL_AL, _USUAL_LT = 23.5, 4.6  # mm
_SHORT, _LONG, _VERY_LONG = 22.0, 25.0, 28.0  # mm
_STEP = 1e-4  # mm


@dataclass(frozen=True)
class EquationFamily:
    """A member is a vector: the terms of the optics, then the position's slope in each predictor.

    With all the optics' terms at 0, the optics is the plain one. An `optics` that has nothing left
    to learn has no terms. `measured` names what the optics may read besides `al` and `r_front`.
    """

    optics: OpticsChoice
    predictors: tuple[str, ...]
    measured: tuple[str, ...]

    @cached_property
    def terms(self) -> tuple[str, ...]:
        if not self.optics.awaits_learning:
            return ()
        terms = ["offset", "length", "al", "short", "long", "very long"]
        if "lt" in self.measured:
            terms.append("lt")
        if self.optics.name == "fitted":
            terms += ["front", "back"] if "r_back" in self.measured else ["front"]
        return tuple(terms)

    @property
    def size(self) -> int:
        return len(self.terms) + len(self.predictors)

    def optics_of(self, member: Floats, eyes: Eyes) -> OpticsChoice:
        if not self.terms:
            return self.optics
        value = dict(zip(self.terms, member.tolist(), strict=False))
        per_lt, back, short = value.get("lt", 0.0), value.get("back", 0.0), value["short"]
        front = None
        if "front" in value:
            front = THIN_FACTOR + value["front"] - (back / _radius_ratio(eyes) if back else 0.0)
        correction = Correction(
            length=value["length"] - value["al"] * _USUAL_AL - per_lt * _USUAL_LT + short * _SHORT,
            per_al=1 + value["al"] - short,
            bends=((_SHORT, short), (_LONG, value["long"]), (_VERY_LONG, value["very long"])),
            per_lt=per_lt,
            front=front,
            back=back,
            offset=value["offset"],
        )
        return self.optics.model_copy(update={"correction": correction})

    def centred(self, eyes: Eyes) -> Floats:
        values = columns(eyes, self.predictors)
        return values - values.mean(axis=0)

    def tangent(self, eyes: Eyes, member: Floats, level: Floats) -> tuple[Floats, Floats, Floats]:
        """The refraction, its slope in the position, and its derivatives in the member's numbers.

        `level` is each eye's position, less what its centred predictors add.
        """
        predictors, power = self.centred(eyes), eyes["iol_power"]
        position = level + predictors @ member[len(self.terms) :]
        choice = self.optics_of(member, eyes)
        correction, plain = choice.correction or Correction(), choice.build_plain()
        seen = correction.apply(eyes)
        refraction = plain.refraction(seen, position, power)
        slope = (plain.refraction(seen, position + _STEP, power) - refraction) / _STEP

        def change_with(name: str) -> Floats:
            moved = {**seen, name: seen[name] + _STEP}
            return (plain.refraction(moved, position, power) - refraction) / _STEP

        derivatives = {}
        if self.terms:
            al, per_mm = eyes["al"], change_with("al")
            derivatives = {
                "offset": np.ones(len(al)),
                "length": per_mm,
                "al": per_mm * (al - _USUAL_AL),
                "short": per_mm * np.maximum(_SHORT - al, 0),
                "long": per_mm * np.maximum(al - _LONG, 0),
                "very long": per_mm * np.maximum(al - _VERY_LONG, 0),
            }
            if "lt" in self.terms:
                derivatives["lt"] = per_mm * (eyes["lt"] - _USUAL_LT)
        if "front" in self.terms:
            per_dioptre = -change_with("r_front") * seen["r_front"] ** 2 / THIN_FACTOR
            derivatives["front"] = per_dioptre / eyes["r_front"]
            if "back" in self.terms:
                unusual = 1 / eyes["r_back"] - 1 / (_radius_ratio(eyes) * eyes["r_front"])
                derivatives["back"] = per_dioptre * unusual
        matrix = np.column_stack([*derivatives.values(), slope[:, None] * predictors])
        return refraction + correction.offset, slope, matrix


def _radius_ratio(eyes: Eyes) -> float:
    """Devices disagree on the back radius, so only an eye's departure from its cohort's counts."""
    return float(np.mean(eyes["r_back"] / eyes["r_front"]))
