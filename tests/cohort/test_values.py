"""Units, derived columns, and cells that are missing or wrong."""

import numpy as np
import pandas as pd
import pytest

from tests.cohort.helpers import EYES, NAMES, assert_same_eyes, frame, read, refusal, values


def with_cell(name, cell, table=EYES):
    table = table.astype({name: object})
    table.loc[1, name] = cell
    return table


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[
            (text, -0.5)
            for text in ("−0,50", "- 0.5", "–.5", "0.5-", "-0.50 D", "－０．５", "'-0.5")
        ],
        *[(text, 0) for text in ("plano", "PL", "Plano DS", "±0.00")],
        *[(text, -0.5) for text in ("-0.50 DS", "plano/-1.00x90", "-1.00 +1.00 × 5°", "-5e-1")],
        ("+0,25", 0.25),
    ],
)
def test_spellings_of_a_refraction(cell, number):
    assert values(with_cell("refraction", cell), "refraction")[1] == number


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "---", "—", "?", "n.d.", "#N/A", None])
def test_missing_values_leave_the_eye_out(cell):
    selection = read(with_cell("al", cell)).select(NAMES)
    assert selection.eyes["row"].tolist() == [2, 4, 5]
    assert selection.excluded.to_dict("records") == [{"row": 3, "reason": "missing al"}]
    assert selection.flow["eyes"].tolist() == [4, 3, 3]
    assert selection.missing["missing"].tolist() == [1, 0, 0, 0, 0]
    assert selection.notices == ["Left out 1 eye: missing al (1)."]


@pytest.mark.parametrize(
    "cell", [2.35, 999, 0, -23.5, "#DIV/0!", "ca. 23", "23.5?", "(23.5)", "23,5,1", np.inf, True]
)
def test_invalid_values_stop_the_run_or_are_excluded(cell):
    table = with_cell("al", cell)
    assert f"row 3, al: {cell}" in refusal(table)
    assert read(table, exclude_invalid=True).select(NAMES).excluded["row"].tolist() == [3]
    selection = read(table).select(["acd"], optional=["al", "lt"])
    assert np.isnan(selection.eyes["al"][1]) and "row 3" in selection.notices[0]
    assert "lt" not in selection.eyes


def test_at_most_twenty_faults_are_listed():
    message = refusal(pd.concat([EYES] * 8).assign(al=2.35))
    assert message.count("2.35") == 20 and "and 12 more" in message


def test_no_eye_left():
    assert "No eye is left" in refusal(frame(al=2.35), exclude_invalid=True)


def test_rare_real_eyes_are_admitted():
    rare = pd.DataFrame({"AL": [15, 38], "Km": [30.9, 60], "ACD": [1.1, 5.3], "CCT": [600, 420]})
    eyes = read(rare.assign(iol_power=[60, -10])).select([*NAMES[:4], "aqd"]).eyes
    assert len(eyes["row"]) == 2


def test_radii_are_averaged_and_win_over_k():
    r1, r2 = EYES.r_front + 0.2, EYES.r_front - 0.2
    assert_same_eyes(frame("r_front", K1=337.5 / r1, K2=337.5 / r2))
    assert_same_eyes(frame("r_front", Km=332 / EYES.r_front), keratometric_index=1.332)
    both = frame("r_front", R1=r1, R2=r2, K1=332 / r1, K2=332 / r2)
    assert_same_eyes(both)
    assert "another keratometric index" in read(both).notices[0]
    assert_same_eyes(both.assign(R1=8.8), column=["k1=K1", "k2=K2"], keratometric_index=1.332)


@pytest.mark.parametrize(("index", "eyes"), [(337.5, 4), (332, 3)])
def test_k_fills_a_gap_in_the_radii_only_where_they_agree(index, eyes):
    table = with_cell("r_front", None, frame(Km=index / EYES.r_front))
    np.testing.assert_allclose(values(table, "r_front")[-2:], EYES.r_front[-2:])
    assert len(values(table, "r_front")) == eyes


def test_one_meridian_is_not_a_mean():
    assert "--column k2=" in refusal(frame("r_front", K1=43.0))


def test_posterior_power_gives_a_radius():
    for sign in (1, -1):
        table = frame(**{"K1 B (D)": sign * 6.25, "K2 B (D)": sign * 6.4})
        np.testing.assert_allclose(values(table, "r_back"), (6.4 + 6.25) / 2)


@pytest.mark.parametrize("header", ["R1 (mm)", "r_front", "K1 (D)"])
def test_a_cornea_that_contradicts_its_header_is_refused(header):
    table = frame("r_front", **{header: 7.7 if "K" in header else 43.5})
    assert "outside" in refusal(table, [header])


@pytest.mark.parametrize("absent", ["acd", "aqd", "cct"])
def test_any_two_depths_give_the_third(absent):
    depths = pd.DataFrame({"acd": [3.1, 2.9], "aqd": [2.55, 2.4], "cct": [0.55, 0.5]})
    np.testing.assert_allclose(values(depths.drop(columns=absent), absent), depths[absent])


def test_a_fault_in_a_part_is_named_by_its_own_header():
    table = frame("acd", AD=EYES.acd - 0.5, CCT=[500, 999, 500, 500])
    assert "row 3, CCT: 999" in refusal(table)


def test_a_depth_can_be_said_to_start_at_the_endothelium():
    table = frame(acd=EYES.acd - 0.6, cct=600)
    np.testing.assert_allclose(values(table, "acd", column="aqd=acd"), EYES.acd)


@pytest.mark.parametrize("header", ["CCT", "CCT (mm)", "CCT (µm)"])
@pytest.mark.parametrize("cells", [[540, 505], [0.54, 0.505], [0.54, "505"]])
def test_corneal_thickness_is_told_by_its_values(header, cells):
    assert values(pd.DataFrame({header: cells}), "cct").tolist() == [0.54, 0.505]


def test_other_lengths_need_their_unit_in_the_header():
    assert_same_eyes(frame("acd", **{"ACD (µm)": EYES.acd * 1000}))
    assert_same_eyes(frame("al", **{"AL (cm)": EYES.al / 10}))
    assert "3050" in refusal(frame(acd=EYES.acd * 1000))


@pytest.mark.parametrize(
    "cells", [["M", "f"], ["male", "Female"], [1, 0], ["1", "0"], [1, 2], ["m", "w"], ["男", "女"]]
)
def test_sex(cells):
    assert values(frame(Sex=cells * 2), "sex").tolist() == [1, 0, 1, 0]


def test_a_third_code_for_sex_is_invalid():
    assert "row 4, Sex: 2" in refusal(frame(Sex=[0, 1, 2, 0]), ["sex"])


def test_sphere_and_cylinder_in_either_sign():
    cylinder = np.array([-1, 0.5, 0, -0.75])
    parts = {"Postop sph": EYES.refraction - cylinder / 2, "Postop cyl": [-1, "+0.5", "DS", -0.75]}
    assert_same_eyes(frame("refraction", **parts))
    assert_same_eyes(frame(**parts))
    assert "differ" in refusal(frame(refraction=EYES.refraction - 3, **parts))


def test_what_is_not_an_achieved_spherical_equivalent():
    assert "no cylinder" in refusal(frame("refraction", **{"Postop sphere": 0.25}))
    assert "aimed at" in refusal(frame("refraction", Target=-0.25))
    assert "before surgery" in refusal(frame("refraction", SE=-0.25))
    assert "implanted" in refusal(frame("iol_power", P=21.5))
    assert "'P'" not in refusal(frame("iol_power", P=4.1))
    assert "differ" in refusal(frame("refraction", **{"SE 1 month": 0.0, "SE 3 months": 0.25}))


def test_a_refraction_is_doubted_for_its_neighbours():
    bare = frame("refraction", Refraction=EYES.refraction)
    assert "only the sphere" in refusal(bare.assign(Cylinder=-1.0))
    assert "before surgery" in refusal(bare.assign(**{"Postop sphere": 0.0}))
    assert "before surgery" in refusal(bare.assign(**{"Postop SE": np.nan}))
    assert_same_eyes(frame("refraction", **{"Postop SE": EYES.refraction, "Postop cyl": -1.0}))
    assert_same_eyes(frame(Cylinder=-1.0))


def test_lane():
    shifted = values(EYES, "refraction", lane=3.048)
    np.testing.assert_allclose(shifted - EYES.refraction, -0.1614, atol=1e-4)


def test_a_code_for_missing_in_a_column_without_limits():
    assert "row 3, Kane: 999" in refusal(frame(Kane=[0.1, 999, -0.4, 0.2]), ["Kane"])
    assert values(frame(vault=[450, 999, 720, 610]), "vault")[1] == 999


def test_labels():
    table = frame(Lens=["SN60WF", "sn60 wf ", "ZCB00", None], Year=[2019.0, 2020, 2019, np.nan])
    eyes = read(table).select(["al"], ["iol_model", "Year"]).eyes
    assert eyes["iol_model"].tolist() == ["SN60WF", "SN60WF", "ZCB00"]
    assert eyes["Year"].tolist() == ["2019", "2020", "2019"] and eyes["Year"].dtype.kind == "U"
    assert read(table).select(["al"], optional=["iol_model"]).eyes["iol_model"][3] == ""
    assert "holds text" in refusal(table, ["iol_model"])


def test_a_dataframe_is_left_alone_whatever_its_types():
    table = EYES.convert_dtypes().assign(
        cct=540.0,
        lt=np.nan,
        sex=pd.Categorical(list("MFMF")),
        age=pd.array([70, None, 72, 73], dtype="Int64"),
        seen=pd.to_datetime(["2020-01-02", None, "2020-01-04", "2020-01-05"]),
        notes=[[1], {"a": 2}, None, "x"],
    )
    table.index = pd.Index(["b", "b", "a", "c"], name="Patient")
    before = table.copy(deep=True)
    eyes = assert_same_eyes(table, rows=[2, 3, 4, 5])
    assert eyes["patient"].tolist() == [1, 1, 2, 3]
    for column in read(table).select(["cct", "sex", "age"]).eyes.values():
        column[:] = 0
    assert len(read(table).headers) == 12
    pd.testing.assert_frame_equal(table, before)


def test_a_single_eye():
    assert values(EYES[:1], "al").tolist() == [23.12]


def test_a_depth_after_surgery_gains_the_cornea():
    table = frame(**{"Postop AQD": 4.1, "CCT": 550})
    np.testing.assert_allclose(values(table, "postop_acd"), 4.65)


def test_sides_in_other_languages():
    eyes = read(frame(Eye=["OG", "OI", "OE", "rechts"])).select([], ["eye"]).eyes
    assert eyes["eye"].tolist() == ["OS", "OS", "OS", "OD"]


def test_a_fault_in_a_second_column_counts_only_where_it_fills_a_gap():
    k = 337.5 / EYES.r_front
    assert_same_eyes(frame(r_front=EYES.r_front.mask(k.index == 1), Km=k.mask(k.index == 2, 999)))
    table = frame(r_front=EYES.r_front.mask(k.index == 1), Km=k.mask(k.index == 1, 999))
    assert "row 3, Km: 999" in refusal(table)
