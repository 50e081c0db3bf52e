"""What each header is taken for."""

import numpy as np
import pandas as pd
import pytest

from tests.cohort.helpers import EYES, assert_same_eyes, frame, read, refusal, values

# What a column is taken for, a value in it, and headers that must be taken so.
HEADERS = [
    ("al", 23.5, "AL|AXL|Axial Length (mm)|axial_length_mm|AxialLength|AL [mm]:|Preop AL|ALmm"),
    ("al", 23.5, "AL (IOLMaster 700)|Achslänge|眼軸長|ＡＬ（ｍｍ）|AL, mm|AL in mm|AL mean|AL OD"),
    ("acd", 3.1, "ACD|ACD[Epi.]|ACD (ext.)|Anterior chamber depth|VKT|CCT+AQD|pre-op ACD (mm)"),
    ("aqd", 2.6, "AD|AQD|ACD[Endo.]|ACD (int.)|Aqueous depth|AC Depth (Int.) (mm):|ACD_endo"),
    ("acd", 3.1, "Anterior chamber depth (ACD) (mm)"),
    ("refraction", -0.5, "Postop spherical equiv. (SE)|SE 4-6 weeks|Postoperative SER"),
    ("iol_power", 21.5, "Power|Power (D)"),
    ("unclear", 21.37, "Power (D)"),
    ("unclear", 43.5, "Power (D)"),
    ("other text", "yes", "Toric (yes/no)"),
    ("lt", 4.5, "LT|Lens Thickness|LT (mm)|LT mean"),
    ("cct", 540, "CCT|CCT (µm)|CCT (μm)|CCT (ｵm)|CCT (Âµm)|CCT (?m)|CCT (m)|Pachy Apex:|cct_um"),
    ("wtw", 11.9, "WTW|W2W|w2w (mm)|Preop W2W|White-to-white|Corneal diameter"),
    ("ata_width", 11.6, "ATA-W|ATA width (mm)"),
    ("ata_depth", 3.3, "ATA-D|ATA-D, mm|ATA_D_mm|Angle-to-angle depth"),
    ("r_front", 7.7, "ACC|Rm|R|R mean|Rm F (mm):|Anterior corneal curvature, mm|Km (mm)|Radius"),
    ("r_back", 6.4, "PCC|Posterior corneal curvature, mm|Rm B (mm):|Posterior radius|R_back"),
    ("r1", 7.7, "R1|R1 [mm]|Rf F (mm):|K1 (mm)|K1|R flat"),
    ("r2_back", 6.3, "PR2|Rs B (mm):|R2 posterior"),
    ("k1", 43.1, "K1|K1 F (D):|Kf|Flat K|SimK1|K1 (3 mm)|R1 (D)|Keratometry 1|K_flat|K1 D"),
    ("k2", 44.1, "K2|Ks|Steep K (D)|SimK steep|K2 [dpt]"),
    ("km", 43.6, "Km|K|Mean K|AvgK|K-mean|keratometry|Km F (D):|Corneal power|ACC (D)"),
    ("k1_back", -6.1, "K1 B (D):|PK1|Kf (Posterior)"),
    (
        "iol_power",
        21.5,
        "IOL power|IOL (D)|IOL|Implanted IOL|Power of IOL|IOLPower|Final IOL power",
    ),
    ("iol_model", "SN60WF", "IOL model|IOL|Lens|IOL type|Lens name|Model"),
    ("a_constant", 119.0, "A constant|A-const|Aconst|A constant (SRK/T)|Lens constant"),
    ("target_refraction", -0.5, "Target refraction|Target|Target SE (D)|Refractive aim"),
    (
        "refraction",
        -0.5,
        "Refraction|Postop SE|POSTOPSE|post_op_SEQ|SE 1M|MRSE at 3 months|SE_post",
    ),
    ("refraction", -0.5, "Achieved refraction|Refractive outcome|PostopRef|SE POM1|術後等価球面"),
    ("postop_sphere", -0.5, "Postop sphere|Sph post|Post-op Sph (D)|Sphere 6 weeks"),
    ("postop_cylinder", -0.5, "Postop cyl|Cylinder (post-op)|PO Cyl"),
    ("postop_acd", 4.6, "Postop ACD|ACD 1 month|ACD_post|Pseudophakic ACD"),
    ("postop_aqd", 4.1, "Postop AQD|ACD[Endo.] postop"),
    ("elp", 5.1, "ELP|Measured ELP (mm)|Effective lens position|Postop ELP|IOL position"),
    ("age", 73, "Age|Age (years)|Age, y|Age (months)|Age at surgery|Alter"),
    ("sex", "F", "Sex|Gender|Sex (M/F)|Sex (1=M, 0=F)|Sex (M=1)|性別"),
    ("eye", "OD", "Eye|Eye_Side|Laterality|OD/OS|Eye (R/L)|Operated eye"),
    ("patient", "A7", "Patient|Pat_ID|Patient ID|MRN|Hospital No.|Subject #|PatientID|Pat.-Nr."),
    (
        "identifier",
        "A7",
        "ID|Name|Last_Name|Surname|DOB|Date of birth|Geb.-Datum|Phone|Case ID|氏名",
    ),
    ("unclear", -0.5, "SE|Sphere|Cylinder|MRSE|Manifest refraction|P|Postop refractive error"),
    ("unclear", 3.1, "ACD Pentacam|AL (D)|IOL power (mm)|R post|PK1|IOL"),
    ("outcome", 23.4, "Postop AL|K1 1 month|Postop VA|Follow-up days|true_elp|CCT post"),
    ("prediction", -0.3, "Kane|Barrett UII|SRK/T|Predicted refraction|ELP (Haigis)|PE|Hoffer Q"),
    ("prediction", 21.0, "Planned IOL power|Calculated IOL power|Predicted postop SE"),
    ("axis or quality", 12, "AL_SD|K1 axis|K1@|K1 (°)|Ax|Achse|ACD StdDev|SNR|Error"),
    ("date", 2019, "Year|Year of surgery|Surgery date"),
    ("row number", 1, "No.|#|Nr|row|Index"),
    ("other number", 0.4, "TK1|Kmax|ΔK|Preop SE|Preop refraction|pACD|K|AL/R"),
    ("other number", 0.4, "Fellow eye AL|IOL thickness|Pachy Min|IOL cylinder|iclSe|Lens vault"),
    ("other text", "bag", "IOL position|Centre|Site ID|Lens status|Dominant eye|Hospital name"),
]


@pytest.mark.parametrize(("taken_as", "value", "headers"), HEADERS)
def test_header_is_taken_for(taken_as, value, headers):
    found = {
        header: read(pd.DataFrame({header: [value], "x": [1.5]})).headers["taken_as"][0]
        for header in headers.split("|")
    }
    assert {header: name for header, name in found.items() if name != taken_as} == {}


def test_a_header_that_is_passed_over_is_reported():
    assert '--column "r_back=R post"' in read(frame(**{"R post": 6.4})).notices[0]


def test_a_radius_and_a_thickness_are_not_a_right_and_a_left():
    table = frame("r_front").assign(**{"R (mm)": EYES.r_front, "LT (mm)": 4.5})
    assert_same_eyes(table)
    assert values(table, "lt").tolist() == [4.5] * 4


def test_headers_that_differ_matter_only_where_needed():
    table = frame(AXL=EYES.al + 0.1)
    cohort = read(table)
    assert cohort.has("al")
    assert len(cohort.select(["acd"]).eyes["acd"]) == 4
    assert "'al'" in refusal(table) and "--column al=AXL" in refusal(table)
    assert "differ" in cohort.select([], optional=["al"]).notices[0]
    assert_same_eyes(table, column="al=al")
    np.testing.assert_array_equal(values(table, "al", column="al=AXL"), table.AXL)


def test_headers_that_agree_fill_each_others_gaps():
    assert_same_eyes(frame(al=EYES.al.mask(EYES.index == 1), AXL=EYES.al.mask(EYES.index == 2)))


@pytest.mark.parametrize("second", ["al", "al.1"])
def test_one_header_twice(second):
    table = frame(other=EYES.al + 0.1).set_axis([*EYES, second], axis=1)
    assert "al [2]" in refusal(table)
    np.testing.assert_allclose(values(table, "al", column="al=al [2]"), EYES.al + 0.1)


def test_a_type_of_lens_yields_to_its_model():
    cohort = read(frame(**{"IOL type": "monofocal", "IOL model": "ZCB00"}))
    assert set(cohort.select([], ["iol_model"]).eyes["iol_model"]) == {"ZCB00"}


def test_forced_columns_are_shown_as_such():
    table = frame("refraction", Sphere=EYES.refraction + 0.5, Cylinder=-1.0)
    assert "before surgery" in refusal(table) and "postop_sphere=Sphere" in refusal(table)
    column = {"sphere": "Sphere", "postop_cylinder": "cylinder"}
    assert_same_eyes(table, column=column)
    assert read(table, column=column).headers["forced"].tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("axl=al", "Did you mean 'al'"),
        ("al=Length", "no header 'Length'"),
        (["al=acd", "aqd=acd"], "both"),
        ("surgeon=Name", "identifies patients"),
    ],
)
def test_bad_column_option(column, words):
    assert words in refusal(frame(Name="Ann"), column=column)


def test_resolve():
    table = frame("al", AXL=EYES.al, K1=43.0, K2=44.0, **{"Kane (D)": 0.1, "MRN": 7, "none": None})
    cohort = read(table)
    typed = ["al", "AXL", "axial length", "k1", "kane (d)", "Kane (D)"]
    assert list(map(cohort.resolve, typed)) == ["al", "al", "al", "K1", "Kane (D)", "Kane (D)"]
    assert "identifies patients" in refusal(table, ["MRN"])
    assert "Did you mean 'Kane (D)'" in refusal(table, ["Kan (D)"])
    assert "is empty" in refusal(table, ["none"])
    assert not any(map(cohort.has, ["none", "lt", "MRN"]))


def test_default_predictors_are_the_files_own_measurements():
    table = pd.concat([EYES, EYES], ignore_index=True).assign(
        vault=[500, 620, 410, 380] * 2,
        CCT=540,
        pupil=4.5,
        Kane=0.1,
        ID=range(8),
        lfd=range(1, 9),
        Fall=np.arange(8) * 977 + 4_000_000,
        seen="01.02.2020",
        serial_day=np.arange(8) * 7 + 44_000,
        Sphere=-1.0,
        note="x y",
        elp=5.0,
        true_elp=5.0,
        simulated=1,
        **{"Postop VA": 0.8},
    )
    cohort = read(table)
    assert cohort.default_predictors("vault") == [
        "al",
        "r_front",
        "acd",
        "iol_power",
        "cct",
        "pupil",
    ]
    assert cohort.simulated and not read(EYES).simulated
