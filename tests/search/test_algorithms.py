"""pymoo's own algorithms on the problem of a study."""

import numpy as np
import pytest

from benchmarks.search_cohorts import arguments, simulated
from moeaelp.search.front import find_front

STOCK = ("pymoo-nsga2", "nsga3", "moead", "sms-emoa", "spea2")


def front_by(algorithm, preset, seed=0):
    return find_front(
        **arguments(simulated(55, "refraction")),
        algorithm=algorithm,
        preset=preset,
        population=20,
        generations=8,
        rng=np.random.default_rng(seed),
    )


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_every_algorithm_spends_the_budget_and_repeats_with_its_seed(preset):
    found = set()
    for algorithm in ("nsga2", *STOCK):
        front, again = front_by(algorithm, preset), front_by(algorithm, preset)
        assert front.evaluations == 160
        assert front.trace.generation.tolist() == list(range(1, 9))
        np.testing.assert_array_equal(front.search.values, again.search.values, algorithm)
        values = front.reference.sample.objectives(front.coefficients)
        np.testing.assert_allclose(values, np.column_stack([front.f1, front.f2]))
        found.add(front.search.values.tobytes())
    assert len(found) == 6
