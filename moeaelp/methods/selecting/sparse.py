"""pareto-sparse: from the front of error against size, the smallest equation that does as well."""

from dataclasses import dataclass

import numpy as np

from moeaelp.arrays import Eyes, Floats, Ints
from moeaelp.methods.design import Design
from moeaelp.methods.method import Columns, Fit
from moeaelp.methods.model import Model
from moeaelp.methods.rules import Linear
from moeaelp.methods.selecting.candidates import (
    NOTHING_LEFT,
    Candidates,
    SelectingMethod,
    inner_folds,
    patient_numbers,
)
from moeaelp.search.best_subsets.archive import best_subsets
from moeaelp.targets import Target

# An inner fold only judges sizes, for which a short search is enough.
_INNER_EFFORT = {"generations": 30, "most_tried": 20_000}


def size_name(size: int) -> str:
    return f"size {size}"


@dataclass(frozen=True)
class SparsePareto(SelectingMethod):
    """With `every_size`, the fit also has a model for each size, under `size_name`."""

    every_size: bool = False

    def learn(self, eyes: Eyes, target: Target, design: Design, rng: np.random.Generator) -> Fit:
        candidates, forced = Candidates.of(eyes, design, self.predictors), design.predictors
        most = min(self.settings.max_terms - len(forced), len(candidates.names))
        products = candidates.table.T @ candidates.table
        subsets = best_subsets(products, most, rng)
        patient = patient_numbers(eyes)
        errors = inner_errors(candidates, products, len(subsets) - 1, patient, rng)
        picked = smallest_as_good(np.abs(errors), patient)

        def rule(added: int) -> Linear:
            # Where the candidates run out, a size has the largest subset that there is.
            subset = subsets[min(added, len(subsets) - 1)]
            own = Design.of(eyes, target, (*forced, *(candidates.names[i] for i in subset.columns)))
            return own.rule(own.least_squares)

        models = {self.family: Model(target=target, rule=self.with_zeros(rule(picked)))}
        if not self.every_size:
            return Fit(models)
        for added in range(most + 1):
            models[size_name(len(forced) + added)] = Model(target=target, rule=rule(added))
        members: Columns = {"size": [], "predictor": [], "certified": []}
        for subset in subsets:
            for name in (*forced, *(candidates.names[i] for i in subset.columns)):
                members["size"].append(len(forced) + len(subset.columns))
                members["predictor"].append(name)
                members["certified"].append(subset.certified)
        return Fit(models, tables={"split_subsets": members})


def inner_errors(
    candidates: Candidates, products: Floats, largest: int, patient: Ints, rng: np.random.Generator
) -> Floats:
    """Each eye's error at each size, (sizes, eyes), with the search repeated without its fold."""
    errors = np.empty((largest + 1, len(patient)))
    for fold in inner_folds(patient, rng):
        held, basis = candidates.table[fold], candidates.basis[fold]
        # Take the fold out of the products, and refit the intercept and forced predictors.
        overlap = basis.T @ held
        refit = np.linalg.pinv(np.eye(basis.shape[1]) - basis.T @ basis, 1e-10) @ overlap
        rest = products - held.T @ held - overlap.T @ refit
        held = held + basis @ refit
        rest[np.diag_indices_from(rest)] *= np.diag(rest) > NOTHING_LEFT * np.diag(products)
        for subset in best_subsets(rest, largest, rng, **_INNER_EFFORT):
            used = list(subset.columns)
            slopes = np.linalg.solve(rest[np.ix_(used, used)], rest[used, -1])
            errors[len(used) :, fold] = held[:, -1] - held[:, used] @ slopes
    return errors


def smallest_as_good(absolute: Floats, patient: Ints) -> int:
    """The first row whose mean is within one standard error, over patients, of the least."""
    excess = absolute - absolute[np.argmin(absolute.sum(axis=1))]
    totals = np.array([np.bincount(patient, row) for row in excess])
    error = totals.std(axis=1) / np.sqrt(totals.shape[1])
    return int(np.argmax(totals.mean(axis=1) <= error + 1e-9 * absolute[0].mean()))
