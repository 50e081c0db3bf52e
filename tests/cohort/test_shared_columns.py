"""A header over several columns, readings of one measurement, and no value for a fellow eye."""

import numpy as np
import pandas as pd
import pytest

from tests.cohort.clinic import CLINIC, STUDY, advised, assert_clinic, clinic
from tests.cohort.helpers import read, refusal, values, write_lines, write_workbook

CYLINDER = np.resize([-1.0, 0, -0.5, -0.75, -1.5], 40)
SPHERE = CLINIC.refraction - CYLINDER / 2
AXIS = np.resize([17, 90, 175, 4, 121, 66, 158], 40)
K1, K2 = 337.5 / (CLINIC.r_front + 0.06), 337.5 / (CLINIC.r_front - 0.06)


def with_columns(without, headers, *columns):
    table = clinic(*without.split())
    more = pd.DataFrame(dict(enumerate(columns))).set_axis(headers.split("|"), axis=1)
    return pd.concat([table, more], axis=1)


@pytest.mark.parametrize(
    "headers",
    [
        "Postop refraction||",
        "refraction||",
        "Postop Rx|Postop Rx|Postop Rx",
        "Refraction 1 month|Unnamed: 7|Unnamed: 8",
        "術後屈折||",
        "Postop.refraction|X|X.1",
        "Postop refraction|Column1|Column2",
        "Postop refraction (sph/cyl/axis)||",
        "Postop S/C/A|...8|...9",
    ],
)
def test_a_sphere_a_cylinder_and_an_axis_under_one_header(headers):
    assert_clinic(with_columns("refraction", headers, SPHERE, CYLINDER, AXIS))


def test_a_group_of_errors_says_so_in_each_header(tmp_path):
    lines = ["Biometry,,Prediction error,", "AL,ACD,Kane,Barrett", "23.1,3.1,0.1,-0.2"]
    cohort = read(write_lines(tmp_path, lines))
    assert cohort.predictions == ["prediction error Kane", "prediction error Barrett"]


def test_an_axis_called_a_is_no_a_constant():
    assert not read(clinic(A=np.resize([110, 5, 175, 120, 90], 40))).has("a_constant")


def test_a_prescription_in_other_orders():
    empty = [None] * 40
    assert_clinic(with_columns("refraction", "Postop Rx||||", SPHERE, empty, CYLINDER, empty, AXIS))
    assert_clinic(with_columns("refraction", "Postop Rx||", SPHERE, AXIS, CYLINDER))
    assert_clinic(
        with_columns("refraction", "Postop Rx||||", SPHERE, ["/"] * 40, CYLINDER, ["x"] * 40, AXIS)
    )


def test_an_equivalent_before_its_parts():
    parts = (SPHERE, CYLINDER, AXIS)
    assert_clinic(with_columns("refraction", "Postop SE|||", CLINIC.refraction, *parts))
    assert "differ" in refusal(with_columns("refraction", "Postop SE|||", SPHERE + 1, *parts))


def test_a_merged_header_in_a_workbook(tmp_path):
    table = with_columns("refraction", "Postop refraction||", SPHERE, CYLINDER, AXIS)
    rows = [list(table), *table.to_numpy().tolist()]

    def merge(sheet):
        sheet.merge_range("G1:I1", "Postop refraction", None)

    assert_clinic(write_workbook(tmp_path, {"Eyes": rows}, merge))


@pytest.mark.parametrize(
    ("without", "headers", "columns"),
    [
        ("refraction", "Postop refraction|", (SPHERE, CYLINDER)),
        ("refraction", "Postop refraction|Postop cyl|Axis", (SPHERE, CYLINDER, AXIS)),
        ("refraction", "Postop refraction|Cyl", (SPHERE, CYLINDER)),
        ("refraction", "Manifest refraction||", (SPHERE, CYLINDER, AXIS)),
        ("refraction", "Postop sphere|", (SPHERE, CYLINDER)),
        ("refraction", "Postop refraction|Astigmatism|Axis", (SPHERE, CYLINDER, AXIS)),
        ("r_front", "Keratometry|", (K1, K2)),
        ("r_front", "K1/K2|", (K1, K2)),
        ("al", "AL|", (CLINIC.al, CLINIC.al + 0.11)),
    ],
)
def test_a_shared_header_is_asked_about_and_the_first_advice_is_right(without, headers, columns):
    table = with_columns(without, headers, *columns)
    assert_clinic(table, **advised(refusal(table))[0])


def test_two_meridians_and_an_axis_under_one_header():
    assert_clinic(with_columns("r_front", "Keratometry||", K1, K2, AXIS))
    assert_clinic(with_columns("r_front", "K|||", K1, AXIS, K2, (AXIS + 90) % 180))


@pytest.mark.parametrize("beside", ["seen twice", np.arange(40) * 0.013, [1.5] + [None] * 39])
def test_an_unnamed_column_of_something_else_casts_no_doubt(beside):
    assert_clinic(with_columns("refraction", "Postop SE|", CLINIC.refraction, beside))


@pytest.mark.parametrize(
    "headers", ["AL1|AL2|AL3", "AL_1 (mm)|AL_2 (mm)|AL_3 (mm)", "Scan 1 AL|Scan 2 AL|Scan 3 AL"]
)
def test_readings_are_averaged(headers):
    al = CLINIC.al
    first = (al + 0.01).where(al.index > 0, 0)  # the device writes 0 for a failed reading
    assert_clinic(with_columns("al", headers, first, al - 0.02, al + 0.01 + 0.01 * (al.index == 0)))


def test_numbered_columns_that_are_not_readings():
    al = CLINIC.al
    assert "differ" in refusal(with_columns("al", "AL1|AL2|AL3", al, al + 0.3, al))
    assert "--column al=AL1" in refusal(with_columns("al", "AL1|AL2", al, al + 0.01))
    stray = with_columns("al", "AL1|AL2|AL3", al, al, al + 2 * (al.index == 5))
    assert "row 7" in refusal(stray)


def side_by_side(headers, table):
    halves = (table[start::2].reset_index(drop=True) for start in (0, 1))
    return pd.concat(halves, axis=1).set_axis(headers.split("|"), axis=1)


def test_a_side_holds_for_its_block_of_readings():
    block = "KER_1 ({}) K1|K2|Ax|KER_2 K1|K2|Ax"
    readings = pd.concat([K1 + 0.1, K2 - 0.1, pd.Series(AXIS), K1 - 0.1, K2 + 0.1, K1], axis=1)
    table = side_by_side(f"{block.format('OD')}|{block.format('OS')}", readings)
    assert_clinic(table, ["r_front"])


def test_each_sides_refraction_under_one_header():
    parts = pd.DataFrame({"al": CLINIC.al, "s": SPHERE, "c": CYLINDER, "a": AXIS})
    headers = "AL OD|Postop refraction OD|||AL OS|Postop refraction OS||"
    assert_clinic(side_by_side(headers, parts), ["al", "refraction"])


@pytest.mark.parametrize("header", ["ACD", "Kane", "Pupil (mm)", "vault", "Chamber"])
def test_one_number_never_serves_both_eyes(header):
    table = side_by_side("AL OD|AL OS", CLINIC[["al"]]).assign(**{header: CLINIC.acd[:20]})
    forced = {"acd": header} if header in ("ACD", "Chamber") else {}
    message = refusal(table, ["acd" if forced else header], column=forced)
    assert "names no side" in message and not advised(message)
    assert len(values(table.assign(Weight=70.5), "Weight")) == 40


def test_one_sides_columns_are_not_the_other_eyes():
    table = CLINIC[STUDY].add_suffix(" OD").assign(Eye=["OS"] + ["OD"] * 39)
    assert read(table).select(STUDY).excluded["row"].tolist() == [2]


def test_either_of_two_pairs_can_be_chosen():
    table = side_by_side("AL OD|AL OD|AL OS|AL OS", pd.concat([CLINIC.al + 1, CLINIC.al], axis=1))
    assert_clinic(table, ["al"], **advised(refusal(table, ["al"]))[1])
