import numpy as np
import pytest

from moeaelp.methods.model import Model
from moeaelp.methods.rules import Linear
from moeaelp.methods.uncertainty.cv_plus import CvPlusIntervals, Refit
from moeaelp.targets import Target


@pytest.mark.parametrize(("errors", "reach"), [(19, 18), (20, 19), (9, 9), (8, np.nan)])
def test_cv_plus_takes_the_rank_that_its_guarantee_needs(errors, reach):
    model = Model(target=Target(name="y"), rule=Linear())
    refit = Refit(model=model, residuals=tuple(1.0 + np.arange(errors)))
    bounds = CvPlusIntervals(coverage=0.9, refits=(refit,)).bounds(model, {"row": np.ones(1)})
    np.testing.assert_array_equal(bounds, [[-reach], [reach]])
