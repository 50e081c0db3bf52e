"""Whole fronts, their certificates, and the rules that choose from them."""

import dataclasses
import itertools

import numpy as np
import pytest

from benchmarks.search_cohorts import KINDS, arguments, invented, simulated
from moeaelp.errors import InputError
from moeaelp.search import warmup
from moeaelp.search.choosing import RULES, choose
from moeaelp.search.front import find_front
from moeaelp.search.problem import TrainingArrays


def front_of(sample, seed=0, **settings):
    rng = np.random.default_rng(seed)
    return find_front(**arguments(sample), errors=sample.errors, rng=rng, **settings)


def shortfall(front, reference):
    """The multiplicative epsilon indicator minus one, from its definition."""
    ratios = np.column_stack([front.f1, front.f2])[:, None] / reference
    return ratios.max(axis=2).min(axis=0).max() - 1


def assert_is_a_front(front, sample):
    values = np.column_stack([front.f1, front.f2])
    np.testing.assert_allclose(values, sample.objectives(front.coefficients), rtol=1e-9, atol=1e-13)
    assert np.all(np.diff(front.f1) > 0) and np.all(np.diff(front.f2) < 0)


@pytest.mark.parametrize("size", [(30, 1), (55, 10), (120, 30)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_default_front_holds_the_arc_and_matches_a_long_search(kind, size):
    sample = invented(*size, kind, seed=1)
    front = front_of(sample)
    assert_is_a_front(front, sample)
    assert front.arc_kind == "exact" and front.duality_gap <= 1e-8
    np.testing.assert_array_equal(front.coefficients[front.certified], front.arc.coefficients)
    assert front.evaluations == front.population * front.generations
    longer = front_of(sample, seed=1, generations=25 * front.generations)
    assert shortfall(front, np.column_stack([longer.f1, longer.f2])) < 0.01


@pytest.mark.parametrize("kind", ["plain", "outliers", "skewed"])
def test_the_least_sd_is_that_of_the_best_of_all_sign_patterns(kind):
    # For signs s, the least SD of s·e is that of a regression on the design and on s.
    sample, least = invented(12, 2, kind), np.inf
    for signs in itertools.product([-1.0, 1.0], repeat=11):
        design = np.column_stack([sample.design, [1, *signs]])
        error = sample.observed - design @ np.linalg.lstsq(design, sample.observed)[0]
        least = min(least, np.sqrt(np.mean(error**2)))
    assert front_of(sample).f2[-1] == pytest.approx(least, rel=1e-6)


def test_the_paper_preset_finds_the_arc_unaided_and_reports_its_gap():
    sample = simulated(55)
    front = front_of(sample, preset="paper", population=500, generations=2000)
    assert_is_a_front(front, sample)
    assert len(front.f1) <= 500
    assert front.search_gap == pytest.approx(shortfall(front, front.arc.values))
    assert 0 < front.search_gap < 0.03 < 0.5 < front.trace.search_gap[0]
    assert front.trace.generation[[0, -1]].tolist() == [1, 2000]
    assert front.trace.hypervolume[-1] > front.trace.hypervolume[0]
    assert shortfall(front_of(sample), np.column_stack([front.f1, front.f2])) < 0.01


def test_a_short_search_certifies_nothing():
    front = front_of(simulated(55), preset="paper", population=20, generations=5)
    assert not front.certified.any()


@pytest.mark.parametrize("errors", ["absolute", "signed"])
def test_a_ratio_gives_a_front_without_a_proof(errors):
    sample = dataclasses.replace(simulated(55, "refraction"), errors=errors)
    front = front_of(sample)
    assert_is_a_front(front, sample)
    assert front.arc_kind == {"absolute": "local", "signed": "none"}[errors]
    assert len(front.f1) > 20 and not front.certified.any()
    if errors == "absolute":
        unaided = front_of(sample, preset="paper", population=500, generations=2000)
        assert shortfall(front, np.column_stack([unaided.f1, unaided.f2])) < 0.01
    else:
        assert front.f1[0] < 1e-4 and np.isnan(front.search_gap)


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("case", ["signed", "perfect", "all zero"])
def test_one_point_fronts(case, preset):
    design, observed = dataclasses.astuple(invented(30, 3))[:2]
    sample = {
        "signed": TrainingArrays(design, observed, errors="signed"),
        "perfect": TrainingArrays(design, design @ [1.0, 2, 3, 4]),
        "all zero": TrainingArrays(design, 0 * observed),
    }[case]
    front = front_of(sample, preset=preset)
    assert len(front.f1) == 1 and front.certified.all() and front.search_gap == 0
    for rule in RULES:
        expected = np.linalg.lstsq(design, sample.observed)[0]
        np.testing.assert_allclose(choose(front, rule), expected, rtol=1e-8)


def test_results_depend_on_the_seed_and_not_on_threads():
    sample, budget = invented(20_000, 10), {"preset": "paper", "population": 150, "generations": 6}
    one, three = front_of(sample, **budget), front_of(sample, threads=3, **budget)
    np.testing.assert_array_equal(one.coefficients, three.coefficients)
    assert front_of(sample, seed=1, **budget).f1[0] != one.f1[0]


@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_the_outcomes_unit_does_not_matter(factor):
    sample = invented(55, 4)
    scaled = front_of(TrainingArrays(sample.design, factor * sample.observed))
    assert shortfall(front_of(sample), np.column_stack([scaled.f1, scaled.f2]) / factor) < 0.005


def test_the_rules_on_a_front_worked_by_hand():
    f1, f2 = np.array([1.0, 1.1, 2, 3, 9]), np.array([4.0, 3.9, 2, 1, 0.5])
    coefficients = np.array([[0.0], [10], [10], [30], [40]])
    front = dataclasses.replace(front_of(invented(9, 1)), f1=f1, f2=f2, coefficients=coefficients)
    # Least RMSE is at f1 = 2. Of the 101 even steps up to it, the first ten are 0, 1, ... 9.
    expected = {"pareto": 955 / 101, "pareto-knee": 30, "pareto-min-mean": 0, "pareto-min-sd": 40}
    assert {rule: choose(front, rule)[0] for rule in RULES} == pytest.approx(expected)
    with pytest.raises(InputError, match="no rule"):
        choose(front, "best")


@pytest.mark.parametrize("wrong", [{"preset": "slow"}, {"population": 1}, {"generations": 0}])
def test_a_bad_budget_is_refused(wrong):
    with pytest.raises(InputError):
        front_of(invented(9, 1), **wrong)


def test_warming_up_leaves_nothing_to_compile():
    warmup.compile_kernels()
    assert warmup.is_compiled()
    before = [len(kernel.signatures) for kernel in warmup.KERNELS]
    sample = simulated(55, "refraction")
    frozen = np.asfortranarray(sample.design)
    frozen.flags.writeable = False
    for ratio in (None, sample.ratio):
        front_of(
            TrainingArrays(frozen, sample.observed, ratio), population=np.int32(9), generations=3
        )
    for kernel, count in zip(warmup.KERNELS, before, strict=True):
        assert len(kernel.signatures) <= max(count, 1)
