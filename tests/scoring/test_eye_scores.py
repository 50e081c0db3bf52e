import numpy as np
import pandas as pd
import pytest

from benchmarks.false_positives import eye_p_values, rejection_rates
from benchmarks.interval_coverage import FLOOR, coverage
from moeaelp.errors import InputError
from moeaelp.scoring import eye_tests
from moeaelp.scoring.eye_scores import score_eyes

pytestmark = pytest.mark.filterwarnings("error")


def score(errors, eyes=None, by=(), resamples=500):
    count = errors.shape[1]
    observed = np.linspace(-2, 1, count)
    predicted = {f"m{place}": observed - row for place, row in enumerate(errors)}
    eyes = {"patient": np.arange(count)} | (eyes or {})
    return score_eyes(
        eyes, observed, predicted, limits=[0.25, 0.5], by=by, resamples=resamples, seed=0
    )


def random_errors(methods, eyes):
    return np.random.default_rng(0).normal(0, 0.4, (methods, eyes))


@pytest.mark.parametrize("eyes", [1, 2, 5, 6, 40])
@pytest.mark.parametrize("methods", [1, 2, 20])
def test_any_size_gives_numbers_or_an_explained_gap(methods, eyes):
    tables = score(random_errors(methods, eyes))
    if eyes > 1:
        gaps = ["range"] if eyes >= 5 else ["range", "medae", "median_error"]
        tables["subgroups"] = tables["subgroups"][~tables["subgroups"]["metric"].isin(gaps)]
        assert not any(table.isna().any(axis=None) for table in tables.values())
        assert tables["subgroups"].eval("low <= value <= high").all()
    pairs = methods * (methods - 1) // 2 if eyes >= 5 else 0
    assert (tables["tests"]["test"] == "sd-hc4").sum() == pairs
    assert len(tables["differences"]) == 2 * pairs


@pytest.mark.parametrize("errors", [random_errors(1, 40), np.zeros((1, 40))])
def test_methods_that_differ_only_by_rounding_do_not_differ(errors):
    tables = score(np.vstack([errors, errors, errors + 1e-13]))
    assert (tables["tests"].query("method_b != 'zero'")["p"] == 1).all()
    assert (tables["differences"][["value", "low", "high"]] == 0).all(axis=None)


def test_every_test_finds_a_worse_method():
    tables = score(random_errors(2, 300) * [[2], [1]])
    tests = tables["tests"].query("method_b != 'zero' and test != 'mean-t'")
    assert (tests["p"] < 0.001).all()
    assert (tests["statistic"] > 0).all()
    assert (tables["differences"]["low"] > 0).all()


def test_a_copy_of_each_eye_adds_no_evidence():
    errors = random_errors(2, 200) * [[1.15], [1]]
    single = score(errors)
    double = score(np.repeat(errors, 2, axis=1), {"patient": np.repeat(np.arange(200), 2)})
    exact = ~single["tests"]["test"].str.match("mcnemar|trimmed|wilcoxon")
    pd.testing.assert_frame_equal(single["tests"][exact], double["tests"][exact])
    # Ranks, trimming and the continuity correction count eyes, so the rest agree only roughly.
    assert double["tests"]["statistic"].tolist() == pytest.approx(
        single["tests"]["statistic"].tolist(), rel=0.15, abs=0.1
    )
    pd.testing.assert_frame_equal(single["differences"], double["differences"], atol=5e-3)


def test_false_positives_on_fellow_eyes_stay_near_the_level():
    assert rejection_rates(eye_p_values, (60, 1.0, True), cohorts=400, seed=0).mean() < 0.07
    assert rejection_rates(eye_p_values, (60, 1.0, False), cohorts=150, seed=0).mean() > 0.07


@pytest.mark.parametrize(
    ("shape", "eyes", "both_eyes"), [("surprises", 10, False), ("long tails", 24, True)]
)
def test_intervals_cover_in_small_groups(shape, eyes, both_eyes):
    found = coverage(shape, eyes, both_eyes, cohorts=500, seed=0)
    assert min(found.values()) >= FLOOR and found["mae"] < 0.995


def test_the_tests_of_a_length_group_are_those_of_its_eyes_alone():
    errors, al = random_errors(3, 80), np.r_[np.full(20, 27.0), np.full(57, 23.0), np.full(3, 21.0)]
    found = score(errors, {"al": al})["group_tests"]
    assert list(found["group"].unique()) == ["22–26 mm", "≥ 26 mm"]
    alone = score(errors[:, :20])["tests"]
    assert {"mean-t", "friedman", "cochran-0.5"} <= set(alone["test"])
    long = found.query("group == '≥ 26 mm'")[alone.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(long, alone, check_dtype=False)


def test_groups_have_their_own_eyes():
    errors = random_errors(1, 6)
    eyes = {
        "al": np.array([22, 22.01, 25.99, 26, 30, np.nan]),
        "r_front": 337.5 / np.array([41.9, 42, 44, 46, 46.1, 47]),
        "acd": np.full(6, np.nan),
        "surgeon": np.array(["B", "A", None, "A", np.nan, ""], dtype=object),
    }
    mae = score(errors, eyes, by=["surgeon"])["subgroups"].query("metric == 'mae'")
    members = {
        ("all", "all"): range(6),
        ("al", "≤ 22 mm"): [0],
        ("al", "22–26 mm"): [1, 2],
        ("al", "≥ 26 mm"): [3, 4],
        ("k", "< 42 D"): [0],
        ("k", "42–46 D"): [1, 2, 3],
        ("k", "> 46 D"): [4, 5],
        ("surgeon", "A"): [1, 3],
        ("surgeon", "B"): [0],
        ("surgeon", "unknown"): [2, 4, 5],
    }
    assert list(zip(mae["grouping"], mae["group"], strict=True)) == list(members)
    assert mae["value"].tolist() == pytest.approx(
        [np.abs(errors[0, rows]).mean() for rows in members.values()]
    )
    assert mae["small"].all()


def test_a_limit_includes_an_error_that_floating_point_puts_just_outside():
    tables = score_eyes(
        {"patient": np.arange(1)},
        np.array([1.1]),
        {"a": np.array([0.6])},
        limits=[0.5],
        by=[],
        resamples=10,
        seed=0,
    )
    assert tables["accuracy"]["within_0.5"].item() == 1


def test_bins_hold_every_resample():
    bins = score(random_errors(3, 50), resamples=321)["bootstrap"]
    assert (bins.groupby(["metric", "method", "against"])["count"].sum() == 321).all()
    assert (bins["left"] < bins["right"]).all()


def test_comparing_pairs_in_blocks_changes_nothing(monkeypatch):
    whole = score(random_errors(5, 50))
    monkeypatch.setattr(eye_tests, "PAIR_BLOCK", 150)
    blocks = score(random_errors(5, 50))
    for name in ("tests", "differences"):
        pd.testing.assert_frame_equal(whole[name], blocks[name], atol=1e-6)


def test_a_missing_prediction_is_refused_by_name():
    errors = random_errors(2, 10)
    errors[1, 3] = np.nan
    with pytest.raises(InputError, match="m1 has no value for 1 of the 10 eyes"):
        score(errors)
