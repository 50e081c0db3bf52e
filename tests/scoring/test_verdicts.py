import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.verdicts import CEILING, Design, measure
from moeaelp.planning.splits import group_splits, random_splits
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import judge_errors, judge_methods

pytestmark = pytest.mark.filterwarnings("error")


def over_splits(sizes, splits=30, eyes=96, own_noise=0.02):
    """Methods whose errors are one error of each eye times `sizes`, plus a little of their own."""
    rng, patient = np.random.default_rng(0), np.arange(eyes)
    of_eye, drawn = rng.normal(size=eyes), random_splits(patient, splits, 55, seed=0)
    errors = [
        {
            n: size * of_eye[s.held_out] + own_noise * rng.normal(size=eyes - 55)
            for n, size in sizes.items()
        }
        for s in drawn
    ]
    return HeldOutErrors.over_splits(errors, drawn, patient, "random")


def judge(scored, groups=(), formulas=("srkt", "haigis"), margin=0.02, table="verdicts"):
    options = {"reference": "stepwise", "formulas": formulas, "margin": margin, "limit": 0.5}
    return judge_methods(scored, groups, **options)[table]


def test_each_verdict_and_each_role():
    sizes = {"pareto": 0.2, "stepwise": 0.3, "ols": 0.3, "srkt": 0.6, "haigis": 0.5}
    verdicts = judge(over_splits(sizes))
    with_role = verdicts.query("role != 'other'")
    assert dict(zip(with_role["role"], with_role["against"], strict=True)) == {
        "reference": "stepwise",
        "best formula": "haigis",
        "least squares": "ols",
    }
    assert len(verdicts) == len(verdicts.drop_duplicates(["method", "against"])) == 5 * 4
    rows = verdicts.query("role == 'reference'").set_index("method")
    assert rows["verdict"].tolist() == ["better", "equivalent", "worse", "worse"]
    assert rows.loc["pareto", "share_won"] == 1
    assert rows.loc["pareto", "mae_ratio"] == pytest.approx(2 / 3, abs=0.01)
    assert not rows["more_splits_could_change"].any() and rows["eyes_needed"].isna().all()


@pytest.mark.parametrize("splits", [1, 2])
def test_few_splits_say_that_more_could_help(splits):
    row = judge(over_splits({"pareto": 0.29, "stepwise": 0.3}, splits, own_noise=0.1)).iloc[0]
    assert row["verdict"] == "inconclusive"
    assert row["more_splits_could_change"] and row["eyes_needed"] > 96


@pytest.mark.parametrize("size", [0, 0.3, 300])
def test_identical_methods_are_equivalent(size):
    row = judge(over_splits({"pareto": size, "stepwise": size}, own_noise=1e-14), margin=0).iloc[0]
    assert (row["verdict"], row["share_won"], row["p"]) == ("equivalent", 0.5, 1)
    assert row["mae_ratio"] == pytest.approx(1)


def test_with_one_prediction_an_eye_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(0, [[0.4], [0.5]], (2, 30))
    row = judge_errors({"a": a, "b": b}, np.arange(30), margin=0.02, limit=0.5).iloc[0]
    expected = stats.ttest_rel(np.abs(a), np.abs(b))
    assert [row["low"], row["high"]] == pytest.approx(list(expected.confidence_interval()))
    assert row["p"] == pytest.approx(expected.pvalue)
    assert row["sd_difference"] == pytest.approx(a.std(ddof=1) - b.std(ddof=1))
    assert row["within_against"] == pytest.approx(np.mean(np.abs(b) <= 0.5))


def test_with_fellow_eyes_it_is_the_cluster_robust_test():
    patient = np.arange(60) // 2
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    row = judge_errors({"a": a, "b": b}, patient, margin=0.02, limit=0.5).iloc[0]
    fit = sm.OLS(np.abs(a) - np.abs(b), np.ones(60))
    expected = fit.fit(cov_type="cluster", cov_kwds={"groups": patient}, use_t=True)
    assert [row["low"], row["high"]] == pytest.approx(list(expected.conf_int()[0]))


def test_the_variance_over_splits_is_the_manuals_formula_written_out():
    rng, patient = np.random.default_rng(1), np.arange(40) // 2
    splits = random_splits(patient, 12, 20, seed=0)
    held = np.array([split.held_out for split in splits])
    d = 5 + rng.normal(size=40) + rng.normal(size=(12, 1)) + rng.normal(size=(12, 40))
    errors = [{"a": row[own], "stepwise": np.zeros(20)} for row, own in zip(d, held, strict=True)]
    found = judge(HeldOutErrors.over_splits(errors, splits, patient, "random")).iloc[0]

    d = np.where(held, np.abs(d), np.nan).reshape(12, 20, 2).sum(axis=2)  # (splits, patients)
    estimate, weight = np.nansum(d) / 240, held[:, ::2].sum(axis=0) / 120
    of_patients = np.sum((np.nansum(d - 2 * estimate, axis=0) / 240) ** 2) / (1 - weight @ weight)
    residuals, left = d - np.nanmean(d, axis=0), 1 - 40 / 240
    within = np.nansum(residuals**2) / (240 - 40)
    between = ((np.nansum(residuals, axis=1) / 20).var(ddof=1) - left * within / 20) / left**2
    variance = (of_patients**0.5 + between**0.5 / 4) ** 2 + 1.5 * between / 12 + within / 20 / 6
    by_splits = between * (1.5 / 12 + 1 / 16)
    degrees = np.sum(weight**2) ** 2 / np.sum(weight**4) - 1
    degrees = variance**2 / ((variance - by_splits) ** 2 / degrees + by_splits**2 / 11)
    assert found["mae_difference"] == pytest.approx(estimate)
    assert found["high"] - estimate == pytest.approx(stats.t.ppf(0.975, degrees) * variance**0.5)


def test_groups_left_out_that_disagree_widen_the_interval():
    rng, patient = np.random.default_rng(0), np.arange(900)
    splits, _ = group_splits(patient, patient % 3, "surgeon")

    def verdict(gains):
        own = 2 + 0.1 * rng.normal(size=(3, 2, 300))
        errors = [{"a": a - gain, "stepwise": b} for (a, b), gain in zip(own, gains, strict=True)]
        return judge(HeldOutErrors.over_splits(errors, splits, patient, "groups"))["verdict"][0]

    assert (verdict([0.1, 0.1, 0.1]), verdict([0.5, -0.1, -0.1])) == ("better", "inconclusive")


def test_the_luckiest_of_many_equal_formulas_is_seldom_called_better():
    rng, names = np.random.default_rng(0), ["ours", *"abcdefgh"]
    picked, allowed = [], []
    for _ in range(150):
        errors = dict(zip(names, rng.normal(size=(9, 60)), strict=True))
        errors["ours"] = np.full(60, np.sqrt(2 / np.pi))  # the mean size of the others' errors
        rows = judge(HeldOutErrors.once(errors, np.arange(60)), formulas=names[1:])
        row = rows.query("method == 'ours' and role == 'best formula'").iloc[0]
        plain = stats.ttest_rel(np.abs(errors["ours"]), np.abs(errors[row["against"]]))
        picked.append(plain.pvalue < 0.05)
        allowed.append(row["verdict"] != "inconclusive")
        assert allowed[-1] == (row["p"] < 0.05)
    assert np.mean(allowed) <= CEILING < 2 * CEILING < np.mean(picked)


def test_better_than_the_best_formula_means_better_than_every_one():
    rng = np.random.default_rng(0)
    ours, noise = 5 + rng.normal(size=(2, 50))
    errors = {"ours": ours, "srkt": ours + 0.05, "haigis": ours + 0.1 + noise - noise.mean()}
    rows = judge(HeldOutErrors.once(errors, np.arange(50)))
    assert rows.query("method == 'ours' and against == 'srkt'")["verdict"].item() == "inconclusive"


def test_a_group_is_judged_on_its_own_eyes():
    rng, place = np.random.default_rng(0), np.arange(400)
    theirs = rng.normal(0, 0.4, 400)
    ours = theirs * np.where(place < 40, 1.5, 0.7)
    groups = [("al", "long", place < 40), ("al", "usual", place >= 40), ("al", "few", place < 4)]
    scored = HeldOutErrors.once({"ours": ours, "srkt": theirs}, place)
    rows = judge(scored, groups, table="group_verdicts").query("method == 'ours'")
    assert rows["verdict"].tolist() == ["worse", "better", "inconclusive"]
    assert rows["eyes"].tolist() == [40, 360, 4] and rows["low"].isna().tolist() == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("design", [Design(400, 0.05), Design(100, 0.57, both_eyes=True)])
def test_it_holds_its_level_and_is_not_too_wide(design):
    found = measure(design, cohorts=150, seed=0)
    assert max(value for name, value in found.items() if name.startswith("miss")) <= CEILING
    assert found["width"] < 2 < found["width: t"]
