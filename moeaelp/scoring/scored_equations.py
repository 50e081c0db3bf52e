"""The equations and constants behind the scores, written out."""

from collections.abc import Mapping

import pandas as pd

from moeaelp.methods.model import Model
from moeaelp.methods.notation import as_latex, as_text


def equation_table(models: Mapping[str, Model]) -> pd.DataFrame:
    rows = [(n, as_text(m), m.target.describe_optics(), as_latex(m)) for n, m in models.items()]
    return pd.DataFrame(rows, columns=["method", "text", "optics", "latex"])
