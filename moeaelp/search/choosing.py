"""Named rules that choose one equation from a front. They see training objectives only."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from moeaelp.arrays import Floats
from moeaelp.errors import InputError
from moeaelp.search.arc import Arc
from moeaelp.search.least_squares import interpolate_rows

if TYPE_CHECKING:
    from moeaelp.search.front import Front


def choose(front: "Front | Arc", rule: str) -> Floats:
    """The coefficients that `rule`, a key of RULES, takes from the front."""
    if rule not in RULES:
        raise InputError(f"There is no rule '{rule}'. The rules are {', '.join(RULES)}.")
    return RULES[rule](front).copy()


def _mean_of_arc(front: "Front | Arc") -> Floats:
    """The mean of 101 solutions evenly spaced in f1, from least f1 to least RMSE."""
    last = np.argmin(np.hypot(front.f1, front.f2))
    f1 = np.linspace(front.f1[0], front.f1[last], 101)
    return interpolate_rows(f1, front.f1, front.coefficients).mean(axis=0)


def _knee(front: "Front | Arc") -> Floats:
    """The solution farthest below the chord between the front's ends."""
    # Multiplying by the other objective's range avoids 0/0 where the front is one point.
    height = front.f1 * np.ptp(front.f2) + front.f2 * np.ptp(front.f1)
    return front.coefficients[np.argmin(height)]


RULES: dict[str, Callable[["Front | Arc"], Floats]] = {
    "pareto": _mean_of_arc,
    "pareto-knee": _knee,
    "pareto-min-mean": lambda front: front.coefficients[0],
    "pareto-min-sd": lambda front: front.coefficients[-1],
}
