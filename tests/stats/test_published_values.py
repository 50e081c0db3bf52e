"""The statistics against values that others computed."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moeaelp.scoring.eye_scores import score_eyes
from moeaelp.scoring.split_scores import HeldOut, score_splits
from moeaelp.stats.metrics import error_metrics

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference material is absent")

OUR_NAMES = {
    "sd_hc4_morgan_pitman": "sd-hc4",
    "trimmed20_abs_error_yuen_paired": "trimmed-absolute",
    "trimmed20_mean_is_zero": "trimmed-mean-zero",
    "mcnemar_within_0.25": "mcnemar-0.25",
    "mcnemar_within_0.5": "mcnemar-0.5",
    "mcnemar_within_1": "mcnemar-1",
    "rmsae_bootstrap_t": "rmse-bootstrap",
    "mae_bootstrap_t": "mae-bootstrap",
    "medae_percentile_bootstrap": "medae-bootstrap",
}


@needs_shared
def test_wilcox_r_functions():
    errors = pd.read_csv(SHARED / "reference/wilcox-errors.csv")
    expected = pd.read_csv(SHARED / "reference/wilcox-pvalues.csv").fillna({"b": "zero"})
    ours = score_eyes(
        {"patient": np.arange(len(errors))},
        np.zeros(len(errors)),
        {name: -errors[name].to_numpy() for name in errors},
        limits=[0.25, 0.5, 1],
        by=[],
        resamples=10_000,
        seed=0,
    )["tests"].set_index(["test", "method_a", "method_b"])
    for row in expected.itertuples():
        found = ours.loc[OUR_NAMES[row.test], row.a, row.b]
        assert found.p == pytest.approx(row.p, abs=1e-8 if row.deterministic else 0.05), row
        if not np.isnan(row.statistic):
            assert found.statistic == pytest.approx(row.statistic, abs=1e-8), row
        if row.deterministic:
            assert found.p_adjusted == pytest.approx(row.p_holm, abs=1e-8), row
            assert found.p_hommel == pytest.approx(row.p_hommel, abs=1e-8), row


@needs_shared
def test_table_2_of_the_main_paper():
    text = (SHARED / "papers/moea-elp.txt").read_text(encoding="utf-8")
    printed = np.array(re.findall(r"^Group \d+" + r"\t([\d.]+)" * 4, text, re.M), dtype=float)
    assert printed.shape == (30, 4)
    # Forty-one positive errors with each printed mean and SD.
    shape = np.linspace(0, 1, 41) ** 3
    shape = (shape - shape.mean()) / shape.std(ddof=1)
    splits = [
        HeldOut(number, 55, np.zeros(41), {"smr": a + sd_a * shape, "moea": b + sd_b * shape})
        for number, (a, sd_a, b, sd_b) in enumerate(printed, start=1)
    ]
    tables = score_splits(splits, reference="smr", large_error=0.3)

    assert tables["summary"]["mae"].round(3).tolist() == [0.122, 0.116]
    assert tables["summary"]["mae_sd_over_splits"].round(3).tolist() == [0.021, 0.014]
    assert tables["summary"]["sd_absolute"].round(3).tolist() == [0.097, 0.092]
    mae = tables["split_metrics"].pivot(index="split", columns="method", values="mae")
    assert round(mae["smr"].corr(mae["moea"]) ** 2, 3) == 0.053
    p = tables["tests"].set_index("test")["p"]
    assert round(p["paper-t-sd"], 4) == 0.0380
    assert round(p["corrected-t"], 3) == 0.768


def test_worked_example_of_the_metrics():
    errors = np.array([[-1, -0.75, -0.75, -0.5, -0.25, 0.25, 0.25, 0.25, 0.5, 4]])
    found = {name: value.item() for name, value in error_metrics(errors, [0.25, 1]).items()}
    expected = {
        "mean_error": 0.2,
        "median_error": 0,
        "range": 5,
        "mae": 0.85,
        "medae": 0.5,
        "mse": 1.8875,
        "rmse": 1.373863,
        "variance": 1.8475 * 10 / 9,
        "sd": 1.432752,
        "within_0.25": 0.4,
        "within_1": 0.9,
    }
    assert found == pytest.approx(expected, abs=1e-6)
