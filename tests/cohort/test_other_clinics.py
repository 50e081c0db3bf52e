"""Files as other clinics keep them, each with the result that a clean file gives."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp.cohort.simulator import simulate_cohort
from tests.cohort.clinic import CLINIC, STUDY, advised, assert_clinic, clinic
from tests.cohort.helpers import frame, read, refusal, values

SIDES = ["OD", "OS"] * 20
RECORDS = np.repeat(np.arange(7001, 7021), 2)


@pytest.mark.parametrize("written", [332, 1332, 3320])
def test_an_index_without_its_decimal_point_is_read(written):
    assert_clinic(clinic("r_front", Km=332 / CLINIC["r_front"], KINDEX=written))


def test_an_index_may_follow_an_at_sign():
    assert_clinic(clinic("r_front", **{"K mean @1.332": 332 / CLINIC["r_front"]}))


@pytest.mark.parametrize("state", ["IOL (Acrylic)", "PC-IOL in the bag"])
def test_an_implant_is_known_by_the_eyes_type(state):
    table = frame(**{"Eye type": ["Phakic", state, "Phakic", "Phakic"]})
    assert read(table).select(STUDY).eyes["row"].tolist() == [2, 4, 5]


def test_prescriptions_with_brackets_or_no_cylinder():
    written = ["-0.25/0.00@90", "-1.00 (-1.00) 85°", "+0.50 (-0.25 à 10°)", "0.00 DS / 0.00 DC x 5"]
    assert values(frame(refraction=written), "refraction").tolist() == [-0.25, -1.5, 0.375, 0]


@pytest.mark.parametrize("header", ["ACD w/o CCT", "ACD (excl. cornea)", "VKT (intern)"])
def test_a_depth_without_the_cornea_is_the_aqueous_depth(header):
    assert_clinic(clinic("acd", cct=0.55, **{header: CLINIC["acd"] - 0.55}))


def test_advice_on_an_unread_depth_names_both_depths():
    assert "write aqd for acd" in refusal(clinic("acd", Tiefe=CLINIC["acd"]))


def test_a_least_k_is_not_offered_as_the_mean():
    k = 337.5 / CLINIC["r_front"]
    assert not advised(refusal(clinic("r_front", Kmin=k - 0.5, Kmax=k + 0.5)))


@pytest.mark.parametrize(("al", "lt", "age"), [(20.5, 3.6, 0.5), (17, 4.7, 55)])
def test_infants_and_tiny_eyes_may_be_shallow(al, lt, age):
    noise = np.random.default_rng(0).normal(0, 0.2, (3, 40))
    table = clinic(al=al + noise[0], lt=lt + noise[1], acd=2.2 + noise[2], age=age)
    assert len(read(table).select(STUDY).eyes["acd"]) == 40


def test_statistics_with_labels_in_any_language_are_no_eyes():
    statistics = CLINIC.agg(["mean", "std", "min", "max"]).round(2)
    labels = [*map(str, range(40)), "Mittelwert", "Stabw", "kleinster", "größter"]
    assert_clinic(pd.concat([CLINIC, statistics]).assign(Nr=labels))


def test_sides_in_words_and_in_swedish_headers():
    written = ["rechtes Auge", "ojo izquierdo", "œil droit", "sin"]
    assert read(frame(eye=written)).select([], ["eye"]).eyes["eye"].tolist() == SIDES[:4]
    right, left = CLINIC[STUDY][::2], CLINIC[STUDY][1::2].set_index(CLINIC.index[::2])
    assert_clinic(right.add_suffix(" dx").join(left.add_suffix(" sin")))


def test_a_measurement_with_no_side_is_named():
    table = pd.DataFrame({"AL OD": [23.1], "AL OS": [23.3], "ACD": [3.1]})
    assert any("'ACD' names no side" in notice for notice in read(table).notices)


def test_sites_that_each_count_patients_from_one_are_not_merged():
    sites = pd.concat([simulate_cohort(60, seed, both_eyes=0.5) for seed in (1, 2)])
    table = moeaelp.check(sites, target="refraction").table
    for name in ("al", "sex", "iol_power", "refraction"):
        assert table[name].tolist() == sites[name].tolist()


def test_a_few_rows_under_anothers_number_still_stop_the_run():
    records = np.r_[RECORDS[:-2], RECORDS[:2]]
    lines = refusal(clinic(MRN=records, eye=SIDES)).splitlines()
    assert "2 eyes disagree" in lines[0]
    assert len(set(lines)) == len(lines)


@pytest.mark.parametrize("plan", [{"iol_power": [20, 21]}, {"target_refraction": [0, -2]}])
def test_each_plan_for_one_eye_gets_its_prediction(plan):
    table = pd.DataFrame({"MRN": 7, "eye": "OD", "al": 23.5, "r_front": 7.7, **plan})
    named, unnamed = (
        moeaelp.predict(eyes, formula="srkt", constants="A=119").drop(
            columns="patient", errors="ignore"
        )
        for eyes in (table, table.drop(columns="MRN"))
    )
    assert len(named) == 2
    pd.testing.assert_frame_equal(named, unnamed)


def test_record_numbers_that_excel_was_told_to_keep_as_text():
    log = pd.DataFrame({"MRN": RECORDS, "Side": SIDES, "IOL power": CLINIC["iol_power"]})
    biometry = clinic("iol_power", MRN=[f'="00{record}"' for record in RECORDS], eye=SIDES)
    assert_clinic(biometry, join=[log[::-1]])


def test_a_clean_table_keeps_its_acuity_when_read_again(tmp_path):
    path = tmp_path / "clean.csv"
    moeaelp.check(frame(BCVA=["20/25", "20/40", "20/50", "20/30"]), out=path)
    for options in ({}, {"acuity_scale": "decimal"}):
        assert values(path, "cdva", **options).round(2).tolist() == [0.1, 0.3, 0.4, 0.18]


def test_etdrs_letters():
    table = frame(**{"BCVA (ETDRS letters)": [85, 70, 90, 35]})
    assert values(table, "cdva").round(2).tolist() == [0, 0.3, -0.1, 1]


def test_named_visits_ask_for_a_window():
    table = frame(MRN=7, eye="OD", al=23.0, iol_power=20, Visit=["1W", "1M", "3M", "12M"])
    assert "--follow-up 21:180" in refusal(table, ["refraction"])
    assert values(table, "refraction", follow_up="21:180").tolist() == [0.375]


def test_a_window_over_columns_of_visits_says_what_to_give():
    late = CLINIC["refraction"]
    table = clinic("refraction", **{"SE 1 week": late + 1, "SE 1 month": late})
    assert '--column "refraction=SE 1 month"' in refusal(table, follow_up="21:180")


def test_a_condition_reads_dates_in_any_form():
    table = frame(Operated=["25/12/2023", "02/01/2024", "", "01/02/2024"])
    selection = read(table, where="Operated < 2024-01-15").select(["al"])
    assert selection.eyes["row"].tolist() == [2, 3]
    unclear = table.assign(Operated="02/01/2024")
    assert "--date-order" in refusal(unclear, where="Operated < 2024-01-15")


def test_a_date_in_words_is_not_quoted():
    message = refusal(frame(al=["March 12, 1951", 25.4, 21.87, 24.06]))
    assert "not shown" in message
    assert "1951" not in message


@pytest.mark.parametrize("letter", "mwytxvdp")
def test_a_numbered_series_is_no_list_of_visits(letter):
    names = [f"{letter}{number}" for number in range(1, 13)]
    table = pd.DataFrame(np.random.default_rng(0).normal(50, 1, (30, 13)), columns=[*names, "z"])
    assert read(table).default_predictors("z") == names


def test_numbered_visits_are_no_predictors():
    later = dict.fromkeys(["M1", "M2", "M3"], CLINIC["refraction"])
    table = clinic(**later, **dict.fromkeys(["W1", "W2", "W4"], CLINIC["acd"] + 1.5))
    assert read(table).default_predictors("refraction") == read(CLINIC).default_predictors(
        "refraction"
    )


def test_a_target_is_not_called_unread():
    table = clinic("refraction", outcome=CLINIC["refraction"])
    assert any("'outcome' is not read" in notice for notice in moeaelp.check(table).notices)
    assert not any("not read" in n for n in moeaelp.check(table, target="outcome").notices)


def test_a_year_of_birth_among_ages_is_not_quoted():
    message = refusal(frame(age=[1951, 70, 150, 64]), ["age"])
    assert "1951" not in message
    assert "150 is outside" in message


def test_sides_in_codes_are_joined_once_they_have_a_legend():
    biometry = clinic("iol_power", MRN=RECORDS, eye=SIDES)
    log = pd.DataFrame({"MRN": RECORDS, "Eye": [1, 2] * 20, "IOL power": CLINIC["iol_power"]})
    assert "'Eye (1=OD, 2=OS)'" in refusal(biometry, join=[log])
    assert_clinic(biometry, join=[log.rename(columns={"Eye": "Eye (1=OD, 2=OS)"})])
