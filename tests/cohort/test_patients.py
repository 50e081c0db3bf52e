"""Two eyes in a row, whose eyes they are, and --one-eye."""

import numpy as np
import pandas as pd
import pytest

from tests.cohort.helpers import (
    EYES,
    HEADER,
    LINES,
    NAMES,
    assert_same_eyes,
    frame,
    read,
    refusal,
    values,
    write_lines,
)


def side_by_side(right="{}_OD", left="{}_OS", eyes=EYES):
    halves = (eyes[0::2].rename(columns=right.format), eyes[1::2].rename(columns=left.format))
    return pd.concat([half.reset_index(drop=True) for half in halves], axis=1)


@pytest.mark.parametrize(
    "marks",
    [
        ("{}_OD", "{}_OS"),
        ("{} (OD)", "{} (OS)"),
        ("r_{}", "l_{}"),
        ("{}_R", "{}_L"),
        ("{}_Right", "{}_Left"),
        ("Right eye {}", "Left eye {}"),
        ("RE {}", "LE {}"),
        ("{}OD", "{}OS"),
        ("{}od", "{}os"),
    ],
)
def test_two_eyes_in_a_row(marks):
    table = side_by_side(*marks, eyes=frame(lt=[4.1, 4.2, 4.3, 4.4]))
    eyes = assert_same_eyes(table[table.columns[::-1]], rows=[2, 2, 3, 3])
    assert eyes["eye"].tolist() == ["OD", "OS", "OD", "OS"]
    assert eyes["patient"].tolist() == [1, 1, 2, 2]
    assert values(table, "lt").tolist() == [4.1, 4.2, 4.3, 4.4]


@pytest.mark.parametrize(
    "top",
    [
        ["OD,,,,,OS,,,,", f"{HEADER},{HEADER}"],
        ["Right eye,,,,,Left eye,,,,", "Preop,,,,Postop,Preop,,,,Postop", "AL,R,ACD,IOL,SE," * 2],
        [f"{HEADER},{HEADER}", "R,R,R,R,R,L,L,L,L,L"],
    ],
)
def test_sides_in_a_header_row_of_their_own(tmp_path, top):
    assert_same_eyes(write_lines(tmp_path, [*top, ",".join(LINES[:2]), ",".join(LINES[2:])]))


def test_other_columns_are_shared_or_paired():
    table = side_by_side(eyes=frame(Kane=[0.1, 0.2, 0.3, 0.4])).assign(Age=[70, 80])
    eyes = read(table).select(["age", "Kane"]).eyes
    assert eyes["age"].tolist() == [70, 70, 80, 80] and eyes["Kane"].tolist() == [
        0.1,
        0.2,
        0.3,
        0.4,
    ]
    headers = read(table).headers.set_index("header")
    assert sorted(headers.index) == sorted(table) and headers["maximum"]["al_OD"] == 23.12


def test_an_absent_eye_is_no_exclusion_but_a_partial_one_is():
    table = side_by_side()
    table.loc[0, [f"{name}_OS" for name in NAMES]] = np.nan
    table.loc[1, "acd_OD"] = np.nan
    selection = read(table).select(NAMES)
    assert selection.excluded.to_numpy().tolist() == [[3, "OD", "missing acd"]]
    assert selection.flow["eyes"].tolist() == [2, 3, 2, 2]


def test_one_refraction_does_not_stand_for_two_eyes():
    table = side_by_side(eyes=frame("refraction")).assign(refraction=[-0.25, 0.0])
    assert "names no side" in refusal(table)
    eyes = read(table.assign(Eye=["R", "L"])).select(NAMES).eyes
    assert eyes["al"].tolist() == [23.12, 24.06] and eyes["eye"].tolist() == ["OD", "OS"]


@pytest.mark.parametrize("header", ["Len", "Len_OS"])
def test_a_forced_header_brings_the_other_eyes(header):
    assert_same_eyes(side_by_side(eyes=frame("al", Len=EYES.al)), column={"al": header})


def test_a_pair_among_single_eyes_adds_no_eyes():
    assert_same_eyes(frame(VA_OD=0.8, VA_OS=0.6, AL_OS=24.0), rows=[2, 3, 4, 5])


@pytest.mark.parametrize(
    ("columns", "codes"),
    [
        ({}, [1, 2, 3, 4]),
        ({"MRN": [907, 31, 907, 5]}, [1, 2, 1, 3]),
        ({"MRN": ["zq 7", None, "ZQ7", "---"]}, [1, 2, 1, 3]),
        ({"MRN": ["7 ", "8", 7, "9"]}, [1, 2, 1, 3]),
        ({"Patient no": [1, 2, 3, 4], "MRN": [9, 9, 8, 7]}, [1, 1, 2, 3]),
        ({"Name": ["Roe", "Roe", "Roe", "Doe"], "DOB": ["1.2.50", "3.4.51"] * 2}, [1, 2, 1, 3]),
        ({"ID": [1, 1, 2, 2]}, [1, 2, 3, 4]),
        ({"ID": [1, 1, 2, 3], "Eye": ["OD", "OS", "OS", "OS"]}, [1, 1, 2, 3]),
        ({"ID": [1, 2, 1, 2], "Eye": ["OD", "OS", "OS", "OS"]}, [1, 2, 3, 4]),
    ],
)
def test_patients(columns, codes):
    assert assert_same_eyes(frame(**columns))["patient"].tolist() == codes


def test_a_bare_id_is_not_guessed():
    table = frame(ID=[1, 1, 2, 2])
    assert "--column patient=ID" in read(table).notices[0]
    assert "--column patient=" in refusal(table, one_eye="first")
    assert assert_same_eyes(table, column="patient=ID")["patient"].tolist() == [1, 1, 2, 2]


def test_a_repeated_eye_with_no_record_number_is_reported():
    table = frame(Name=["Roe", "Roe", "Doe", "Doe"], Eye=["R", "OD", "R", "L"])
    assert "rows 2 and 3" in read(table).notices[-1]


def test_one_eye_is_chosen_among_the_usable():
    table = frame(MRN=[7, 7, 8, 8], al=[np.nan, 23, 24, 25])
    selection = read(table, one_eye="first").select(NAMES)
    assert selection.eyes["row"].tolist() == [3, 4]
    assert selection.excluded["row"].tolist() == [2, 5]


def test_a_random_eye_follows_the_seed():
    table = side_by_side(eyes=pd.concat([EYES] * 100))
    first, again, other = (
        read(table, one_eye="random", seed=seed).select(NAMES).eyes for seed in (1, 1, 2)
    )
    assert first["patient"].tolist() == list(range(1, 201))
    assert (first["eye"] == again["eye"]).all() and (first["eye"] != other["eye"]).any()
    assert 70 < (first["eye"] == "OD").sum() < 130
