"""The lead method: the one that a run's summary and report are about."""

from collections.abc import Collection, Mapping

from moeaelp.settings.names import PARETO_RULES, RECOMMENDED, SAVED_EQUATION, SPARSE


def named_lead(methods: Collection[str], fitted: str | None = None) -> str | None:
    """The lead that is known before any score. `fitted` is the method that `fit` saves."""
    preferred = (fitted, SAVED_EQUATION, RECOMMENDED, *PARETO_RULES, SPARSE)
    return next((name for name in preferred if name in methods), None)


def lead_method(mae: Mapping[str, float], fitted: str | None = None) -> str:
    """The named lead or, failing one, the method with the lowest mean absolute error.

    >>> lead_method({"ols": 0.30, "stepwise": 0.31, "pareto-knee": 0.32})
    'pareto-knee'
    >>> lead_method({"stepwise": 0.31, "ols": 0.30})
    'ols'
    """
    return named_lead(mae, fitted) or min(mae, key=mae.__getitem__)
