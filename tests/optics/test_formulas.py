import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moeaelp
from moeaelp.optics.formulas import FORMULAS
from moeaelp.optics.formulas.holladay import wang_koch_length
from moeaelp.optics.implants import LensDesign
from moeaelp.optics.thick import ThickEye
from moeaelp.optics.thin import HAIGIS_OPTICS, THIN
from moeaelp.optics.vergence import evaluate_ratio
from tests.support import shared

EYE_MODELS = [THIN, ThickEye(), *(f.optics for f in FORMULAS.values() if f.has_position)]


def one(**values):
    return {name: np.array([float(value)]) for name, value in values.items()}


def test_every_reference_row_is_met_through_predict():
    rows = pd.read_csv(shared("reference/formulas.csv"))
    for (formula, constants, quantity), own in rows.groupby(["formula", "constants", "quantity"]):
        predicted = moeaelp.predict(own, formula=formula, constants=constants)[quantity].to_numpy()
        assert (np.abs(predicted - own["value"]) <= own["tolerance"]).all(), (formula, constants)


def test_haigis_gives_the_iolmaster_500s_power():
    eye = pd.DataFrame(one(al=23.41, r_front=7.825, acd=3.38, iol_power=20))
    found = moeaelp.predict(eye, formula="haigis", constants={"a0": -0.705}).iloc[0]
    assert found["power_for_target"] == pytest.approx(18.6213, abs=1e-4)
    assert found["predicted_refraction"] == pytest.approx(-1.15, abs=0.005)
    assert (found["power_lower"], found["power_upper"]) == (18.5, 19)
    assert found["refraction_lower"] == pytest.approx(0.10, abs=0.005)
    assert found["refraction_upper"] == pytest.approx(-0.31, abs=0.005)


def test_back_calculation_gives_haigis_own_example():
    position = HAIGIS_OPTICS.position(one(al=24, r_front=7.5), np.array([21.0]), np.array([-2.0]))
    assert position[0] == pytest.approx(5.461457, abs=1e-6)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    optics=st.sampled_from(EYE_MODELS),
    al=st.floats(15, 38),
    radius=st.floats(6.1, 10.9),
    position=st.floats(2, 8),
    power=st.floats(-10, 60),
)
def test_power_refraction_and_position_invert_each_other(optics, al, radius, position, power):
    eye, position, power = (
        one(al=al, r_front=radius, lt=4.5),
        np.array([position]),
        np.array([power]),
    )
    refraction = optics.refraction(eye, position, power)
    assert optics.power(eye, position, refraction) == pytest.approx(power, abs=1e-6)
    as_ratio = evaluate_ratio(optics.ratio(eye, power, position + 1), position)
    assert as_ratio == pytest.approx(refraction, rel=1e-9, abs=1e-9)
    if abs(power[0]) > 0.05:
        assert optics.position(eye, power, refraction) == pytest.approx(position, abs=1e-6)


def test_a_lens_of_no_power_has_no_position():
    assert np.isnan(THIN.position(one(al=31, r_front=7.7), np.zeros(1), np.zeros(1))).all()


def follow_vergence(refraction, steps):
    """From the spectacle plane through (distance, index, power of the next surface)."""
    vergence = refraction
    for distance, index, power in steps:
        vergence = vergence / (1 - distance / 1000 / index * vergence) + power
    return 1336 / vergence


def test_castrop_focuses_on_the_retina_surface_by_surface():
    eye, constants = (
        one(al=24.3, r_front=7.6, acd=3.2, lt=4.4, cct=0.56),
        {"C": 0.424, "H": -0.312, "R": 0.077},
    )
    refraction = FORMULAS["castrop"].refraction(eye, constants, np.array([19.5]))[0] - 0.077
    elp = 3.2 + 0.424 * 4.4 - 0.312
    steps = [(12, 1, 376 / 7.6), (0.56, 1.376, -40 / (7.6 * 6.4 / 7.77)), (elp - 0.56, 1.336, 19.5)]
    length = 1.23853 + 0.95855 * 24.3 - 0.05467 * 4.4
    assert elp + follow_vergence(refraction, steps) == pytest.approx(length, abs=1e-9)


def test_the_thick_eye_gives_le_grands_published_focus():
    # Le Grand's lens is the implant; his corneal and aqueous indices differ slightly from ours.
    lens = (1 / 10.2, -1 / 6, 4.0, 0.0, 0.0)
    optics = ThickEye(LensDesign(1.42, ((21, *lens), (23, *lens))), measured=("r_back", "cct"))
    eye = one(al=24.19655, r_front=7.8, r_back=6.5, cct=0.55)
    refraction = optics.refraction(eye, np.array([3.6]), np.array([22.0]))[0]
    steps = [(12, 1, 376 / 7.8), (0.55, 1.376, -40 / 6.5), (3.05, 1.336, 84 / 10.2), (4, 1.42, 14)]
    assert 7.6 + follow_vergence(refraction, steps) == pytest.approx(24.19655, abs=1e-9)
    assert refraction == pytest.approx(0, abs=0.1)


def test_wang_koch_changes_long_eyes_only():
    eyes = pd.DataFrame({"al": [24.0, 30.0], "r_front": 7.8})
    shortened = eyes.assign(al=[24.0, 0.817 * 30 + 4.7013])
    adjusted = moeaelp.predict(eyes, formula="holladay1-wk", constants="SF=1.84")
    plain = moeaelp.predict(shortened, formula="holladay1", constants="SF=1.84")
    np.testing.assert_allclose(adjusted["power_for_target"], plain["power_for_target"])


@pytest.mark.parametrize(
    ("formula", "converted"),
    [("hoffer-q", "pACD=5.54883"), ("holladay1", "SF=1.7897"), ("haigis", "a0=1.90173")],
)
def test_an_a_constant_is_converted_and_says_so(formula, converted, caplog):
    eye = pd.DataFrame(one(al=23.5, r_front=7.7, acd=3.1))
    direct = moeaelp.predict(eye, formula=formula, constants=converted)["power_for_target"][0]
    assert "converted" not in caplog.text
    for found in (
        moeaelp.predict(eye, formula=formula, constants="A=119"),
        moeaelp.predict(eye.assign(a_constant=119), formula=formula),
    ):
        assert found["power_for_target"][0] == pytest.approx(direct, abs=1e-6)
    assert "converted" in caplog.text


def test_a_published_lens_brings_its_own_constants():
    eyes = pd.DataFrame({"al": 23.5, "r_front": 7.7, "acd": 3.1, "iol_model": ["sn60wf", "ZCB00"]})
    found = moeaelp.predict(eyes, formula="haigis")["predicted_elp"]
    expected = [-0.769 + 0.234 * 3.1 + 0.217 * 23.5, -1.302 + 0.210 * 3.1 + 0.251 * 23.5]
    np.testing.assert_allclose(found, expected)


def test_a_steep_cornea_is_flagged_for_srkt():
    eyes = pd.DataFrame({"al": 28.0, "r_front": [7.8, 337.5 / 49]})
    notes = moeaelp.predict(eyes, formula="srkt", constants="A=119")["note"]
    assert notes[0] == "" and "too steep" in notes[1]


def test_wang_koch_starts_above_26_mm():
    lengths = wang_koch_length(np.array([26.0, 26.1]))
    assert lengths == pytest.approx([26.0, 0.817 * 26.1 + 4.7013])
