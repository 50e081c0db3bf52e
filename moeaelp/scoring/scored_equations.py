"""The equations and constants behind the scores, written out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from moeaelp.arrays import Eyes, Floats
from moeaelp.methods.model import Model
from moeaelp.methods.notation import as_latex, as_text
from moeaelp.methods.rules import LENS, FormulaRule, Linear, PerLens


def equation_table(models: Mapping[str, Model]) -> pd.DataFrame:
    rows = [(n, as_text(m), m.target.describe_optics(), as_latex(m)) for n, m in models.items()]
    return pd.DataFrame(rows, columns=["method", "text", "optics", "latex"])


@dataclass(frozen=True)
class ScoredModel:
    """All that gave one method's predictions, so that what is printed is what was scored."""

    model: Model
    eyes: Eyes  # with each lens named as the model names it
    added: float = 0.0  # to every prediction
    is_column: bool = False

    def predict(self) -> Floats:
        return self.model.predict(self.eyes) + self.added


def scored_equation_table(scored: Mapping[str, ScoredModel]) -> pd.DataFrame:
    """With each number for just the lenses that were scored. An untouched column has no row."""
    shown = {
        name: own
        for name, own in scored.items()
        if not own.is_column or own.added or own.model.offset != PerLens()
    }
    models = {name: _for_these_lenses(own.model, own.eyes) for name, own in shown.items()}
    table = equation_table(models).set_index("method")
    for name, own in shown.items():
        text, latex = table.loc[name, ["text", "latex"]]
        if own.is_column:
            text, latex = _column_text(models[name]), ""
        if own.added:
            amount = f"{own.added:.7g} {own.model.target.unit}".rstrip()
            text, latex = f"{text}\nTo every prediction is added {amount}.", ""
        table.loc[name, ["text", "latex"]] = text, latex
    return table.reset_index()


def _column_text(model: Model) -> str:
    if model.offset == PerLens():
        return "The column's predictions"
    shifts = model.offset.lenses or {"every eye": model.offset.pooled}
    by = ", ".join(f"{value:.7g} for {lens}" for lens, value in shifts.items())
    if model.target.is_refraction:
        return f"The column's predictions, with the lens position moved in mm by {by}"
    return f"The column's predictions, plus {by}"


def _for_these_lenses(model: Model, eyes: Eyes) -> Model:
    """For printing: the model with its numbers spelt out for each lens of `eyes`, and no other."""
    labels = eyes.get(LENS, np.full(len(eyes["row"]), ""))
    lenses, first, group = np.unique(labels, return_index=True, return_inverse=True)

    def by_lens(values: Floats) -> PerLens:
        own = values[first]
        if (own == own[0]).all():
            return PerLens(pooled=own[0])
        names = [lens or "no named lens" for lens in lenses.tolist()]
        return PerLens(pooled=own.mean(), lenses=dict(zip(names, own, strict=True)))

    rule = model.rule
    if isinstance(rule, Linear):
        rule = rule.model_copy(update={"intercept": by_lens(rule.intercept.at(eyes))})
    elif isinstance(rule, FormulaRule):
        values = rule.constants_of(eyes)
        reads_a = any((own != own[first][group]).any() for own in values.values())
        constants = {name: by_lens(own) for name, own in values.items()}
        rule = rule.model_copy(update={"constants": constants, "reads_a_constant": reads_a})
    return model.model_copy(update={"rule": rule, "offset": by_lens(model.offset.at(eyes))})
