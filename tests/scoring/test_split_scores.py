import numpy as np
import pytest
from scipy import stats

from benchmarks.false_positives import rejection_rates, split_p_values
from moeaelp.scoring.split_scores import HeldOut, score_splits

pytestmark = pytest.mark.filterwarnings("error")


def held_out(sizes, splits=30, eyes=41, own_noise=0.02):
    """Methods whose errors are one shared error times `sizes`, plus a little of their own."""
    rng = np.random.default_rng(0)
    result = []
    for split in range(1, splits + 1):
        observed, shared = rng.normal(size=(2, eyes))
        predicted = {
            name: observed - size * shared + own_noise * rng.normal(size=eyes)
            for name, size in sizes.items()
        }
        result.append(HeldOut(split, 55, observed, predicted))
    return result


def score(splits, reference="stepwise"):
    return score_splits(splits, reference=reference, large_error=0.3)


def test_one_split_has_metrics_and_the_papers_tests():
    (split,) = held_out({"pareto": 0.28, "stepwise": 0.3}, splits=1, own_noise=0.1)
    tables = score([split])
    assert tables["tests"].empty and "p_adjusted" in tables["tests"]

    a, b = (np.abs(split.observed - values) for values in split.predicted.values())
    row = tables["paper_splits"].iloc[0]
    assert row["wilcoxon_p"] == pytest.approx(stats.wilcoxon(a, b, method="approx").pvalue)
    assert row["shapiro_p_against"] == pytest.approx(stats.shapiro(b).pvalue, abs=1e-6)
    summary = tables["summary"].iloc[0]
    assert summary["sd_absolute"] == pytest.approx(a.std(ddof=1))
    assert summary["large_error_rate"] == pytest.approx(np.mean(a >= 0.3))


@pytest.mark.parametrize("size", [0, 0.3])
def test_identical_methods_do_not_differ(size):
    tables = score(held_out({"pareto": size, "stepwise": size}, own_noise=1e-14))
    assert not any(table.isna().any(axis=None) for table in tables.values())
    assert (tables["tests"]["p"] == 1).all()


def test_one_method_that_is_not_the_reference():
    tables = score(held_out({"pareto": 0.3}))
    assert len(tables["summary"]) == 1
    assert all(tables[name].empty for name in ("tests", "paper_splits"))


def test_a_split_with_one_held_out_eye_spoils_no_summary():
    sizes = {"pareto": 0.2, "stepwise": 0.3}
    tables = score(held_out(sizes, splits=3) + held_out(sizes, splits=1, eyes=1))
    assert not any(tables[name].isna().any(axis=None) for name in ("summary", "tests"))


def test_the_corrected_test_holds_its_level_where_the_papers_test_does_not():
    rates = rejection_rates(split_p_values, (96, 5), cohorts=200, seed=0)
    assert rates["corrected-t"] <= 0.07
    assert rates["paper-wilcoxon-mae"] > 0.3
