"""Legends, units, indices, lanes and the states of eyes, as a file states them."""

import numpy as np
import pandas as pd
import pytest

import moeaelp
from moeaelp.errors import InputError
from tests.cohort.clinic import CLINIC, STUDY, advised, assert_clinic, clinic
from tests.cohort.helpers import EYES, HEADER, LINES, frame, read, refusal, values, write_lines

K = 332 / EYES.r_front


@pytest.mark.parametrize(
    ("header", "male", "female"),
    [
        ("Sex (0=male, 1=female)", 0, 1),
        ("Gender [M=2/F=1]", 2, 1),
        ("Sex (1=F)", 0, 1),
        ("Sex (1 = female)", 2, 1),
        ("Sex: 1 female 2 male", 2, 1),
        ("Sex (male 0, female 1)", 0, 1),
        ("Sex (0:M 1:F)", 0, 1),
        ("Sex (1-woman; 2-man)", 2, 1),
        ("Sex (M/F = 0/1)", 0, 1),
        ("sex_0male_1female", 0, 1),
        ("Geschlecht (1=w, 2=m)", 2, 1),
        ("性別（0：男、1：女）", 0, 1),
        ("Sexo (1=M, 2=H)", 2, 1),
        ("Sexe", "H", "F"),
        ("Female", 0, 1),
        ("is_female", False, True),
        ("Male (Y/N)", "Y", "N"),
        ("Sex (1=M, 0=F)", "male", "female"),
    ],
)
def test_a_legend_of_sexes(header, male, female):
    table = frame(**{header: [male, female, female, male]})
    assert values(table, "sex").tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("above", "under", "below"),
    [
        (['"Sex: 0=male, 1=female"'], [], []),
        ([], [",,,,,0=M 1=F"], []),
        ([], ["mm,mm,mm,D,D,(1=female)"], []),
        ([], [], ["", "* Sex: 0 = male; 1 = female"]),
    ],
)
def test_a_legend_outside_the_header(tmp_path, above, under, below):
    eyes = [f"{line},{place % 2}" for place, line in enumerate(LINES)]
    path = write_lines(tmp_path, [*above, f"{HEADER},Sex", *under, *eyes, *below])
    assert values(path, "sex").tolist() == [1, 0, 1, 0]


def test_a_code_that_a_legend_lacks_is_invalid():
    assert "row 5" in refusal(frame(**{"Sex (1=F, 2=M)": [1, 2, 2, 0]}), ["sex"])


def test_other_legends():
    table = frame(
        **{
            "Eye (1=OD, 2=OS)": [1, 2, 2, 1],
            "IOL model (1=SN60WF, 2=ZCB00)": [1, 1, 2, 2],
            "LT (mm; 9=not measured)": [4.5, 9, 4.1, 4.2],
            "Grade (1=mild, 2=dense)": [1, 2, 2, 1],
        }
    )
    eyes = read(table).select(["lt", "Grade (1=mild, 2=dense)"], ["eye", "iol_model"]).eyes
    assert eyes["eye"].tolist() == ["OD", "OS", "OD"]
    assert eyes["iol_model"].tolist() == ["SN60WF", "ZCB00", "ZCB00"]
    assert eyes["Grade (1=mild, 2=dense)"].tolist() == [1, 2, 1]


def test_spss_labels_outlast_a_stray_code(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    path = tmp_path / "eyes.sav"
    pyreadstat.write_sav(
        frame(sex=[2.0, 1, 9, 1], site=[1.0, 2, 3, 1], v7=[4.5, 99, 4.4, 4.3]),
        str(path),
        column_labels={"v7": "Lens thickness (mm)"},
        variable_value_labels={
            "sex": {1: "female", 2: "male"},
            "site": {1: "North", 2: "South"},
            "v7": {99: "missing"},
        },
    )
    assert "row 4, sex: 9" in refusal(path, ["sex"])
    assert values(path, "sex", exclude_invalid=True).tolist() == [1, 0, 0]
    assert read(path).select([], ["site"]).eyes["site"].tolist() == ["North", "South", "3", "North"]
    assert values(path, "lt").tolist() == [4.5, 4.4, 4.3]


@pytest.mark.parametrize(
    ("header", "name", "factor"),
    [
        ("AL (m)", "al", 1e-3),
        ("AL (m)", "al", 1e3),
        ("al_m", "al", 1e-3),
        ("Axial length [metres]", "al", 1e-3),
        ("Rm (m)", "r_front", 1e-3),
        ("Rm (µm)", "r_front", 1e3),
        ("Age (months)", "age", 12),
        ("age_days", "age", 365.25),
    ],
)
def test_a_unit_in_a_header(header, name, factor):
    assert_clinic(clinic(name, **{header: CLINIC[name] * factor}), [name])


def test_a_cornea_in_metres():
    np.testing.assert_allclose(values(frame(**{"CCT (m)": 0.00054}), "cct"), 0.54)


@pytest.mark.parametrize(
    "columns",
    [
        *[
            {"Km": K, header: 1.332}
            for header in ("keratometric_index", "KINDEX", "n", "Index", "Brechungsindex", "Q7")
        ],
        {"Km": K, "K index": "1,332"},
        {"Km (n=1.332)": K},
        {"K1 [D, 1.332]": K, "K2 [D, 1.332]": K},
        {"Km": K * [1, 337.5 / 332, 1, 331.5 / 332], "n": [1.332, 1.3375, 1.332, 1.3315]},
    ],
)
def test_the_index_that_a_file_states(columns):
    table = frame("r_front", **columns)
    np.testing.assert_allclose(values(table, "r_front"), EYES.r_front)
    assert read(table).keratometric_index == 1.332 and not read(table).assumes_index


def test_an_index_above_the_table(tmp_path):
    table = frame("r_front", Km=K).to_csv(index=False).splitlines()
    for title in ("Keratometric index:,1.332", "Export of 2020 (n = 1.3320)"):
        path = write_lines(tmp_path, [title, *table])
        np.testing.assert_allclose(values(path, "r_front"), EYES.r_front)


@pytest.mark.parametrize("other", [{"n aqueous": 1.336}, {"n": 1.336}, {"K index": 1.02}])
def test_other_indices_are_not_the_corneas(other):
    assert read(frame("r_front", Km=K, **other)).assumes_index


def test_an_index_and_its_option():
    table = frame("r_front", Km=K, KINDEX=1.332)
    assert "Leave out the option" in refusal(table, keratometric_index=1.3375)
    np.testing.assert_allclose(values(table, "r_front", keratometric_index=1.332), EYES.r_front)
    gaps = table.assign(KINDEX=[1.332, None, 1.332, 1.332])
    assert "--keratometric-index" in refusal(gaps)
    np.testing.assert_allclose(values(gaps, "r_front", keratometric_index=1.332), EYES.r_front)


@pytest.mark.parametrize("lane", [{"Lane (m)": 3.048}, {"Lane": 10}, {"Test distance (ft)": 10}])
def test_the_lane_that_a_file_states(lane):
    np.testing.assert_allclose(values(frame(**lane), "refraction"), EYES.refraction - 0.1614, 1e-3)


def marked(usual, odd):
    return [odd if place == 1 else usual for place in range(len(CLINIC))]


@pytest.mark.parametrize(
    ("header", "usual", "odd", "reason"),
    [
        ("LS", "Phakic", "Pseudophakic Acrylate", "already implanted"),
        ("Linsenstatus", "phak", "pseudophak", "already implanted"),
        ("Lens", "Phakic", "Aphakic", "without a lens"),
        ("Status (0=phakic, 1=pseudophakic)", 0, 1, "already implanted"),
        ("Pseudophakic", 0, 1, "already implanted"),
        ("Phakic", "yes", "no", "already implanted"),
        ("VS", "Vitreous body", "Silicone oil", "silicone oil"),
        ("LVC", "Untreated", "RK", "refractive surgery"),
        ("LVC", "none", "Myopic", "refractive surgery"),
        ("post_refractive", 0, 1, "refractive surgery"),
        ("Post-LASIK", False, True, "refractive surgery"),
        ("Previous refractive surgery", "nej", "ja", "refractive surgery"),
        ("PRK (1=no, 2=yes)", 1, 2, "refractive surgery"),
        ("Ocular history", "no LASIK", "glaucoma; SMILE 2015", "refractive surgery"),
        ("Comment", None, "s/p LASIK", "refractive surgery"),
    ],
)
def test_an_altered_eye_is_left_out_and_gets_no_power(header, usual, odd, reason):
    table = clinic(**{header: marked(usual, odd)})
    selection = read(table).select(STUDY)
    assert selection.excluded["row"].tolist() == [3] and reason in selection.excluded["reason"][0]
    (offer,) = advised(" ".join(selection.notices))
    assert_clinic(table, **offer)
    powers = moeaelp.predict(table, formula="srkt", constants="A=119")
    assert powers["power_for_target"].isna().tolist() == marked(False, True)
    assert reason in powers["note"][1]


@pytest.mark.parametrize(
    ("header", "usual", "odd"),
    [
        ("Optometrist", "AB", "RK"),
        ("Fellow eye", "phakic", "pseudophakic"),
        ("Postop lens status", "pseudophakic", "aphakic"),
        ("LASIK enhancement", 0, 1),
        ("Comment", None, "other eye had LASIK"),
        ("LS", "Phakic", "Phakic IOL"),
        ("Prior LASIK", "Y", "Y"),
    ],
)
def test_what_leaves_no_eye_out(header, usual, odd):
    assert_clinic(clinic(**{header: marked(usual, odd)}))


def test_altered_eyes_that_the_user_asks_for():
    table = clinic(**{"Prior LASIK": marked("N", "Y")})
    assert read(table, where="Prior LASIK == Y").select(STUDY).eyes["row"].tolist() == [3]
    asked = moeaelp.predict(table, formula="srkt", constants="A=119", where="Prior LASIK == Y")
    assert asked["power_for_target"].notna().all() and "laser" in asked["note"][0]
    assert len(read(table.assign(vault=500)).select(["vault", "acd"]).eyes["row"]) == len(table)
    with pytest.raises(InputError, match="laser"):
        moeaelp.predict(table[1:2], formula="srkt", constants="A=119")
    assert "Which of 1 and 2" in refusal(clinic(LASIK=marked(1, 2)))


def test_the_clean_table_keeps_an_eyes_state():
    clean = moeaelp.check(clinic(LVC=marked("Untreated", "LASIK"))).table
    assert read(clean).select(STUDY).excluded["row"].tolist() == [3]


def test_a_thin_lens_in_a_deep_chamber_is_an_implant():
    table = clinic()
    table.loc[1, ["acd", "lt"]] = 4.9, 0.7
    assert read(table).select([*STUDY, "lt"]).excluded["reason"].tolist() == ["already implanted"]
    table.loc[1, "acd"] = 3.0
    assert "0.7 is outside" in refusal(table, [*STUDY, "lt"])


@pytest.mark.parametrize("words", ["Max Min Sum Mean", "Average Long Average Short", "N N Y N"])
def test_eyes_whose_first_cell_is_a_statistics_word(words):
    table = pd.concat(
        [pd.Series(np.resize(words.split() + ["x"] * 4, 40), name="who"), CLINIC], axis=1
    )
    assert_clinic(table)


def test_statistics_of_each_group_are_skipped():
    parts = []
    for group in (CLINIC[:20], CLINIC[20:]):
        statistics = group.agg(["mean", "std", "min", "max", "sum", "count"]).round(2)
        parts += [group.set_axis([f"e{n}" for n in group.index]), statistics]
    assert_clinic(pd.concat(parts).rename_axis("label").reset_index())


def test_a_title_is_not_an_index(tmp_path):
    assert read(write_lines(tmp_path, ["Version 1.332", HEADER, *LINES])).keratometric_index is None
