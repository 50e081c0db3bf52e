import numpy as np
import pytest

from moeaelp.methods.intervals import Intervals, Refit
from moeaelp.methods.model import Model
from moeaelp.methods.rules import Linear
from moeaelp.targets import Target


@pytest.mark.parametrize(("errors", "reach"), [(19, 18), (20, 19), (9, 9), (8, np.nan)])
def test_cv_plus_takes_the_rank_that_its_guarantee_needs(errors, reach):
    refit = Refit.of(Model(target=Target(name="y"), rule=Linear()), 1.0 + np.arange(errors))
    bounds = Intervals(coverage=0.9, refits=(refit,)).bounds(refit.model, {"row": np.ones(1)})
    np.testing.assert_array_equal(bounds, [[-reach], [reach]])
