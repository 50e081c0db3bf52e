"""Rows that repeat beyond chance, and depths that contradict the other measurements."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp.cohort.eyes.copies import linked
from tests.cohort.clinic import CLINIC, STUDY, advised, assert_clinic, clinic
from tests.cohort.helpers import read, refusal, values


@pytest.mark.parametrize("copied", [slice(0, 1), slice(0, 10), slice(None)])
@pytest.mark.parametrize("times", [1, 4])
def test_copies_are_left_out(copied, times):
    table = pd.concat([CLINIC, *[CLINIC[copied]] * times], ignore_index=True)
    table = table.assign(MRN=table.index * 7 + 3, Exported=[f"run {n}" for n in table.index])
    assert_clinic(table)
    assert set(read(table).select(STUDY).excluded["reason"]) == {"repeats an earlier row"}


def test_where_chooses_before_copies_are_left_out():
    assert_clinic(pd.concat([clinic(visit=1), clinic(visit=2)]), where="visit == 2")


def test_every_row_gets_a_prediction():
    powers = moeaelp.predict(pd.concat([CLINIC] * 2), formula="srkt", constants="A=119")
    assert powers["power_for_target"].notna().sum() == 80


def test_one_eye_at_two_visits_is_one_patients():
    eyes = read(pd.concat([CLINIC, clinic(refraction=CLINIC.refraction + 0.25)])).select(STUDY).eyes
    assert eyes["patient"].tolist() == [*range(1, 41)] * 2


def test_patients_are_linked_through_a_chain():
    codes = linked(np.array([5, 6, 6, 7, 7, 8, 9]), np.array([0, 0, 2, 2, 4, 4, 6]))
    assert codes.tolist() == [0] * 6 + [4]


@pytest.mark.parametrize("eyes", [300, 20_000])
@pytest.mark.parametrize(
    "names", [["al", "iol_power", "refraction"], STUDY, ["age", "iol_power", "refraction"]]
)
def test_honest_repeats_are_kept(eyes, names):
    table = clinic(eyes=eyes)[names].round({"al": 1, "acd": 1, "r_front": 1})
    table = table.assign(Kane=(table.iol_power * table[names[0]] % 1).round(2))
    assert eyes < 1000 or table.duplicated().sum() > 20
    selected = read(table).select([*names, "Kane"]).eyes
    assert len(selected["row"]) == len(set(selected["patient"])) == eyes


def test_a_grid_of_eyes_is_kept():
    grid = pd.MultiIndex.from_product([[22.0, 24, 26], [7.5, 7.9], [2.9, 3.3], [-0.5, 0]])
    table = grid.to_frame(index=False, name=["al", "r_front", "acd", "refraction"])
    assert len(values(pd.concat([table] * 2), "refraction")) == 48


@pytest.mark.parametrize("without", [(), ("lt",), ("lt", "age")])
def test_a_depth_from_the_endothelium_is_asked_about(without):
    table = clinic(*without, acd=CLINIC.acd - 0.55, cct=550)
    endothelium, epithelium = advised(refusal(table))
    assert_clinic(table, **endothelium)
    np.testing.assert_allclose(values(table, "acd", **epithelium), table.acd)
    read(table).select(["al", "r_front", "refraction"])  # as SRK/T needs no depth


def test_other_depths_that_contradict_their_headers():
    as_aqueous = clinic("acd", AD=CLINIC.acd, cct=550)
    assert_clinic(as_aqueous, **advised(refusal(as_aqueous))[0])
    after = clinic(acd=CLINIC.acd / 2 + 3.1)
    assert advised(refusal(after))[0] == {"column": ["postop_acd=acd"]}
    for depths in ({"AQD": CLINIC.acd}, {"acd": CLINIC.acd - 0.55, "AQD": CLINIC.acd}):
        table = clinic(cct=550, **depths)
        assert_clinic(table, **advised(refusal(table))[0])


@pytest.mark.parametrize(
    ("al", "acd", "lt", "age"),
    [
        pytest.param(23.1, 3.6, 3.45, 8, id="children"),
        pytest.param(27.0, 3.7, 3.7, 29, id="young myopes"),
        pytest.param(30.0, 3.45, 4.5, 60, id="long eyes"),
        pytest.param(21.3, 2.6, 4.8, 74, id="short eyes"),
        pytest.param(23.3, 2.9, 4.8, 85, id="old eyes"),
    ],
)
@pytest.mark.parametrize("without", [(), ("lt",), ("lt", "age")])
def test_ordinary_cohorts_are_not_asked(al, acd, lt, age, without):
    means = {"al": al, "acd": acd, "lt": lt, "age": age}
    moved = {n: mean + (CLINIC[n] - CLINIC[n].mean()) / 2 for n, mean in means.items()}
    table = clinic(**moved).assign(age=age).drop(columns=list(without))
    assert not read(table).select(STUDY).notices


def test_a_phakic_lenss_vault_is_not_stopped_for_its_depth():
    selection = read(clinic(acd=CLINIC.acd - 0.55, vault=500)).select(["vault", "acd"])
    assert "Which depth" in selection.notices[0]


def test_choosing_shallow_eyes_raises_no_doubt():
    assert read(clinic(eyes=400), where="acd < 2.6").select(STUDY).eyes["acd"].max() < 2.6
