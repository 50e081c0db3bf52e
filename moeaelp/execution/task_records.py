"""What a task records besides predictions: coefficients, fronts and their certificates."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.method import Columns, Fit
from moeaelp.methods.model import Model
from moeaelp.methods.rules import Linear, PerLens, remembered
from moeaelp.search.indicators import spread_along
from moeaelp.targets import Target

if TYPE_CHECKING:
    from moeaelp.methods.design import Design
    from moeaelp.search.front import Front

_FRONT_POINTS = 100  # enough to draw, and few enough for a thousand splits
_ARC_POINTS = 30


def of_split(fit: Fit, target: Target, errors: str, train: Eyes, test: Eyes) -> dict[str, Columns]:
    tables = _of_models(fit, target, errors, {"": train, "test_": test})
    if fit.search:
        design, front = fit.search
        shown = spread_along(front.f1, front.f2, _FRONT_POINTS)
        on_test = design.objectives_on(
            test, target.for_training(), front.coefficients[shown], errors
        )
        tables["fronts"] = _columns(
            f1=front.f1[shown],
            f2=front.f2[shown],
            certified=front.certified[shown],
            test_f1=on_test[:, 0],
            test_f2=on_test[:, 1],
        )
        tables |= _of_search(front)
    return tables


def of_whole_cohort(fit: Fit, target: Target, errors: str, eyes: Eyes) -> dict[str, Columns]:
    tables = _of_models(fit, target, errors, {"": eyes})
    if fit.search:
        design, front = fit.search
        tables |= {"front": front_table(design, front)} | _of_search(front)
    return tables


def model_terms(model: Model) -> dict[str, float]:
    """A model's readable numbers by name: intercepts and slopes, or lens constants."""
    if isinstance(model.rule, Linear):
        intercept = model.rule.intercept.plus(model.offset)
        return _by_lens("intercept", intercept) | {
            f"coef_{name}": value for name, value in model.rule.coefficients.items()
        }
    constants = model.lens_constants().items()
    return {k: v for name, value in constants for k, v in _by_lens(name, value).items()}


def _by_lens(name: str, value: PerLens) -> dict[str, float]:
    several = len(value.lenses) > 1
    return {name: value.pooled} | {f"{name}_{k}": v for k, v in value.lenses.items() if several}


def _of_models(fit: Fit, target: Target, errors: str, sets: dict[str, Eyes]) -> dict[str, Columns]:
    training, train = target.for_training(), sets[""]
    observed = {prefix: training.observed(eyes) for prefix, eyes in sets.items()}
    coefficients, solutions = [], []
    for name, model in fit.models.items():
        if model.target.train_on:
            model = Model(target=training, rule=model.rule)
        coefficients += [{"method": name} | row for row in _coefficient_rows(model, train)]
        if model.target.name != training.name:
            continue  # a formula is fitted to refractions, and has no place on a front in mm
        row: dict[str, Any] = {"method": name}
        for prefix, eyes in sets.items():
            error = observed[prefix] - model.predict(eyes)
            error = error if errors == "signed" else np.abs(error)
            row |= {f"{prefix}f1": abs(float(error.mean())), f"{prefix}f2": float(error.std())}
        solutions.append(row)
    return {"coefficients": _from_rows(coefficients), "solutions": _from_rows(solutions)}


def _coefficient_rows(model: Model, eyes: Eyes) -> Iterator[dict[str, Any]]:
    standardised = {}
    if isinstance(model.rule, Linear) and model.rule.coefficients:
        target = model.target
        position = remembered(eyes, ("position", target), lambda: target.position(eyes))
        position = position[np.isfinite(position)]
        spread = position.std() if len(position) and np.ptp(position) else np.nan
        standardised = {
            f"coef_{name}": float(value * remembered(eyes, ("sd", name), eyes[name].std) / spread)
            for name, value in model.rule.coefficients.items()
        }
    for term, value in model_terms(model).items():
        yield {"term": term, "value": value, "standardised": standardised.get(term, np.nan)}


def front_table(design: "Design", front: "Front") -> Columns:
    values = _columns(f1=front.f1, f2=front.f2, certified=front.certified)
    return values | coefficient_columns(design, front.coefficients)


def coefficient_columns(design: "Design", coefficients: Floats) -> Columns:
    pooled, by_lens, slopes = design.terms(coefficients)
    lenses = design.lenses if len(design.lenses) > 1 else ()
    return _columns(
        intercept=pooled,
        **{f"intercept_{lens}": by_lens[:, i] for i, lens in enumerate(lenses)},
        **{f"coef_{name}": values for name, values in slopes.items()},
    )


def _of_search(front: "Front") -> dict[str, Columns]:
    arc, trace = front.arc, front.trace
    shown = spread_along(arc.f1, arc.f2, _ARC_POINTS)
    facts = ("arc_kind", "duality_gap", "search_gap", "population", "generations", "evaluations")
    return {
        "arcs": _columns(f1=arc.f1[shown], f2=arc.f2[shown]),
        "certificates": _columns(**{fact: np.array([getattr(front, fact)]) for fact in facts}),
        "convergence": _columns(
            generation=trace.generation, search_gap=trace.search_gap, hypervolume=trace.hypervolume
        ),
    }


def _columns(**columns: np.ndarray) -> Columns:
    return {name: values.tolist() for name, values in columns.items()}


def _from_rows(rows: list[dict[str, Any]]) -> Columns:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return dict(columns)
