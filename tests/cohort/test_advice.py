"""Advice is given only where it fits, and works as it is pasted."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import moeaelp
from tests.cohort.clinic import CLINIC, STUDY, advised, assert_clinic, clinic
from tests.cohort.helpers import read, refusal, values

CYLINDER = np.resize([-1.0, 0, -0.5, -0.75, -1.5], 40)
SPHERE = CLINIC.refraction - CYLINDER / 2
AXIS = np.resize([17, 90, 175, 4, 121, 66, 158], 40)
ALL = [*STUDY, "lt", "age"]


@pytest.mark.parametrize(
    "headers",
    [
        "Achslänge|Hornhautradius|VKT|IOL-Stärke|SÄ postop|Linsendicke|Alter",
        "Longitud axial|Rm|ACD|Potencia de la LIO|EE postoperatorio|Grosor del cristalino|Edad",
        "LA (mm)|Rm|ACD|Puissance implant|Équivalent sphérique à 1 mois|LT|Âge",
        "Lunghezza assiale|Rm|ACD|Potere IOL|Equivalente sferico post-operatorio|LT|Età",
        "Comprimento axial|Rm|ACD|Poder da LIO|EE pós-operatório|Espessura do cristalino|Idade",
        "ПЗО|Rm|ГПК|Сила ИОЛ|Рефракция после операции|Толщина хрусталика|Возраст",
        "术前眼轴|角膜曲率半径|前房深度|人工晶体度数|术后3个月等效球镜|晶状体厚度|年龄",
        "眼軸長(mm)|平均角膜曲率半径|術前ACD|挿入IOL度数|術後1ヶ月SE|水晶体厚|年齢",
        "안축장|Rm|전방깊이|인공수정체 도수|수술후 구면대응치|수정체두께|나이",
    ],
)
def test_headers_in_other_languages(headers):
    assert_clinic(CLINIC.set_axis(headers.split("|"), axis=1), ALL)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("header", ["Szélesség", 'x "$HOME" `y`!', "Unit B {} (left as is)"])
def test_an_unread_column_is_named_with_an_option_that_works(name, header):
    header = header.format(name).replace("left", "kept")
    table = CLINIC.rename(columns={name: header})
    (offer,) = advised(refusal(table, [name]))
    assert offer in advised(" ".join(read(table).notices))
    assert not set("$`!") & set(offer["column"][0])
    assert_clinic(table, ALL, **offer)


def test_a_file_of_unknown_headers_is_read_after_one_message():
    table = clinic("r_front", "refraction", k1=337.5 / (CLINIC.r_front + 0.06))
    table = table.assign(k2=337.5 / (CLINIC.r_front - 0.06), s=SPHERE, c=CYLINDER, ax=AXIS)
    table.columns = [f"var_{letter * 2}x" for letter in "bcdfghjmnq"]
    columns = [option for offer in advised(refusal(table)) for option in offer["column"]]
    assert_clinic(table, ALL, column=columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"SE (D)": 337.5 / CLINIC.r_front, "Ref": "---"},
        {"SE": np.linspace(-9, 5, 40).round()},
        {"REF": -0.25},
        {"REF": np.resize([0, -0.25, -0.5, -2.5], 40)},
        {"Preop SE": CLINIC.refraction},
        {"Target SE new": CLINIC.refraction},
        {"Fellow eye SE": CLINIC.refraction},
        {"Cylinder": CYLINDER},
        {"Sphere": SPHERE},
        {"Kane": CLINIC.refraction},
    ],
)
def test_what_is_not_offered_as_the_refraction(columns):
    assert not advised(refusal(clinic("refraction", **columns)).splitlines()[0])


def test_a_header_that_says_postoperative_is_offered_first_and_alone():
    table = clinic("refraction", SE=SPHERE, **{"Postop SE (Dr Roe)": CLINIC.refraction})
    (offer,) = advised(refusal(table))
    assert_clinic(table, **offer)


def test_a_bare_refraction_that_varies_as_before_surgery():
    wide = np.linspace(-8, 6, 40).round()
    assert "no refraction" in refusal(clinic("refraction", Refraction=wide))
    assert len(values(clinic("refraction", **{"Postop SE": wide}), "refraction")) == 40


def test_a_table_of_other_things_gets_no_advice():
    assert not read(pd.DataFrame({"x": CLINIC.al, "y": CLINIC.al * 40})).notices


@pytest.mark.parametrize(
    ("code_page", "header"),
    [("gbk", "术后SE"), ("cp949", "수술후 SE"), ("cp1251", "СЭ после операции")],
)
def test_another_code_page_is_named(tmp_path, code_page, header):
    path = tmp_path / "eyes.csv"
    CLINIC.rename(columns={"refraction": header}).to_csv(path, index=False, encoding=code_page)
    message = refusal(path)
    assert "--encoding" in message and code_page in message
    assert_clinic(path, encoding=code_page)


def test_a_blank_cylinder():
    blank = np.where(CYLINDER == 0, np.nan, CYLINDER)
    table = clinic("refraction", **{"Postop sph": SPHERE, "Postop cyl": blank})
    zero, missing = advised(refusal(table))
    assert_clinic(table, **zero)
    assert len(values(table, "refraction", **missing)) == 32
    assert "--blank-cylinder" in refusal(table, exclude_invalid=True)
    assert_clinic(table.assign(**{"Postop SE": CLINIC.refraction}))
    table.loc[CYLINDER == 0, "Postop sph"] = np.nan  # not refracted at all
    assert len(values(table, "refraction")) == 32


def test_a_blank_sphere_beside_a_cylinder():
    table = pd.DataFrame({"Postop sph": [None, 0.5, 1], "Postop cyl": [-1, -1, "not done"]})
    assert "blank sphere" in refusal(table, ["refraction"])
    assert values(table, "refraction", blank_cylinder="zero").tolist() == [-0.5, 0]


def test_axes_and_deviations_are_no_default_predictors():
    more = {"A1": AXIS, "K1@": AXIS, "AL SD (µm)": AXIS, "Unmeasured": -1, "ACA (°)": AXIS % 9 + 30}
    table = clinic("refraction", "iol_power", vault=CLINIC.al * 20, **more)
    assert read(table).default_predictors("vault") == [
        "al",
        "r_front",
        "acd",
        "lt",
        "age",
        "ACA (°)",
    ]
    assert values(table, "A1").tolist() == AXIS.tolist()


@pytest.mark.parametrize("code", [0, -1])
@pytest.mark.parametrize("name", ["Pupil", "P", "age", "iol_power"])
def test_a_devices_code_for_not_measured(name, code):
    table = clinic(Pupil=np.linspace(2.4, 5.5, 40).round(1))
    table["P"] = table["Pupil"]
    table.loc[[3, 8], name] = code
    selection = read(table).select(["al", name])
    assert selection.excluded["row"].tolist() == [5, 10] and "as missing" in selection.notices[0]


@pytest.mark.parametrize(
    "column",
    [
        [0, 1, 2, 3, 4, 5],
        [0, 1, 1.5, 2.25, 3, 3.75],
        [-1, 0, 0.5, 0.25, 1.25, 2],
        [0, 120, 480, 610, 350, 900],
        [0, 0.1, 0.2, 0.3, 0.14, 0.5],
    ],
)
def test_a_real_zero_is_kept(column):
    assert values(clinic(x=np.resize(column, 40)), "x").tolist() == np.resize(column, 40).tolist()


def test_a_long_eye_may_have_no_power():
    table = clinic()
    table.loc[0, ["al", "iol_power"]] = 32, 0
    assert values(table, "iol_power")[0] == 0


def test_a_measurement_that_a_device_never_made_is_absent():
    assert not read(clinic(lt=0)).has("lt")


def test_a_measurement_of_six_digits_can_be_named():
    table = clinic(Area=(CLINIC.al * 9000).astype(int), vault=CLINIC["lt"] * 100 + AXIS)
    assert "Area" not in read(table).default_predictors("vault")
    fitted = moeaelp.fit(table, target="vault", predictors="Area,acd", method="ols")
    assert len(moeaelp.predict(table, equation=fitted)) == 40


@pytest.mark.parametrize("days", [1e12, -1e12])
def test_a_huge_duration_in_a_workbook(tmp_path, days):
    with xlsxwriter.Workbook(tmp_path / "eyes.xlsx") as workbook:
        sheet = workbook.add_worksheet("Eyes")
        sheet.write_row(0, 0, ["al", "acd"])
        sheet.write(1, 1, days, workbook.add_format({"num_format": "[h]:mm"}))
    assert "Sheet 'Eyes' has a huge number" in refusal(tmp_path / "eyes.xlsx")
