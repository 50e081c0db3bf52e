"""The propagated variances, and the Monte Carlo that tests weighting by them."""

import haigis_wls
import numpy as np
import pandas as pd
import pytest

from benchmarks.monte_carlo import PRECISION, invented_eyes, statsmodels_fits
from moeaelp.commands.weighting_study import add_noise, back_calculate, fit_runs, weighting_study
from moeaelp.errors import InputError
from moeaelp.optics.haigis_weights import BIOMETERS, Precision, power_sd, variance_terms
from moeaelp.optics.thin import HAIGIS_FACTOR, HAIGIS_OPTICS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def solved_position(eyes):
    return HAIGIS_OPTICS.position(eyes, eyes["iol_power"], eyes["refraction"])


@pytest.fixture
def extremes():
    """From a very short eye to one so long that its implant is negative."""
    eyes = {"al": np.array([19.5, 23.5, 28, 35]), "r_front": np.array([7.3, 7.7, 8.1, 7.6])}
    eyes["iol_power"] = np.array([33, 21, 10, -7.0])
    return eyes | {"refraction": HAIGIS_OPTICS.refraction(eyes, np.full(4, 5.2), eyes["iol_power"])}


def test_the_closed_form_finds_the_position(extremes):
    assert back_calculate(extremes) == pytest.approx(5.2)


def test_each_term_is_a_squared_numerical_derivative(extremes):
    def slope(name, step=1e-4):
        up, down = (solved_position(extremes | {name: extremes[name] + s}) for s in (step, -step))
        return (up - down) / (2 * step)

    per_k = slope("r_front") * extremes["r_front"] ** 2 / HAIGIS_FACTOR
    expected = {
        "al": (slope("al") * 0.020) ** 2,
        "iol_power": (slope("iol_power") * np.array([1 / 3, 4 / 30, 0.1, 0.1])) ** 2,
        "effective_cornea": (per_k * 0.11) ** 2 + (slope("refraction") * 0.2) ** 2,
        "acd_predictor": (0.4 * 0.045) ** 2,
        "al_predictor": (0.1 * 0.020) ** 2,
    }
    terms = variance_terms(extremes, solved_position(extremes), 0.4, 0.1, BIOMETERS["aladdin"])
    assert list(terms) == list(expected)
    for name, values in expected.items():
        assert terms[name] == pytest.approx(values, rel=1e-5), name


def test_the_terms_add_up_to_the_variance_that_noise_gives(extremes):
    eyes, precision = extremes | {"acd": np.full(4, 3.0)}, Precision(al=0.1, acd=0.3)
    noisy = add_noise(eyes, precision, 50_000, np.random.default_rng(0))
    residual = back_calculate(noisy) - 0.4 * noisy["acd"]
    terms = variance_terms(eyes, solved_position(eyes), 0.4, 0, precision)
    assert sum(terms.values()) == pytest.approx(residual.var(axis=0), rel=0.05)


def test_the_upper_edge_of_each_tolerance_band_is_inside_it():
    powers = np.array([15, 15.5, 25, 25.5, 30, 30.5, -16])
    assert 30 * power_sd(powers) == pytest.approx([3, 4, 4, 5, 5, 10, 4])


def test_a_negative_precision_is_refused():
    with pytest.raises(InputError, match="acd"):
        Precision(al=0.01, acd=-0.01)


def test_batched_fits_are_those_of_statsmodels():
    noisy = add_noise(invented_eyes(), PRECISION, 20, np.random.default_rng(0))
    noisy["iol_power"][3, 5] = -21  # leaves that eye with no real position
    for run, found in enumerate(fit_runs(noisy, PRECISION)):
        defined = noisy["iol_power"][run] > 0
        ols, wls, _ = statsmodels_fits({name: x[run, defined] for name, x in noisy.items()})
        assert found == pytest.approx(np.array([ols.params, wls.params]), abs=1e-9)


def test_the_fits_of_the_cohort_as_measured_are_those_of_statsmodels():
    fits = weighting_study(pd.DataFrame(invented_eyes()), runs=1).fits.set_index("fit")
    ols, wls, _ = statsmodels_fits(invented_eyes())
    for name, expected in (("OLS", ols), ("WLS", wls)):
        assert fits.loc[name].tolist()[:6] == pytest.approx([*expected.params, *expected.bse])
    assert fits.loc["WLS", "weighted_rmse"] == pytest.approx(np.sqrt(wls.ssr / wls.nobs))


def test_errors_are_as_large_as_linear_theory_says():
    eyes = invented_eyes()
    study = weighting_study(pd.DataFrame(eyes), runs=10_000)
    variance = study.variances.sum(axis=1).to_numpy()
    # The exact system's ACD spans the same space as the position, given the other two columns.
    design = np.column_stack([np.ones(69), back_calculate(eyes), eyes["al"]])
    for fit, weights in (("OLS", np.ones(69)), ("WLS", 1 / variance)):
        hat = design @ np.linalg.solve((design.T * weights) @ design, design.T * weights)
        errors = study.runs.loc[study.runs["fit"] == fit, "error"]
        assert np.mean(errors**2) == pytest.approx(np.mean(hat**2 @ variance), rel=0.05)


def test_jobs_change_nothing_and_the_seed_does():
    cohort = pd.DataFrame(invented_eyes())
    one, two = (weighting_study(cohort, runs=8000, jobs=jobs).runs for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one["error"].is_unique
    assert not one.equals(weighting_study(cohort, runs=8000, seed=1).runs)


def test_wrong_weights_leave_the_noise_and_so_ols_alone():
    cohort = pd.DataFrame(invented_eyes())
    right, wrong = (
        weighting_study(cohort, noise="aladdin", weights=name, runs=50).runs for name in BIOMETERS
    )
    assert np.array_equal(right["error"] == wrong["error"], right["fit"] == "OLS")


def test_unusable_eyes_are_named_with_their_reason():
    cohort = pd.DataFrame(invented_eyes())
    cohort.loc[1, "acd"] = np.nan
    cohort.loc[2, "iol_power"] = 0
    cohort.loc[3, "iol_power"] = -21
    study = weighting_study(cohort, runs=10)
    assert study.excluded.index.tolist() == [1, 2, 3]
    assert study.excluded["reason"].is_unique
    assert len(study.variances) == 66
    assert study.runs.notna().all(axis=None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cohort: cohort.drop(columns="acd"), "acd"),
        (lambda cohort: cohort.assign(acd=3.0), "differ"),
        (lambda cohort: cohort.head(7), "Only 7 eyes"),
        (lambda cohort: cohort.assign(iol_model=cohort.index % 2), "several lens models"),
    ],
)
def test_an_unfit_cohort_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        weighting_study(change(pd.DataFrame(invented_eyes())), runs=1)


def test_the_experiments_cohort_has_the_papers_means_and_sds():
    cohort = haigis_wls.simulate_like(haigis_wls.EYECEE, seed=0)
    for name in ("al", "acd", "iol_power", "refraction"):
        assert cohort[name].agg(["mean", "std"]).tolist() == pytest.approx(
            haigis_wls.EYECEE[name], abs=0.2
        )
