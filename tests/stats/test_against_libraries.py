"""The array functions against SciPy, statsmodels and plain NumPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q, mcnemar
from statsmodels.stats.multitest import multipletests

from moeaelp.stats import paired, resampling
from moeaelp.stats.metric_intervals import metric_intervals
from moeaelp.stats.metrics import calibration, error_metrics
from moeaelp.stats.multiplicity import holm, hommel
from moeaelp.stats.patients import Patients
from moeaelp.stats.resampling import Bootstrap
from moeaelp.stats.verdicts import corrected_t, verdicts


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("size", [1, 2, 7, 190])
def test_multiplicity(rng, size):
    p = np.round(rng.random(size) ** 4, 4)
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])
    assert hommel(p) == pytest.approx(multipletests(p, method="hommel")[1])


def test_wilcoxon_with_ties_and_zeros(rng):
    differences = np.round(rng.normal(0.2, 1, (6, 50)) * 4) / 4
    found = paired.wilcoxon_test(differences, Patients(np.arange(50)))
    assert found.p == pytest.approx(stats.wilcoxon(differences, axis=1, method="approx").pvalue)


def test_mcnemar(rng):
    a, b = rng.random((2, 1, 80)) < np.array([0.8, 0.6])[:, None, None]
    expected = mcnemar(stats.contingency.crosstab(a[0], b[0]).count, exact=False)
    found = paired.mcnemar_test(a, b, Patients(np.arange(80)))
    assert np.ravel(found) == pytest.approx([expected.statistic, expected.pvalue])


def test_sd_test_on_fellow_eyes_tends_to_the_cluster_robust_regression(rng):
    patient = np.repeat(np.arange(3000), 2)
    a, b = rng.normal(size=(2, 3000))[:, patient] + 0.5 * rng.normal(size=(2, 6000))
    fit = sm.OLS(a + b, sm.add_constant(a - b)).fit(
        cov_type="cluster", cov_kwds={"groups": patient}
    )
    found = paired.sd_test(a[None], b[None], Patients(patient))
    assert found.statistic.item() == pytest.approx(fit.tvalues[1], rel=0.01)


def test_calibration(rng):
    observed, predicted = rng.normal(size=30), rng.normal(size=(1, 30))
    line = stats.linregress(predicted[0], observed)
    found = [value.item() for value in calibration(observed, predicted).values()]
    assert found == pytest.approx([line.rvalue**2, line.slope, line.intercept])


def test_splits_without_overlap_give_the_paired_t_test(rng):
    differences = rng.normal(0.3, 1, (4, 12))
    expected = stats.ttest_1samp(differences, 0, axis=1)
    found = corrected_t(differences, overlap=0)
    assert found.test().p == pytest.approx(expected.pvalue)
    assert np.array(found.interval()) == pytest.approx(np.array(expected.confidence_interval()))


@pytest.mark.parametrize(("eyes", "patients"), [(2, 2), (9, 9), (40, 25), (301, 120)])
def test_resampled_metrics_are_those_of_the_resamples_written_out(rng, eyes, patients):
    owners = Patients(rng.permutation(eyes) % patients)
    errors = np.round(rng.normal(100, 1, (3, eyes)), 1) * [[1], [-1], [0.005]]
    bootstrap = Bootstrap(owners, 50, seed=1)
    found = error_metrics(errors, [0.5], bootstrap)
    for place, counts in enumerate(np.vstack(bootstrap.counts)):
        assert counts.sum() == patients
        sample = np.repeat(errors, counts[owners.of_eye], axis=1)
        expected = {
            "mean_error": sample.mean(axis=1),
            "variance": sample.var(axis=1, ddof=1),
            "mae": np.abs(sample).mean(axis=1),
            "rmse": np.sqrt((sample**2).mean(axis=1)),
            "within_0.5": (np.abs(sample) <= 0.5).mean(axis=1),
        }
        for name, values in expected.items():
            assert found[name][:, place] == pytest.approx(values, rel=1e-5, abs=1e-6)
        assert np.array_equal(found["median_error"][:, place], np.median(sample, axis=1))
        assert np.array_equal(found["medae"][:, place], np.median(np.abs(sample), axis=1))


def test_patients_are_drawn_evenly():
    counts = np.vstack(Bootstrap(Patients(np.arange(37)), 5000, seed=0).counts)
    assert stats.chisquare(counts.sum(axis=0)).pvalue > 0.01
    assert counts.var() == pytest.approx(36 / 37, rel=0.02)


def test_resamples_are_the_same_in_blocks(rng, monkeypatch):
    patients, values = Patients(np.arange(31) // 2), rng.normal(size=(2, 31))
    expected = Bootstrap(patients, 100, seed=3).medians(values)
    monkeypatch.setattr(resampling, "BLOCK_COUNTS", 120)
    streamed = Bootstrap(patients, 100, seed=3)
    assert np.array_equal(streamed.medians(values), expected)


def test_bundles_of_patients_spread_as_patients_do(rng):
    patient = np.arange(12_000) // 2
    errors = np.sort(rng.normal(size=6000))[patient][None]  # in order, as a file may be
    found = error_metrics(errors, bootstrap=Bootstrap(Patients(patient), 1000, seed=0))
    assert found["mean_error"].std() == pytest.approx(6000**-0.5, rel=0.08)
    assert found["median_error"].std() == pytest.approx(1.2533 * 6000**-0.5, rel=0.2)


def test_mean_errors_and_all_methods_at_once(rng):
    errors, patients = np.round(4 * rng.normal(0.1, 0.5, (4, 60))) / 4, Patients(np.arange(60))
    is_in = np.abs(errors) <= 0.5
    for found, expected in (
        (paired.mean_test(errors[:1] - errors[1], patients), stats.ttest_rel(*errors[:2])),
        (paired.friedman_test(np.abs(errors), patients), stats.friedmanchisquare(*np.abs(errors))),
        (paired.cochran_test(is_in, patients), cochrans_q(is_in.T)),
    ):
        assert np.ravel(found) == pytest.approx([expected.statistic, expected.pvalue])


def test_intervals_of_a_share_a_mean_and_a_median(rng):
    errors, patients = rng.normal(0, 0.4, (1, 23)), Patients(np.arange(23))
    found = metric_intervals(errors, [0.001, 0.5, 5], patients)
    expected = {
        "mean_error": stats.ttest_1samp(errors[0], 0).confidence_interval(),
        "median_error": stats.quantile_test(errors[0]).confidence_interval(),
    }
    for limit in (0.001, 0.5, 5):
        inside = int(np.sum(np.abs(errors) <= limit))
        expected[f"within_{limit}"] = stats.binomtest(inside, 23).proportion_ci()
    for name, interval in expected.items():
        assert np.ravel(found[name]) == pytest.approx(list(interval)), name


def test_equivalence_is_two_one_sided_tests(rng):
    differences = rng.normal(np.linspace(-1, 1, 40)[:, None], 1, (40, 30))
    expected = [sm.stats.DescrStatsW(row).ttost_mean(-0.7, 0.7)[0] < 0.025 for row in differences]
    assert (
        list(verdicts(*corrected_t(differences, overlap=0).interval(), 0.7) == "equivalent")
        == expected
    )
