"""The Pareto equation as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.execution.task_records import front_table
from moeaelp.methods.families import build_families
from moeaelp.methods.rules import Linear
from moeaelp.settings.fitting import MethodSettings
from moeaelp.settings.names import PARETO_RULES, RECOMMENDED
from moeaelp.targets import Target


class ParetoRegressor(RegressorMixin, BaseEstimator):
    """A linear equation from the front of the mean and the SD of the error.

    `method` is "pareto-stable" or one of the four `pareto` rules; the other parameters are the
    options of `moeaelp.fit`. After `fit` there are `coef_`, `intercept_` and, for the four rules,
    the table `front_`. A column that is constant, or linear in earlier ones, gets coefficient 0.

    >>> X = np.arange(20.0)[:, None]
    >>> ParetoRegressor().fit(X, 1 + 2 * X[:, 0]).predict([[100.0]]).round(6)
    array([201.])
    """

    def __init__(
        self,
        method: str = RECOMMENDED,
        *,
        errors: str = "absolute",
        preset: str = "fast",
        population: int | None = None,
        generations: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.errors = errors
        self.preset = preset
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        options = self.get_params()
        method, random_state = options.pop("method"), options.pop("random_state")
        if method not in (RECOMMENDED, *PARETO_RULES):
            raise InputError(f"method is one of {', '.join((RECOMMENDED, *PARETO_RULES))}.")
        names = tuple(f"x{i}" for i in range(X.shape[1]))
        [family] = build_families([method], names, MethodSettings.checked(options))
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
        eyes = dict(zip(names, X.T, strict=True)) | {"y": np.asarray(y, dtype=np.float64)}
        fit = family.fit(eyes, Target(name="y"), rng)
        rule = fit.models[method].rule
        assert isinstance(rule, Linear)
        self.intercept_ = rule.intercept.pooled
        self.coef_ = np.array(list(rule.coefficients.values()))
        self.__dict__.pop("front_", None)
        if fit.search:
            own = zip(names, getattr(self, "feature_names_in_", names), strict=True)
            renamed = {f"coef_{name}": f"coef_{header}" for name, header in own}
            self.front_ = pd.DataFrame(front_table(*fit.search)).rename(columns=renamed)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_
