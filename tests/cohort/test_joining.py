"""--join: which rows belong to which eye, and what is refused."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp import InputError
from tests.cohort.helpers import EYES, NAMES, assert_same_eyes, read, refusal, write_workbook
from tests.support import shared

KEYS = pd.DataFrame({"MRN": [7, 7, 31, 904], "Eye": ["OD", "OS", "OS", "OD"]})
BIOMETER = KEYS.join(EYES[["al", "r_front", "acd"]])
LOG = KEYS.join(EYES[["iol_power", "refraction"]])


def test_the_three_exports_give_the_published_cohort():
    folder = shared("inputs/three-files")
    table = moeaelp.check(
        folder / "biometer.csv",
        join=[folder / "surgery.xlsx", folder / "visits.csv"],
        follow_up="21:180",
        min_acuity="20/40",
        lens="SN6AT*=SN6AT",
        target="refraction",
    ).table
    expected = pd.read_csv(folder / "joined.csv")
    found, expected = (
        t[list(expected)].round(6).sort_values(["al", "acd"], ignore_index=True)
        for t in (table, expected)
    )
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["007", "007", "031", "904"], [7.0, 7.0, 31.0, 904.0]),
        (["ab 7", "AB7", "Ab31", "ab904"], ["AB7", " ab 7", "AB 31", "AB904"]),
        ([7, 7, 31, 904], ["7.0", "'007", "３１", "0 904"]),
        ([10**17 + n for n in (1, 1, 2, 3)], [str(10**17 + n) for n in (1, 1, 2, 3)]),
        (["0", "0", "100", "10"], [0, 0, 100, 10]),
    ],
)
def test_record_numbers_match_however_they_are_written(ours, theirs):
    log = LOG.assign(MRN=theirs, Eye=["right", "LE", "Left eye", "R"])[::-1]
    eyes = assert_same_eyes(BIOMETER.assign(MRN=ours), join=log)
    assert eyes["patient"].tolist() == [1, 1, 2, 3]


def test_unmatched_rows_are_listed_and_never_cross_sides():
    log = LOG.assign(MRN=[7, 7, 31, 905], Eye=["OD", "OU", "OD", "OD"])
    cohort = read(BIOMETER, join=log)
    assert cohort.select(NAMES).eyes["row"].tolist() == [2]
    theirs = cohort.unmatched[cohort.unmatched["file"].str.startswith("file 2")]
    assert dict(zip(theirs["row"], theirs["reason"], strict=True)) == {
        3: "the side is not OD or OS",
        4: "file 1 has the patient, but not this eye",
        5: "the patient is not in file 1",
    }
    assert "3 rows" in cohort.notices[0] and "905" not in str(cohort.notices)


def test_a_file_of_patients_serves_both_eyes():
    people = pd.DataFrame({"MRN": [904, 7, 31], "Sex": ["M", "F", "M"], "HbA1c": [5, 6, 7]})
    eyes = read(BIOMETER, join=[LOG, people]).select(["sex", "HbA1c"]).eyes
    assert eyes["sex"].tolist() == [0, 0, 1, 1] and eyes["HbA1c"].tolist() == [6, 6, 7, 5]


def test_values_of_an_eye_need_a_side_unless_every_patient_has_one_eye():
    assert "no side in file 2" in refusal(BIOMETER, join=LOG.drop(columns="Eye")[1:])
    assert "no side in file 1" in refusal(BIOMETER.drop(columns="Eye"), join=LOG)
    numbers = {"MRN": [1, 2, 3, 4]}
    assert_same_eyes(BIOMETER.assign(**numbers), join=LOG.assign(**numbers).drop(columns="Eye"))


def test_a_file_for_each_side():
    right, left = (
        LOG[LOG["Eye"] == side].set_index("MRN").drop(columns="Eye").add_suffix(f" {side}")
        for side in ("OD", "OS")
    )
    assert_same_eyes(BIOMETER, join=[right, left])


@pytest.mark.parametrize("header", ["Name", "Patient"])
@pytest.mark.parametrize("forced", [False, True])
def test_a_name_matches_no_one(header, forced):
    ours, theirs = (
        table.drop(columns="MRN").assign(**{header: ["Roe, A", "Roe, A", "Doe, B", "Poe, C"]})
        for table in (BIOMETER, LOG)
    )
    message = refusal(ours, join=theirs, column={"patient": header} if forced else None)
    assert "never matched on a name" in message and "Roe" not in message


def test_each_file_may_have_its_own_header_for_the_patient():
    ours, theirs = BIOMETER.rename(columns={"MRN": "ID"}), LOG.rename(columns={"MRN": "Nr"})
    assert "--column patient=ID" in refusal(ours, join=theirs)
    assert_same_eyes(ours, join=theirs, column=["patient=ID", "patient=Nr"])


def test_a_row_counter_is_not_taken_for_the_record_number():
    ours = BIOMETER.assign(**{"Patient no": [1, 2, 3, 4]})
    assert_same_eyes(ours, join=LOG)
    theirs = LOG[::-1].assign(**{"Patient no": [1, 2, 3, 4]})
    assert "--column patient=" in refusal(ours, join=theirs)


def test_record_numbers_that_lost_digits_are_refused():
    numbers = [1.23457e11, 1.23457e11, 1.23458e11, 1.23459e11]
    assert "last digits" in refusal(BIOMETER.assign(MRN=numbers), join=LOG.assign(MRN=numbers))


def test_a_file_that_matches_nothing_is_refused():
    assert "No row of file 2" in refusal(BIOMETER, join=LOG.assign(MRN=[1, 1, 2, 3]))


def test_files_that_disagree_stop_the_run():
    log = LOG.assign(al=[23.12, 25.4, 22.87, np.nan])[::-1]
    message = refusal(BIOMETER, join=log)
    assert "21.87 in row 4 of file 1" in message and "22.87 in row 3 of file 2" in message
    left = read(BIOMETER, join=log, exclude_invalid=True).select(NAMES).excluded
    assert left.to_numpy().tolist() == [[4, "rows disagree on al"]]
    assert_same_eyes(BIOMETER, join=log, column="al=al [file 1]")


def test_dates_of_birth_that_disagree_stop_the_run_unshown():
    ours = BIOMETER.assign(DOB=["1947-03-25", "1947-03-25", "1950-01-02", "1961-07-08"])
    assert_same_eyes(ours, join=LOG.assign(DOB=["25/3/47", "25/3/47", "2/1/50", "8/7/61"]))
    message = refusal(ours, join=LOG.assign(DOB=["25/3/47", "25/3/47", "2/1/50", "9/7/61"]))
    assert "birth_date" in message and "61" not in message


def test_a_column_of_the_users_own_in_two_files():
    ours = BIOMETER.assign(vault=[1, 2, np.nan, 4])
    eyes = read(ours, join=LOG.assign(vault=[1, np.nan, 3, 4])).select(["vault"]).eyes
    assert eyes["vault"].tolist() == [1, 2, 3, 4]
    assert "disagree" in refusal(ours, ["vault"], join=LOG.assign(vault=[1, 2, 3, 5]))


def test_a_bad_value_is_cited_in_its_own_file():
    log = LOG.assign(iol_power=[22, 165, 26, 20])[::-1]
    assert "row 4 of file 2 (surgery and visits), iol_power: 165" in refusal(BIOMETER, join=log)


def test_sheets_of_one_workbook(tmp_path):
    sheets = {"Biometry": BIOMETER, "Log": LOG}
    path = write_workbook(tmp_path, {n: [list(t), *t.to_numpy()] for n, t in sheets.items()})
    assert_same_eyes(path, sheet="Biometry", join=f"{path}#Log")


def test_a_record_number_that_repeats_thousands_of_times_is_refused():
    ours, theirs = (table.sample(50_000, replace=True, random_state=0) for table in (BIOMETER, LOG))
    with pytest.raises(InputError, match="limit is 1,000 rows for a patient"):
        read(ours, join=theirs)


def test_lens_names():
    names = ["SN60-WF", "sn60wf.", "SN60WF", "SN6AT3", "sn6a-t4", "AD1 +2.5", "AD1 +25", "SN6OWF"]
    table = pd.DataFrame({"al": np.linspace(22, 24, 8), "Lens": names})
    found = moeaelp.check(table, lens="SN6A T*=Toric")
    assert found.table["iol_model"].tolist() == [*["SN60WF"] * 3, "Toric", "Toric", *names[5:]]
    assert found.lenses.iloc[0].tolist() == ["SN60WF", 3, "SN6OWF"]
    assert len(moeaelp.check(table, where="Lens == 'SN60-WF'").table) == 3
    assert "no lens's name fits 'ZC*'" in str(moeaelp.check(table, lens="ZC*=ZCB00").notices)
