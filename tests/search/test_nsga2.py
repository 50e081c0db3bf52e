"""The pymoo problem, and the compiled algorithm beside stock pymoo on it."""

import moocore
import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from benchmarks.search_cohorts import arguments, invented, simulated
from moeaelp.errors import InputError
from moeaelp.search.engine import Engine
from moeaelp.search.indicators import hypervolume
from moeaelp.search.least_squares import least_squares
from moeaelp.search.nsga2 import CompiledNSGA2
from moeaelp.search.objectives import objectives, outcome_and_slope
from moeaelp.search.presets import paper_problem
from moeaelp.search.problem import BoxProblem, ErrorProblem, TrainingArrays

SAMPLE = invented(40, 3)
X, Y = SAMPLE.design[:, 1:], SAMPLE.observed


@pytest.mark.parametrize("errors", ["absolute", "signed"])
def test_the_problem_evaluates_the_equation_that_it_reports(errors):
    problem = ErrorProblem(X, Y, errors=errors)
    x = np.random.default_rng(0).uniform(problem.xl, problem.xu, (1000, 4))
    coefficients = problem.coefficients(x)
    error = Y - coefficients[:, :1] - coefficients[:, 1:] @ X.T
    error = np.abs(error) if errors == "absolute" else error
    expected = np.column_stack([np.abs(error.mean(axis=1)), error.std(axis=1)])
    np.testing.assert_allclose(problem.evaluate(x), expected, rtol=1e-9)
    np.testing.assert_allclose(problem.coefficients(x[3]), coefficients[3])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((X, Y[1:]), "y must have shape"),
        ((X[:, 0], Y), "a row for each eye"),
        ((X[:3], Y[:3]), "at least as many eyes"),
        ((SAMPLE.design, Y), "constant"),
        ((0 * X, Y), "constant"),
        ((X[:, [0, 0]], Y), "combination"),
        ((X, np.full(40, np.nan)), "missing"),
        (([["a"]], [1]), "numbers only"),
        ((X, Y, "squared"), "absolute"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        ErrorProblem(*given)


def test_the_slope_of_a_ratio_is_its_derivative():
    ratio, position = simulated(55, "refraction").ratio, np.linspace(3, 7, 55)
    by_complex_step = outcome_and_slope(ratio, position + 1e-20j)[0].imag / 1e-20
    np.testing.assert_allclose(outcome_and_slope(ratio, position)[1], by_complex_step, rtol=1e-10)


@pytest.mark.parametrize("errors", ["absolute", "signed"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: invented(7, 1),
        lambda: invented(58, 16, "collinear"),
        lambda: invented(20_001, 30, "outliers"),
        lambda: simulated(57, "refraction"),
    ],
)
def test_the_engine_ranks_by_the_true_objectives(make, errors):
    given = make()
    sample = TrainingArrays(given.design, given.observed, given.ratio, errors)
    problem = paper_problem(sample, least_squares(**arguments(sample)), 0.3)
    rng = np.random.default_rng(0)
    engine = Engine(problem, rng.uniform(problem.xl, problem.xu, (37, problem.n_var)) / 50, rng)
    engine.advance(3)
    expected = problem.evaluate(engine.variables)
    np.testing.assert_allclose(engine.values, expected, atol=2e-5 * expected.max())


def test_a_pole_of_the_ratio_never_survives():
    design, observed = np.ones((5, 1)), np.arange(5.0)
    one_over_position = np.tile([[1.0], [0], [0], [0], [1], [0]], 5)
    sample = TrainingArrays(design, observed, one_over_position)
    problem = BoxProblem(sample, np.ones(1), np.eye(1), -np.ones(1), np.ones(1))
    engine = Engine(problem, np.linspace(-1, 1, 8)[:, None], np.random.default_rng(0))
    assert engine.variables[-1] == -1  # ranked last
    engine.advance(5)
    assert np.isfinite(problem.evaluate(engine.variables)).all()


def test_fronts_are_as_good_as_stock_pymoos_early_and_late():
    problem = ErrorProblem(X, Y)
    rmse = np.hypot(*problem.evaluate(np.zeros(4)))

    def volumes(algorithm, seeds):
        found = []

        def note(running):
            if running.n_gen in (10, 50):
                found.append(hypervolume(running.opt.get("F"), rmse))

        for seed in range(seeds):
            minimize(problem, algorithm, ("n_gen", 50), seed=seed, callback=note)
        return np.reshape(found, (seeds, 2))

    theirs, ours = volumes(NSGA2(40), 10), volumes(CompiledNSGA2(40), 40)
    error = np.sqrt(theirs.var(axis=0, ddof=1) / 10 + ours.var(axis=0, ddof=1) / 40)
    assert np.all(ours.mean(axis=0) > theirs.mean(axis=0) - 3 * error)
    assert ours[:, 1].mean() == pytest.approx(theirs[:, 1].mean(), rel=0.005)


def test_watching_a_run_does_not_change_it():
    problem, seen = ErrorProblem(X, Y), []
    plain = minimize(problem, CompiledNSGA2(21), ("n_gen", 12), seed=1)
    by_count = minimize(problem, CompiledNSGA2(21), ("n_eval", 21 * 12 - 5), seed=1)
    watched = minimize(
        problem,
        CompiledNSGA2(21),
        ("n_gen", 12),
        seed=1,
        callback=lambda running: seen.append((running.n_gen, running.evaluator.n_eval)),
        save_history=True,
    )
    assert seen == [(generation, 21 * generation) for generation in range(1, 13)]
    assert [len(step.pop) for step in watched.history] == [21] * 12
    for other in (by_count, watched):
        np.testing.assert_array_equal(other.X, plain.X)
        assert other.algorithm.evaluator.n_eval == 21 * 12
    np.testing.assert_array_equal(plain.opt.get("F"), plain.F)
    np.testing.assert_array_equal(
        plain.F, objectives(SAMPLE.design, Y, problem.coefficients(plain.X))
    )


def test_next_takes_one_generation_of_the_run_that_the_seed_sets():
    problem = ErrorProblem(X, Y)
    stepped = CompiledNSGA2(21, seed=1).setup(problem, termination=("n_gen", 12))
    counts = []
    while stepped.has_next():
        stepped.next()
        counts.append(stepped.evaluator.n_eval)
    assert counts == list(range(21, 21 * 13, 21))
    whole = minimize(problem, CompiledNSGA2(21), ("n_gen", 12), seed=1)
    np.testing.assert_array_equal(stepped.result().X, whole.X)


def test_ask_and_tell_breed_the_same_children_and_use_what_is_told():
    problem = ErrorProblem(X, Y)
    asked = CompiledNSGA2(21, seed=1).setup(problem, termination=("n_gen", 5))
    while asked.has_next():
        children = asked.ask()
        with pytest.raises(InputError, match="all 21"):
            asked.tell(infills=children[:3])
        with pytest.raises(InputError, match="Evaluate"):
            asked.tell(infills=children)
        asked.tell(infills=asked.evaluator.eval(problem, children))
    assert asked.evaluator.n_eval == 21 * 5
    whole = minimize(problem, CompiledNSGA2(21), ("n_gen", 5), seed=1)
    np.testing.assert_allclose(asked.result().F, whole.F, rtol=1e-5)
    children = asked.ask()
    children[0].X = np.zeros(problem.n_var)  # least squares, which nothing dominates
    asked.tell(infills=asked.evaluator.eval(problem, children))
    assert (asked.opt.get("X") == 0).all(axis=1).any()


@pytest.mark.parametrize("errors", ["absolute", "signed"])
def test_the_reference_front_is_what_a_long_search_approaches(errors):
    problem = ErrorProblem(X, Y, errors)
    reference = problem.pareto_front()
    found = minimize(problem, CompiledNSGA2(400), ("n_gen", 1000), seed=1).F
    assert moocore.epsilon_additive(reference, found) < 0.005 * Y.std()
    assert moocore.epsilon_additive(found, reference) < 0.01 * Y.std()


def test_pymoos_default_termination_stops_a_run():
    assert len(minimize(ErrorProblem(X, Y), CompiledNSGA2(20), seed=1).F) == 20


def test_the_algorithm_refuses_what_it_cannot_run():
    with pytest.raises(InputError, match="ErrorProblem"):
        minimize(get_problem("zdt1"), CompiledNSGA2(), ("n_gen", 2))
    with pytest.raises(InputError, match="within the bounds"):
        minimize(ErrorProblem(X, Y), CompiledNSGA2(2, sampling=np.full((2, 4), 9)), ("n_gen", 2))
    with pytest.raises(InputError, match="at least 2"):
        CompiledNSGA2(1)
    with pytest.raises(InputError, match="does not support crossover="):
        CompiledNSGA2(crossover=None)


def test_hypervolume_is_a_share_of_the_square_of_twice_the_rmse():
    assert hypervolume(np.array([[1.0, 3.0], [2.0, 2.0]]), rmse=2.0) == pytest.approx(5 / 16)
