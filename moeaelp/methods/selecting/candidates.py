"""What the methods that select predictors share: the candidates as arrays, and inner folds."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.methods.design import Design, centred
from moeaelp.methods.fitted import FittedMethod
from moeaelp.methods.rules import Linear, columns, count
from moeaelp.settings.names import INNER_FOLDS

# A column of which less than this share of the squares is left holds only rounding error.
NOTHING_LEFT = 1e-12


@dataclass(frozen=True)
class Candidates:
    """The free candidates and then the outcome, less what lenses and forced predictors explain.

    For a refraction, each eye is weighted by how far a millimetre moves it. `basis` is an
    orthonormal basis of the intercept and the forced predictors.
    """

    names: tuple[str, ...]
    table: Floats
    basis: Floats

    @classmethod
    def of(cls, eyes: Eyes, forced: Design, predictors: tuple[str, ...]) -> "Candidates":
        names = tuple(name for name in predictors if name not in forced.predictors)
        linear = forced.linearised()
        slope = linear.matrix[:, :1]
        values = slope * centred(columns(eyes, (*forced.kept, *names)))
        before = np.vecdot(values.T, values.T)[len(forced.kept) :]
        table = np.column_stack([values, linear.observed])
        table = forced.by_lens.remove(table, np.ones(len(table)))
        fixed, table = np.hsplit(table, [len(forced.kept)])
        basis = np.linalg.qr(np.hstack([slope, fixed]))[0]
        table = table - basis @ (basis.T @ table)
        table[:, :-1] *= np.vecdot(table.T, table.T)[:-1] > NOTHING_LEFT * before
        return cls(names, table, basis)


class SelectingMethod(FittedMethod):
    """`learn` gets the design of the forced predictors alone."""

    @property
    def design_predictors(self) -> tuple[str, ...]:
        return self.settings.force_in

    def with_zeros(self, rule: Linear) -> Linear:
        """The rule with 0 for each candidate left out, so that tables over splits count it."""
        coefficients = dict.fromkeys(self.predictors, 0.0) | rule.coefficients
        return rule.model_copy(update={"coefficients": coefficients})


def patient_numbers(eyes: Eyes) -> Ints:
    """From 0. Where patients are not known, each eye is one."""
    return np.unique(eyes.get("patient", np.arange(count(eyes))), return_inverse=True)[1]


def inner_folds(patient: Ints, rng: np.random.Generator) -> list[Ints]:
    """The rows of each fold. A patient's eyes stay together."""
    fold = (rng.permutation(patient.max() + 1) % INNER_FOLDS)[patient]
    return [np.flatnonzero(fold == number) for number in range(fold.max() + 1)]
