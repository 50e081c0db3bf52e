"""The simulator is calibrated to the main paper's Table 1 and to IOLMaster 700 eyes."""

import numpy as np
import pytest

import moeaelp


@pytest.fixture(scope="module")
def table():
    return moeaelp.simulate(eyes=30_000, seed=1)


def test_means_spreads_and_correlations(table):
    for name, mean, sd in (("al", 24.25, 1.65), ("aqd", 2.62, 0.43), ("ata_depth", 3.32, 0.20)):
        assert (table[name].mean(), table[name].std()) == pytest.approx((mean, sd), rel=0.02)
    assert table["al"].skew() == pytest.approx(1.1, abs=0.15)
    assert table["al"].corr(337.5 / table["r_front"]) == pytest.approx(-0.47, abs=0.03)
    assert 10 * np.polyfit(table["age"], table["lt"], 1)[0] == pytest.approx(0.191, abs=0.01)


def test_third_generation_formulas_have_their_usual_sd(table):
    sds = moeaelp.constants(table[:5000], formula="srkt,hoffer-q,holladay1").accuracy["sd"]
    assert sds.between(0.4, 0.5).all()


def test_every_simulated_eye_is_a_possible_one(table):
    checked = moeaelp.check(table, target="refraction")
    assert len(checked.table) == len(table) and (table["iol_power"] % 0.5 == 0).all()
