"""--where."""

import numpy as np
import pytest

import moeaelp
from moeaelp.cohort.reading import read_cohort
from moeaelp.settings.cohort_reading import ReadSettings
from tests.cohort.helpers import NAMES, frame, read, refusal

TABLE = frame(
    va=[1.0, 0.4, np.nan, 0.8],
    Lens=["SN60WF", "sn60wf", "Tecnis 1", "XY1"],
    Sex=list("MFFM"),
    Eye=list("RLLR"),
    CCT=[500, 540, 580, 620],
    MRN=[11, 12, 13, 14],
    complication=[None, "PCR", "none", None],
    seen=["2019-12-31", "2020-01-01", None, "2021-06-01"],
    **{"Days to visit": [20, 30, 40, 50], "Time in theatre (min)": [9, 12, 15, 30]},
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("va >= 0.5", [2, 5]),
        ("not va >= 0.5", [3]),
        ("va >= 0.5 or al < 22", [2, 4, 5]),
        ("va != 0.4", [2, 5]),
        ("va == NA", [4]),
        ("al > 25 or al < 24 and refraction > 0", [3, 4]),
        ("(al > 25 OR al < 24) AND refraction < 0", [2, 3]),
        ("22 <= al <= 24.06", [2, 5]),
        ("-0.5<refraction", [2, 4, 5]),
        ("iol_power > al", [4]),
        ("refraction = plano", [5]),
        ("iol_power in (22, 20)", [2, 5]),
        ("iol_model == SN60WF", [2, 3]),
        ("Lens in ['tecnis 1', \"XY1\"]", [4, 5]),
        ("iol_model not in (Tecnis 1, XY1)", [2, 3]),
        ("sex == F & eye == 'left'", [3, 4]),
        ("eye == R", [2, 5]),
        ("cct < 560", [2, 3]),
        ("aqd >= 2.68", [3, 5]),
        ("complication != PCR", [2, 4, 5]),
        ("complication == ''", [2, 5]),
        ("complication == none", [4]),
        ("seen >= 2020-01-01", [3, 5]),
        ("Days to visit > 28", [3, 4, 5]),
        ("`days to visit` > 28 and 'Days to visit' < 45", [3, 4]),
        ("time in theatre (min) <= 12", [2, 3]),
    ],
)
def test_condition(condition, rows):
    assert read(TABLE, where=condition).select(NAMES).eyes["row"].tolist() == rows


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("va", "expected a comparison"),
        ("va >", "at the end"),
        ("(va > 1", "expected ')'"),
        ("va > 0,5", "before ','"),
        ("va > 'x", "out of place"),
        ("vaa > 1", "Did you mean 'va'"),
        ("va > good", "not one"),
        ("Lens > 3", "holds text"),
        ("MRN == 11", "identifies patients"),
        ("al * 2 > 40", "no column"),
        ("al > 90", "No eye is left"),
        ("(" * 500 + "al > 1" + ")" * 500, "nested"),
    ],
)
def test_condition_that_is_refused(condition, words):
    assert words in refusal(TABLE, where=condition)


def test_code_is_not_run(tmp_path):
    mark = tmp_path / "mark"
    assert "--where" in refusal(TABLE, where=f"open({str(mark)!r}, 'w') == 1")
    assert not mark.exists()


def test_each_eye_left_out_has_its_reason():
    selection = read(TABLE, where="va >= 0.5").select(NAMES)
    assert selection.excluded["reason"].tolist() == ["does not meet --where", "missing va"]


def test_only_faults_that_bear_on_the_result_stop_the_run():
    table = TABLE.assign(al=[23, 2.35, 23, 23], va=[1.0, 0.4, "6/9", 0.8])
    assert "row 4, va: 6/9" in refusal(table, where="va >= 0.5")
    assert len(read(table, where="va >= 0.5 and sex == M").select(NAMES).eyes["row"]) == 2


def test_a_misspelt_value_is_reported():
    assert "no eye has 'SN60W'" in read(TABLE, where="Lens != SN60W").select(NAMES).notices[0]


@pytest.mark.parametrize(
    ("condition", "steps"),
    [
        ("22 < al <= 40", ["axial length above 22 mm", "axial length of at most 40 mm"]),
        ("not (al < 21 or cct > 600)", [
            "axial length of at least 21 mm and central corneal thickness of at most 0.6 mm"
        ]),
        ("iol_model not in ('X', 'Y')", ["IOL model other than X or Y"]),
        ("sex == 'F' or age >= 70", ["sex female or age of at least 70 years"]),
        ("note == 'routine'", ["'note' 'routine'"]),
        ("note != 'Mrs Okafor fell'", ["'note' other than (value withheld)"]),
        ("surgeon == 'Lindqvist'", ["surgeon (value withheld)"]),
    ],
)  # fmt: skip
def test_each_criterion_is_a_step_in_words_that_name_no_one(condition, steps):
    eyes = moeaelp.simulate(eyes=30).assign(note="routine", surgeon="Lindqvist")
    eyes.loc[3, "note"] = "Mrs Okafor fell"
    flow = read_cohort(eyes, ReadSettings(where=condition)).select(["al"]).flow
    assert list(flow["step"][1:-1]) == [f"with {step}" for step in steps]
